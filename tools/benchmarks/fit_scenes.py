"""The scenes of the fit benchmark. Each builder replaces the open file and returns its cast."""

import math
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

Triple = tuple[float, float, float]
SHAPES = {
    "cube": lambda: bpy.ops.mesh.primitive_cube_add(size=1),
    "ball": lambda: bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5),
    "can": lambda: bpy.ops.mesh.primitive_cylinder_add(radius=0.5, depth=1),
    "cone": lambda: bpy.ops.mesh.primitive_cone_add(radius1=0.5, depth=1),
    "gem": lambda: bpy.ops.mesh.primitive_ico_sphere_add(radius=0.5, subdivisions=1),
    "ring": lambda: bpy.ops.mesh.primitive_torus_add(major_radius=0.36, minor_radius=0.14),
    "monkey": lambda: bpy.ops.mesh.primitive_monkey_add(size=1),
}


@dataclass
class Cast:
    """What the disturbances may pick from."""

    focus: Triple
    props: list[Any] = field(default_factory=list)
    lights: list[Any] = field(default_factory=list)
    """The key light comes first."""
    reach: tuple[float, float] = (1.9, 1.3)
    """Props stay within this distance of the origin, in X and Y."""


def aim(thing: Any, at: Any) -> None:
    thing.rotation_euler = (Vector(at) - thing.location).to_track_quat("-Z", "Y").to_euler()


def surface(material: Any) -> Any:
    return material.node_tree.nodes["Principled BSDF"]


def paint(name: str, color: Any, roughness: float = 0.5, metallic: float = 0) -> Any:
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    inputs = surface(material).inputs
    inputs["Base Color"].default_value = (*color, 1)
    inputs["Roughness"].default_value = roughness
    inputs["Metallic"].default_value = metallic
    return material


def printed(name: str, color: Any, seed: int, *, cells: int) -> Any:
    """A material with an image texture of uneven tiles."""
    random = np.random.default_rng(seed)
    tiles = np.kron(random.uniform(0.55, 1, (cells, cells, 1)), np.ones((16, 16, 1)))
    pixels = tiles * random.uniform(0.92, 1, tiles.shape) * np.asarray(color) ** (1 / 2.2)
    image = bpy.data.images.new(name, 16 * cells, 16 * cells)
    image.pixels = np.dstack([pixels, np.ones_like(tiles)]).ravel()
    image.pack()
    material = paint(name, color, 0.6)
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = image
    material.node_tree.links.new(texture.outputs["Color"], surface(material).inputs["Base Color"])
    return material


def mesh_of(shape: str, size: Any) -> Any:
    """A mesh of these extents, with its origin at the centre of its base."""
    SHAPES[shape]()
    temporary = bpy.context.object
    mesh = temporary.data
    bpy.data.objects.remove(temporary)
    points = np.array([vertex.co for vertex in mesh.vertices])
    points = ((points - points.min(0)) / np.ptp(points, axis=0) - (0.5, 0.5, 0)) * size
    mesh.vertices.foreach_set("co", points.ravel())
    if shape not in ("cube", "gem"):
        mesh.shade_smooth()
        mesh.set_sharp_from_angle(angle=0.9)
    mesh.update()
    return mesh


def place(name: str, data: Any, at: Any) -> Any:
    thing = bpy.data.objects.new(name, data)
    thing.location = at
    bpy.context.scene.collection.objects.link(thing)
    return thing


def solid(name: str, shape: str, size: Any, at: Any, material: Any, turn: float = 0) -> Any:
    thing = place(name, mesh_of(shape, size), at)
    thing.rotation_euler.z = math.radians(turn)
    thing.data.materials.append(material)
    return thing


def lamp(name: str, kind: str, energy: float, color: Triple, at: Triple, size: float) -> Any:
    light = bpy.data.lights.new(name, kind)
    light.energy, light.color = energy, color
    setattr(light, {"AREA": "size", "SUN": "angle"}.get(kind, "shadow_soft_size"), size)
    thing = place(name, light, at)
    aim(thing, (0, 0, 0.3))
    return thing


