"""Mass, inertia and joint dynamics: as given, or estimated from the colliders."""

from dataclasses import dataclass, replace

import numpy as np

from ....schemas.parts import Part, Physics
from ...geometry.arrays import Array
from ...geometry.convex import Convex
from ...geometry.meshes import moments, triangle_areas
from ...geometry.transforms import Z, apply
from ..parts.kinematics import Motion

GRAVITY = 9.81
_DENSITY = 700.0  # kg/m³ of furniture board, and about that of a housing full of parts
_SHEET = 11.0  # kg/m² of a board or of an insulated steel wall: thick things are hollow
_METAL = 2700.0  # kg/m³ of a steel tube or a casting
_WIRE = 3.0  # kg/m² of a wire grid or a shade, whose colliders are solid
_LEAST_MASS = 0.005
# N or N·m. These joints are passive, and a drive that saturates on a light knob makes a simulator chatter.
_SPARE_EFFORT = 200.0
_THIN_BASE = 0.06  # metres: a base that is thinner is weighted
_MOMENT_FLOOR = 1e-3  # of the largest moment of inertia
_CONTACT_FRICTION = 0.6  # Coulomb's coefficient, as of paint on wood
_HOLDING_MARGIN = 1.3  # joint friction over the load that it must hold
_LOAD_SAMPLES = 19  # poses in which gravity's torque is measured
_SPRING_PRELOAD = 0.15  # of a lid's weight times its arm, to start it falling

# Hinges.
_HINGE_DRAG = 0.002  # metres: friction torque for each newton of weight
_MIN_HINGE_DRAG = 0.001  # N·m
_HINGE_DAMPING = 1.5  # per second: a pushed door coasts for under a second
_MIN_HINGE_DAMPING = 0.005  # N·m·s
_HINGE_SPEED = 3.0  # radians per second, at most
_SLIDE_FRICTION = 0.02  # of the weight, as on ball runners


@dataclass(frozen=True)
class Inertial:
    """Mass properties in SI units, in world space at rest."""

    mass: float
    center: Array
    moments: Array
    axes: Array
    """The principal axes, as the columns of a rotation."""

    @property
    def tensor(self) -> Array:
        return self.axes * self.moments @ self.axes.T


@dataclass(frozen=True)
class Dynamics:
    """SI units, with angles in radians."""

    contact_friction: float
    damping: float
    friction: float
    effort: float
    velocity: float
    stiffness: float = 0.0
    """Of a spring that pulls the joint back to rest."""


def inertial_of(part: Part, colliders: list[Convex]) -> Inertial:
    given, origin = part.physics or Physics(), np.array(part.world_center)
    each = [moments(solid.points - origin, solid.triangles) for solid in colliders]
    volume, first, second = map(sum, zip(*each, strict=True))
    areas = np.array([triangle_areas(s.points, s.triangles).sum() / 2 for s in colliders])
    kind = part.shape.kind if part.shape else None
    metal = part.shape and part.shape.finish in ("steel", "chrome") and kind in ("cylinder", "box", "custom")
    solid = np.array([one[0] for one in each]) * (_METAL if metal else _DENSITY)
    estimate = np.minimum(solid, areas * (_WIRE if kind in ("rack", "shade") else _SHEET)).sum()
    if (kind == "body" or (part.parent is None and kind != "custom")) and min(part.world_size) < _THIN_BASE:
        estimate = volume * 2 * _DENSITY  # a thin base is weighted, to hold up what stands on it
    mass = float(given.mass or max(volume * given.density if given.density else estimate, _LEAST_MASS))
    center = first / volume
    spread = mass * (second / volume - np.outer(center, center))
    values, axes = np.linalg.eigh(np.trace(spread) * np.eye(3) - spread)
    # The floor keeps a thin plate strictly within the triangle inequality, which simulators enforce.
    return Inertial(
        mass, origin + center, values + _MOMENT_FLOOR * values.max(), axes * np.linalg.det(axes).round()
    )


def dynamics_of(part: Part, joint: Motion, carried: list[Inertial], *, holds_anywhere: bool) -> Dynamics:
    """Friction holds the joint at rest against gravity; for an arm or a screen, in every pose."""
    given = part.physics or Physics()
    masses, centers = np.array([one.mass for one in carried]), np.array([one.center for one in carried])
    weight = GRAVITY * masses.sum()

    def pull(value: float) -> float:
        if joint.type == "prismatic":
            return float(-weight * joint.axis @ Z)
        arms = apply(joint.at(value), centers) - joint.pivot
        return float(np.cross(masses @ arms, -GRAVITY * Z) @ joint.axis)

    if joint.type in ("revolute", "continuous"):
        radii = np.linalg.norm(np.cross(centers - joint.pivot, joint.axis), axis=1)
        inertia = sum(joint.axis @ one.tensor @ joint.axis for one in carried) + masses @ radii**2
        drag, damping, speed = (
            _HINGE_DRAG * weight + _MIN_HINGE_DRAG,
            _HINGE_DAMPING * inertia + _MIN_HINGE_DAMPING,
            _HINGE_SPEED,
        )
        worst = max(abs(pull(value)) for value in np.linspace(*joint.limits, _LOAD_SAMPLES))
    else:
        drag, damping, speed = _SLIDE_FRICTION * weight, 2 * masses.sum(), 1.0
        worst = abs(pull(0)) if joint.moves else 0.0
    stopped = joint.limits[int(pull(0) > 0)] == 0  # gravity presses it shut
    held_at_rest = 0.0 if stopped else abs(pull(0))
    held = worst if holds_anywhere else held_at_rest
    friction = _given(given.joint_friction, drag + _HOLDING_MARGIN * held)
    return Dynamics(
        contact_friction=_given(given.friction, _CONTACT_FRICTION),
        damping=_given(given.joint_damping, damping),
        friction=friction,
        effort=_given(given.joint_effort, 2 * (worst + friction) + _SPARE_EFFORT),
        velocity=speed,
    )


def with_spring(joint: Motion, inertial: Inertial, dynamics: Dynamics) -> Dynamics:
    """A weak spring shuts a lid from upright, where its weight does not."""
    weight = GRAVITY * inertial.mass
    arm = apply(joint.at(joint.opened), inertial.center) - joint.pivot
    opening = max(0, np.cross(arm, -weight * Z) @ joint.axis * np.sign(joint.opened))
    torque = opening + _SPRING_PRELOAD * weight * np.linalg.norm(arm) + 2 * dynamics.friction
    return replace(dynamics, stiffness=_given(None, torque / np.radians(abs(joint.opened))))


def _given(value: float | None, estimate: float | Array) -> float:
    return float(f"{estimate:.4g}") if value is None else value
