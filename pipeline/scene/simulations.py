"""Simulations: their caches on disk, and the objects that cannot change without outdating them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...schemas.base import remove_file
from . import rna, visibility

# Modifiers by which an object acts on a simulation.
ACTORS = ("COLLISION", "FLUID", "DYNAMIC_PAINT")


def _point_caches(obj: Any) -> Iterator[Any]:
    for modifier in obj.modifiers:
        if modifier.type in ("CLOTH", "SOFT_BODY"):
            yield modifier.point_cache
        if modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
            yield from (surface.point_cache for surface in modifier.canvas_settings.canvas_surfaces)
    for system in obj.particle_systems:
        if system.settings.type == "EMITTER" or system.use_hair_dynamics:
            yield system.point_cache


def _has_zone(tree: Any) -> bool:
    return bool(tree) and any(
        node.type == "SIMULATION_OUTPUT" or (node.type == "GROUP" and _has_zone(node.node_tree))
        for node in tree.nodes
    )


def _has_zones(obj: Any) -> bool:
    return any(m.type == "NODES" and m.show_render and _has_zone(m.node_group) for m in obj.modifiers)


def missing_bake(scene: Any) -> str | None:
    """A sentence on a simulation that is past its start and that files do not keep unbaked, if there is one.

    For a file that was just opened, in which it may run the simulation.
    """
    lost = "is not baked, so a saved file cannot show this frame: go to its first frame, or bake it under"
    world = scene.rigidbody_world
    if world and world.enabled and not world.point_cache.is_baked:
        bodies = (obj.rigid_body for obj in visibility.rendered(scene) if obj.rigid_body)
        falls = any(body.type == "ACTIVE" and body.enabled and not body.kinematic for body in bodies)
        if falls and scene.frame_current > world.point_cache.frame_start:
            return f"The rigid body simulation {lost} Scene > Rigid Body World > Cache."
    if name := _unbaked_zone(scene):
        return f'The simulation zone of "{name}" {lost} Physics > Simulation Nodes.'
    return None


def _unbaked_zone(scene: Any) -> str | None:
    """An object whose simulation zone has no state for the current frame.

    Blender does not say what is baked. But a bake looks the same however its frame was reached.
    """
    zoned = [obj for obj in visibility.rendered(scene) if _has_zones(obj)]
    first = scene.simulation_frame_start if scene.use_custom_simulation_range else scene.frame_start
    now = scene.frame_current
    if not zoned or now <= first:
        return None
    with visibility.as_rendered(scene) as layer:
        opened = {obj: _fingerprint(obj, layer.depsgraph) for obj in zoned}
        for frame in (first, first + 1, now):
            scene.frame_set(frame)
        return next((obj.name for obj in zoned if _fingerprint(obj, layer.depsgraph) != opened[obj]), None)


def _fingerprint(obj: Any, depsgraph: Any) -> list[bytes]:
    """Where the points of an object and of its instances are."""
    found = []
    for instance in depsgraph.object_instances:
        if (instance.parent if instance.is_instance else instance.object).original == obj:
            found.append(np.array(instance.matrix_world).tobytes())
            if position := getattr(instance.object.data, "attributes", {}).get("position"):
                found.append(rna.array(position.data, "vector", np.float32, 3).tobytes())
    return found


def settled(scene: Any) -> set[str]:
    """The objects that are placed by a simulation that has run, or that shaped one.

    Moving the former shows nothing, and moving the latter leaves the cache as it was, or discards it.
    """

    def has_run(cache: Any) -> bool:
        return bool(cache.is_baked or scene.frame_current > cache.frame_start)

    objects = list(scene.objects)
    found = [obj for obj in objects if any(map(has_run, _point_caches(obj)))]
    fluids = (m.domain_settings for obj in objects for m in obj.modifiers if m.type == "FLUID")
    if found or any(domain and scene.frame_current > domain.cache_frame_start for domain in fluids):
        found += [obj for obj in objects if any(modifier.type in ACTORS for modifier in obj.modifiers)]
    world = scene.rigidbody_world
    if world and world.enabled and has_run(world.point_cache):
        found += [obj for obj in objects if obj.rigid_body]
    names = set()
    for obj in found:
        while obj:
            names.add(obj.name)
            obj = obj.parent
    return names


def with_absolute_paths() -> AbstractContextManager[None]:
    """For saving elsewhere: the relative paths that Blender would leave as they are."""
    objects: Any = bpy.data.objects
    groups: Any = bpy.data.node_groups
    scenes: Any = bpy.data.scenes
    caches = [cache for obj in objects for cache in _point_caches(obj)]
    caches += [scene.rigidbody_world.point_cache for scene in scenes if scene.rigidbody_world]
    paths = [(cache, "filepath") for cache in caches if cache.use_external]
    for modifier in (modifier for obj in objects for modifier in obj.modifiers if modifier.type == "NODES"):
        paths += [(modifier, "bake_directory"), *((bake, "directory") for bake in modifier.bakes)]
    importers = (
        node for tree in groups for node in tree.nodes if node.bl_idname.startswith("GeometryNodeImport")
    )
    paths += [(node.inputs[0], "default_value") for node in importers]
    return rna.overridden(
        [
            (holder, {name: bpy.path.abspath(path)})
            for holder, name in paths
            if (path := getattr(holder, name)).startswith("//") and not holder.id_data.library
        ]
    )


def cache_folder(blend: Path) -> Path:
    """Where Blender looks for a file's point caches. It has no setting for that."""
    return blend.with_name(f"blendcache_{blend.stem}")


def copy_point_caches(blend: Path) -> None:
    """Give a copy of the open file its point caches on disk."""
    if not bpy.data.filepath or (source := cache_folder(Path(bpy.data.filepath))) == cache_folder(blend):
        return
    for file in source.glob("*.bphys"):
        copy = cache_folder(blend) / file.name
        copy.parent.mkdir(exist_ok=True)
        remove_file(copy)
        # A link takes no time or space. It is safe because Blender deletes a frame before it writes it anew.
        try:
            os.link(file, copy)
        except OSError:  # Another drive, or one without links.
            shutil.copyfile(file, copy)
