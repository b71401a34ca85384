"""Putting an iteration's rig into the user's scene, in place of the run's earlier one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....schemas.errors import LoopError
from ....schemas.scope import Scope
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, extent, overlaps
from ...geometry.transforms import apply
from .. import keys
from ..transactions import archive, revisions
from ..transactions.guard import Guard
from ..transactions.journal import remove, stamp
from ..units import metres_per_unit

LARGEST_OBSTACLE = 3.0
"""Metres. What is larger is taken for a floor or a room, which the rig may stand in."""
GAP = 0.5
"""Between the rig and what it stands beside, in its own widths."""


def shown(scene: Any, owner: str) -> int:
    """The round whose rig is in the scene, or 0."""
    run, _, number = scene.get(keys.RIG, "").partition("/")
    return int(number) if run == owner else 0


def show(scene: Any, blend: Path | None, owner: str, number: int) -> list[str]:
    """With no file, only take the earlier rig away. Returns a sentence if the user's work on it is kept."""
    guard, kept = Guard(scene, Scope(), owner), []
    if blend and not blend.is_file():
        raise LoopError(f"{blend} is missing.")
    with revisions.own_edit(scene):
        earlier = _made(guard)
        place = next((root.location.copy() for root in _roots(earlier)), None)
        if earlier and scene.get(keys.RIG_STAMP) != _stamp(earlier, guard):
            kept = _hand_over(earlier)
        else:
            remove(earlier, scene)
        scene[keys.RIG] = f"{owner}/{number}"
        if blend is None:
            return kept
        loaded = archive.append(blend)
        for data in loaded.values():
            guard.claim(data)
        rig = next(data for (kind, _), data in loaded.items() if kind == "collections")
        scene.collection.children.link(rig)
        root = _roots(rig.objects)[0]
        root.scale = [1 / metres_per_unit(scene)] * 3
        revisions.view_layer(scene).update()
        root.location = _free_place(scene, list(rig.objects)) if place is None else place
        _select(revisions.view_layer(scene), root, rig.objects)
        scene[keys.RIG_STAMP] = _stamp(_made(guard), guard)
    return kept


def bounds(objects: Iterable[Any]) -> Array:
    """The box around them, in the world."""
    return aabb(np.vstack([apply(np.array(obj.matrix_world), np.array(obj.bound_box)) for obj in objects]))


def _roots(rig: Iterable[Any]) -> list[Any]:
    return [data for data in rig if data.id_type == "OBJECT" and not data.parent]


def _free_place(scene: Any, rig: list[Any]) -> tuple[float, float, float]:
    """The origin, or as far along X as takes the rig out of the user's objects."""
    own, largest = bounds(rig), LARGEST_OBSTACLE / metres_per_unit(scene)
    others = (obj for obj in scene.objects if obj.type == "MESH" and obj not in rig and obj.visible_get())
    boxes = [bounds([obj]) for obj in others if max(obj.dimensions) <= largest]
    shift = np.zeros(3)
    for box in sorted(boxes, key=lambda box: box[0, 0]):
        if overlaps(box, own + shift):
            shift[0] = box[1, 0] - own[0, 0] + GAP * extent(own)[0]
    return float(shift[0]), 0, 0


def _select(layer: Any, root: Any, rig: Iterable[Any]) -> None:
    for obj in list(layer.objects.selected):
        obj.select_set(False, view_layer=layer)
    for obj in rig:
        obj.select_set(True, view_layer=layer)
    layer.objects.active = root


def _made(guard: Guard) -> list[Any]:
    return [data for kind in archive.KINDS for data in getattr(bpy.data, kind) if guard.made(data)]


def _stamp(rig: list[Any], guard: Guard) -> str:
    """Posing a joint does not change it."""
    return str(sum(stamp(data, guard, {}) or 0 for data in rig))


def _hand_over(rig: list[Any]) -> list[str]:
    kept = []
    for data in rig:
        del data[keys.MADE]
        data.name += " (edited)"  # The next rig needs the names.
        if data.id_type == "COLLECTION":
            data.hide_viewport = data.hide_render = True
            kept.append(
                f'You had worked on the rig, so it is kept, hidden, as "{data.name}". Exports ignore it.'
            )
    return kept
