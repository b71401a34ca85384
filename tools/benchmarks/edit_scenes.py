"""Three small files as an artist would leave them: with shared and textured materials."""

import itertools
import math
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline.blender import files
from mathutils import Vector

Triple = tuple[float, float, float]


def material(name: str, color: Triple, roughness: float = 0.5, metallic: float = 0.0) -> Any:
    made = bpy.data.materials.new(name)
    made.use_nodes, made.diffuse_color = True, (*color, 1)
    inputs = made.node_tree.nodes["Principled BSDF"].inputs
    for key, value in (("Base Color", (*color, 1)), ("Roughness", roughness), ("Metallic", metallic)):
        inputs[key].default_value = value
    return made


def textured(name: str, dark: Triple, light: Triple, stripes: int, roughness: float = 0.7) -> Any:
    """With a packed image: stripes, or else a grain."""
    made, side = material(name, light, roughness), 128
    rows = np.random.default_rng(1).random(side)
    if stripes:
        rows = (np.arange(side) * stripes * 2 // side % 2).astype(float)
    pixels = np.ones((side, side, 4), np.float32)
    pixels[..., :3] = (np.array(dark) + rows[:, None, None] * np.subtract(light, dark)) ** (1 / 2.2)
    image = bpy.data.images.new(f"{name.lower()}_diffuse.png", side, side)
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    tree = made.node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return made


def _finished(name: str, surface: Any, parent: Any) -> Any:
    obj = bpy.context.object
    obj.name = name
    obj.data.materials.append(surface)
    if parent:
        bpy.context.view_layer.update()
        obj.parent, obj.matrix_parent_inverse = parent, parent.matrix_world.inverted()
    return obj


def block(
    name: str, size: Triple, base: Triple, surface: Any, parent: Any = None, bevel: float = 0.01
) -> Any:
    bpy.ops.mesh.primitive_cube_add(size=1, location=(base[0], base[1], base[2] + size[2] / 2))
    for vertex in bpy.context.object.data.vertices:
        vertex.co *= Vector(size)
    modifier = bpy.context.object.modifiers.new("Bevel", "BEVEL")
    modifier.width, modifier.segments = bevel, 3
    return _finished(name, surface, parent)


def turned(
    name: str,
    profile: list[tuple[float, float]],
    base: Triple,
    surface: Any,
    parent: Any = None,
    sides: int = 24,
) -> Any:
    """A solid of revolution through (radius, height) points."""
    angles = [2 * math.pi * side / sides for side in range(sides)]
    points = [(r * math.cos(a), r * math.sin(a), z) for r, z in profile for a in angles]
    rings = [range(ring * sides, (ring + 1) * sides) for ring in range(len(profile))]
    faces = [
        (low[i - 1], low[i], high[i], high[i - 1])
        for low, high in itertools.pairwise(rings)
        for i in range(sides)
    ]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], [*faces, rings[0][::-1], rings[-1]])
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=0.9)
    obj = bpy.data.objects.new(name, mesh)
    obj.location = base
    bpy.context.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    return _finished(name, surface, parent)


def ball(name: str, radius: float, base: Triple, surface: Any, parent: Any = None) -> Any:
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=(base[0], base[1], base[2] + radius))
    bpy.context.object.data.shade_smooth()
    return _finished(name, surface, parent)


def table(name: str, size: Triple, base: Triple, surface: Any) -> Any:
    (width, depth, height), (x, y, z) = size, base
    top = block(name, (width, depth, 0.04), (x, y, z + height - 0.04), surface)
    for across, along in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        at = x + across * (width / 2 - 0.05), y + along * (depth / 2 - 0.05), z
        block(f"{name} Leg", (0.045, 0.045, height - 0.04), at, surface, top, 0.004)
    return top


def aimed(name: str, data: Any, location: Triple, target: Triple) -> Any:
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    obj.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    bpy.context.collection.objects.link(obj)
    return obj


def light(name: str, kind: str, energy: float, location: Triple, target: Triple, size: float = 1.0) -> Any:
    data = bpy.data.lights.new(name, kind)
    data.energy = energy
    if kind == "AREA":
        data.size = size
    return aimed(name, data, location, target)


def stage(location: Triple, target: Triple, lens: float, sky: Triple, strength: float) -> Any:
    scene = files.empty_scene()
    scene.render.resolution_x, scene.render.resolution_y = 1500, 1000
    scene.camera = aimed("Camera", bpy.data.cameras.new("Camera"), location, target)
    scene.camera.data.lens, scene.world = lens, bpy.data.worlds.new("World")
    scene.world.use_nodes = True
    inputs = scene.world.node_tree.nodes["Background"].inputs
    inputs[0].default_value, inputs[1].default_value = (*sky, 1), strength
    return scene


