"""Textures from the target: its pixels, freed of their light, as images on the scene's surfaces."""
