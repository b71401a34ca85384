"""The worker processes: starting them, watching them, and what each does."""
