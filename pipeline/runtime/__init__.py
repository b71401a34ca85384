"""What every job runs on: the run folder, the driver, paid calls and the workers. It names no job."""
