"""Where a body is hollow: the spaces behind its doors, around its drawers and for what it holds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, centered_box, extent, grown, intersection, overlaps, with_interval
from ...geometry.transforms import apply, facing, nearest_axis, rigid, rotation
from .boxes import bounds_in, box_corners, box_frame
from .kinematics import motion_of, opening_sign
from .roles import is_door, is_round, is_slider, kind_of, outward, share_inside

GAP = 0.001  # between faces that are shut on each other, so that they do not rub in a simulator
CLEARANCE = 0.003  # around what slides or spins
PORTHOLE = 0.66  # a round door's opening, as a share of its width
APPLIANCES = ("oven", "microwave", "dishwasher", "washing_machine")

# Walls and bases. Lengths are in metres.
_BOARD_WALL = 0.018  # furniture board
_INSULATED_WALL = 0.04  # of a refrigerator or a safe
_SHEET_WALL = 0.004  # of a round bin or pot
_USUAL_WALL_SHARE = 0.07  # of the body's smallest side, at most
_MAX_WALL_SHARE = 0.3  # the same for a stated wall, so that some cavity is left
_MIN_PLINTH = 0.02  # of the body's height, as are the next three
_MAX_PLINTH = 0.15
_MIN_LEGS = 0.08
_FEET_SHARE = 0.03
_FEET_HEIGHT = 0.02  # at most

# When a part is behind a door.
_MIN_INSIDE = 0.6  # of its box that must be in the body
_MIN_COVERED = 0.3  # of its width and height that the door must cover
_MIN_SETBACK = 0.4  # of the door's thickness, by which it must start behind the door's face
_FULLY_COVERED = 0.8  # if the door covers this much, the part may poke through it
_MIN_POKING_DEPTH = 3  # provided that it is so many times as deep as the door is thick

# Cavities and recesses.
_MAX_LIP = 0.1  # of a front's smaller side, by which it overlaps its opening
_MIN_RIM = 0.3  # of the wall
_SWING_SAMPLES = 16  # points along a door's edges, and poses of its swing
_MIN_FRONT = 0.4  # walls: the range of a drawer front's thickness
_MAX_FRONT = 4


@dataclass(frozen=True)
class Opening:
    """The hollow that a part needs. Boxes are in `frame`: the body's, turned so that the part faces -Y."""

    part: Part
    role: Literal["door", "drawer", "inside"]
    frame: Array
    bounds: Array
    cavity: Array
    recess: Array | None = None
    """What a flush door or drawer front takes out of the body."""

    def seen_from(self, frame: Array, box: Array) -> Array:
        """The bounds of one of this opening's boxes in another frame."""
        return aabb(apply(np.linalg.inv(frame) @ self.frame, box))


def wall_thickness(parts: Parts, body: Part) -> float:
    if body.shape and body.shape.wall:
        return min(body.shape.wall, _MAX_WALL_SHARE * min(body.world_size))
    if is_round(body):
        return min(_SHEET_WALL, _USUAL_WALL_SHARE * min(body.world_size))
    usual = _INSULATED_WALL if parts.category in ("refrigerator", "safe") else _BOARD_WALL
    return min(usual, _USUAL_WALL_SHARE * min(body.world_size))


def base_height(parts: Parts, body: Part) -> float:
    """The height of a body's plinth or feet: they end below its lowest door or drawer."""
    base, height = body.shape.base if body.shape else None, body.world_size[2]
    if base not in ("feet", "plinth"):
        return 0.0
    below = free_height(parts, body)[0]
    if base == "plinth":
        return float(np.clip(below, _MIN_PLINTH * height, _MAX_PLINTH * height))
    legs = body.shape.legs if body.shape and body.shape.legs is not None else parts.category not in APPLIANCES
    tall = legs and _MIN_LEGS * height < below < 0.5 * height
    return below if tall else min(_FEET_HEIGHT, _FEET_SHARE * height)


def free_height(parts: Parts, body: Part) -> tuple[float, float]:
    """The room below the lowest and above the highest door or drawer."""
    fronts = [bounds_in(box_frame(body), p) for p in parts.children(body.name) if is_closure(parts, p)]
    half = body.world_size[2] / 2
    return (float(aabb(fronts)[0, 2] + half), float(half - aabb(fronts)[1, 2])) if fronts else (0.0, 0.0)


def is_closure(parts: Parts, part: Part) -> bool:
    """Whether a part shuts an opening: a door, a lid, a sliding door or a drawer."""
    drawer = part.joint_type == "prismatic" and kind_of(parts, part) == "drawer"
    return drawer or is_door(parts, part) or is_slider(parts, part)


def side_frame(parts: Parts, part: Part) -> Array:
    """The parent's frame, turned so that the part faces -Y."""
    host = box_frame(parts.named(str(part.parent)))
    return host @ rigid(
        facing(nearest_axis(host[:3, :3].T @ rotation(part.euler_deg) @ outward(parts, part)))
    )


def interior(parts: Parts, body: Part, frame: Array) -> Array:
    """All that could be hollow."""
    box = grown(centered_box(body.world_size), -wall_thickness(parts, body))
    box[0, 2] += base_height(parts, body)
    return aabb(apply(np.linalg.inv(frame) @ box_frame(body), box))


