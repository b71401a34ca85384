"""Refuses geometry heavy enough to hang Blender: modifier stacks by estimate, the rest by count."""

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


def scene_faces(depsgraph: Any) -> int:
    """Faces that Blender has to hold; an instance counts as a few."""
    meshes, instances = {}, 0
    for instance in depsgraph.object_instances:
        instances += 1
        if instance.object.type == "MESH":
            meshes[instance.object.data.as_pointer()] = len(instance.object.data.polygons)
    return sum(meshes.values()) + 20 * instances


def check_growth(before: int, depsgraph: Any) -> None:
    if (added := scene_faces(depsgraph) - before) > MAX_FACES:
        raise CommandError("too_large", f"These commands add {added:,} faces; the limit is {MAX_FACES:,}.")
