"""The match job: build or refine a scene until it looks like a target image."""
