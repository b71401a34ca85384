"""The functions that work on a program's state, where the library's only compute. Each takes it first."""
