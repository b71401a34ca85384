"""Proof of a screenshot."""

from typing import Literal

from .base import Model

Source = Literal["viewport", "render"]


class Receipt(Model):
    path: str
    sha256: str
    width: int
    height: int
    source: Source | Literal["grid"]
    """A grid is that of a solved camera, drawn over the target."""
    seconds: float