def still_life() -> Any:
    scene = stage((0.15, -1.45, 1.25), (0, 0, 0.86), 50, (0.8, 0.85, 1), 0.25)
    block("Floor", (6, 6, 0.1), (0, 0, -0.1), material("Concrete", (0.3, 0.3, 0.3)))
    block("Wall", (6, 0.1, 3), (0, 0.55, 0), material("Wall Paint", (0.55, 0.52, 0.46), 0.9))
    table("Table", (1.5, 0.9, 0.75), (0, 0, 0), textured("Oak", (0.2, 0.1, 0.04), (0.36, 0.2, 0.09), 0, 0.45))
    glaze = material("White Glaze", (0.8, 0.78, 0.72), 0.15)
    bottle = [(0.04, 0), (0.043, 0.01), (0.043, 0.17), (0.016, 0.23), (0.014, 0.3)]
    turned("Bottle", bottle, (-0.27, 0.14, 0.75), glaze)
    vase = [(0.04, 0), (0.075, 0.06), (0.08, 0.11), (0.035, 0.19), (0.05, 0.23), (0.03, 0.2)]
    turned("Vase", vase, (-0.08, 0.2, 0.75), glaze)
    turned(
        "Cup",
        [(0.025, 0), (0.04, 0.03), (0.042, 0.08), (0.037, 0.08), (0.03, 0.02)],
        (0.3, -0.1, 0.75),
        glaze,
    )
    peel = material("Peel", (0.85, 0.25, 0.01), 0.4)
    for x, y in ((-0.2, -0.16), (0.02, -0.03), (0.11, -0.22)):
        ball("Orange", 0.038, (x, y, 0.75), peel)
    light("Key", "AREA", 45, (-1.3, -0.9, 1.8), (0, 0, 0.8))
    light("Fill", "AREA", 8, (1.4, -1.2, 1.2), (0, 0, 0.8), 1.5)
    return scene


def living_room() -> Any:
    scene = stage((0.9, -3.6, 1.5), (0, 0.6, 0.75), 32, (0.9, 0.95, 1), 0.5)
    boards = textured("Parquet", (0.25, 0.14, 0.06), (0.42, 0.27, 0.13), 0, 0.4)
    plaster, walnut = material("Plaster", (0.72, 0.7, 0.65), 0.9), material("Walnut", (0.1, 0.045, 0.02), 0.4)
    block("Floor", (8, 8, 0.1), (0, -1, -0.1), boards)
    block("Wall_Back", (8, 0.1, 3.2), (0, 1.65, 0), plaster)
    block("Wall_Left", (0.1, 6, 3.2), (-2.55, -1.4, 0), plaster)
    block("Rug", (2.4, 1.5, 0.012), (0, -0.3, 0), material("Wool", (0.5, 0.47, 0.4), 1), bevel=0.003)
    cloth = material("Upholstery", (0.16, 0.2, 0.24), 0.9)
    sofa = block("Sofa", (2, 0.85, 0.42), (0, 1.1, 0), cloth, bevel=0.05)
    block("Sofa_Back", (2, 0.2, 0.45), (0, 1.42, 0.41), cloth, sofa, 0.06)
    for x in (-1.09, 1.09):
        block("Sofa_Arm", (0.2, 0.85, 0.62), (x, 1.1, 0), cloth, sofa, 0.06)
    ticking = textured("Ticking", (0.25, 0.25, 0.25), (0.8, 0.78, 0.7), 14)
    for x in (-0.65, 0.65):
        block("Cushion", (0.42, 0.14, 0.38), (x, 1.24, 0.42), ticking, bevel=0.06)
    table("Coffee Table", (1, 0.55, 0.4), (0, -0.2, 0.012), walnut)
    brass = material("Brass", (0.7, 0.5, 0.2), 0.3, 1)
    stand = turned(
        "Floor Lamp", [(0.15, 0), (0.15, 0.02), (0.012, 0.03), (0.012, 1.4)], (-1.6, 1.1, 0), brass
    )
    turned("Shade", [(0.22, 0), (0.14, 0.28)], (-1.6, 1.1, 1.38), material("Linen", (0.8, 0.72, 0.55)), stand)
    block("Cube.004", (0.5, 0.4, 0.38), (1.45, -0.2, 0), material("Cardboard", (0.4, 0.26, 0.13), 0.9))
    light("Window", "AREA", 160, (3.2, -1.5, 2), (0, 0.8, 0.6), 2)
    return scene


def courtyard() -> Any:
    scene = stage((5.5, -8, 3.6), (0, 0.3, 0.9), 40, (0.45, 0.62, 1), 0.8)
    block("Ground", (60, 60, 0.1), (0, 0, -0.1), material("Gravel", (0.33, 0.3, 0.24), 1))
    shed = block(
        "Shed", (4, 2.5, 2.4), (-0.8, 2.4, 0), textured("Siding", (0.4, 0.37, 0.3), (0.7, 0.66, 0.55), 24)
    )
    block("Roof", (4.5, 3, 0.14), (-0.8, 2.4, 2.4), material("Slate", (0.05, 0.055, 0.07)), shed)
    pine = textured("Pine", (0.3, 0.18, 0.07), (0.5, 0.33, 0.15), 0)
    block("Door", (0.9, 0.06, 1.95), (-1.3, 1.13, 0), pine, shed)
    table("Bench", (1.5, 0.4, 0.45), (0.3, 0.75, 0), pine)
    for x, y in ((2.1, -0.3), (1.2, -1.6), (2.9, 1)):
        block("Crate", (0.6, 0.6, 0.5), (x, y, 0), pine, bevel=0.02)
    steel = material("Drum Paint", (0.04, 0.12, 0.3), 0.4)
    for x, y in ((-3.1, -0.9), (-2.1, -0.5)):
        turned("Barrel", [(0.26, 0), (0.31, 0.3), (0.31, 0.55), (0.26, 0.85)], (x, y, 0), steel)
    light("Sun", "SUN", 3.5, (4, -5, 9), (0, 0, 0))
    return scene


SCENES = {"still_life": still_life, "living_room": living_room, "courtyard": courtyard}
