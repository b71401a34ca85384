"""An asset's meshes and joints, packed for the page to draw in motion."""

import base64
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.assembly import Assembly, PlacedPart
from ...schemas.errors import InputError
from ..geometry.arrays import Array
from ..geometry.boxes import aabb, centered_box
from ..geometry.convex import cuboid
from ..report.html import stored_file
from .parts.boxes import box_frame
from .parts.kinematics import motions

# Of OBJ text: about 40,000 triangles, which the page draws smoothly. Beyond it, parts show their colliders.
MESH_BYTES = 4 * 2**20
GREY = [0.7, 0.7, 0.7]
STEPS = 30_000
"""Coordinates are packed as 16-bit integers, with this many steps from the middle to the farthest corner."""

Mesh = tuple[Array, list[tuple[str, Array]]]
"""Points in the world at rest, and each material's name and triangles."""


def packed_mechanism(folder: Path, relative: str) -> dict[str, Any] | None:
    """None unless there is a readable `assembly.json` at that place in the run folder."""
    if not (path := stored_file(folder, relative)):
        return None
    try:
        assembly = Assembly.read(path)
        joints = motions(assembly.as_parts())
    except InputError:
        return None
    meshes = _meshes(path.parent, assembly.parts)
    low, high = aabb(np.vstack([points for points, _ in meshes.values()]))
    middle, step = (low + high) / 2, max(float(np.linalg.norm(high - low)) / 2, 1e-6) / STEPS
    colors, order = _colors(path.parent), list(joints)
    parts = [
        {
            "name": name,
            "parent": order.index(joint.parent) if joint.parent else None,
            "type": joint.type,
            "moves": joint.moves,
            "unit": "m" if joint.unit == "m" else "°",
            "axis": joint.axis.tolist(),
            "pivot": (joint.pivot - middle).tolist(),
            "limits": [float(limit) for limit in joint.limits],
            "opened": float(joint.opened),
            "points": _packed(((meshes[name][0] - middle) / step).round(), "<i2"),
            "surfaces": [
                {"color": colors.get(material, GREY), "triangles": _packed(triangles, "<u2")}
                for material, triangles in meshes[name][1]
            ],
        }
        for name, joint in joints.items()
    ]
    return {"step": step, "size": (high - low).tolist(), "parts": parts}


def _packed(values: Array, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def _meshes(folder: Path, parts: list[PlacedPart]) -> dict[str, Mesh]:
    """For each part the first that is readable and within the budget: its mesh, its colliders, its box."""

    def size(relative: str) -> int:
        return path.stat().st_size if (path := stored_file(folder, relative)) else MESH_BYTES + 1

    meshes, left = {}, MESH_BYTES
    for part in sorted(parts, key=lambda part: size(part.visual_mesh)):
        for relative in (part.visual_mesh, part.collision_mesh):
            if size(relative) <= left and (mesh := _read_obj(_text(folder, relative), part)):
                left -= size(relative)
                break
        else:
            box = cuboid(centered_box(np.array(part.world_size, float)), box_frame(part))
            mesh = box.points, [("", box.triangles)]
        meshes[part.name] = mesh
    return meshes


def _text(folder: Path, relative: str) -> str:
    path = stored_file(folder, relative)
    return path.read_text(encoding="ascii", errors="replace") if path else ""


def _read_obj(text: str, part: PlacedPart) -> Mesh | None:
    """Reads only what the exporter writes: triangles, counted from 1."""
    sections = ["", *re.split(r"\nusemtl (\S+)", text)]
    try:
        points = np.array(re.findall(r"\nv (\S+) (\S+) (\S+)", text), float)
        faces = [re.findall(r"\nf (\d+)\S* (\d+)\S* (\d+)", section) for section in sections[1::2]]
        surfaces = [(name, np.array(f, int) - 1) for name, f in zip(sections[::2], faces, strict=True) if f]
    except (ValueError, OverflowError):
        return None
    sound = all(t.min() >= 0 and t.max() < min(len(points), 2**16) for _, t in surfaces)
    if not (surfaces and sound and (np.abs(points) < 1e6).all()):
        return None
    return part.node_origin + points * part.node_scale, surfaces


def _colors(folder: Path) -> dict[str, list[float]]:
    channel = r" (\d(?:\.\d+)?)"
    found = re.findall(rf"newmtl (\S+)\nKd{channel * 3}", _text(folder, "meshes/materials.mtl"))
    return {name: [float(value) for value in color] for name, *color in found}
