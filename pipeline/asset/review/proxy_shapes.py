"""What the proxies look like: see-through boxes, and each joint's arrow and path."""

import itertools
from typing import Any

import bpy
import numpy as np

from ....schemas.parts import Part
from ...geometry.arrays import Array
from ...geometry.boxes import CORNER_SIGNS
from ...geometry.transforms import Z, aim, apply, rigid, unit
from ..parts.boxes import box_corners
from ..parts.kinematics import Motion
from ..parts.roles import TURNING
from . import tags

CUBE = CORNER_SIGNS / 2
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_COLORS = {"Fixed": (1.5, 1.5, 1.5), "Turning": (0.1, 1.1, 2.6), "Sliding": (0.15, 2.0, 0.45)}
"""Above 1, so that they are bright under the viewport's studio light."""
_DRAWN = "_design_loop_drawn"
"""On a material or curve: what it was made for, so that it is not made again."""


def tagged(data: Any, run_id: str) -> Any:
    data[tags.REVIEW] = run_id
    return data


def cube(run_id: str) -> Any:
    mesh = tagged(bpy.data.meshes.new("Part"), run_id)
    mesh.from_pydata(CUBE.tolist(), [], FACES)
    return mesh


def paint(obj: Any, motion: Motion, opacity: float) -> None:
    """The material's viewport colour is what Solid shading shows by default."""
    kind = "Turning" if motion.type in TURNING else "Fixed" if motion.type == "fixed" else "Sliding"
    look, run_id, slots = (
        f"{kind} {'Joint' if opacity == 1 else 'Part'}",
        obj[tags.REVIEW],
        obj.data.materials,
    )
    if slots and slots[0] and slots[0].get(_DRAWN) == look:
        return
    made = (m for m in bpy.data.materials if (m.get(tags.REVIEW), m.get(_DRAWN)) == (run_id, look))
    material: Any = next(made, None) or tagged(bpy.data.materials.new(look), run_id)
    material[_DRAWN] = look
    obj.color = material.diffuse_color = (*_COLORS[kind], opacity)
    material.roughness = 1
    slots.clear()
    slots.append(material)


def joint_frame(part: Part, motion: Motion) -> Array:
    """At the pivot, at rest, with Z along the axis and X towards the part."""
    arm = np.cross(motion.axis, np.subtract(part.world_center, motion.pivot))
    if np.linalg.norm(arm) < 1e-3 * max(part.world_size):
        return rigid(aim(motion.axis), motion.pivot)
    return rigid(np.column_stack([np.cross(unit(arm), motion.axis), unit(arm), motion.axis]), motion.pivot)


def draw_joint(curve: Any, part: Part, motion: Motion, product_size: float) -> None:
    """Model a joint's arrow and path as tubes, whose thickness follows the product's size."""
    signature = repr(
        (part.world_size, part.world_center, part.euler_deg, motion.type, motion.limits, product_size)
    )
    signature += repr((motion.axis.tolist(), motion.pivot.tolist()))
    if curve.get(_DRAWN) == signature:
        return
    corners = apply(np.linalg.inv(joint_frame(part, motion)), box_corners(part))
    thickness = min(product_size / 190, max(part.world_size) / 30)
    curve[_DRAWN], curve.dimensions, curve.use_fill_caps = signature, "3D", True
    curve.bevel_depth, curve.bevel_resolution = thickness, 1
    curve.splines.clear()
    for points, radii in _strokes(motion, corners, thickness):
        spline = curve.splines.new("POLY")
        spline.points.add(len(points) - 1)
        spline.points.foreach_set("co", np.c_[points, np.ones(len(points))].ravel())
        spline.points.foreach_set("radius", np.broadcast_to(radii, len(points)).astype(np.float32))


def _strokes(motion: Motion, corners: Array, thickness: float) -> list[tuple[Array, Any]]:
    """Polylines in the joint's frame, each with its radii in thicknesses."""

    def along(*heights: float) -> Array:
        return np.outer(heights, Z)

    def head(base: Array, way: Array) -> tuple[Array, Any]:
        return np.array([base, base + 9 * thickness * unit(way)]), (3, 0)

    low, high = corners[:, 2].min(), corners[:, 2].max()
    if motion.type == "prismatic":
        # The leading face's travel.
        start, end = np.add(motion.limits, high if motion.opened > 0 else low)
        tip, way = (end, Z) if motion.opened > 0 else (start, -Z)
        return [
            (along(start, end), 1),
            head(tip * Z, way),
            (along(start - thickness, start + thickness), 2.5),
        ]
    low, high = min(low, 0) - 6 * thickness, max(high, 0) + 6 * thickness
    bead = np.linspace(-1, 1, 7)
    strokes = [
        (along(low, high), 1),
        head(high * Z, Z),
        (along(*2.6 * thickness * bead), 2.6 * np.sqrt(1 - bead**2)),
    ]
    first, last = motion.limits if motion.type == "revolute" else (-180, 180)
    turns = np.radians(np.linspace(first, last, 37))
    radius = min(corners[:, 0].max() + 3 * thickness, 45 * thickness)
    arc = radius * np.c_[np.cos(turns), np.sin(turns), 0 * turns]
    spokes = [np.array([0 * Z, arc[end]]) for end in (0, -1) if motion.type == "revolute"]
    return strokes + list(zip([arc, *spokes], itertools.repeat(0.55)))
