"""Renders the five targets that the match loop is tried on with a real model.

python tools/benchmarks/targets.py DIR [NAME ...]

They use Blender's own operators, not the scene commands, so the builder may lack what they need.
"""

import math
import os
import random
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector, noise

Triple = tuple[float, float, float]


def paint(color: Triple, roughness: float = 0.5, **inputs: Any) -> Any:
    material = bpy.data.materials.new("Paint")
    material.use_nodes = True
    given = {"Base Color": (*color, 1), "Roughness": roughness}
    for name, value in (given | {key.replace("_", " "): value for key, value in inputs.items()}).items():
        material.node_tree.nodes["Principled BSDF"].inputs[name].default_value = value
    return material


def glow(color: Triple, strength: float) -> Any:
    return paint((0, 0, 0), Emission_Color=(*color, 1), Emission_Strength=strength)


def patterned(kind: str, a: Triple, b: Triple, scale: Triple, roughness: float, **inputs: Any) -> Any:
    material = paint(a, roughness)
    nodes, links = material.node_tree.nodes, material.node_tree.links
    where, stretch, texture, ramp = (
        nodes.new(f"ShaderNode{name}") for name in ("NewGeometry", "Mapping", f"Tex{kind}", "ValToRGB")
    )
    stretch.inputs["Scale"].default_value = scale
    for name, value in inputs.items():
        texture.inputs[name.replace("_", " ")].default_value = value
    for stop, color, position in zip(ramp.color_ramp.elements, (a, b), (0.3, 0.7), strict=True):
        stop.color, stop.position = (*color, 1), position
    links.new(where.outputs["Position"], stretch.inputs[0])
    links.new(stretch.outputs[0], texture.inputs[0])
    links.new(texture.outputs[0], ramp.inputs[0])
    links.new(ramp.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    return material


def add(kind: str, at: Triple, size: Triple, material: Any, turn: Triple = (0, 0, 0), **more: Any) -> Any:
    bevel, flat = more.pop("bevel", 0), more.pop("flat", False)
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=at, rotation=[*map(math.radians, turn)], **more)
    made = bpy.context.object
    made.scale = [side / 2 for side in size]
    bpy.ops.object.transform_apply(location=False, rotation=False)
    made.data.materials.append(material)
    if bevel:
        rounding = made.modifiers.new("Bevel", "BEVEL")
        rounding.width, rounding.segments, rounding.harden_normals = bevel, 5, True
    if not flat:
        bpy.ops.object.shade_smooth_by_angle(angle=0.7)
    return made


def turned(at: Triple, profile: list[tuple[float, float]], material: Any) -> Any:
    mesh = bpy.data.meshes.new("Turned")
    mesh.from_pydata([(r, 0, z) for r, z in profile], [(n, n + 1) for n in range(len(profile) - 1)], [])
    mesh.materials.append(material)
    made = bpy.data.objects.new("Turned", mesh)
    bpy.context.collection.objects.link(made)
    made.location = at
    made.modifiers.new("Screw", "SCREW").use_merge_vertices = True
    made.modifiers.new("Smooth", "SUBSURF")
    return made


def aim(thing: Any, at: Triple) -> None:
    thing.rotation_euler = (Vector(at) - thing.location).to_track_quat("-Z", "Y").to_euler()


def lamp(kind: str, at: Triple, towards: Triple, energy: float, color: Triple, size: float) -> None:
    bpy.ops.object.light_add(type=kind, location=at)
    light = bpy.context.object.data
    light.energy, light.color = energy, color
    setattr(light, {"AREA": "size", "SUN": "angle"}.get(kind, "shadow_soft_size"), size)
    aim(bpy.context.object, towards)


def stage(at: Triple, towards: Triple, lens: float, sky: Triple) -> None:
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=at)
    scene.camera, bpy.context.object.data.lens = bpy.context.object, lens
    aim(scene.camera, towards)
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (*sky, 1)


