"""Roles, their prompts, and the providers that answer them. Nothing here imports bpy."""
