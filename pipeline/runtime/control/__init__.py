"""Starting, answering, resuming and reading runs, as the API asks."""
