"""Racks, drums, knobs, handles and plain solids. Each fills its part's box."""

import itertools

import numpy as np

from ....schemas.parts import Parts
from ...geometry.arrays import Array
from ...geometry.boxes import extent, grown, with_interval
from ...geometry.shapes import fitted
from ...geometry.surfaces import Surface, lathe, sweep
from ...geometry.transforms import X, Y, Z, rigid, rotation_about, unit
from ..parts.revolved import axis_and_profile, lathe_to_box
from ..parts.roles import TURNING, outward
from .materials import BULB, IRON, PbrMaterial
from .part_builder import PartBuilder, puck

_WIRE = 0.0025
_WIRE_PITCH = 0.04


def draw_box(sketch: PartBuilder, parts: Parts) -> None:
    if not sketch.shape.round:
        sketch.block(sketch.box, sketch.material)
    elif sketch.shape.kind == "button":
        draw_turned(sketch, parts)
    else:
        _draw_pad(sketch)


def _draw_pad(sketch: PartBuilder) -> None:
    """A sphere's eighths, moved apart. It has no vertex on the planes between them, but for its poles."""
    angles, radius = np.radians([0, *np.arange(7.5, 180, 15), 180]), 0.45 * sketch.size.min()
    ball = lathe(np.c_[np.sin(angles).round(12), -np.cos(angles)], 24)
    points = ball.vertices @ rotation_about(Z, 7.5).T
    padded = np.sign(points.round(9)) * (sketch.size / 2 - radius) + radius * points / np.abs(points).max(0)
    sketch.mesh(Surface(padded, ball.faces), sketch.material)
    sketch.block(sketch.box, None)


def draw_turned(sketch: PartBuilder, parts: Parts) -> None:
    axis, profile = axis_and_profile(parts, sketch.part)
    sketch.solid_of_revolution(profile, sketch.material, lathe_to_box(sketch.size, axis))


def draw_shade(sketch: PartBuilder, parts: Parts) -> None:
    """A thin shell that opens at its bottom, with a bulb in it."""
    (_, profile), place = axis_and_profile(parts, sketch.part), lathe_to_box(sketch.size)
    wall = 0.003 / sketch.size[:2].min()
    inside = profile[profile[:, 1] < 0.99] - [wall, 0]
    inside = np.vstack([inside, [np.interp(0.96, *profile.T[::-1]) - wall, 0.96]]).clip(0.005 * X[:2])
    sketch.spin([inside[0], *profile, [0, 1]], sketch.material, place, solid=False)
    # A lathe faces away from its axis, so the liner is a closed shell of its own.
    liner = [[0, 0.96], *inside[::-1], *(inside + wall / 2 * X[:2]), [0, 0.98]]
    sketch.spin(liner, sketch.lining, place, solid=False)
    radius = min(0.36, 0.7 * np.interp(0.45, *profile.T[::-1]))
    bulb = np.array(
        [[0, 0.12], [0.6, 0.16], [0.93, 0.25], [1, 0.34], [0.8, 0.48], [0.45, 0.62], [0.45, 0.97]]
    )
    sketch.spin(bulb * [radius, 1], BULB, place, solid=False)
    sketch.solid_of_revolution(profile, None, place)


def draw_knob(sketch: PartBuilder, parts: Parts) -> None:
    sketch.face(axis_and_profile(parts, sketch.part)[0])
    place = lathe_to_box(sketch.size, -Y)
    if sketch.part.joint_type not in TURNING:
        pull = [
            [0, 0],
            [0.55, 0],
            [0.38, 0.15],
            [0.38, 0.42],
            [0.9, 0.6],
            [1, 0.76],
            [0.85, 0.94],
            [0.4, 1],
            [0, 1],
        ]
        sketch.spin(pull, sketch.material, place)
        return
    dial = [[0, 0], [1, 0], [1, 0.16], [0.84, 0.24], [0.78, 0.9], [0.7, 0.97], [0, 0.97]]
    sketch.spin(dial, sketch.material, place)
    sketch.block(np.array([[-0.03, -0.5, 0.08], [0.03, -0.44, 0.34]]) * sketch.size, IRON, solid=False)


def draw_drum(sketch: PartBuilder, parts: Parts) -> None:
    sketch.face(axis_and_profile(parts, sketch.part)[0])
    place = lathe_to_box(sketch.size, -Y)
    wall = [[0, 0], [1, 0], [1, 0.96], [0.96, 1], [0.8, 1], [0.8, 0.98], [0.96, 0.95], [0.96, 0.03]]
    sketch.spin([*wall, [0.3, 0.03], [0.2, 0.07], [0, 0.08]], sketch.material, place, solid=False)
    sketch.ring((0.95, 1, 0), (0.95, 1, 1), place)
    sketch.spin(puck(0.95, 0.002, 0.028, 0.01), sketch.material, place)
    for angle in (0, 120, 240):
        paddle = place @ rigid(rotation_about(Z, angle)) @ rigid(np.diag([0.1, 0.07, 1]), 0.86 * X)
        sketch.spin(puck(1, 0.05, 0.92, 0.05), sketch.material, paddle)


