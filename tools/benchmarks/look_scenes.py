"""The scenes and light rigs of the look benchmark, each drawn from a seed, and a finished product shot."""

import colorsys
import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline.vision.imaging import resize
from fit_scenes import SHAPES, aim, lamp, paint, place, printed, solid, studio, surface

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# Watts that light a surface one metre away as a sun of strength 1 does.
WATTS = {"AREA": math.pi, "POINT": 4 * math.pi}


@dataclass
class RigLamp:
    name: str
    kind: str
    azimuth: float
    """Degrees from the camera, to its right."""
    elevation: float
    distance: float
    angle: float
    """Its width in degrees, as the props see it."""
    strength: float
    """As that of a sun which gives the props as much light."""
    color: Any


@dataclass
class Rig:
    lamps: list[RigLamp]
    """The key comes first."""
    sky: Any
    exposure: float


def tint(random: Any, warmth: float) -> Any:
    """A colour of light with a luminance of 1. Warmth is the logarithm of red over blue."""
    color = np.exp(np.array([warmth / 2, random.normal(0, 0.05), -warmth / 2]))
    return color / (color @ LUMINANCE)


def random_rig(seed: int) -> Rig:
    random = np.random.default_rng([seed, 1])
    between = random.uniform
    azimuth, strength, warmth = between(-140, 140), between(2.2, 4.5), between(-0.7, 1.1)
    kind, angle = random.choice(["AREA", "AREA", "AREA", "SUN", "POINT"]), math.exp(between(0.7, 3.9))
    color = tint(random, warmth)
    lamps = [RigLamp("Key", kind, azimuth, between(20, 65), between(4, 8), angle, strength, color)]
    if random.random() < 0.6:
        side, share = -math.copysign(between(25, 80), azimuth), between(0.05, 0.35)
        color = tint(random, between(-0.7, 0.3))
        lamps.append(RigLamp("Fill", "AREA", side, between(10, 40), 6, 35, strength * share, color))
    if random.random() < 0.4:
        side, share = -math.copysign(between(130, 165), azimuth), between(0.3, 0.9)
        color = tint(random, between(-0.7, 0.7))
        lamps.append(RigLamp("Rim", "AREA", side, between(20, 45), 4.5, 12, strength * share, color))
    sky = tint(random, between(-0.7, 0.3)) * math.exp(between(-4, -1))
    return Rig(lamps, sky, between(-1, 0.8))


def light(rig: Rig) -> None:
    """Replace the open scene's lights."""
    scene = bpy.context.scene
    for old in [obj for obj in scene.objects if obj.type == "LIGHT"]:
        bpy.data.objects.remove(old)
    for one in rig.lamps:
        azimuth, elevation = math.radians(one.azimuth), math.radians(one.elevation)
        level = one.distance * math.cos(elevation)
        at = level * math.sin(azimuth), -level * math.cos(azimuth), 0.3 + one.distance * math.sin(elevation)
        width = 2 * one.distance * math.tan(math.radians(one.angle) / 2)
        size = {"AREA": width, "POINT": width / 2, "SUN": math.radians(one.angle)}[one.kind]
        energy = one.strength * (1 if one.kind == "SUN" else WATTS[one.kind] * one.distance**2)
        lamp(one.name, one.kind, energy * one.color.max(), one.color / one.color.max(), at, size)
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*rig.sky, 1)
    scene.view_settings.exposure = rig.exposure


def sweep(material: Any, *, back: float, radius: float, width: float) -> None:
    """A floor that curves up into a wall."""
    turns = np.linspace(0, math.pi / 2, 12)
    bend = [(back + radius * math.sin(turn), radius * (1 - math.cos(turn))) for turn in turns]
    profile = [(-width, 0), (back - 0.01, 0), *bend, (back + radius, width / 3)]
    mesh = bpy.data.meshes.new("Sweep")
    points = [(x, y, z) for y, z in profile for x in (-width, width)]
    mesh.from_pydata(points, [], [(n, n + 1, n + 3, n + 2) for n in range(0, len(points) - 2, 2)])
    mesh.shade_smooth()
    mesh.materials.append(material)
    place("Sweep", mesh, (0, 0, 0))


def _backdrop_color(random: Any) -> Any:
    """Mostly near grey; one in four is clearly tinted."""
    saturation = random.uniform(0.2, 0.5) if random.random() < 0.25 else random.uniform(0, 0.12)
    return colorsys.hsv_to_rgb(random.random(), saturation, random.uniform(0.3, 0.75))


def _backdrop(seed: int) -> None:
    random = np.random.default_rng([seed, 2])
    kind, color = random.choice(["floor", "wall", "sweep", "boards"]), _backdrop_color(random)
    floor = paint("Floor", color, random.uniform(0.5, 0.9))
    if kind == "sweep":
        sweep(floor, back=4.5, radius=2, width=25)
        return
    if kind == "boards":
        grain = resize(random.uniform(0.8, 1, (150, 150, 1)), (400, 400)) * np.array(color) ** (1 / 2.2)
        floor = printed("Boards", color, seed, cells=25)
        bpy.data.images["Boards"].pixels = np.dstack([grain, np.ones((400, 400))]).ravel()
    solid("Floor", "cube", (40, 40, 0.2), (0, 0, -0.2), floor)
    if kind == "wall":
        solid("Wall", "cube", (40, 0.2, 3), (0, 6, 0), paint("Wall", _backdrop_color(random), 0.9))


