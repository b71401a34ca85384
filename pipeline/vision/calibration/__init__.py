"""Single-image calibration: the camera of a photo, from its lines and from marks."""
