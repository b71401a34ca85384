"""Clothed figures for the middle distance. They are drawn 1.75 m tall, facing -Y, and then scaled."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.arrays import Array
from ...geometry.surfaces import spline
from ...geometry.transforms import X, Z, rigid, rotation, unit
from ..meshing import grid_mesh, outward, vertex_normals
from ..model import Component, Geometry, Model, joined
from ..noise import fbm
from ..paths import circle, interpolated
from ..registry import Hex, Length, Seed, register
from ..strands import ramp
from .surfaces import fabric, paint
from .upholstery import GROUP

Outfit = Literal["trousers", "shorts", "dress", "robe", "cloak"]
_TALL, _HIP, _ANKLE = 1.75, 0.92, 0.075
_LEG, _ARM = (0.425, 0.42), (0.29, 0.25)
# Degrees forward of straight down: thigh, shin, upper arm and forearm, on one side and on the other.
_POSES = {
    "stand": [(1, -2, -4, 12), (9, -3, -2, 35)],
    "walk": [(22, 12, -20, -4), (-10, -30, 14, 45)],
    "sit": [(86, 4, 10, 68), (84, -8, 14, 74)],
    "carry": [(8, 2, 12, 88), (-3, -8, 16, 95)],
}
# Cross-sections: the centre's y and z, half the width and half the depth.
_TORSO = np.array([
    (0.005, 0.88, 0.18, 0.122), (0.005, 0.97, 0.172, 0.118), (-0.005, 1.08, 0.15, 0.106),
    (-0.008, 1.2, 0.158, 0.112), (-0.008, 1.32, 0.172, 0.12), (0.005, 1.405, 0.185, 0.1),
    (0.012, 1.455, 0.145, 0.072), (0.014, 1.492, 0.06, 0.057),
])  # fmt: skip
_HEAD = np.array([
    (-0.055, 1.52, 0.015, 0.015), (-0.035, 1.545, 0.048, 0.056), (-0.016, 1.59, 0.066, 0.082),
    (-0.005, 1.645, 0.074, 0.094), (-0.002, 1.695, 0.069, 0.088), (0, 1.727, 0.046, 0.06),
    (0, 1.739, 0.01, 0.012),
])  # fmt: skip
_CLOAK = np.array([
    (0.012, 1.53, 0.075, 0.075), (0.015, 1.47, 0.17, 0.1), (0.015, 1.4, 0.25, 0.13),
    (0.025, 1.15, 0.285, 0.165), (0.045, 0.7, 0.295, 0.22), (0.08, 0.1, 0.34, 0.3),
])  # fmt: skip


@register("generator", GROUP, 'person(pose="walk")')
def person(
    height: Length = 1.75,
    pose: Literal["stand", "walk", "sit", "carry"] = "stand",
    outfit: Outfit = "trousers",
    top: Hex = "#7d93a8",
    bottom: Hex = "#33394a",
    skin: Hex = "#c8967a",
    hair: Hex = "#35261c",
    seed: Seed = 0,
) -> Model:
    """Faces -Y; sits on a seat 0.45 high. Dress and robe are `top`; a cloak is `top` over a `bottom` robe."""
    rng = np.random.default_rng(seed)
    angles = np.radians(rng.permutation(_POSES[pose]) + rng.normal(0, (1.5, 1.5, 3, 7), (2, 4)))
    if outfit == "cloak":
        angles[:, 2:] = np.maximum(angles[:, 2:], (0.1, 0.9))
    legs = [
        _joints((side * 0.085, 0, _HIP), a[:2], _LEG, side * 0.03)
        for side, a in zip((-1, 1), angles, strict=True)
    ]
    arms = [
        _joints((side * 0.163, 0.008, 1.392), a[2:], _ARM, side * 0.2)
        for side, a in zip((-1, 1), angles, strict=True)
    ]
    for arm, bend in zip(arms, angles[:, 3], strict=True):
        arm[2, 0] *= 1 - 0.5 * max(np.sin(bend), 0) ** 2 - 0.08
        if outfit == "cloak":
            arm[:, 0] *= (1, 0.9, 0.7)
    head, locks = _head(outfit == "dress", rng)
    flesh = [head, _limb([(0, 0.018, 1.45), (0, 0.008, 1.53), (0, 0, 1.6)], (0.055, 0.046, 0.048))]
    flesh += [_shouldered(_limb(arm, (0.04, 0.043, 0.036, 0.037, 0.024))) for arm in arms] + [
        _hand(arm) for arm in arms
    ]
    if outfit in ("shorts", "dress"):
        flesh += [_limb(leg, (0.07, 0.069, 0.05, 0.055, 0.031)) for leg in legs]
    upper, lower = _clothes(outfit, np.array(legs), arms, pose == "sit", rng)
    parts = [
        ("Skin", flesh, paint(skin, 0.55)),
        ("Hair", [locks], paint(hair, 0.55)),
        ("Top", [_rumpled(piece, seed) for piece in upper], fabric(top)),
        ("Bottom", [_rumpled(piece, seed) for piece in lower], fabric(bottom)),
        ("Shoes", [_shoe(leg) for leg in legs], paint("#2b231e")),
    ]
    floor = min(piece.vertices[:, 2].min() for piece in parts[-1][1])
    scale = height / _TALL
    placing = rigid(scale * np.eye(3), -scale * floor * Z)
    return [
        Component(name, joined(pieces).transformed(placing), material, smooth_angle=70)
        for name, pieces, material in parts
        if pieces
    ]


def _joints(start: ArrayLike, angles: Array, lengths: tuple[float, float], splay: float) -> Array:
    steps = unit(np.column_stack([(splay, splay), -np.sin(angles), -np.cos(angles)]))
    return np.vstack([start, steps * np.array(lengths)[:, None]]).cumsum(axis=0)


def _rings(path: Array, widths: ArrayLike, depths: ArrayLike, segments: int) -> Array:
    """Ellipses about a path that bends mainly to the front and back."""
    along = unit(np.gradient(path, axis=0))
    forward = unit(np.cross(along, X))
    axes = np.stack([np.cross(forward, along), forward], axis=1)
    return path[:, None] + circle(segments) @ (axes * np.stack([widths, depths], axis=-1)[..., None])


def _limb(joints: ArrayLike, radii: ArrayLike, share: float = 1, width: float = 1) -> Geometry:
    """Radii are evenly spread over it, and `share` of it is made."""
    steps = np.linspace(0, share, 17)
    path = interpolated(joints, steps)
    path[1:-1] = (path[:-2] + 2 * path[1:-1] + path[2:]) / 4
    sizes = interpolated(radii, steps)
    path = np.vstack([path[0] - unit(path[1] - path[0]) * sizes[0] * np.array([[0.8], [0.5]]), path])
    sizes = np.append(sizes[0] * np.array([0.35, 0.8]), sizes)
    return grid_mesh(_rings(path, sizes * width, sizes, 14), tube=True, caps=True)


def _stack(sections: Array, segments: int) -> Array:
    """Level rings through a table of cross-sections."""
    y, z, widths, depths = spline(sections, closed=False, steps=4).T[..., None]
    cos, sin = circle(segments).T
    return np.stack(np.broadcast_arrays(widths * cos, y + depths * sin, z), axis=-1)


def _shouldered(arm: Geometry) -> Geometry:
    """With its top drawn in toward the neck."""
    vertices = arm.vertices.copy()
    vertices[:, 0] *= 1 - 0.2 * ((vertices[:, 2] - 1.33).clip(0) / 0.11) ** 2
    return replace(arm, vertices=vertices)


def _hand(arm: Array) -> Geometry:
    return _limb(
        [arm[2], arm[2] + 0.16 * unit(arm[2] - arm[1] - 0.06 * Z)], (0.024, 0.042, 0.038, 0.016), width=0.55
    )


def _shoe(leg: Array) -> Geometry:
    trailing = max(leg[2, 1] - leg[1, 1] - 0.1, 0)
    path = (
        leg[2]
        + np.array([(0, 0.035, -0.03), (0, -0.06, -0.036), (0.15 * leg[0, 0], -0.165, -0.052)])
        @ rotation((200 * trailing, 0, 0)).T
    )
    return _limb(path, (0.042, 0.046, 0.036, 0.031, 0.018), width=1.15)


def _head(long_hair: bool, rng: np.random.Generator) -> tuple[Geometry, Geometry]:
    rings = _stack(_HEAD, 36)
    x, y, z = np.moveaxis(rings.copy(), -1, 0)

    def feature(across: float, level: float, width: float, height: float) -> Array:
        return np.exp(-(((np.abs(x) - across) / width) ** 2) - ((z - level) / height) ** 2) * (y < 0)

    eyes, brows = feature(0.031, 1.638, 0.015, 0.009), feature(0.033, 1.659, 0.02, 0.006)
    lips = feature(0, 1.567, 0.023, 0.007)
    locks = rings + (rings - (0, 0, 1.64)) * 0.11
    rings[..., 1] += 0.007 * eyes - 0.022 * feature(0, 1.606, 0.014, 0.02)
    tints = 1 - 0.75 * (eyes + brows).clip(0, 1)[..., None] - lips[..., None] * (0.2, 0.5, 0.45)
    back = circle(36)[:, 1]
    hairline = np.interp(back, (-0.75, -0.25, 0.1, 0.7), (1.7, 1.64, 1.62, 1.555))
    heights = hairline + (locks[-1, 0, 2] - hairline) * np.sin(np.linspace(0, np.pi / 2, 12))[:, None]
    locks = np.stack([interpolated(locks[:, k], heights[:, k], locks[:, k, 2]) for k in range(36)], axis=1)
    locks[0, :, :2] *= 0.9
    if long_hair:
        falling = ramp(back, -0.6, -0.2)[:, None]
        locks[:4] += falling * (
            locks[4] * (1.08, 1, 0) + np.linspace((0, 0.05, 1.4), (0, 0.01, 1.61), 4)[:, None] - locks[:4]
        )
    streaks = np.exp(rng.normal(0, 0.25, (36, 1)))
    turn = rotation((rng.normal(3, 4), 0, rng.normal(0, 16)))
    turning = rigid(turn, 1.56 * (Z - turn @ Z))
    face, hair = (grid_mesh(p, tube=True, tints=t) for p, t in ((rings, tints), (locks, streaks)))
    return face.transformed(turning), hair.transformed(turning)


def _clothes(
    outfit: Outfit, legs: Array, arms: list[Array], seated: bool, rng: np.random.Generator
) -> tuple[list[Geometry], list[Geometry]]:
    """The pieces in the top's colour, and those in the bottom's."""
    skirted = outfit not in ("trousers", "shorts")
    torso = _TORSO * (1, 1, 0.92, 0.95) if outfit == "dress" else _TORSO
    cuff = 0.07 if outfit in ("robe", "cloak") else 0.036
    reach = 0.33 if outfit in ("shorts", "dress") else 0.97
    upper = [grid_mesh(_stack(torso[2 * skirted :], 32), tube=True, caps=True)]
    upper += [_shouldered(_limb(arm, (0.056, 0.053, 0.049, 0.03 + cuff / 2, cuff), reach)) for arm in arms]
    if not skirted:
        length = 0.44 if outfit == "shorts" else 1
        return upper, [_limb(leg, (0.088, 0.084, 0.064, 0.062, 0.05), length, 0.95) for leg in legs]
    upper.append(_skirt(legs, 0.7 if outfit == "dress" else 0.99, seated, rng))
    if outfit != "cloak":
        return upper, []
    rings = _pleated(_stack(_CLOAK, 96), 0.16, rng)
    rings[..., 2] = rings[..., 2].clip(legs[:, 2, 2].min() - _ANKLE / 2)
    hood = _limb([(-0.02, 0.085, 1.51), (0, 0.135, 1.43), (0, 0.15, 1.3)], (0.05, 0.048, 0.012), width=2)
    return [grid_mesh(np.roll(rings, -83, axis=1)[::-1, :75]), hood], upper


def _skirt(legs: Array, length: float, seated: bool, rng: np.random.Generator) -> Geometry:
    steps = np.linspace(0, length, 16)
    left, right = (interpolated(leg, steps) for leg in legs)
    path = np.vstack([(0, -0.005, 1.12), (0, 0, 1.02), (left + right) / 2])
    path[2:-1] = (path[1:-2] + 2 * path[2:-1] + path[3:]) / 4
    stride = np.abs(left - right)[:, 1] / 2
    depths = np.maximum(0.125 + (-0.01 if seated else 0.1) * steps**0.8, stride + 0.1)
    widths = 0.19 + 0.09 * steps**0.8
    rings = _rings(path, np.r_[0.14, 0.165, widths], np.r_[0.1, 0.115, depths], 96)
    return outward(grid_mesh(_pleated(rings, 0.13, rng), tube=True))


def _pleated(rings: Array, depth: float, rng: np.random.Generator) -> Array:
    """With folds that deepen from the first ring to the last."""
    down = np.linspace(0, 1, len(rings))[:, None]
    cos, sin = 2.3 * circle(rings.shape[1]).T
    around = np.stack(np.broadcast_arrays(cos, sin, 0.7 * down), axis=-1)
    folds = 2.5 * np.abs(fbm(around, int(rng.integers(2**31)), 1)) - 0.6
    return rings + (rings - rings.mean(axis=1, keepdims=True)) * (depth * down * folds)[..., None]


def _rumpled(mesh: Geometry, seed: int) -> Geometry:
    folds = fbm(mesh.vertices @ rotation((20, 25, 0)) * (7, 7, 17), seed, 2)[:, None]
    vertices = mesh.vertices + 0.007 * folds * vertex_normals(mesh)
    return replace(mesh, vertices=vertices.astype(np.float32), tints=1 + 0.22 * folds * np.ones(3))
