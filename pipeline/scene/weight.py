"""Refuses modifier stacks that would hang Blender, by estimate, before they are evaluated."""

from typing import Any

from ...schemas.errors import CommandError

MAX_FACES = 8_000_000


def check_weight(obj: Any) -> None:
    faces = len(obj.data.polygons) if obj.type == "MESH" else 1_000
    for modifier in obj.modifiers:
        faces *= _growth(modifier)
    if faces > MAX_FACES:
        raise CommandError(
            "too_large", f'"{obj.name}" would have about {faces:,} faces; the limit is {MAX_FACES:,}.'
        )


def _growth(modifier: Any) -> int:
    if modifier.type == "SUBSURF":
        return int(4 ** max(modifier.levels, modifier.render_levels))
    if modifier.type == "ARRAY":
        if modifier.fit_type != "FIXED_COUNT":
            return 500
        return int(modifier.count)
    if modifier.type == "BEVEL":
        return int(1 + modifier.segments)
    return {"MIRROR": 2, "SOLIDIFY": 2, "WIREFRAME": 8}.get(modifier.type, 1)
