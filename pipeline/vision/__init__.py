"""Images and cameras: filters, lines, projection and similarity."""
