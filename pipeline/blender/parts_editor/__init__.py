"""Stand-ins for parts that the user can move in the viewport."""