def doors_over(parts: Parts, part: Part) -> list[Part]:
    """The doors that must be open before this part can be reached."""
    if part.parent is None:
        return []
    body, found = parts.named(part.parent), []
    if share_inside(part, body) < _MIN_INSIDE:
        return []
    for door in parts.children(body.name):
        if door is part or not (is_door(parts, door) or is_slider(parts, door)):
            continue
        frame = side_frame(parts, door)
        front, own = bounds_in(frame, door), bounds_in(frame, part)
        shared = (extent(intersection(front, own)) / np.minimum(extent(own), extent(front)))[[0, 2]]
        sideways = is_closure(parts, part) and not np.allclose(side_frame(parts, part), frame)
        behind = shared.min() > _MIN_COVERED and own[0, 1] > front[0, 1] + _MIN_SETBACK * extent(front)[1]
        pokes_through = (
            shared.min() > _FULLY_COVERED and extent(own)[1] > _MIN_POKING_DEPTH * extent(front)[1]
        )
        if (behind or pokes_through) and not sideways:
            found.append(door)
    # Sliding doors pass each other in their tracks.
    return [] if is_slider(parts, part) else found


def opening_of(parts: Parts, part: Part) -> Opening | None:
    """The hollow that a part needs in its parent, or None if it needs none."""
    body = parts.named(str(part.parent))
    over = doors_over(parts, part)
    if not over and not is_closure(parts, part) and kind_of(parts, part) not in ("rack", "drum"):
        return None
    frame = side_frame(parts, over[0] if over else part)
    own, outer, inner = bounds_in(frame, part), bounds_in(frame, body), interior(parts, body, frame)
    wall, front = wall_thickness(parts, body), outer[0, 1] - 1
    if over or not is_closure(parts, part):
        cavity = intersection(grown(own, CLEARANCE), with_interval(inner, 1, front, inner[1, 1]))
        if part.joint_type == "prismatic":
            cavity[0, 1] = front
        return Opening(part, "inside", frame, own, cavity) if share_inside(part, body) > 0.5 else None
    drawer = kind_of(parts, part) == "drawer"
    cavity = intersection(grown(own, -min(wall / 2, _MAX_LIP * extent(own)[[0, 2]].min())), inner)
    if is_round(part) and not is_round(body) and not drawer:
        cavity = intersection(grown(own, -extent(own) * (1 - PORTHOLE) / 2), inner)
    cavity = with_interval(
        cavity, 1, front, min(own[1, 1] + CLEARANCE, inner[1, 1]) if drawer else inner[1, 1]
    )
    slab = with_interval(own, 1, own[0, 1], own[0, 1] + front_thickness(parts, part)) if drawer else own
    if is_slider(parts, part):
        motion = motion_of(parts, part)
        slab = aabb([slab + frame[:3, :3].T @ motion.axis * limit for limit in motion.limits])
    recess = aabb([slab, *_swing(parts, part, frame, outer)]) if is_door(parts, part) else slab
    recess = grown(recess, 2 * GAP)
    # A rim too thin to stand is left out.
    recess = np.where(np.array([[1], [-1]]) * (recess - outer) < _MIN_RIM * wall, grown(outer, 1), recess)
    recess[:, 1] = front, slab[1, 1] + GAP
    role: Literal["door", "drawer"] = "drawer" if drawer else "door"
    return Opening(part, role, frame, own, cavity, recess if overlaps(slab, outer) else None)


def _swing(parts: Parts, door: Part, frame: Array, body: Array) -> list[Array]:
    """The bounds of what is still within the body, as a flush or slanted door opens outward."""
    motion, corners = motion_of(parts, door), box_corners(door)
    if not overlaps(bounds_in(frame, door), body):
        return []
    points = np.linspace(corners[:, None], corners[None], _SWING_SAMPLES).reshape(-1, 3)
    reach = abs(motion.opened) * opening_sign(door, -frame[:3, 1], motion.axis, motion.pivot)
    posed = (
        apply(np.linalg.inv(frame) @ motion.at(angle), points)
        for angle in reach * np.linspace(0, 1, _SWING_SAMPLES) ** 2
    )
    inside = (seen[seen[:, 1] > body[0, 1]] for seen in posed)
    return [aabb(sunk) for sunk in inside if len(sunk)]


def openings(parts: Parts, body: Part) -> list[Opening]:
    found = (opening_of(parts, part) for part in parts.children(body.name))
    return [opening for opening in found if opening and extent(opening.cavity).min() > 0]


def front_thickness(parts: Parts, drawer: Part) -> float:
    """A drawer's front fills the space by which it stands proud of the body, if it does."""
    body, frame = parts.named(str(drawer.parent)), side_frame(parts, drawer)
    own, wall = bounds_in(frame, drawer), wall_thickness(parts, body)
    proud = bounds_in(frame, body)[0, 1] - own[0, 1] - GAP
    return float(
        min(
            proud if _MIN_FRONT * wall < proud < _MAX_FRONT * wall else min(wall, _BOARD_WALL),
            extent(own)[1] / 2,
        )
    )


def corner_sweep(parts: Parts, door: Part) -> float:
    """How far a door's inner corner swings past its free edge when it turns on its outer face."""
    size, normal = np.array(door.world_size), np.abs(outward(parts, door))
    width = np.abs(np.cross(normal, rotation(door.euler_deg).T @ motion_of(parts, door).axis)) @ size
    return float(np.hypot(width, normal @ size) - width)


def hinge_edge(parts: Parts, door: Part) -> Array:
    """The door's own signed axis that points from its middle to its hinge."""
    motion, own = motion_of(parts, door), rotation(door.euler_deg)
    edge = nearest_axis(np.cross(outward(parts, door), own.T @ motion.axis))
    return edge if edge @ own.T @ (motion.pivot - door.world_center) >= 0 else -edge
