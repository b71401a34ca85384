"""Everything between the interfaces and the schemas."""
