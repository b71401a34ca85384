"""Simulations: which lack a bake, and the objects that cannot change without outdating them."""

from typing import Any

import numpy as np

from .. import rna
from . import visibility
from .caches import point_caches

# Modifiers by which an object acts on a simulation.
ACTORS = ("COLLISION", "FLUID", "DYNAMIC_PAINT")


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
    found = [obj for obj in objects if any(map(has_run, point_caches(obj)))]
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
