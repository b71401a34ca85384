"""`scene.inspect`: the scene as text for a model, the most visible things first."""

import itertools
import json
import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ..geometry.boxes import aabb
from . import sections, space
from .keys import PROTOTYPE, SECTION
from .scatters import scatter_of
from .transactions import properties
from .transactions.guard import Guard, placement_family
from .transactions.property_ref import PropertyRef
from .units import metres_per_unit

CHARACTERS_PER_TOKEN = 2.5  # Numbers tokenise poorly.
SECTION_MATERIALS = 6
# Values that say nothing while they are at these defaults.
QUIET: dict[str, Any] = {
    "rotation": [0, 0, 0], "scale": [1, 1, 1], "metallic": 0, "transmission": 0, "coat": 0, "alpha": 1,
    "ior": 1.5, "specular": 0.5, "emission_color": [1, 1, 1], "emission_strength": 0,
    "camera.shift_x": 0, "camera.shift_y": 0,
}  # fmt: skip


def describe(
    guard: Guard, depsgraph: Any, frame: tuple[int, int], tokens: int, focus: Collection[str] | None = None
) -> str:
    """`focus` is for a reader who did not write the sections: their materials are listed, and the objects
    that it names come first, even if they are pieces.
    """
    scene = guard.scene
    view = (
        space.SceneCamera(scene, depsgraph, frame) if scene.camera and scene.camera.type == "CAMERA" else None
    )
    corners, layer = space.box_corners(depsgraph), set(depsgraph.view_layer.objects)
    pieces: dict[Any, list[Any]] = {}
    for obj in guard.objects.values():
        if obj in layer:
            pieces.setdefault(sections.whole_of(obj), []).append(obj)
            if obj.name in (focus or ()) and sections.whole_of(obj) != obj:
                pieces[obj] = [obj]
    placed = [
        (whole, *_extent([box for obj in members for box in corners.get(obj, ())], view))
        for whole, members in pieces.items()
    ]
    placed.sort(key=lambda item: (item[0].hide_render, _rank(item[0]), -_area(item[2])))
    placed.sort(key=lambda item: item[0].name not in (focus or ()))
    lines: list[str] = []
    room = tokens * CHARACTERS_PER_TOKEN - 80
    for line in _lines(guard, frame, placed, pieces, detailed=focus is not None):
        room -= len(line) + 1
        if room < 0:
            left = len(placed) - sum(line.startswith(("object ", "section ", "prototype ")) for line in lines)
            lines.append(f"({left} smaller or hidden objects are not listed.)")
            break
        lines.append(line)
    return "\n".join(lines)


def _rank(obj: Any) -> int:
    """Sections come before other solids, since a builder must know of them all."""
    if obj.type in ("CAMERA", "LIGHT"):
        return 0
    return 1 if SECTION in obj else 2


def _lines(
    guard: Guard, frame: tuple[int, int], placed: list[Any], pieces: dict[Any, list[Any]], *, detailed: bool
) -> Iterator[str]:
    scene = guard.scene
    yield (
        f"scene: {len(placed)} objects, {scene.render.engine}, "
        f"view_transform={scene.view_settings.view_transform}, exposure={scene.view_settings.exposure:g}, "
        f"pixels refer to {frame[0]}x{frame[1]}"
    )
    if (metres := metres_per_unit(scene)) != 1:
        yield f"units: every length here and in commands is in scene units of {metres:g} m, not in metres"
    if barred := [name for name, allowed in guard.scope if allowed is False]:
        yield f"out of scope: {', '.join(barred)}"
    yield f"world: {_values('world', scene.world, guard) if scene.world else 'none'}"
    listed = set()
    for obj, bounds, box in placed:
        if SECTION in obj:
            line = _section_line(guard, obj, pieces[obj], bounds, box)
            yield f"{line} {_contents(guard, obj, pieces[obj])}".rstrip() if detailed else line
            continue
        yield _object_line(guard, obj, bounds, box)
        for material in (slot.material for slot in obj.material_slots):
            if material and material not in listed and not obj.hide_render:
                listed.add(material)
                yield f"material {_text(material.name)}: {_values('material', material, guard)}"


