"""Rendering a scene as F12 would."""
