"""The built-in rankers, one a file."""
