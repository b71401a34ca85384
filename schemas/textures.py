"""Which surfaces have got the target's pixels."""

from .base import Model
from .checks import Check
from .commands import TextureCommand
from .fit import Departures


class TextureOptions(Model):
    users_too: bool = False
    """Whether the user's own objects may get textures, besides those that the run made."""
    departures: Departures = Departures()
    only_pictures: bool = False
    """Only what a builder has marked as a picture or a screen gets one."""


class TexturedSurface(Model):
    object: str
    material: str
    """The new material, which holds the pixels."""
    seen: float
    """The share of the image's used part that comes straight from the target. The rest continues it."""


class TextureResult(Model):
    commands: list[TextureCommand] = []
    surfaces: list[TexturedSurface] = []
    checks: list[Check] = []
    """The gate's. A surface that fails one gets no texture."""
