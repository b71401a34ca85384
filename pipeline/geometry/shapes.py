"""The surface that a shape command describes, in its own space."""

import numpy as np

from ...schemas.commands import Extrude, Lathe, Mesh, Primitive, Sweep
from ...schemas.errors import CommandError
from .surfaces import Surface, extrude, lathe, sweep

_SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]]


def surface_of(command: Primitive | Mesh | Lathe | Extrude | Sweep) -> Surface:
    if isinstance(command, Primitive):
        return fitted(_primitive(command), command.size)
    if isinstance(command, Mesh):
        used, renumbered = np.unique(np.concatenate(command.faces), return_inverse=True)
        faces = np.split(renumbered, np.cumsum([len(face) for face in command.faces])[:-1])
        return Surface(np.array(command.vertices, float)[used], [face.tolist() for face in faces])
    if isinstance(command, Lathe):
        return lathe(command.profile, command.segments, curved=command.curved)
    if isinstance(command, Extrude):
        return extrude(command.outline, command.depth, curved=command.curved)
    radii = command.radius, command.end_radius or command.radius
    return sweep(command.path, radii, command.segments, curved=command.curved, closed=command.closed)


def fitted(surface: Surface, size: list[float]) -> Surface:
    """Centred, and stretched to the size along each axis where it has an extent."""
    low, high = surface.vertices.min(axis=0), surface.vertices.max(axis=0)
    solid = high - low > 1e-9
    if (np.array(size)[solid] <= 0).any():
        raise CommandError("bad_value", "The size must be above zero on every axis.")
    return Surface(
        (surface.vertices - (low + high) / 2) * size / np.where(solid, high - low, 1), surface.faces
    )


def _primitive(command: Primitive) -> Surface:
    shape, segments = command.shape, command.segments
    if shape == "cube":
        return extrude(_SQUARE, 1)
    if shape == "plane":
        return Surface(np.c_[_SQUARE, np.zeros(4)], [[0, 1, 2, 3]])
    if shape in ("cylinder", "cone"):
        top = command.taper if command.taper is not None else float(shape == "cylinder")
        return lathe(np.array([[0, 0], [1, 0], [top, 1], [0, 1]]), segments)
    if shape in ("sphere", "icosphere"):
        angles = np.linspace(0, np.pi, max(segments // 2, 2) + 1)
        return lathe(np.c_[np.sin(angles).round(12), -np.cos(angles)], segments)
    if shape == "torus":
        tube = np.clip(command.size[2] / max(*command.size[:2], 1e-9), 1e-3, 0.49)
        angles = np.linspace(0, 2 * np.pi, 4 * max(segments // 8, 1) + 1)
        return lathe(np.c_[1 - tube + tube * np.cos(angles), tube * np.sin(angles)], segments)
    raise CommandError("bad_value", f"A {shape} cannot be used here.")
