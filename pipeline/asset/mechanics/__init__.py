"""Making parts work as a mechanism: clearances, collisions, joint limits, masses and friction."""