def interior(chance: random.Random) -> None:
    stage((2.1, -3.9, 1.35), (-0.2, 0.6, 0.85), 33, (0.55, 0.6, 0.7))
    lamp("SUN", (4, -3, 3.2), (0, 0, 0), 3.2, (1, 0.86, 0.68), 0.06)
    oak = patterned("Noise", (0.3, 0.15, 0.06), (0.5, 0.3, 0.14), (0.4, 6, 6), 0.4)
    teal, cream = paint((0.03, 0.17, 0.19), 0.9, Sheen_Weight=0.2), paint((0.8, 0.74, 0.62), 0.9)
    black = paint((0.02, 0.02, 0.02), 0.4)
    add("cube", (0, 0, -0.05), (12, 12, 0.1), oak)
    add("cube", (0, 1.55, 2), (12, 0.1, 4), paint((0.72, 0.68, 0.62), 0.9))
    add("cube", (-2.25, 0, 2), (0.1, 12, 4), paint((0.5, 0.2, 0.12), 0.9))
    add("cube", (0, 1.49, 0.06), (12, 0.03, 0.12), paint((0.85, 0.85, 0.85)))
    add("cylinder", (0, -0.5, 0.006), (2.5, 2, 0.012), cream, vertices=64)
    add("cube", (0, 0.95, 0.25), (2.1, 0.85, 0.2), teal, bevel=0.04)
    add("cube", (0, 1.3, 0.6), (2.1, 0.2, 0.6), teal, bevel=0.08)
    for side in (-1, 1):
        add("cube", (side * 1.05, 0.95, 0.42), (0.2, 0.88, 0.52), teal, bevel=0.08)
        add("cube", (side * 0.47, 0.87, 0.42), (0.92, 0.72, 0.16), teal, bevel=0.06)
        add("cylinder", (side * 1.02, 0.6, 0.08), (0.05, 0.05, 0.16), black)
        add("cube", (side * 0.45, 1.48, 1.65), (0.62, 0.04, 0.8), black)
        add("cube", (side * 0.45, 1.47, 1.65), (0.56, 0.04, 0.74), cream)
    add("cylinder", (-0.45, 1.445, 1.7), (0.36, 0.36, 0.004), paint((0.7, 0.18, 0.04)), (90, 0, 0))
    add("cone", (0.45, 1.445, 1.62), (0.42, 0.004, 0.45), teal)
    add(
        "cube",
        (-0.66, 1.1, 0.68),
        (0.42, 0.14, 0.4),
        paint((0.75, 0.42, 0.04), 0.9),
        (-18, 0, 12),
        bevel=0.065,
    )
    add("cylinder", (0.1, -0.4, 0.38), (0.9, 0.9, 0.04), oak, vertices=64, bevel=0.01)
    for angle in (0.5, 2.6, 4.7):
        add(
            "cylinder",
            (0.1 + 0.3 * math.cos(angle), -0.4 + 0.3 * math.sin(angle), 0.18),
            (0.035, 0.035, 0.36),
            black,
        )
    turned(
        (0.2, -0.35, 0.4),
        [(0, 0), (0.05, 0), (0.1, 0.1), (0.025, 0.2), (0.035, 0.27)],
        paint((0.85, 0.85, 0.82), 0.2),
    )
    add("cube", (-0.08, -0.5, 0.42), (0.26, 0.19, 0.04), paint((0.45, 0.04, 0.03)), (0, 0, 20))
    add("cylinder", (1.55, 1.1, 0.75), (0.025, 0.025, 1.5), black)
    add("cylinder", (1.55, 1.1, 0.012), (0.3, 0.3, 0.024), black)
    add("cone", (1.55, 1.1, 1.58), (0.44, 0.44, 0.3), glow((1, 0.72, 0.4), 2), radius2=0.65)
    add("cone", (-1.7, 0.95, 0.2), (0.4, 0.4, 0.4), cream, radius1=0.75, radius2=1)
    leaf = paint((0.04, 0.18, 0.03), 0.4)
    for _ in range(13):
        angle, lean, length = chance.uniform(0, 360), chance.uniform(3, 20), chance.uniform(0.6, 1.1)
        blade = add("uv_sphere", (-1.7, 0.95, 0.35), (0.015, 0.1, length), leaf, (0, lean, angle))
        blade.location += blade.rotation_euler.to_matrix() @ Vector((0, 0, length / 2))


