"""Sections, frames, prototypes and their copies, and the pieces that are not meshes."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from .....schemas.base import explain
from .....schemas.commands import AnyCommand, Camera, Material, Text
from .....schemas.errors import CommandError
from .....schemas.replies import Order
from ....geometry.boxes import aabb
from ....geometry.transforms import rigid
from ...model import Component, Placements
from ...registry import MAX_COPIES, Distance, Length, Point, refuse
from ..pieces import Effect, Piece, SectionDraft, Thing, box_geometry, chosen
from ..state import OpenBlock, ProgramState
from .table import STRUCTURE, Label, ObjectName, PixelBox, Scale, Turn, aiming, as_point, define, placement

_COMMAND: TypeAdapter[Any] = TypeAdapter(Annotated[AnyCommand, Field(discriminator="op")])


def _open(state: ProgramState, name: str, kind: Literal["section", "prototype"]) -> OpenBlock:
    earlier = state.sections.get((kind, name))
    if earlier and (state.site.computed or not earlier.replaceable):
        raise CommandError("name_taken", f'There is already a {kind} named "{name}".')
    lines = state.line, state.site.last_line or state.line
    draft = state.add_section(
        SectionDraft(name, kind, lines, replaceable=state.site.computed and kind == "section")
    )
    return OpenBlock(state.matrix if kind == "section" else np.eye(4), Thing(name), draft)


@define(STRUCTURE)
def section(state: ProgramState, name: Label) -> OpenBlock:
    """`with section("Sofa"):` at the top level holds one thing. All shapes go in one, or in a prototype."""
    if state.section:
        raise refuse(f'Sections do not nest: use frame() inside "{state.section.name}".')
    return _open(state, name, "section")


@define(STRUCTURE)
def frame(
    state: ProgramState, at: Point = (0, 0, 0), turn: Turn = 0, scale: Scale = 1, toward: Point | None = None
) -> OpenBlock:
    """`with frame(...) as thing:` has its own coordinates. `toward` aims its +X. Scale (-1,1,1) mirrors."""
    aim = rigid(None if toward is None else aiming(np.subtract(toward, at)), at)
    return OpenBlock(state.matrix @ aim @ placement(turn=turn, scale=scale), Thing("frame"), state.section)


@define(STRUCTURE)
def prototype(state: ProgramState, name: Label) -> OpenBlock:
    """`with prototype("Nut"):` builds at the origin what only `copies` shows."""
    return _open(state, name, "prototype")


@define(STRUCTURE, placed=True)
def copies(
    state: ProgramState,
    prototype: Label,
    places: Placements | Annotated[list[Point], Field(min_length=1, max_length=MAX_COPIES)] | None = None,
    on: Thing | ObjectName | None = None,
) -> list[Piece]:
    """Cheap instances: at an arrangement, at points, or just one. `on` drops each onto that thing's top."""
    source = state.sections.get(("prototype", prototype))
    if source is None or any(block.section is source for block in state.blocks):
        raise CommandError("not_found", f'No prototype above is named "{prototype}".')
    if not source.shown():
        raise refuse(f'The prototype "{prototype}" has no shape.')
    if not isinstance(places, Placements):
        matrices = np.tile(np.eye(4), (len(places or [0]), 1, 1))
        matrices[:, :3, 3] = places or 0
        places = Placements(matrices)
    if on is not None:
        places = _dropped(state, places, state.thing(on))
    component = Component(prototype, box_geometry(aabb(source.outline)), copies=places)
    return [Piece(component, state.matrix, state.line, prototype=source)]


def _dropped(state: ProgramState, places: Placements, ground: Thing) -> Placements:
    """Those that miss it are left out."""
    origins = state.to_world(places.matrices[:, :3, 3])
    origins[:, 2] = state.surface(ground).top_heights(origins[:, :2])
    landed = np.isfinite(origins[:, 2])
    if not landed.any():
        raise refuse(f'copies(): none of the places is over "{ground.name}".')
    dropped = chosen(places, landed)
    dropped.matrices[:, :3, 3] = state.from_world(origins[landed])
    return dropped


@define(STRUCTURE)
def remove(state: ProgramState, name: Label) -> None:
    """Drops a section or prototype of an earlier round."""
    if not state.sections.pop(("section", name), None):
        raise CommandError("not_found", f'There is no section named "{name}" to remove.')


@define(STRUCTURE, placed=True)
def text(
    state: ProgramState,
    body: Annotated[str, Field(min_length=1, max_length=1_000)],
    width: Length,
    height: Length,
    thickness: Annotated[Distance, Field(le=1e3)] = 0.001,
    material: Material | None = None,
) -> list[Piece]:
    """Upright letters facing -Y, stretched to fill the rectangle."""
    box = np.array([(-width / 2, -thickness / 2, 0), (width / 2, thickness / 2, height)])
    component = Component("Text", box_geometry(box), material or state.materials.from_text("#1a1a1a"))
    return [Piece(component, state.matrix, state.line, command=Text(name="Text", body=body))]


@define(STRUCTURE, placed=True)
def order(
    state: ProgramState,
    description: Annotated[str, Field(min_length=3, max_length=1_000)],
    pixel_box: PixelBox,
    height: Length,
) -> list[Piece]:
    """Buys a generated mesh of what `pixel_box` shows, only if the task allows it."""
    box = np.array([(-1, -1, 0), (1, 1, 4)]) * height / 4
    wanted = Order(name="Order", description=description, pixel_box=list(pixel_box), height=height)
    return [Piece(Component("Mesh", box_geometry(box)), state.matrix, state.line, command=wanted)]


@define(STRUCTURE)
def command(state: ProgramState, op: Label, **fields: Any) -> Material | None:
    """Any typed scene command, in world space. op="material" returns the material."""
    given = {name: _plain(state, value) for name, value in fields.items()}
    try:
        parsed = _COMMAND.validate_python({"op": op, **given})
    except ValidationError as error:
        raise refuse(f"command(): {explain(error)}.") from None
    if isinstance(parsed, Camera):
        raise refuse("command(): use camera() for the camera.")
    if isinstance(parsed, Material) and parsed.name not in state.scene.materials:
        state.materials.label(parsed, parsed.name)
        state.material_name(parsed)
        return parsed
    subject = getattr(parsed, "name", None) or getattr(parsed, "object", None) or op
    state.add_effect(Effect([parsed], state.line, verbatim=True), subject)
    return state.materials.from_text(parsed.name) if isinstance(parsed, Material) else None


def _plain(state: ProgramState, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(state, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(state, item) for item in value]
    return state.material_name(value) if isinstance(value, Material) else value


@define(STRUCTURE)
def to_world(state: ProgramState, point: Point) -> Point:
    """With `from_world`, carries a point from one frame to another."""
    return as_point(state.to_world(point))


@define(STRUCTURE)
def from_world(state: ProgramState, point: Point) -> Point:
    return as_point(state.from_world(point))
