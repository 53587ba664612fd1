"""Writing a first pipeline from the properties of some data."""
