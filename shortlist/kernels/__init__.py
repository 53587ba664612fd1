"""Compiled loops over plain arrays. They check no bounds: their callers vouch for every code."""