def random_scene(seed: int, backdrop_seed: int, view: str) -> None:
    """Replace the open file with two to six props on a backdrop, seen from the front. It has no lights."""
    random = np.random.default_rng([seed, 3])
    pitch, turn = np.radians([random.uniform(14, 36), random.uniform(-8, 8)])
    lens = random.uniform(38, 65)
    eye = lens / 7.5 * np.array([np.cos(pitch) * np.sin(turn), -np.cos(pitch) * np.cos(turn), np.sin(pitch)])
    studio("CYCLES", view, np.add(eye, (0, 0, 0.4)), (0, 0, 0.4), lens, (0, 0, 0))
    bpy.context.scene.cycles.max_bounces = 4
    _backdrop(backdrop_seed)
    count, spots = random.integers(2, 7), []
    while len(spots) < count:
        spot = random.uniform(-1, 1, 2) * (1.6, 1.2)
        if all(np.linalg.norm(spot - other) > 0.85 for other in spots):
            spots.append(spot)
    for index, spot in enumerate(spots):
        name, shape = f"Prop {index}", random.choice(list(SHAPES))
        color = colorsys.hsv_to_rgb(
            random.random(), random.uniform(0, 1) ** 0.5 * 0.9, random.uniform(0.2, 0.85)
        )
        material = paint(name, color, random.uniform(0.2, 0.8), float(random.random() < 0.12))
        if random.random() < 0.15:
            material = printed(name, color, index, cells=6)
        width = random.uniform(0.55, 0.95)
        height = width * {"ring": 0.3, "ball": 1}.get(shape, random.uniform(0.8, 1.7))
        solid(name, shape, (width, width, height), (*spot, 0), material, random.uniform(-45, 45))


def _turned(name: str, profile: list[tuple[float, float]], at: Any, material: Any) -> Any:
    """A solid of revolution from radii and heights."""
    mesh = bpy.data.meshes.new(name)
    points = [(radius, 0, height) for radius, height in profile]
    mesh.from_pydata(points, [(n, n + 1) for n in range(len(points) - 1)], [])
    mesh.materials.append(material)
    thing = place(name, mesh, at)
    screw = thing.modifiers.new("Screw", "SCREW")
    screw.steps = screw.render_steps = 48
    screw.use_merge_vertices = True
    bevel = thing.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments, bevel.harden_normals = 0.003, 3, True
    return thing


def product_shot() -> None:
    """Replace the open file with cosmetics at their real size on a sweep, under neutral studio light."""
    studio("CYCLES", "AgX", (0, -0.78, 0.27), (0, 0, 0.085), 70, (0.2, 0.2, 0.2))
    bpy.context.scene.view_settings.look = "AgX - Medium High Contrast"
    sweep(paint("Paper", (0.55, 0.55, 0.55), 0.8), back=0.45, radius=0.35, width=2.2)
    gold, glass = paint("Gold", (0.9, 0.68, 0.35), 0.25, 1), paint("Glass", (0.95, 0.75, 0.5), 0.03)
    surface(glass).inputs["Transmission Weight"].default_value = 1
    stone, white = paint("Stone", (0.7, 0.68, 0.64), 0.7), paint("Porcelain", (0.85, 0.85, 0.83), 0.3)

    def can(name: str, radius: float, height: float, at: Any, material: Any) -> None:
        _turned(name, [(0, 0), (radius, 0), (radius, height), (0, height)], at, material)

    can("Plinth", 0.07, 0.025, (0, 0.02, 0), stone)
    shoulder = [(0.012 + 0.02 * math.cos(t), 0.095 + 0.022 * math.sin(t)) for t in np.linspace(0, 1.5, 8)]
    bottle = [(0, 0), (0.032, 0), *shoulder, (0, 0.117)]
    _turned("Bottle", bottle, (0, 0.02, 0.025), paint("Lacquer", (0.03, 0.16, 0.14), 0.25))
    can("Cap", 0.015, 0.035, (0, 0.02, 0.142), gold)
    can("Jar", 0.036, 0.036, (0.105, -0.05, 0), white)
    can("Lid", 0.037, 0.014, (0.105, -0.05, 0.036), gold)
    can("Flask", 0.021, 0.062, (-0.095, -0.06, 0), glass)
    can("Stopper", 0.01, 0.022, (-0.095, -0.06, 0.062), paint("Black", (0.02, 0.02, 0.02), 0.3))
    carton = paint("Carton", (0.7, 0.42, 0.36), 0.6)
    solid("Box", "cube", (0.052, 0.052, 0.125), (-0.125, 0.07, 0), carton, 30)
    solid("Pearl", "ball", (0.034, 0.034, 0.034), (0.02, -0.095, 0), white)
    for name, energy, at, size in (
        ("Key", 4.5, (0.45, -0.7, 0.6), 0.5),
        ("Fill", 1.8, (-0.7, -0.6, 0.3), 0.7),
    ):
        aim(lamp(name, "AREA", energy, (1, 1, 1), at, size), (0, 0, 0.07))
