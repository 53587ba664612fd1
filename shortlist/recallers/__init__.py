"""The built-in recallers, one a file."""
