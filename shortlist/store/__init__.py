"""The log of live changes, in a database."""
