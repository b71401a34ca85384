"""Many runs from one folder or table."""
