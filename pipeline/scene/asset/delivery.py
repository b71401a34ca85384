"""Putting an iteration's rig into the user's scene, in place of the run's earlier one."""

from pathlib import Path
from typing import Any

import bpy

from ....schemas.errors import LoopError
from ....schemas.scope import Scope
from .. import archive, keys, revisions
from ..guard import Guard
from ..journal import remove
from ..units import metres_per_unit


def shown(scene: Any, owner: str) -> int:
    """The round whose rig is in the scene, or 0."""
    run, _, number = scene.get(keys.RIG, "").partition("/")
    return int(number) if run == owner else 0


def show(scene: Any, blend: Path | None, owner: str, number: int) -> None:
    """With no file, only take the earlier rig away."""
    guard = Guard(scene, Scope(), owner)
    if blend and not blend.is_file():
        raise LoopError(f"{blend} is missing.")
    with revisions.own_edit(scene):
        remove(
            [data for kind in archive.KINDS for data in getattr(bpy.data, kind) if guard.made(data)], scene
        )
        scene[keys.RIG] = f"{owner}/{number}"
        if blend is None:
            return
        loaded = archive.append(blend)
        for data in loaded.values():
            guard.claim(data)
        rig = next(data for (kind, _), data in loaded.items() if kind == "collections")
        scene.collection.children.link(rig)
        next(obj for obj in rig.objects if not obj.parent).scale = [1 / metres_per_unit(scene)] * 3
