"""The `shortlist` command. Results go to stdout and all else to stderr; a user's mistake exits with 2."""

from shortlist.cli.commands import main

__all__ = ["main"]
