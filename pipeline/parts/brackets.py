"""Joining parts whose boxes are near but whose shapes do not touch, such as a cone on the end of an arm."""

import numpy as np

from ...schemas.parts import Parts
from .boxes import Array, Y, apply, unit
from .convex import Convex, overlapping
from .kinematics import Motion
from .openings import closes, doors_over
from .sketch import Sketch

_TOUCHES, _FARTHEST = 0.004, 0.03


def make_brackets(
    parts: Parts, joints: dict[str, Motion], sketches: dict[str, Sketch], foreign: set[str]
) -> list[str]:
    """Draw a strut from each such part to its parent, by way of its pivot if it swings."""
    notes = []
    for part in parts.subtree()[1:]:
        joint, host = joints[part.name], parts.named(str(part.parent))
        own, other = sketches[part.name], sketches[host.name]
        if joint.type in ("planar", "floating") or part.locked or foreign & {part.name, host.name}:
            continue
        if closes(parts, part) or doors_over(parts, part):
            continue
        carried = {child.name for child in parts.subtree(part.name)}
        rest = [solid for name in sketches if name not in carried for solid in sketches[name].colliders]
        if any(overlapping(own.colliders, rest, -_TOUCHES)):
            continue
        here = joint.pivot if joint.type == "revolute" else np.array(part.world_center)
        there = _nearest(other.colliders, here)
        if joint.type == "revolute":
            struts = [(other, there, here), (own, _nearest(own.colliders, here), here)]
        else:
            here = _nearest(own.colliders, there)
            struts = [(own, here, _nearest(other.colliders, here))]
        reach = max(_FARTHEST, 0.2 * max(part.world_size) * (joint.type == "revolute"))
        if max(np.linalg.norm(end - start) for _, start, end in struts) > reach:
            continue
        radius = min(
            max(0.006, 0.03 * max(part.world_size)), 0.4 * min(part.world_size), 0.4 * min(host.world_size)
        )
        for sketch, start, end in struts:
            if np.linalg.norm(end - start) > _TOUCHES / 4:
                sketch.face(-Y)
                path = apply(np.linalg.inv(sketch.frame), [start - radius * unit(end - start), end])
                sketch.tube(path, radius, sketch.material)
        notes.append(f"{part.name}: joined to {host.name} by a bracket.")
    return notes


def _nearest(solids: list[Convex], point: Array) -> Array:
    """The place on their surfaces that is nearest to a point."""
    corners = np.vstack([solid.points[solid.triangles] for solid in solids])
    normals = np.vstack([solid.face_normals for solid in solids])
    feet = point - normals * ((point - corners[:, 0]) * normals).sum(1, keepdims=True)
    edges, offsets = np.roll(corners, -1, 1) - corners, feet[:, None] - corners
    within = (np.einsum("nki,ni->nk", np.cross(edges, offsets), normals) >= 0).all(1)
    shares = ((offsets * edges).sum(2) / (edges**2).sum(2)).clip(0, 1)
    options = np.vstack([feet[within], *(corners + shares[..., None] * edges)])
    return options[np.argmin(np.linalg.norm(options - point, axis=1))]
