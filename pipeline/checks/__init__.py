"""Deterministic gates on what a run made."""