def studio(engine: str, view: str, eye: Triple, focus: Triple, lens: float, sky: Triple) -> Cast:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    if engine == "CYCLES":
        scene.render.engine = engine
    scene.view_settings.view_transform = view
    scene.camera = place("Camera", bpy.data.cameras.new("Camera"), eye)
    scene.camera.data.lens = lens
    aim(scene.camera, focus)
    scene.world = bpy.data.worlds.new("World")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*sky, 1)
    return Cast(focus)


def add_shape_keys(props: list[Any]) -> None:
    """Two keys on each prop. None moves the base, so the props keep standing."""
    for index, prop in enumerate(props):
        points = np.array([vertex.co for vertex in prop.data.vertices])
        height = points[:, 2:] / points[:, 2].max()
        shifts = {
            "Tall": points * (0, 0, 0.5),
            "Lean": height * (0.35, 0, 0),
            "Flare": points * height * (0.7, 0.7, 0),
        }
        prop.shape_key_add(name="Basis")
        for name in np.roll(list(shifts), index)[:2]:
            key = prop.shape_key_add(name=str(name), from_mix=False)
            key.data.foreach_set("co", (points + shifts[name]).ravel())
            key.value = 0.2 + 0.1 * index


def tabletop() -> Cast:
    """Five props and three lights on a table before a wall: Cycles, AgX."""
    cast = studio("CYCLES", "AgX", (1.4, -5.4, 2.7), (0, 0, 0.35), 45, (0.05, 0.055, 0.07))
    solid("Table", "cube", (5.2, 3.8, 0.2), (0, 0, -0.2), paint("Oak", (0.42, 0.28, 0.16), 0.55))
    solid("Wall", "cube", (16, 0.2, 9), (0, 2.6, -3), paint("Plaster", (0.5, 0.55, 0.6), 0.9))
    cast.props = [
        solid("Box", "cube", (0.7, 0.55, 0.6), (-1.3, 0.3, 0), paint("Red", (0.6, 0.07, 0.05), 0.45), 25),
        solid("Can", "can", (0.5, 0.5, 0.9), (0.1, 0.8, 0), paint("Teal", (0.05, 0.4, 0.42), 0.3)),
        solid("Head", "monkey", (1, 0.65, 0.72), (1.3, 0.2, 0), paint("Clay", (0.75, 0.7, 0.6), 0.7), -20),
        solid("Ball", "ball", (0.6, 0.6, 0.6), (-0.45, -0.7, 0), paint("Brass", (0.9, 0.6, 0.2), 0.3, 1)),
        solid("Cone", "cone", (0.55, 0.55, 0.65), (0.75, -0.85, 0), paint("Blue", (0.08, 0.15, 0.6), 0.5)),
    ]
    add_shape_keys(cast.props[:3])
    cast.lights = [
        lamp("Key", "AREA", 420, (1, 0.9, 0.78), (-3, -3, 4), 1.2),
        lamp("Fill", "AREA", 110, (0.75, 0.85, 1), (4, -2.5, 2), 2.5),
        lamp("Rim", "POINT", 160, (1, 1, 1), (1.5, 1.6, 3), 0.25),
    ]
    return cast


