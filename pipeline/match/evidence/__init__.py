"""What the agents of a match are shown besides the two images: enlargements, measurements and slips."""
