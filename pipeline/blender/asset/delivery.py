"""Putting an iteration's rig into the user's scene, in place of the run's earlier one."""

from pathlib import Path
from typing import Any

import bpy

from ....schemas.errors import LoopError
from ....schemas.scope import Scope
from .. import keys
from ..transactions import archive, revisions
from ..transactions.guard import Guard
from ..transactions.journal import remove, stamp
from ..units import metres_per_unit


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
        next(obj for obj in rig.objects if not obj.parent).scale = [1 / metres_per_unit(scene)] * 3
        scene[keys.RIG_STAMP] = _stamp(_made(guard), guard)
    return kept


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
