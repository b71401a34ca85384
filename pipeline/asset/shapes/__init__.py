"""Meshes, colliders and materials for parts."""
