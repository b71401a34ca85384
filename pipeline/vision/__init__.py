"""Cameras and images in NumPy: projection, rasterising, filters, line detection and similarity."""