def market() -> Cast:
    """Sixty objects, a third of them with image textures, under a sun: Cycles, Filmic."""
    cast = studio("CYCLES", "Filmic", (-2.5, -7.6, 5.2), (0, -0.2, 0), 42, (0.18, 0.22, 0.3))
    cast.reach = (3.6, 2.6)
    random = np.random.default_rng(5)
    solid("Ground", "cube", (11, 9, 0.2), (0, 0, -0.2), printed("Paving", (0.45, 0.42, 0.36), 1, cells=36))
    solid("Wall", "cube", (11, 0.3, 2.5), (0, 3.8, 0), printed("Brick", (0.5, 0.25, 0.17), 2, cells=28))
    for index in range(58):
        row, column = divmod(index, 10)
        name, shape = f"Item{index:02}", list(SHAPES)[random.integers(len(SHAPES))]
        color = random.uniform(0.2, 0.9, 3) ** 2
        material = paint(name, color, random.uniform(0.3, 0.8))
        if index % 3 == 0:
            material = printed(name, color, index, cells=8)
        size = random.uniform(0.26, 0.42, 3) * (1, 1, 0.4 if shape == "ring" else 1.3)
        at = np.array([(column - 4.5) * 0.76, (row - 2.5) * 0.95]) + random.uniform(-0.08, 0.08, 2)
        cast.props.append(solid(name, shape, size, (*at, 0), material, random.uniform(0, 90)))
    add_shape_keys([cast.props[index] for index in (4, 13, 26)])
    cast.lights = [
        lamp("Sun", "SUN", 2.6, (1, 0.93, 0.8), (3, -2.5, 4), 0.08),
        lamp("Bounce", "AREA", 160, (0.7, 0.85, 1), (-5, -2, 3), 3),
        lamp("Lantern", "POINT", 110, (1, 0.6, 0.3), (1, 2.4, 2), 0.15),
    ]
    return cast


def lounge() -> Cast:
    """Furniture in the corner of a room, with a spot light: EEVEE, Standard."""
    cast = studio("EEVEE", "Standard", (3.4, -4.6, 2.4), (-0.1, 0.2, 0.45), 40, (0.08, 0.08, 0.09))
    solid("Floor", "cube", (12, 12, 0.2), (0, 0, -0.2), paint("Boards", (0.3, 0.22, 0.16), 0.6))
    wall = paint("Paint", (0.55, 0.58, 0.5), 0.9)
    solid("Back", "cube", (12, 0.2, 4), (0, 2.4, 0), wall)
    solid("Side", "cube", (0.2, 12, 4), (-2.9, 0, 0), wall)
    solid("Print", "cube", (1.3, 0.06, 0.8), (-0.8, 2.28, 1), printed("Art", (0.8, 0.4, 0.2), 3, cells=12))
    cast.props = [
        solid("Chest", "cube", (1.1, 0.6, 0.7), (-1.1, 1, 0), paint("Green", (0.1, 0.3, 0.15), 0.5), 10),
        solid("Stool", "can", (0.6, 0.6, 0.5), (1.2, 0.7, 0), paint("Mustard", (0.7, 0.45, 0.06), 0.7)),
        solid("Shade", "cone", (0.6, 0.6, 1), (-1.4, -0.7, 0), paint("Linen", (0.75, 0.72, 0.65), 0.8)),
        solid("Rock", "gem", (0.7, 0.6, 0.55), (0, -0.1, 0), paint("Slate", (0.12, 0.16, 0.35), 0.4), 15),
        solid("Pouf", "ring", (0.8, 0.8, 0.28), (1, -1, 0), paint("Rose", (0.6, 0.15, 0.2), 0.6)),
    ]
    add_shape_keys(cast.props[:3])
    cast.lights = [
        lamp("Key", "SPOT", 700, (1, 0.92, 0.8), (0.2, -3.6, 3.8), 0.2),
        lamp("Window", "AREA", 90, (0.7, 0.85, 1), (4.2, 0.3, 2.2), 2),
        lamp("Bulb", "POINT", 45, (1, 0.7, 0.45), (-1.4, 0.6, 2.6), 0.1),
    ]
    cast.lights[0].data.spot_size, cast.lights[0].data.spot_blend = 1.3, 0.6
    return cast


def crowd() -> Cast:
    """The market with ten times the objects, for timing: 540 pebbles, each with its own mesh and material."""
    cast, random = market(), np.random.default_rng(6)
    pebble = mesh_of("gem", (0.1, 0.1, 0.07))
    for index in range(540):
        row, column = divmod(index, 45)
        mesh = pebble.copy()
        mesh.materials.append(paint(f"Pebble{index}", random.uniform(0.1, 0.7, 3)))
        place(f"Pebble{index}", mesh, ((column - 22) * 0.16, -2.85 - 0.12 * row, 0))
    return cast


SCENES = {"tabletop": tabletop, "market": market, "lounge": lounge, "crowd": crowd}
