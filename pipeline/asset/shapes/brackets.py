"""Joining parts whose boxes are near but whose shapes do not touch, such as a cone on the end of an arm."""

import numpy as np

from ....schemas.parts import Parts
from ...geometry.convex import Convex, closest_point, closest_points, overlapping
from ...geometry.transforms import Y, apply, unit
from ..parts.kinematics import Motion
from ..parts.openings import doors_over, is_closure
from .part_builder import PartBuilder

_CONTACT_GAP = 0.004  # metres: under the checks' own limit, so such parts need no bracket
_MAX_BRACKET = 0.03  # metres: a wider gap is a mistake, for the checks to report
_MAX_STUD = 0.015  # metres, likewise for a piece
_MAX_ARM_BRACKET = 0.2  # of an arm's length


def make_brackets(
    parts: Parts, joints: dict[str, Motion], builders: dict[str, PartBuilder], imported: set[str]
) -> list[str]:
    """Draw a strut from each such part to its parent, by way of its pivot if it swings."""
    notes = []
    for part in parts.subtree()[1:]:
        joint, host = joints[part.name], parts.named(str(part.parent))
        own, other = builders[part.name], builders[host.name]
        if joint.type in ("planar", "floating") or part.locked or imported & {part.name, host.name}:
            continue
        if is_closure(parts, part) or doors_over(parts, part):
            continue
        carried = {child.name for child in parts.subtree(part.name)}
        rest = [solid for name in builders if name not in carried for solid in builders[name].colliders]
        if any(overlapping(own.colliders, rest, -_CONTACT_GAP)):
            continue
        here = joint.pivot if joint.type == "revolute" else np.array(part.world_center)
        there = closest_point(other.colliders, here)
        if joint.type == "revolute":
            struts = [(other, there, here), (own, closest_point(own.colliders, here), here)]
        else:
            here = closest_point(own.colliders, there)
            struts = [(own, here, closest_point(other.colliders, here))]
        reach = (
            max(_MAX_BRACKET, _MAX_ARM_BRACKET * max(part.world_size))
            if joint.type == "revolute"
            else _MAX_BRACKET
        )
        if max(np.linalg.norm(end - start) for _, start, end in struts) > reach:
            continue
        radius = min(
            max(0.006, 0.03 * max(part.world_size)), 0.4 * min(part.world_size), 0.4 * min(host.world_size)
        )
        for builder, start, end in struts:
            if np.linalg.norm(end - start) > _CONTACT_GAP / 4:
                builder.face(-Y)
                path = apply(np.linalg.inv(builder.frame), [start - radius * unit(end - start), end])
                builder.tube(path, radius, builder.material)
        notes.append(f"{part.name}: joined to {host.name} by a bracket.")
    return notes


def join_pieces(builders: dict[str, PartBuilder]) -> list[str]:
    """Draw a stud from each piece that just misses the rest of its part."""
    notes = []
    for name, builder in builders.items():
        if not builder.pieces:
            continue
        count = len(builder.pieces)
        held, loose = builder.colliders[:-count], builder.colliders[-count:]
        others = [solid for one in builders.values() if one is not builder for solid in one.colliders]
        reached = _take_touching(loose, held + others)
        if not held and not reached:
            reached = [loose.pop(int(np.argmax([np.ptp(solid.points, axis=0).prod() for solid in loose])))]
        while loose:
            held += reached
            if reached := _take_touching(loose, reached):
                continue
            gaps = [(*closest_points(loose[i], held[j]), i) for i, j in overlapping(loose, held, -_MAX_STUD)]
            if not gaps:
                break
            start, end, index = min(gaps, key=lambda gap: np.linalg.norm(gap[1] - gap[0]))
            reached, lap = [loose.pop(index)], 0.001 * unit(end - start)
            builder.face(-Y)
            path = apply(np.linalg.inv(builder.frame), [start - lap, end + lap])
            builder.tube(path, min(0.003, 0.4 * min(builder.part.world_size)), builder.material)
            notes.append(f"{name}: a loose piece is joined on by a stud.")
    return list(dict.fromkeys(notes))


def _take_touching(loose: list[Convex], held: list[Convex]) -> list[Convex]:
    found = {index for index, _ in overlapping(loose, held, -_CONTACT_GAP)}
    return [loose.pop(index) for index in sorted(found, reverse=True)]
