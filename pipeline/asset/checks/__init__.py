"""The checks that only assets need."""
