"""What a run may change."""

from typing import Literal

from .base import Model, Name

Family = Literal["camera", "lights", "materials", "placement", "shapes"]
"""The kinds of change that a scope can allow or forbid."""


class Scope(Model):
    """Binds builder and fit alike. The world and exposure count as lights; new objects as shapes."""

    objects: list[Name] | None = None
    """The user's objects that may change; all of them if not given. What the run makes always may."""
    locked: list[Name] = []
    """Objects that never change, besides those locked in the scene."""
    camera: bool = True
    lights: bool = True
    materials: bool = True
    placement: bool = True
    shapes: bool = True