def _section_line(guard: Guard, root: Any, members: list[Any], bounds: Any, box: Any) -> str:
    """Its materials are left out: whoever wrote the section knows them, and they would fill the summary."""
    words = [_plural(sum(member != root for member in members), "piece")]
    if copies := sum(scatter.copies for scatter in filter(None, map(scatter_of, members))):
        words.append(_plural(copies, "instance"))
    if all(member.hide_render for member in members):
        words.append("hidden")
    if refusal := guard.refusal(root, "placement"):
        words.append(refusal.code)
    line = f"{root[SECTION]} {_text(root.name)} ({', '.join(words)})"
    if sections.is_prototype(root):
        return line
    values = _values("object", root, guard).removeprefix("location=[0,0,0]")
    return f"{line}: {' '.join([values, *_whereabouts(bounds, box)]).strip()}"


def _contents(guard: Guard, root: Any, members: list[Any]) -> str:
    """A section's first materials, each with its colour, and the prototypes that it shows."""
    slots = (slot for member in members if not member.hide_render for slot in member.material_slots)
    materials = list(dict.fromkeys(slot.material for slot in slots if slot.material))[:SECTION_MATERIALS]
    colors = {
        material.name: ref.get()
        for material in materials
        for ref in itertools.islice(properties.continuous_properties("material", material, guard), 1)
        if ref.property.property == "base_color"
    }
    named = [f"{_text(m.name)}{_text(colors[m.name]) if m.name in colors else ''}" for m in materials]
    collections = (scatter.prototype for scatter in map(scatter_of, members) if scatter and scatter.prototype)
    shown = list(dict.fromkeys(str(one.get(PROTOTYPE, one.name)) for one in collections))
    facts = [f"parent={_text(root.parent.name)}"] if root.parent else []
    facts += [f"materials={','.join(named)}"] if named else []
    return " ".join(facts + ([f"copies_of={_text(shown)}"] if shown else []))


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _whereabouts(bounds: Any, box: Any) -> list[str]:
    if bounds is None:
        return []
    return [
        f"world_min={_text(bounds[0].tolist())} world_max={_text(bounds[1].tolist())}",
        f"pixel_box={_text(box)}" if _area(box) else "off-screen",
    ]


def _object_line(guard: Guard, obj: Any, bounds: Any, box: Any) -> str:
    words = [obj.data.type.lower() + " light" if obj.type == "LIGHT" else obj.type.lower()]
    if obj == guard.scene.camera:
        words.append("active")
    if obj.hide_render:
        words.append("hidden")
    if refusal := guard.refusal(obj, placement_family(obj)):
        words.append(f"{refusal.code} at {_text(list(obj.matrix_world.translation))}")
    elif not guard.made(obj):
        words.append("the user's")
    facts = [f"parent={_text(obj.parent.name)}"] if obj.parent else []
    facts += _whereabouts(bounds, box)
    if names := [slot.material.name for slot in obj.material_slots if slot.material]:
        facts.append(f"materials={_text(names)}")
    if obj.modifiers:
        facts.append(f"modifiers={_text([modifier.name for modifier in obj.modifiers])}")
    values = " ".join([_values("object", obj, guard), *facts]).strip()
    return f"object {_text(obj.name)} ({', '.join(words)}): {values}"


def _extent(boxes: list[np.ndarray] | None, view: space.SceneCamera | None) -> tuple[Any, list[int] | None]:
    if not boxes:
        return None, None
    corners = np.vstack(boxes)
    box = view.box(corners) if view else None
    clipped = (
        np.clip(box, 0, np.tile(view.size, 2)).round().astype(int).tolist()
        if view and box is not None
        else None
    )
    return aabb(corners), clipped


def _area(box: list[int] | None) -> int:
    return (box[2] - box[0]) * (box[3] - box[1]) if box else 0


def _values(kind: str, subject: Any, guard: Guard) -> str:
    return " ".join(
        _value(knob) for knob in properties.continuous_properties(kind, subject, guard) if _telling(knob)
    )


def _telling(knob: PropertyRef) -> bool:
    name = knob.property.property
    if name in QUIET:
        return not np.allclose(knob.get(), QUIET[name], atol=1e-4)
    if name.startswith("modifier.") and knob.attr in knob.holder.bl_rna.properties and knob.attr != "value":
        return knob.attr in ("width", "thickness", "strength", "factor", "angle", "ratio")
    return (
        not name.startswith("node.")
        or getattr(getattr(knob.holder, "node", None), "type", "") != "BSDF_PRINCIPLED"
    )


def _value(knob: PropertyRef) -> str:
    ranged = (
        math.isfinite(knob.low) and knob.high < 1e3 and knob.property.property not in properties.PRINCIPLED
    )
    return f"{knob.property.property}={_text(knob.get())}" + (
        f"({knob.low:g}..{knob.high:g})" if ranged else ""
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    return f"{round(value, 3) + 0:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
