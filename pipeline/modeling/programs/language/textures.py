"""Telling the run which things show a picture, and which must not get the target's pixels."""

from typing import Annotated

from pydantic import Field

from .....schemas.commands import TextureHint, TextureUse
from ...registry import refuse
from ..pieces import Effect, Thing
from ..state import ProgramState
from .picture import Pixel
from .table import PICTURE, ObjectName, define

TEXTURE_FUNCTIONS = ("picture", "untextured")
"""A builder is told of these only if textures are on."""


@define(PICTURE)
def picture(
    state: ProgramState,
    thing: Thing | ObjectName,
    corners: Annotated[list[Pixel], Field(min_length=4, max_length=4)] | None = None,
    screen: bool = False,
) -> Thing:
    """Prints on a blank shape the painting, sign or label that the target shows there. `corners` are a flat
    one's four pixels, in order around it. A `screen` glows."""
    return _hinted(state, thing, "screen" if screen else "picture", corners)


@define(PICTURE)
def untextured(state: ProgramState, thing: Thing | ObjectName) -> Thing:
    """Keeps the target's pixels off a thing."""
    return _hinted(state, thing, "none", None)


def _hinted(state: ProgramState, thing: Thing | str, use: TextureUse, corners: list[Pixel] | None) -> Thing:
    found = state.thing(thing)
    if use != "none" and any(piece.command or piece.component.copies for piece in found.pieces):
        raise refuse("picture() needs a shape of its own, and not text or copies.")
    hint = TextureHint(object=found.name, use=use, corners=corners)
    for piece in found.pieces:
        piece.texture_hint = hint
    for obj in state.family(found.object) if found.object else []:
        if obj.type == "mesh":
            given = hint.model_copy(update={"object": obj.name})
            state.add_effect(Effect([given], state.line, [TextureHint(object=obj.name)]), found.name)
    return found
