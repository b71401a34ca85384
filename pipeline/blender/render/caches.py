"""Keeps simulation caches: through temporary changes to a scene, and in copies of its file."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import bpy

from ....schemas.base import remove_file
from .. import rna


def point_caches(obj: Any) -> Iterator[Any]:
    for modifier in obj.modifiers:
        if modifier.type in ("CLOTH", "SOFT_BODY"):
            yield modifier.point_cache
        if modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
            yield from (surface.point_cache for surface in modifier.canvas_settings.canvas_surfaces)
    for system in obj.particle_systems:
        if system.settings.type == "EMITTER" or system.use_hair_dynamics:
            yield system.point_cache


@contextmanager
def held(scene: Any) -> Iterator[None]:
    """Count the caches that playback has filled as baked. Any change to their objects would discard them."""
    caches = [cache for obj in scene.objects for cache in point_caches(obj)]
    played = [cache for cache in caches if not cache.is_baked and scene.frame_current > cache.frame_start]

    def on_each(operator: Any) -> None:
        for cache in played:
            with bpy.context.temp_override(scene=scene, point_cache=cache):
                operator()

    on_each(bpy.ops.ptcache.bake_from_cache)
    try:
        yield
    finally:
        for layer in scene.view_layers if played else ():
            layer.update()  # Changes that are still pending would count afterwards.
        on_each(bpy.ops.ptcache.free_bake)


def with_absolute_paths() -> AbstractContextManager[None]:
    """For saving elsewhere: the relative paths that Blender would leave as they are."""
    objects: Any = bpy.data.objects
    groups: Any = bpy.data.node_groups
    scenes: Any = bpy.data.scenes
    caches = [cache for obj in objects for cache in point_caches(obj)]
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
