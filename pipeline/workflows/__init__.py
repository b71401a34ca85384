"""The jobs, as sequential code over a run's steps."""