def product(_: random.Random) -> None:
    stage((0.05, -0.72, 0.2), (0, 0, 0.1), 70, (0.3, 0.28, 0.28))
    lamp("AREA", (-0.6, -0.5, 0.7), (0, 0, 0.1), 14, (1, 0.96, 0.9), 0.35)
    lamp("AREA", (0.6, 0.1, 0.3), (0, 0, 0.1), 2, (0.85, 0.9, 1), 0.3)
    blush, gold = paint((0.72, 0.36, 0.3), 0.8), paint((0.9, 0.62, 0.25), 0.22, Metallic=1)
    stone = patterned(
        "Noise", (0.55, 0.53, 0.5), (0.85, 0.84, 0.8), (5, 5, 14), 0.35, Detail=8, Distortion=1.5
    )
    add("cube", (0, 0, -0.01), (4, 4, 0.02), blush)
    add("cube", (0, 0.25, 0.5), (4, 0.02, 1.2), blush)
    add(
        "cylinder",
        (0.0, 0.22, 0.13),
        (0.27, 0.27, 0.015),
        paint((0.82, 0.62, 0.5), 0.8),
        (90, 0, 0),
        vertices=96,
    )
    add("cylinder", (-0.02, 0, 0.02), (0.15, 0.15, 0.04), stone, vertices=96, bevel=0.002)
    add("cube", (0.105, -0.04, 0.01), (0.085, 0.085, 0.02), stone, (0, 0, 25), bevel=0.002)
    green, white = paint((0.01, 0.09, 0.05), 0.12, Coat_Weight=0.5), paint((0.85, 0.83, 0.78), 0.5)
    body = [
        (0, 0),
        (0.027, 0),
        (0.03, 0.003),
        (0.03, 0.01),
        (0.03, 0.09),
        (0.029, 0.102),
        (0.011, 0.108),
        (0.011, 0.115),
    ]
    turned((-0.02, 0, 0.04), body, green)
    add("cylinder", (-0.02, 0, 0.088), (0.06, 0.06, 0.048), white, vertices=64)
    add("cylinder", (-0.02, 0, 0.097), (0.0604, 0.0604, 0.003), gold, vertices=64)
    add("cylinder", (-0.02, 0, 0.162), (0.027, 0.027, 0.022), gold, vertices=48, bevel=0.001)
    add("uv_sphere", (-0.02, 0, 0.18), (0.016, 0.016, 0.05), paint((0.02, 0.02, 0.02), 0.45))
    add("cylinder", (0.105, -0.04, 0.036), (0.056, 0.056, 0.032), green, vertices=64, bevel=0.004)
    add("cylinder", (0.105, -0.04, 0.059), (0.058, 0.058, 0.014), gold, vertices=64, bevel=0.0015)
    add("uv_sphere", (-0.125, -0.05, 0.02), (0.04, 0.04, 0.04), gold)
    add("uv_sphere", (-0.085, -0.1, 0.009), (0.018, 0.018, 0.018), white)


