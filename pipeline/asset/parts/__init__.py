"""From a list of parts to meshes, colliders, masses and joints. NumPy only."""
