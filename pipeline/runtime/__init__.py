"""The run folder, the driver and the workers."""