def landscape(chance: random.Random) -> None:
    stage((0, -17, 4.5), (0, 4, 1.9), 38, (0.42, 0.66, 1.0))
    lamp("SUN", (-6, -4, 6), (0, 0, 0), 4, (1, 0.9, 0.72), 0.05)
    add("plane", (0, 0, 0), (300, 300, 1), paint((0.02, 0.25, 0.42), 0.25))

    def height(x: float, y: float) -> float:
        return 1.5 - (x / 6) ** 2 - (y / 4.5) ** 2 + 0.35 * noise.noise((x / 2, y / 2, 0.3))

    island = add(
        "grid",
        (0, 0, 0),
        (20, 16, 1),
        paint((0.14, 0.4, 0.05), 0.9),
        x_subdivisions=22,
        y_subdivisions=18,
        flat=True,
    )
    island.data.materials.append(paint((0.78, 0.6, 0.3), 0.9))
    for vertex in island.data.vertices:
        vertex.co.z = height(*vertex.co.xy)
    for face in island.data.polygons:
        face.material_index = face.center.z < 0.4
    rock, snow = paint((0.2, 0.22, 0.32), 0.9), paint((0.9, 0.9, 0.95), 0.8)
    for x, y, tall in ((-12, 26, 8.5), (-3, 32, 11), (11, 28, 7)):
        add("cone", (x, y, tall / 2), (tall * 1.9, tall * 1.9, tall), rock, (0, 0, x), vertices=6, flat=True)
        add(
            "cone",
            (x, y, tall * 0.86),
            (tall * 0.57, tall * 0.57, tall * 0.3),
            snow,
            (0, 0, x),
            vertices=6,
            flat=True,
        )
    pine, bark = paint((0.02, 0.16, 0.05), 0.9), paint((0.16, 0.07, 0.03), 0.9)
    for x, y in ((-4.6, -0.5), (-3.4, 1.2), (-2.6, -1.9), (-1.2, 2.2), (4.4, 0.4), (3.5, 2.2)):
        z, size = height(x, y), chance.uniform(0.8, 1.2)
        add("cylinder", (x, y, z + 0.2), (0.22, 0.22, 0.7), bark, vertices=6, flat=True)
        for tier, wide in enumerate((1.5, 1.15, 0.8)):
            add(
                "cone",
                (x, y, z + size * (0.95 + 0.55 * tier)),
                (wide * size, wide * size, size),
                pine,
                vertices=7,
                flat=True,
            )
    red, z = paint((0.6, 0.04, 0.03), 0.6), height(1.4, -0.5) - 0.2
    for band in range(4):
        low, high = 1 - 0.08 * band, 0.92 - 0.08 * band
        add(
            "cone",
            (1.4, -0.5, z + 0.4 + 0.8 * band),
            (1.3, 1.3, 0.8),
            (snow, red)[band % 2],
            radius1=low,
            radius2=high,
        )
    add("cylinder", (1.4, -0.5, z + 3.45), (0.65, 0.65, 0.5), glow((1, 0.8, 0.3), 2))
    add("cone", (1.4, -0.5, z + 3.95), (1.1, 1.1, 0.5), red)
    for x, y, size in ((-5.5, -4.6, 1.1), (5.8, -3.9, 1.4), (6.8, -4.4, 0.7)):
        add(
            "ico_sphere",
            (x, y, 0.1),
            (size, size, size * 0.8),
            rock,
            (x * 9, 20, 0),
            subdivisions=1,
            flat=True,
        )
    for x, z, size in ((9, 9.6, 2.6), (11, 9.4, 1.9), (7.2, 9.3, 1.6), (-13, 10.4, 2.2), (-11.4, 10.2, 1.5)):
        add("ico_sphere", (x, 18, z), (size * 1.4, size, size * 0.7), snow, subdivisions=2, flat=True)


def night(chance: random.Random) -> None:
    stage((3.4, -8.5, 1.6), (-0.2, 0, 1.7), 36, (0.004, 0.008, 0.03))
    lamp("SUN", (-3, -2, 6), (0, 0, 0), 0.12, (0.5, 0.62, 1), 0.1)
    add(
        "plane",
        (0, 0, 0),
        (80, 80, 1),
        patterned("Noise", (0.03, 0.03, 0.035), (0.08, 0.08, 0.085), (0.3, 0.3, 1), 0.22),
    )
    dark, warm = paint((0.02, 0.02, 0.025), 0.4), glow((1, 0.55, 0.18), 3)
    add("cube", (0, 0.8, 0.05), (14, 4.4, 0.1), paint((0.22, 0.22, 0.22), 0.7))
    add("cube", (-0.5, 2, 1.7), (4.6, 3, 3.4), paint((0.3, 0.12, 0.08), 0.85))
    add("cube", (-0.5, 2, 3.45), (4.9, 3.3, 0.14), dark)
    for x in (-1.95, -0.85):
        add("cube", (x, 0.48, 1.45), (1, 0.06, 1.3), warm)
    add("cube", (0.8, 0.48, 1.12), (0.95, 0.06, 2.05), paint((0.02, 0.12, 0.1), 0.35))
    add("cylinder", (0.8, 0.44, 1.6), (0.4, 0.4, 0.02), warm, (90, 0, 0))
    bpy.ops.object.text_add(location=(-2.35, 0.42, 2.5), rotation=(math.pi / 2, 0, 0))
    sign = bpy.context.object.data
    sign.body, sign.size, sign.extrude = "CAFE", 0.85, 0.02
    sign.materials.append(glow((1, 0.05, 0.35), 14))
    add(
        "torus",
        (0.8, 0.42, 2.78),
        (0.62, 0.62, 0.62),
        glow((0.05, 0.7, 1), 14),
        (90, 0, 0),
        minor_radius=0.08,
    )
    add("cylinder", (3, -0.8, 1.6), (0.09, 0.09, 3), dark)
    add("uv_sphere", (3, -0.8, 3.25), (0.38, 0.38, 0.38), glow((1, 0.8, 0.5), 60))
    add("cube", (-1.4, -0.1, 0.52), (1.6, 0.4, 0.06), wood := paint((0.3, 0.16, 0.06)))
    for x in (-2.05, -0.75):
        add("cube", (x, -0.1, 0.3), (0.08, 0.36, 0.4), wood)
    for x, tall in ((-11, 8), (-6.2, 6), (3, 7)):
        add("cube", (x, 11, tall / 2), (4, 4, tall), paint((0.08, 0.09, 0.13), 0.9))
        for column in (-1.2, 0, 1.2):
            for z in range(2, tall, 2):
                if chance.random() < 0.5:
                    add("cube", (x + column, 8.98, z - 0.2), (0.6, 0.05, 0.8), glow((1, 0.75, 0.4), 1))


