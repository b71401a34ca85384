"""Mesh generators in NumPy, shared by scene commands and asset parts."""
