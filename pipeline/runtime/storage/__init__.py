"""A run's folder, its input image and its outputs."""
