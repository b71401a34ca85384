"""`look.json`: what a look read in its reference, and how it changes the scene at any strength."""

from typing import Annotated

from pydantic import Field

from .base import Model
from .commands import Light, Property


class LookTrack(Property):
    """One property's way from the scene's own value to the look's."""

    values: Annotated[list[list[float]], Field(min_length=2)]
    """At even steps of strength from 0 to 1. A number is a list of one."""


class LookPlan(Model):
    seen: list[str]
    """The reference's light, in sentences."""
    changed: list[str]
    """The changes at full strength, in sentences."""
    warnings: list[str] = []
    tracks: list[LookTrack] = []
    added: list[Light] = []
    """At full strength. Only their energy follows the strength."""
