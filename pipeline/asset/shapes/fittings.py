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


def draw_box(builder: PartBuilder, parts: Parts) -> None:
    if not builder.shape.round:
        builder.block(builder.box, builder.material)
    elif builder.shape.kind == "button":
        draw_revolved(builder, parts)
    else:
        _draw_pad(builder)


def _draw_pad(builder: PartBuilder) -> None:
    """A sphere's eighths, moved apart. It has no vertex on the planes between them, but for its poles."""
    angles, radius = np.radians([0, *np.arange(7.5, 180, 15), 180]), 0.45 * builder.size.min()
    ball = lathe(np.c_[np.sin(angles).round(12), -np.cos(angles)], 24)
    points = ball.vertices @ rotation_about(Z, 7.5).T
    padded = np.sign(points.round(9)) * (builder.size / 2 - radius) + radius * points / np.abs(points).max(0)
    builder.mesh(Surface(padded, ball.faces), builder.material)
    builder.block(builder.box, None)


def draw_revolved(builder: PartBuilder, parts: Parts) -> None:
    axis, profile = axis_and_profile(parts, builder.part)
    builder.solid_of_revolution(profile, builder.material, lathe_to_box(builder.size, axis))


def draw_shade(builder: PartBuilder, parts: Parts) -> None:
    """A thin shell that opens at its bottom, with a bulb in it."""
    (_, profile), place = axis_and_profile(parts, builder.part), lathe_to_box(builder.size)
    wall = 0.003 / builder.size[:2].min()
    inside = profile[profile[:, 1] < 0.99] - [wall, 0]
    inside = np.vstack([inside, [np.interp(0.96, *profile.T[::-1]) - wall, 0.96]]).clip(0.005 * X[:2])
    builder.spin([inside[0], *profile, [0, 1]], builder.material, place, solid=False)
    # A lathe faces away from its axis, so the liner is a closed shell of its own.
    liner = [[0, 0.96], *inside[::-1], *(inside + wall / 2 * X[:2]), [0, 0.98]]
    builder.spin(liner, builder.lining, place, solid=False)
    radius = min(0.36, 0.7 * np.interp(0.45, *profile.T[::-1]))
    bulb = np.array(
        [[0, 0.12], [0.6, 0.16], [0.93, 0.25], [1, 0.34], [0.8, 0.48], [0.45, 0.62], [0.45, 0.97]]
    )
    builder.spin(bulb * [radius, 1], BULB, place, solid=False)
    builder.solid_of_revolution(profile, None, place)


def draw_knob(builder: PartBuilder, parts: Parts) -> None:
    builder.face(axis_and_profile(parts, builder.part)[0])
    place = lathe_to_box(builder.size, -Y)
    if builder.part.joint_type not in TURNING:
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
        builder.spin(pull, builder.material, place)
        return
    dial = [[0, 0], [1, 0], [1, 0.16], [0.84, 0.24], [0.78, 0.9], [0.7, 0.97], [0, 0.97]]
    builder.spin(dial, builder.material, place)
    builder.block(np.array([[-0.03, -0.5, 0.08], [0.03, -0.44, 0.34]]) * builder.size, IRON, solid=False)


def draw_drum(builder: PartBuilder, parts: Parts) -> None:
    builder.face(axis_and_profile(parts, builder.part)[0])
    place = lathe_to_box(builder.size, -Y)
    wall = [[0, 0], [1, 0], [1, 0.96], [0.96, 1], [0.8, 1], [0.8, 0.98], [0.96, 0.95], [0.96, 0.03]]
    builder.spin([*wall, [0.3, 0.03], [0.2, 0.07], [0, 0.08]], builder.material, place, solid=False)
    builder.ring((0.95, 1, 0), (0.95, 1, 1), place)
    builder.spin(puck(0.95, 0.002, 0.028, 0.01), builder.material, place)
    for angle in (0, 120, 240):
        paddle = place @ rigid(rotation_about(Z, angle)) @ rigid(np.diag([0.1, 0.07, 1]), 0.86 * X)
        builder.spin(puck(1, 0.05, 0.92, 0.05), builder.material, paddle)


