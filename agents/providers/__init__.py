"""Sources of replies. Each takes a request folder and leaves the reply in it."""
