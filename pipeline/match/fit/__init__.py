"""Solvers in NumPy, given something that renders."""