def draw_rack(builder: PartBuilder, parts: Parts) -> None:
    """A wire basket, or a grid if it is low. Its colliders are a floor and four walls."""
    radius = min(_WIRE, 0.1 * builder.size.min())
    low, high = grown(builder.box, -radius)
    corner, basket = min(0.025, 0.2 * builder.size[:2].min()), builder.size[2] > 0.045
    arc = np.radians(np.linspace(0, 90, 5))
    rim = np.vstack(
        [
            (high[:2] - corner) * signs
            + corner * np.c_[np.cos(arc + k * np.pi / 2), np.sin(arc + k * np.pi / 2)]
            for k, signs in enumerate(((1, 1), (-1, 1), (-1, -1), (1, -1)))
        ]
    )
    for level in np.linspace(low[2], high[2], 3 if basket else 2):
        builder.tube(np.c_[rim, np.full(len(rim), level)], radius, builder.material, closed=True, solid=False)
    for across, along, pitch in (
        (X, Y, _WIRE_PITCH if basket else _WIRE_PITCH / 2),
        (Y, X, 1.5 * _WIRE_PITCH),
    ):
        reach, bend = across @ high - corner, min(0.01, 0.3 * (high[2] - low[2]), corner / 2)
        half = [(along @ high, high[2]), (along @ high, low[2] + bend), (along @ high - bend, low[2])]
        path = np.array([along * a + Z * z for a, z in [*half, *((-a, z) for a, z in half[::-1])]])
        count = int(np.clip(2 * reach / pitch, 1, 40)) + 1 if basket or across is X else 3
        for offset in np.linspace(-reach, reach, count):
            builder.tube(path + across * offset, 0.6 * radius, builder.material, solid=False)
    if basket:
        for x, y in itertools.product(
            np.linspace(-0.8, 0.8, 11) * high[0], np.array([-0.6, -0.2, 0.2, 0.6]) * high[1]
        ):
            tine = [[x, y, low[2]], [x + 0.02 * high[0], y, low[2] + 0.55 * builder.size[2]]]
            builder.tube(tine, 0.55 * radius, builder.material, solid=False)
    hollow = grown(builder.box, -2 * radius)
    builder.block(builder.box, None, holes=[with_interval(hollow, 2, hollow[0, 2], high[2] + 1)])


def draw_handle(builder: PartBuilder, parts: Parts) -> None:
    """A bar on two posts, with room for a gripper behind it."""
    builder.face(outward(parts, builder.part))
    along = X if builder.size[0] >= builder.size[2] else Z
    across = X + Z - along
    length, reach, width = along @ builder.size, builder.size[1], across @ builder.size
    if length < 2 * width:
        draw_knob(builder, parts)
        return
    thickness = min(width, 0.5 * reach)
    bar = with_interval(builder.box, 1, -reach / 2, -reach / 2 + thickness)
    rod = sweep([-along, along], (1, 1), 24, curved=False, closed=False)
    builder.mesh(fitted(rod, extent(bar).tolist()), builder.material, rigid(offset=bar.mean(0)))
    builder.block(bar, None)
    for end in (-1, 1):
        foot = along * end * max(0.36 * length, length / 2 - 0.05)
        builder.tube([foot + Y * reach / 2, foot + Y * bar.mean(0)[1]], 0.36 * thickness, builder.material)


def draw_grip(
    builder: PartBuilder,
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
        builder.tube(path, 1.2 * radius, material, solid=False)
        builder.along(path[[0, 3, 8, 16, 21, 24]], 1.2 * radius)
        return
    builder.tube([foot + out - run / 2, foot + out + run / 2], radius, material)
    for post in (foot - run / 2 + unit(run) * 4 * radius, foot + run / 2 - unit(run) * 4 * radius):
        builder.tube([post, post + out], 0.75 * radius, material)
