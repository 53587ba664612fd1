"""Predicted ratings: the stage, and its three families of model."""
