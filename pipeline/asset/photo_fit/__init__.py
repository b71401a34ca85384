"""Measuring an object's parts, camera and looks from one photo."""
