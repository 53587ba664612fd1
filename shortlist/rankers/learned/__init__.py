"""A ranker that learns from the log: its lessons, its features and its trees."""
