"""Configs, the pipeline that they describe, and saved models."""