def still_life(_: random.Random) -> None:
    stage((0.12, -1.05, 0.38), (0, 0, 0.11), 58, (0.03, 0.03, 0.035))
    lamp("AREA", (-0.9, -0.35, 0.75), (0, 0, 0.1), 17, (1, 0.9, 0.76), 0.4)
    add(
        "cube",
        (0, 0.02, -0.025),
        (1.6, 0.62, 0.05),
        patterned("Noise", (0.08, 0.035, 0.015), (0.22, 0.11, 0.045), (1, 14, 14), 0.45, Detail=6),
    )
    add(
        "cube",
        (0, 0.36, 0.4),
        (3, 0.02, 2),
        patterned("Noise", (0.06, 0.075, 0.06), (0.1, 0.115, 0.09), (1, 1, 1), 0.9),
    )
    copper, pewter = paint((0.85, 0.38, 0.2), 0.28, Metallic=1), paint((0.55, 0.55, 0.55), 0.38, Metallic=1)
    jug = [
        (0, 0),
        (0.05, 0),
        (0.055, 0.005),
        (0.088, 0.08),
        (0.06, 0.16),
        (0.036, 0.2),
        (0.052, 0.25),
        (0.047, 0.25),
        (0.03, 0.2),
    ]
    turned((-0.12, 0.1, 0), jug, copper)
    add("torus", (-0.19, 0.1, 0.165), (0.085, 0.125, 0.1), copper, (90, 0, 0), minor_radius=0.13)
    bottle = [
        (0, 0),
        (0.034, 0),
        (0.037, 0.005),
        (0.037, 0.16),
        (0.035, 0.19),
        (0.013, 0.22),
        (0.013, 0.29),
        (0.015, 0.295),
        (0, 0.296),
    ]
    turned((0.06, 0.18, 0), bottle, paint((0.005, 0.03, 0.01), 0.08))
    turned(
        (0.14, -0.02, 0),
        [(0, 0), (0.06, 0), (0.08, 0.004), (0.125, 0.022), (0.124, 0.025), (0.075, 0.008), (0, 0.007)],
        pewter,
    )
    lemon, plum = paint((0.85, 0.6, 0.03), 0.4), paint((0.06, 0.01, 0.07), 0.3)
    add("uv_sphere", (0.11, -0.04, 0.036), (0.082, 0.058, 0.058), lemon, (0, 0, 25))
    add("uv_sphere", (-0.04, -0.15, 0.028), (0.08, 0.056, 0.056), lemon, (0, 0, -30))
    add(
        "uv_sphere",
        (0.175, 0.015, 0.044),
        (0.076, 0.076, 0.07),
        patterned("Noise", (0.5, 0.02, 0.015), (0.6, 0.25, 0.04), (6, 6, 2), 0.3),
    )
    for row, count in enumerate((4, 4, 3, 2, 1)):
        for index in range(count):
            add(
                "uv_sphere",
                (
                    -0.22 + 0.02 * row,
                    -0.1 + 0.021 * (index - count / 2),
                    0.011 + 0.017 * (index % 2) * (count > 2),
                ),
                (0.023,) * 3,
                plum,
            )


TARGETS = {make.__name__: make for make in (interior, product, landscape, night, still_life)}

if __name__ == "__main__":
    for name in sys.argv[2:] or TARGETS:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        TARGETS[name](random.Random(1))
        scene = bpy.context.scene
        scene.render.engine, scene.cycles.samples = "CYCLES", 24
        scene.render.resolution_x, scene.render.resolution_y = 768, 512
        scene.render.filepath = str(Path(sys.argv[1], f"{name}.png").resolve())
        bpy.ops.render.render(write_still=True)
    os._exit(0)
