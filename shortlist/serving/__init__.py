"""The engine over HTTP, and its console."""
