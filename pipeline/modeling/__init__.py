"""Scene programs: the sandbox that runs them, and the library that they call."""
