"""Renders the worker's mirror of the scene for the fit, and leaves it as it was."""
