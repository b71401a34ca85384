"""Whether an asset works as a mechanism: nothing overlaps, everything opens, nothing floats."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ....schemas.checks import Check
from ....schemas.parts import Part, Parts
from ...checks.results import FITNESS, result
from ...geometry.boxes import aabb, centered_box, extent, intersection, overlap_matrix
from ...geometry.convex import Convex, aabbs, penetration_depth
from ...geometry.transforms import apply
from ...geometry.units import MM_PER_METRE
from ..assembly.model import Asset
from ..mechanics.collisions import Collision, CollisionChecker, JointValues
from ..mechanics.joint_limits import required_opening
from ..parts.boxes import box_corners, box_frame
from ..parts.kinematics import Motion
from ..parts.openings import doors_over
from ..parts.roles import is_door, kind_of, outward

MAX_OVERLAP = 0.002  # metres
MAX_GAP = 0.005  # metres between colliders that hold each other
MIXED_POSES = 64  # with several joints moved at once
_SWING_SAMPLES = 19  # poses of a door


class Body(NamedTuple):
    part: Part
    motion: Motion
    colliders: list[Convex]
    bound_to: list[str]
    """The parts, itself among them, that hold it even where the colliders do not touch."""


def check_joints(asset: Asset) -> list[Check]:
    # A socket, or a mesh that came whole, may leave gaps between colliders where the visuals have none.
    bodies = {
        name: Body(
            link.part,
            link.motion,
            link.colliders,
            link.socketed_in if link.import_transform is None else [*link.socketed_in, name],
        )
        for name, link in asset.links.items()
    }
    return check_mechanism(asset.parts, bodies)


def check_mechanism(parts: Parts, bodies: dict[str, Body]) -> list[Check]:
    """Parents come first. Overlaps and gaps are in millimetres; openings are in the joint's own unit."""
    joints = {name: body.motion for name, body in bodies.items()}
    checker = CollisionChecker(parts, joints, {name: link.colliders for name, link in bodies.items()})
    movers = [link for link in bodies.values() if link.motion.moves]
    checks = []
    if len(bodies) > 1:
        checks.append(_overlap("overlap_at_rest", parts.object, [({}, checker.deepest({}))]))
    for link in movers:
        name = link.part.name
        values = np.concatenate([checker.steps(name, end) for end in link.motion.limits])
        poses = [checker.unblocked(name) | {name: value} for value in values]
        checks.append(_overlap("overlap_in_motion", name, ((p, checker.deepest(p, name)) for p in poses)))
        checks += _opening(parts, link)
    if len(movers) > 1:
        found = ((pose, checker.deepest(pose)) for pose in checker.mixed_poses(MIXED_POSES))
        checks.append(_overlap("overlap_in_mixed_poses", parts.object, found))
    return checks + _attachment(parts, bodies)


def fitness(check: str, subject: str, value: float, fault: str | None) -> Check:
    """A check of layer 4, which passes unless there is a fault."""
    return result(FITNESS, check, subject, value, fault)


def _overlap(check: str, subject: str, found: Iterable[tuple[JointValues, Collision]]) -> Check:
    pose, collision = max(found, key=lambda hit: hit[1].depth, default=({}, Collision(0.0, "", "")))
    depth_mm = MM_PER_METRE * collision.depth
    where = ", ".join(f"{name} at {value:.3g}" for name, value in pose.items() if value) or "all at rest"
    fault = (
        f'"{collision.a}" and "{collision.b}" overlap by {depth_mm:.1f} mm, with {where}. '
        f"At most {MM_PER_METRE * MAX_OVERLAP:g} mm is allowed: check their boxes, the pivot and the limits."
    )
    return fitness(check, subject, depth_mm, fault if collision.depth > MAX_OVERLAP else None)


def _opening(parts: Parts, link: Body) -> list[Check]:
    part, joint = link.part, link.motion
    needed = required_opening(parts, part, joint)
    if not needed:
        return []
    reached = abs(joint.limits[int(needed > 0)])
    fault = None
    if reached < abs(needed) - 1e-6:
        fault = (
            f'"{part.name}" opens outward by {reached:.3g} {joint.unit} and needs {abs(needed):.3g}. '
            "Check the direction of its axis, its pivot, and what stands in its way."
        )
    checks = [fitness("opening", part.name, reached, fault)]
    housed = kind_of(parts, parts.named(str(part.parent))) == "body" and not doors_over(parts, part)
    if is_door(parts, part) and housed:
        checks.append(_swings_clear(parts, link))
    return checks


def _swings_clear(parts: Parts, door: Body) -> Check:
    """In front of an empty cavity a door can turn inward, or about its middle, and touch nothing."""
    part, body = door.part, parts.named(str(door.part.parent))
    to_body = np.linalg.inv(box_frame(body))
    normal = np.abs((to_body @ box_frame(part))[:3, :3] @ outward(parts, part))

    def sunk(value: float) -> float:
        corners = apply(to_body @ door.motion.at(value), box_corners(part))
        shared = extent(intersection(aabb(corners), centered_box(body.world_size)))
        return float(normal @ shared) if shared.min() > MAX_OVERLAP else 0.0

    deeper = max(map(sunk, np.linspace(*door.motion.limits, _SWING_SAMPLES))) - sunk(0)
    fault = (
        f'"{part.name}" swings {MM_PER_METRE * deeper:.0f} mm into "{body.name}". '
        "Put its pivot on an edge, and make its limits open outward."
    )
    return fitness(
        "swings_clear",
        part.name,
        MM_PER_METRE * deeper,
        fault if deeper > min(part.world_size) + MAX_GAP else None,
    )


def _attachment(parts: Parts, bodies: dict[str, Body]) -> list[Check]:
    """Every collider must be reached from the root through a chain of colliders that nearly touch."""
    owners = np.array([name for name, link in bodies.items() for _ in link.colliders])
    solids = [solid for link in bodies.values() for solid in link.colliders]
    boxes = aabbs(solids)
    near = overlap_matrix(boxes, boxes, -MAX_GAP)
    bound = np.zeros_like(near)
    for name, link in bodies.items():
        own = owners == name
        bound |= np.outer(own, np.isin(owners, link.bound_to))
    bound |= bound.T
    free = [name for name, link in bodies.items() if link.motion.type in ("planar", "floating")]
    sizes = (boxes[:, 1] - boxes[:, 0]).prod(1)
    reached = [int(np.argmax(sizes * (owners == name))) for name in (parts.root.name, *free)]
    held = np.isin(np.arange(len(solids)), reached)
    for index in reached:
        for other in np.flatnonzero((near[index] | bound[index]) & ~held):
            if (
                bound[index, other]
                or penetration_depth(solids[index], solids[other], above=-MAX_GAP) > -MAX_GAP
            ):
                held[other] = True
                reached.append(int(other))
    checks = []
    for name, link in bodies.items():
        loose = np.flatnonzero((owners == name) & ~held)
        gap = min(
            (-penetration_depth(solids[i], solids[j], above=np.inf) for i in loose for j in reached),
            default=0.0,
        )
        what = f'"{name}"' if len(loose) == len(link.colliders) else f'A piece of "{name}"'
        fault = (
            f"{what} floats {MM_PER_METRE * max(gap, MAX_GAP):.0f} mm or more from the rest. Make it touch."
        )
        checks.append(fitness("attached", name, MM_PER_METRE * gap, fault if len(loose) else None))
    return checks
