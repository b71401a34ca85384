"""Layer 4: does every object rest on, hang from or touch something that does?"""

from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from ...schemas.checks import Check
from ..geometry.boxes import contact_tolerance, extent, overlap_matrix, overlaps, triangle_boxes
from ..geometry.bvh import BVH
from ..geometry.convex import cuboid
from ..geometry.distances import any_pair_within, encloses, probe_points, to_surface
from ..geometry.units import MM_PER_METRE
from .mesh import CheckedObject, whole_sections
from .results import FITNESS, MOST_FAILURES, assumption, result

AIRBORNE = "Airborne"
"""The collection of what hangs in the air on purpose."""
GAP = 0.02
"""Of an object's size, and at least 2 mm, still counts as touching."""
NESTLED = 0.12
"""The same, of its longest side, where it reaches into the other's box: fruit in a bowl, stems in a vase."""
CLEARANCE = 0.015
"""The least for an asset's parts, which need room to move."""
ALOFT = 3
"""So many times its size from everything, an object was hardly meant to touch."""
_HEAVY = 20_000  # triangles
_MOST_TRIANGLES = 2_000_000
_MOST_COPIED_TRIANGLES = 100_000  # of one object: past it, only a sample of the copies is tested exactly
_NEAREST_BOXES = 4  # of which the surfaces are measured, to report a floating object's gap
_MIN_GAP = 0.002  # metres
_SNUG = 3  # times an object's size: a host that is smaller holds it by enclosing it


class Exemption(NamedTuple):
    """Why an object needs no support."""

    reason: str
    by_name: bool = False
    """Then it holds up nothing larger than itself: a fish does not excuse its bowl."""


