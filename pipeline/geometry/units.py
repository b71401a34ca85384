"""Conversions from metres, in which all geometry is measured."""

MM_PER_METRE = 1000
