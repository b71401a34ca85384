"""The ways in which the fit benchmark disturbs a scene. Each takes the cast and a random generator."""

import math
from typing import Any

import bpy
import numpy as np
from fit_scenes import SHAPES, Cast, aim, mesh_of, surface
from mathutils import Vector


def _direction(random: Any) -> Vector:
    return Vector(random.normal(size=3)).normalized()


def _some(things: list[Any], count: int, random: Any) -> list[Any]:
    return [things[index] for index in random.permutation(len(things))[:count]]


def lighting(cast: Cast, random: Any) -> None:
    """Every energy times or over 1.5 to 3, every colour tinted, and the key light moved 1 to 2 m."""
    for light in cast.lights:
        light.data.energy *= random.uniform(1.5, 3) ** random.choice([-1, 1])
        color = np.array(light.data.color) * random.uniform(0.55, 1, 3)
        light.data.color = color / color.max()
    key = cast.lights[0]
    key.location += _direction(random) * random.uniform(1, 2)
    aim(key, (0, 0, 0.3))


def materials(cast: Cast, random: Any) -> None:
    """A new colour and roughness for four props."""
    shaders = [surface(prop.active_material) for prop in cast.props]
    for shader in _some([s for s in shaders if not s.inputs["Base Color"].is_linked], 4, random):
        shader.inputs["Base Color"].default_value = (*random.uniform(0.05, 0.85, 3), 1)
        shader.inputs["Roughness"].default_value = random.uniform(0.1, 0.9)


def placement(cast: Cast, random: Any) -> None:
    """Three props moved 0.3 to 0.7 m to a free spot, and turned up to 30 degrees."""
    bpy.context.view_layer.update()
    for prop in _some(cast.props, 3, random):
        for _ in range(200):
            heading, length = random.uniform(0, 2 * math.pi), random.uniform(0.3, 0.7)
            spot = prop.location + Vector((math.cos(heading), math.sin(heading), 0)) * length
            free = all(
                (spot - other.location).length > 0.5 * (max(prop.dimensions.xy) + max(other.dimensions.xy))
                for other in cast.props
                if other != prop
            )
            if free and abs(spot.x) < cast.reach[0] and abs(spot.y) < cast.reach[1]:
                prop.location = spot
                break
        prop.rotation_euler.z += math.radians(random.uniform(-30, 30))


def camera(cast: Cast, random: Any) -> None:
    """Moved 0.8 to 1.2 m, aimed 0.3 m off, and the lens up to 15% off."""
    eye = bpy.context.scene.camera
    eye.location += _direction(random) * random.uniform(0.8, 1.2)
    aim(eye, Vector(cast.focus) + _direction(random) * 0.3)
    eye.data.lens *= random.uniform(0.85, 1.15)


def shapes(cast: Cast, random: Any) -> None:
    """Six shape keys off by 0.3 to 0.6."""
    for prop in cast.props:
        for key in prop.data.shape_keys.key_blocks[1:] if prop.data.shape_keys else ():
            offset = random.uniform(0.3, 0.6)
            key.value += -offset if key.value >= offset and random.random() < 0.5 else offset


def mixed(cast: Cast, random: Any) -> None:
    for disturb in (lighting, materials, placement, camera):
        disturb(cast, random)


def swapped(cast: Cast, random: Any) -> None:
    """Every prop is another mesh of the same size; lights, placement and camera are off as well."""
    bpy.context.view_layer.update()
    for prop in cast.props:
        others = [
            shape for shape in SHAPES if len(mesh_of(shape, (1, 1, 1)).polygons) != len(prop.data.polygons)
        ]
        mesh = mesh_of(str(random.choice(others)), tuple(prop.dimensions))
        mesh.materials.append(prop.active_material)
        prop.data = mesh
    for disturb in (lighting, placement, camera):
        disturb(cast, random)


def jpeg(cast: Cast, random: Any) -> None:
    """Nothing is wrong with the scene; the target is compressed instead."""


ROWS = {row.__name__: row for row in (lighting, materials, placement, camera, shapes, mixed, swapped, jpeg)}
