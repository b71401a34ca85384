"""The commands for textures from the target."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Model, Name, Number, Vec2
from .fields import ArrayFile

TextureUse = Literal["picture", "screen", "none"]
AffineRow = Annotated[list[Number], Field(min_length=4, max_length=4)]


class TextureHint(Model):
    """Says how objects take the target's pixels, if textures are on."""

    op: Literal["texture_hint"] = "texture_hint"
    object: Name
    use: TextureUse | None = None
    """A picture, sign or label keeps all that it shows, and a screen also glows. Null clears it."""
    corners: Annotated[list[Vec2], Field(min_length=4, max_length=4)] | None = None
    """The pixels of a flat picture's corners in the target, in order around it."""


class UvMap(Model):
    """Adds a UV map to a mesh. An object that shares its mesh gets a copy first."""

    op: Literal["uv_map"] = "uv_map"
    object: Name
    name: Name
    file: ArrayFile


class ImageTexture(Model):
    """Gives one slot of an object a copy of its material, with an image as the base colour."""

    op: Literal["image_texture"] = "image_texture"
    object: Name
    slot: Annotated[int, Field(ge=0)]
    image: Name
    """A PNG, relative to the run folder. It gets packed."""
    uv_map: Name | None = None
    mapping: Annotated[list[AffineRow], Field(min_length=2, max_length=2)] | None = None
    """With no `uv_map`: the rows that give U and V from a point in the object's space, followed by 1."""
    repeats: bool = False
    tint: Annotated[list[Annotated[float, Field(ge=0, le=1e3)]], Field(min_length=3, max_length=3)] | None = (
        None
    )
    """If given, the former base colour shows where the image is transparent, multiplied by this."""
    emission: Annotated[float, Field(ge=0, le=1e6)] = 0
    """If above 0, the image is emitted at this strength instead, and the base colour is black."""


TextureCommand = UvMap | ImageTexture
"""Only a run's own step for textures writes these. A builder cannot."""
