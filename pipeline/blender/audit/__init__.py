"""Reading scenes and files for the checks."""
