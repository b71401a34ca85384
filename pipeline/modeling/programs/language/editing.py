"""Changing what the program has made, and what the user has. The user's things can be put back."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from .....schemas.commands import Assign, Material, Modifier, Set, Setting, Tint
from .....schemas.programs import ObjectSnapshot
from ....geometry.arrays import Array, listed
from ....geometry.boxes import aabb
from ....geometry.transforms import apply, euler, rigid, rotation
from ...model import Placements
from ...registry import Hex, Point, Share, refuse
from ..pieces import BooleanOperation, Effect, Piece, Thing, base_of
from ..state import ProgramState
from .table import EDITING, Factor, ObjectName, Scale, Turn, aiming, define, placement

MAX_CUTTERS = 200
"""For one piece."""
_UNCHANGED = 1e-6
_SURFACES = ("mesh", "curve", "surface", "font", "meta")
ModifierKind = Literal[
    "array", "bevel", "cast", "decimate", "displace", "mirror", "simple_deform", "smooth", "solidify",
    "subsurf", "weld", "wireframe",
]  # fmt: skip
SettingValue = (
    bool | Factor | Annotated[str, Field(max_length=255)] | Annotated[list[Factor], Field(max_length=4)]
)


def transform(state: ProgramState, thing: Thing, motion: Array) -> None:
    """By a transform of the world."""
    state.surfaces.clear()
    for piece in thing.pieces:
        piece.matrix = motion @ piece.matrix
    if obj := thing.object:
        own = state.moves.get(obj.name, np.eye(4))
        carried = state.motion(obj) @ np.linalg.inv(own)
        state.moves[obj.name] = np.linalg.inv(carried) @ motion @ carried @ own
        _set_transform(state, obj, state.moves[obj.name])


def _set_transform(state: ProgramState, obj: ObjectSnapshot, motion: Array) -> None:
    """As values and not as steps, so that running it again does not move the object further."""
    to_metres = np.diag([*[state.scene.metres_per_unit] * 3, 1]) @ np.array(obj.parent_space)
    local = np.linalg.pinv(to_metres) @ motion @ to_metres
    values = {"location": apply(local, obj.location)}
    if not np.allclose(local[:3, :3], np.eye(3), atol=_UNCHANGED):
        if obj.euler_order != "XYZ" or np.linalg.det(local) < 0:
            raise refuse(f'"{obj.name}" can be shifted, but not turned, scaled or mirrored in this way.')
        axes = local[:3, :3] @ rotation(obj.rotation)
        lengths = np.linalg.norm(axes, axis=0)
        values["scale"] = lengths * obj.scale
        turned = not np.allclose(axes / lengths, rotation(obj.rotation), atol=_UNCHANGED)
        values["rotation"] = euler(axes / lengths) if turned else np.array(obj.rotation)
    done = state.changed_channels.setdefault(obj.name, set())
    done.update(n for n, value in values.items() if not np.allclose(value, getattr(obj, n), atol=_UNCHANGED))
    for name in sorted(done):
        _set(state, obj, name, listed(values.get(name, getattr(obj, name))), getattr(obj, name))


def _set(state: ProgramState, obj: ObjectSnapshot, name: str, value: Any, before: Any) -> None:
    change, removal = (Set(name=obj.name, property=name, value=v) for v in (value, before))
    state.add_effect(Effect([change], state.line, [removal]), obj.name)


@define(EDITING)
def find(state: ProgramState, pattern: ObjectName = "*", selected: bool = False) -> list[Thing]:
    """The user's visible objects whose names match, as things."""
    return [
        Thing(obj.name, object=obj)
        for obj in state.scene.objects
        if obj.visible
        and (obj.selected or not selected)
        and (obj.name == pattern or fnmatchcase(obj.name.lower(), pattern.lower()))
    ]


@define(EDITING)
def move(
    state: ProgramState,
    thing: Thing | ObjectName,
    to: Point | None = None,
    by: Point = (0, 0, 0),
    turn: Turn = 0,
    scale: Scale = 1,
) -> Thing:
    """`to`, `turn` and `scale` work on its base."""
    found = state.thing(thing)
    base = base_of(state.from_world(state.points(found)))
    local = rigid(offset=by) @ placement(to or tuple(base), turn, scale) @ rigid(offset=-base)
    transform(state, found, state.matrix @ local @ np.linalg.inv(state.matrix))
    return found


@define(EDITING)
def place_between(
    state: ProgramState, thing: Thing | ObjectName, start: Point, end: Point, stretch: bool = False
) -> Thing:
    """Scales and lays a thing that is built along X between two points. `stretch` keeps its girth."""
    found, along = state.thing(thing), np.subtract(end, start)
    points = state.from_world(state.points(found))
    if np.ptp(points[:, 0]) < _UNCHANGED:
        raise refuse("place_between(): the thing must have some length along X.")
    factor = np.linalg.norm(along) / np.ptp(points[:, 0])
    turned = aiming(along) * ((factor, 1, 1) if stretch else factor)
    local = rigid(turned, np.add(start, end) / 2) @ rigid(offset=-base_of(points))
    transform(state, found, state.matrix @ local @ np.linalg.inv(state.matrix))
    return found


