"""What follows from a list of parts alone: boxes, roles, joints, openings and recipes."""
