"""Measuring whole pipelines on held-out events. Start at `evaluating.py`."""
