"""A match whose goal is the camera, and what a builder is told of the target's camera."""
