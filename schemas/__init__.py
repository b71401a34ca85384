"""Models of every file and message, and the errors that any layer may raise."""
