"""Transforms, boxes, meshes, hulls, spatial search and colour, in NumPy."""
