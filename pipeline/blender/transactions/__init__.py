"""Changing a scene so that every change is allowed, recorded and reversible."""