def draw_rack(sketch: PartBuilder, parts: Parts) -> None:
    """A wire basket, or a grid if it is low. Its colliders are a floor and four walls."""
    radius = min(_WIRE, 0.1 * sketch.size.min())
    low, high = grown(sketch.box, -radius)
    corner, basket = min(0.025, 0.2 * sketch.size[:2].min()), sketch.size[2] > 0.045
    arc = np.radians(np.linspace(0, 90, 5))
    rim = np.vstack(
        [
            (high[:2] - corner) * signs
            + corner * np.c_[np.cos(arc + k * np.pi / 2), np.sin(arc + k * np.pi / 2)]
            for k, signs in enumerate(((1, 1), (-1, 1), (-1, -1), (1, -1)))
        ]
    )
    for level in np.linspace(low[2], high[2], 3 if basket else 2):
        sketch.tube(np.c_[rim, np.full(len(rim), level)], radius, sketch.material, closed=True, solid=False)
    for across, along, pitch in (
        (X, Y, _WIRE_PITCH if basket else _WIRE_PITCH / 2),
        (Y, X, 1.5 * _WIRE_PITCH),
    ):
        reach, bend = across @ high - corner, min(0.01, 0.3 * (high[2] - low[2]), corner / 2)
        half = [(along @ high, high[2]), (along @ high, low[2] + bend), (along @ high - bend, low[2])]
        path = np.array([along * a + Z * z for a, z in [*half, *((-a, z) for a, z in half[::-1])]])
        count = int(np.clip(2 * reach / pitch, 1, 40)) + 1 if basket or across is X else 3
        for offset in np.linspace(-reach, reach, count):
            sketch.tube(path + across * offset, 0.6 * radius, sketch.material, solid=False)
    if basket:
        for x, y in itertools.product(
            np.linspace(-0.8, 0.8, 11) * high[0], np.array([-0.6, -0.2, 0.2, 0.6]) * high[1]
        ):
            tine = [[x, y, low[2]], [x + 0.02 * high[0], y, low[2] + 0.55 * sketch.size[2]]]
            sketch.tube(tine, 0.55 * radius, sketch.material, solid=False)
    hollow = grown(sketch.box, -2 * radius)
    sketch.block(sketch.box, None, holes=[with_interval(hollow, 2, hollow[0, 2], high[2] + 1)])


def draw_handle(sketch: PartBuilder, parts: Parts) -> None:
    """A bar on two posts, with room for a gripper behind it."""
    sketch.face(outward(parts, sketch.part))
    along = X if sketch.size[0] >= sketch.size[2] else Z
    across = X + Z - along
    length, reach, width = along @ sketch.size, sketch.size[1], across @ sketch.size
    if length < 2 * width:
        draw_knob(sketch, parts)
        return
    thickness = min(width, 0.5 * reach)
    bar = with_interval(sketch.box, 1, -reach / 2, -reach / 2 + thickness)
    rod = sweep([-along, along], (1, 1), 24, curved=False, closed=False)
    sketch.mesh(fitted(rod, extent(bar).tolist()), sketch.material, rigid(offset=bar.mean(0)))
    sketch.block(bar, None)
    for end in (-1, 1):
        foot = along * end * max(0.36 * length, length / 2 - 0.05)
        sketch.tube([foot + Y * reach / 2, foot + Y * bar.mean(0)[1]], 0.36 * thickness, sketch.material)


def draw_grip(
    sketch: PartBuilder,
    foot: Array,
    run: Array,
    reach: float,
    radius: float,
    material: PbrMaterial,
    *,
    bowed: bool,
) -> None:
    """A handle that stands on a face at `foot`, spans `run` and reaches out towards -Y."""
    out = -Y * (reach - radius)
    if bowed:
        steps = np.linspace(-1, 1, 25)[:, None]
        path = foot + run / 2 * np.sin(steps * np.pi / 2) + out * np.sqrt(np.cos(steps * np.pi / 2).clip(0))
        sketch.tube(path, 1.2 * radius, material, solid=False)
        sketch.along(path[[0, 3, 8, 16, 21, 24]], 1.2 * radius)
        return
    sketch.tube([foot + out - run / 2, foot + out + run / 2], radius, material)
    for post in (foot - run / 2 + unit(run) * 4 * radius, foot + run / 2 - unit(run) * 4 * radius):
        sketch.tube([post, post + out], 0.75 * radius, material)
