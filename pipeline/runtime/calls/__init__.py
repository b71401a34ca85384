"""Calls to models and services: consent, the cost cap, and paying only once."""
