"""The built-in filters and mix rules, one a file."""
