"""Racks, drums, knobs, handles and plain solids. Each fills its part's box."""

import itertools

import numpy as np

from ...schemas.parts import Parts
from ..geometry.shapes import fitted
from ..geometry.surfaces import sweep
from .boxes import (
    Array,
    X,
    Y,
    Z,
    extent,
    grown,
    nearest_axis,
    rigid,
    rotation,
    spliced,
    turn,
    unit,
)
from .kinematics import motion_of
from .materials import IRON, Material
from .roles import TURNING, outward
from .sketch import Sketch, filling, puck

_WIRE = 0.0025
_WIRE_PITCH = 0.04


def draw_box(sketch: Sketch, parts: Parts) -> None:
    sketch.block(sketch.box, sketch.material)


def draw_cylinder(sketch: Sketch, parts: Parts) -> None:
    size = sketch.size
    axis = np.eye(3)[np.argmin(np.abs(np.log(np.roll(size, 1) / np.roll(size, 2))) - 0.01 * Z)]
    sketch.spin(puck(1, 0, 1, 0.05), sketch.material, filling(size, _shaft(sketch, parts, axis)))


def draw_sphere(sketch: Sketch, parts: Parts) -> None:
    angles = np.linspace(0, np.pi, 17)
    sketch.spin(
        np.c_[np.sin(angles).round(12), (1 - np.cos(angles)) / 2], sketch.material, filling(sketch.size)
    )


def draw_shade(sketch: Sketch, parts: Parts) -> None:
    """A bell that opens downwards, with a bulb in it."""
    place = filling(sketch.size)
    outside = [[1, 0], [0.93, 0.25], [0.72, 0.52], [0.42, 0.7], [0.36, 0.95], [0.28, 1], [0, 1]]
    sketch.spin(
        [[0, 0.66], [0.4, 0.66], [0.69, 0.5], [0.9, 0.24], [0.97, 0], *outside], sketch.material, place
    )
    bulb = [[0, 0.12], [0.2, 0.16], [0.3, 0.3], [0.24, 0.46], [0.13, 0.58], [0.13, 0.67]]
    sketch.spin(bulb, sketch.lining, place, solid=False)


def draw_knob(sketch: Sketch, parts: Parts) -> None:
    normal = outward(parts, sketch.part)
    shaft = _shaft(sketch, parts, normal)
    sketch.face(-shaft if shaft @ normal < 0 else shaft)
    place = filling(sketch.size, -Y)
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


def draw_drum(sketch: Sketch, parts: Parts) -> None:
    normal = outward(parts, sketch.part)
    shaft = _shaft(sketch, parts, normal)
    sketch.face(-shaft if shaft @ (normal + 0.1 * Z) < 0 else shaft)
    place = filling(sketch.size, -Y)
    wall = [[0, 0], [1, 0], [1, 0.96], [0.96, 1], [0.8, 1], [0.8, 0.98], [0.96, 0.95], [0.96, 0.03]]
    sketch.spin([*wall, [0.3, 0.03], [0.2, 0.07], [0, 0.08]], sketch.material, place, solid=False)
    sketch.ring((0.95, 1, 0), (0.95, 1, 1), place)
    sketch.spin(puck(0.95, 0.002, 0.028, 0.01), sketch.material, place)
    for angle in (0, 120, 240):
        paddle = place @ rigid(turn(Z, angle)) @ rigid(np.diag([0.1, 0.07, 1]), 0.86 * X)
        sketch.spin(puck(1, 0.05, 0.92, 0.05), sketch.material, paddle)


def draw_rack(sketch: Sketch, parts: Parts) -> None:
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
    sketch.block(sketch.box, None, holes=[spliced(hollow, 2, hollow[0, 2], high[2] + 1)])


def draw_handle(sketch: Sketch, parts: Parts) -> None:
    """A bar on two posts, with room for a gripper behind it."""
    sketch.face(outward(parts, sketch.part))
    along = X if sketch.size[0] >= sketch.size[2] else Z
    across = X + Z - along
    length, reach, width = along @ sketch.size, sketch.size[1], across @ sketch.size
    if length < 2 * width:
        draw_knob(sketch, parts)
        return
    thickness = min(width, 0.5 * reach)
    bar = spliced(sketch.box, 1, -reach / 2, -reach / 2 + thickness)
    rod = sweep([-along, along], (1, 1), 24, curved=False, closed=False)
    sketch.mesh(fitted(rod, extent(bar).tolist()), sketch.material, rigid(offset=bar.mean(0)))
    sketch.block(bar, None)
    for end in (-1, 1):
        foot = along * end * max(0.36 * length, length / 2 - 0.05)
        sketch.tube([foot + Y * reach / 2, foot + Y * bar.mean(0)[1]], 0.36 * thickness, sketch.material)


def draw_grip(
    sketch: Sketch, foot: Array, run: Array, reach: float, radius: float, material: Material, *, bowed: bool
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


def _shaft(sketch: Sketch, parts: Parts, otherwise: Array) -> Array:
    """The part's own axis that it spins about. An arm that swings about its end has none."""
    part = sketch.part
    motion = motion_of(parts, part)
    off_center = np.linalg.norm(np.cross(motion.axis, motion.pivot - part.world_center))
    if motion.type not in TURNING or off_center > 0.25 * min(part.world_size):
        return otherwise
    return nearest_axis(rotation(part.euler_deg).T @ motion.axis)