def check_support(
    items: list[CheckedObject],
    airborne: Mapping[str, Exemption],
    camera: np.ndarray | None = None,
    gated: Collection[str] | None = None,
) -> list[Check]:
    """What stands at the lowest level or at zero holds itself, as do flat sheets, such as walls.

    What is buried in another object is held by it, unless the camera is in there too. Large meshes
    that are not gated are taken to touch whatever their boxes do. Each object that is held only by
    an exemption in `airborne` is reported. A section counts as one object.
    """
    parts = {item.name for item in items if item.joint_type}
    items = [item for item in whole_sections(items) if item.solid]
    if len(items) < 2:
        return []
    boxes = np.array([item.bounds for item in items])
    sides = boxes[:, 1] - boxes[:, 0]
    least = [CLEARANCE if parts & {item.name, item.parent} else _MIN_GAP for item in items]
    gaps = contact_tolerance(sides, share=GAP, least=least)
    held = (boxes[:, 0, 2] - boxes[:, 0, 2].min() <= gaps) | (np.abs(boxes[:, 0, 2]) <= gaps)
    held |= [_is_sheet(item) for item in items]

    exact = [item.triangles - item.copied_triangles < _MOST_TRIANGLES for item in items]
    steps = [1 + item.copied_triangles // _MOST_COPIED_TRIANGLES for item in items]
    rough = [gated is not None and item.name not in gated for item in items]

    @cache
    def surface(index: int) -> tuple[np.ndarray, BVH]:
        corners = items[index].corners(steps[index]) if exact[index] else _as_box(boxes[index])
        return corners, BVH(*triangle_boxes(corners))

    def holds(host: int, guest: int, gap: float) -> bool:
        heavy = items[host].triangles + items[guest].triangles > _HEAVY
        if not (exact[host] and exact[guest]) or (rough[guest] and heavy):
            return True
        inside = (boxes[host, 0] <= boxes[guest, 0]).all() and (boxes[guest, 1] <= boxes[host, 1]).all()
        if inside and sides[host].min() < _SNUG * sides[guest].max() and not items[host].copies:
            return True  # a bulb in its globe, not a chair in a room
        if overlaps(boxes[host], boxes[guest]):
            gap = max(gap, NESTLED * min(sides[guest].max(), sides[host].max()))
        # Of many copies, the one that touches may not be in the sample. So their boxes count too.
        if steps[host] > 1 and overlap_matrix(items[host].copy_boxes, boxes[[guest]], -gap).any():
            return True
        (ours, tree), (theirs, other) = surface(host), surface(guest)
        if any(any_pair_within(ours[i], theirs[j], gap) for i, j in tree.pairs(other, gap)):
            return True
        if steps[guest] > 1:
            copies = BVH(*items[guest].copy_boxes.transpose(1, 0, 2))
            if any(len(i) for i, _ in tree.pairs(copies, gap)):
                return True
        return bool(
            inside and encloses(ours, theirs[0, 0]) and (camera is None or not encloses(ours, camera))
        )

    def grow(reached: list[int], weak: Collection[int] = ()) -> list[int]:
        for host in reached:
            if held.all():
                break
            for guest in np.flatnonzero(overlap_matrix(boxes[[host]], boxes, -gaps)[0] & ~held).tolist():
                too_large = host in weak and sides[guest].prod() > sides[host].prod()
                if not too_large and holds(host, guest, gaps[guest]):
                    held[guest] = True
                    reached.append(guest)
        return reached

    grounded = np.array(grow(np.flatnonzero(held).tolist()))
    checks = [result(FITNESS, "supported", items[index].name, 0, None) for index in grounded]
    exempt = [index for index, item in enumerate(items) if item.name in airborne and not held[index]]
    held[exempt] = True
    for index in grow(exempt, {index for index in exempt if airborne[items[index].name].by_name}):
        name = items[index].name
        reason = airborne[name].reason if name in airborne else "it touches something that may"
        checks.append(assumption(FITNESS, "airborne", name, f'"{name}" may hang in the air: {reason}.'))
    measured = 0
    for lowest in np.argsort(boxes[:, 0, 2], kind="stable").tolist():
        if not held[lowest]:
            held[lowest] = True
            island = grow([lowest])
            box = np.array([boxes[island, 0].min(0), boxes[island, 1].max(0)])
            apart = np.maximum(np.maximum(boxes[grounded, 0] - box[1], box[0] - boxes[grounded, 1]), 0)
            apart = np.linalg.norm(apart, axis=1)
            nearest = np.argsort(apart, kind="stable")[:_NEAREST_BOXES]
            measured += 1
            if measured <= MOST_FAILURES:
                probes = probe_points(np.vstack([surface(index)[0].reshape(-1, 3) for index in island]))
                apart[nearest] = [to_surface(probes, surface(host)[0]).min() for host in grounded[nearest]]
            best = nearest[np.argmin(apart[nearest])]
            checks.append(_floating([items[i] for i in island], items[grounded[best]], apart[best], box))
    return checks


def _as_box(bounds: np.ndarray) -> np.ndarray:
    box = cuboid(bounds)
    return box.points[box.triangles]


def _is_sheet(item: CheckedObject) -> bool:
    """A section of nothing but flat pieces, as the walls of a room, is one too."""
    if item.copies or (len(item.solid) > 1 and not item.section):
        return False
    flat = (np.ptp(mesh.vertices, axis=0).min() < 1e-6 for mesh, _ in item.solid)
    return all(flat) or bool(extent(item.bounds).min() < 1e-6)


def _floating(island: list[CheckedObject], nearest: CheckedObject, gap: float, box: np.ndarray) -> Check:
    name, near = island[0].name, gap < ALOFT * extent(box).max()
    company = f", with {len(island) - 1} more that it touches," if len(island) > 1 else ""
    fault = (
        f'"{name}"{company} floats about {MM_PER_METRE * gap:,.0f} mm from "{nearest.name}". Stand it on '
        f'something or make it touch. If it is meant to fly, put it in a collection named "{AIRBORNE}".'
    )
    return result(FITNESS, "supported", name, MM_PER_METRE * gap, fault, effect="gate" if near else "warning")
