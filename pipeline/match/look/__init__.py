"""Look: lighting a scene like a reference that shows other things."""
