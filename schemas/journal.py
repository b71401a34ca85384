"""The steps of a transaction, each with what is needed to take it back."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Model


class Block(Model):
    """A data-block, such as `bpy.data.objects["Vase"]`."""

    kind: str
    name: str
    library: str | None = None
    gone: bool = False
    """The user has deleted it, though something else may have its name."""


Plain = bool | int | float | str | Block | list[bool] | list[int] | list[float] | list[list[float]] | None


class Changed(Model):
    """A property was set: `attr` of the struct at the RNA `path` within the block."""

    step: Literal["changed"] = "changed"
    block: Block
    path: str
    attr: str
    before: Plain = None
    after: Plain = None


class Created(Model):
    step: Literal["created"] = "created"
    block: Block
    stamp: int | None = None
    """A checksum of it as it was made, to tell whether the user has worked on it since."""


class Added(Model):
    """Something appended to an object or a camera."""

    step: Literal["added"] = "added"
    block: Block
    part: Literal["background", "modifier", "slot", "shape_key", "uv_map"]
    name: str = ""


class Moved(Model):
    """An object's collections changed. None stands for the scene's own."""

    step: Literal["moved"] = "moved"
    block: Block
    before: list[str | None]


class Destroyed(Model):
    """Removed at the commit, and kept in the run folder's `removed/`."""

    step: Literal["destroyed"] = "destroyed"
    block: Block


Entry = Annotated[Changed | Created | Added | Moved | Destroyed, Field(discriminator="step")]
