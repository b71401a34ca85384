"""Many runs from one folder or table. It is a front end: each item becomes a request to `api`."""
