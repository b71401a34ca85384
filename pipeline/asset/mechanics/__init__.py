"""Joints, clearances, limits and physical properties."""
