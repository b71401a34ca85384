"""Joining parts whose boxes are near but whose shapes do not touch, such as a cone on the end of an arm."""

import numpy as np

from ....schemas.parts import Parts
from ...geometry.arrays import Array
from ...geometry.convex import Convex, overlapping
from ...geometry.transforms import Y, apply, unit
from ..parts.kinematics import Motion
from ..parts.openings import closes, doors_over
from .part_builder import PartBuilder

_TOUCHES, _FARTHEST, _PIECE_GAP = 0.004, 0.03, 0.015


def make_brackets(
    parts: Parts, joints: dict[str, Motion], sketches: dict[str, PartBuilder], foreign: set[str]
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


def join_pieces(sketches: dict[str, PartBuilder]) -> list[str]:
    """Draw a stud from each piece that just misses the rest of its part."""
    notes = []
    for name, sketch in sketches.items():
        if not sketch.pieces:
            continue
        count = len(sketch.pieces)
        held, loose = sketch.colliders[:-count], sketch.colliders[-count:]
        others = [solid for one in sketches.values() if one is not sketch for solid in one.colliders]
        reached = _take_touching(loose, held + others)
        if not held and not reached:
            reached = [loose.pop(int(np.argmax([np.ptp(solid.points, axis=0).prod() for solid in loose])))]
        while loose:
            held += reached
            if reached := _take_touching(loose, reached):
                continue
            gaps = [(*_across(loose[i], held[j]), i) for i, j in overlapping(loose, held, -_PIECE_GAP)]
            if not gaps:
                break
            start, end, index = min(gaps, key=lambda gap: np.linalg.norm(gap[1] - gap[0]))
            reached, lap = [loose.pop(index)], 0.001 * unit(end - start)
            sketch.face(-Y)
            path = apply(np.linalg.inv(sketch.frame), [start - lap, end + lap])
            sketch.tube(path, min(0.003, 0.4 * min(sketch.part.world_size)), sketch.material)
            notes.append(f"{name}: a loose piece is joined on by a stud.")
    return list(dict.fromkeys(notes))


def _take_touching(loose: list[Convex], held: list[Convex]) -> list[Convex]:
    found = {index for index, _ in overlapping(loose, held, -_TOUCHES)}
    return [loose.pop(index) for index in sorted(found, reverse=True)]


def _across(a: Convex, b: Convex) -> tuple[Array, Array]:
    """The ends of a short way from one solid to another."""
    start = a.points.mean(0)
    for _ in range(4):
        end = _nearest([b], start)
        start = _nearest([a], end)
    return start, end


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