@define(EDITING)
def cut(
    state: ProgramState,
    thing: Thing | ObjectName,
    cutters: Thing | Annotated[list[Thing], Field(min_length=1, max_length=MAX_CUTTERS)],
    operation: BooleanOperation = "difference",
) -> Thing:
    """A boolean with one closed shape or a list, which then do not show."""
    found = state.thing(thing)
    tools = [
        piece for cutter in (cutters if isinstance(cutters, list) else [cutters]) for piece in cutter.pieces
    ]
    targets = [piece for piece in found.pieces if piece not in tools and not piece.hidden]
    if not targets or not tools or any(t.command or t.component.copies for t in tools):
        raise refuse("cut() works on the program's own shapes, with cutters that are not text or copies.")
    tool_boxes = np.array([aabb(tool.points()) for tool in tools])
    if operation == "union":  # Once, since each piece would otherwise get the cutters' shape.
        targets = [piece for piece in targets if not piece.command and not piece.component.copies][:1]
        if not targets:
            raise refuse("cut(): a union needs a thing that is not text or copies.")
    for piece in targets:
        low, high = aabb(piece.points())
        touching = ((tool_boxes[:, 0] <= high) & (tool_boxes[:, 1] >= low)).all(1)
        touching |= operation == "union"
        to_piece = np.linalg.inv(piece.matrix)
        near = [
            replace(tool, matrix=to_piece @ tool.matrix, operation=operation)
            for tool, hit in zip(tools, touching, strict=True)
            if hit
        ]
        if piece.component.copies:
            outside = _copies_outside(piece, piece.component.copies, near)
            piece.keep_copies(~outside if operation == "intersect" else outside)
        elif operation == "intersect" and not near:
            piece.hidden = True
        elif not piece.command:
            state.count_faces(near)
            piece.cutters += near
            if len(piece.cutters) > MAX_CUTTERS:
                raise refuse(f"cut(): a shape takes at most {MAX_CUTTERS} cutters.")
    for tool in tools:
        tool.hidden = True
    state.surfaces.clear()
    return found


def _copies_outside(piece: Piece, places: Placements, cutters: list[Piece]) -> Array:
    """For each, whether its middle is outside every cutter's box."""
    middles = places.matrices[:, :3] @ np.r_[aabb(piece.component.geometry.vertices).mean(0), 1]
    kept = np.ones(len(middles), bool)
    for cutter in cutters:
        low, high = aabb(cutter.component.geometry.vertices)
        inside = apply(np.linalg.inv(cutter.matrix), middles)
        kept &= ((inside < low) | (inside > high)).any(1)
    return kept


@define(EDITING)
def modify(
    state: ProgramState, thing: Thing | ObjectName, kind: ModifierKind, **settings: SettingValue
) -> Thing:
    """A live modifier, with Blender's names for its settings."""
    found = state.thing(thing)
    given = [Setting(name=name[:255] or "?", value=value) for name, value in settings.items()]
    modifier = Modifier(object=found.name, type=kind.upper(), settings=given)
    for piece in found.pieces:
        if not piece.component.copies:
            piece.modifiers.append(modifier)
    if obj := found.object:
        # Under a name of its own, so that the user's modifier of that kind stays as it is.
        modifier.name = f"Design Loop {kind.title()}"
        state.add_effect(Effect([modifier], state.line), obj.name)
        for switch in ("show_render", "show_viewport"):
            _set(state, obj, f"modifier.{modifier.name}.{switch}", True, False)
    return found


@define(EDITING)
def recolor(state: ProgramState, thing: Thing | ObjectName, material: Material) -> Thing:
    """Gives it, with its children, this material."""
    found, name = state.thing(thing), str(state.material_name(material))
    for piece in found.pieces:
        piece.material = name
    family = state.family(found.object) if found.object else []
    for obj in (obj for obj in family if obj.type in _SURFACES):
        before = [Assign(material=m, objects=[obj.name], slot=i) for i, m in enumerate(obj.materials) if m]
        state.add_effect(Effect([Assign(material=name, objects=[obj.name])], state.line, before), found.name)
    return found


@define(EDITING)
def tint(
    state: ProgramState,
    thing: Thing | ObjectName,
    color: Hex | None = None,
    roughness: Share | None = None,
    metallic: Share | None = None,
    only: ObjectName | None = None,
) -> Thing:
    """Changes the user's object and its children, but nothing that shares their materials. A texture keeps
    its pattern. `only` names the one material to change."""
    found = state.thing(thing)
    if not found.object:
        raise refuse("tint() is for the scene's objects: give the program's own shapes their material.")
    family = state.family(found.object)
    objects = [o.name for o in family if o.type in _SURFACES and (only is None or only in o.materials)]
    if not objects:
        raise refuse(f'tint(): "{found.name}" has no ' + (f'material "{only}".' if only else "surface."))
    linear = color and state.materials.from_text(f"#{color.lstrip('#')}").base_color
    change = Tint(objects=objects, color=linear or None, roughness=roughness, metallic=metallic, only=only)
    state.add_effect(Effect([change], state.line), found.name)
    return found


@define(EDITING)
def hide(state: ProgramState, thing: Thing | ObjectName, shadow: bool = False) -> Thing:
    """With `shadow`, a shape of the program still casts one, as for dappled light."""
    found = state.thing(thing)
    if shadow and found.object:
        raise refuse("hide(): `shadow` is only for the program's own shapes.")
    for piece in found.pieces:
        piece.shadow, piece.hidden = "only", piece.hidden or not shadow
    for obj in state.family(found.object) if found.object else []:
        _set(state, obj, "visible", False, obj.visible)
    return found
