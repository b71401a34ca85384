"""Vectors, rotations and 4×4 transforms. Points are rows, and matrices act on columns."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array

_AXES: Any = np.eye(3)
X, Y, Z = _AXES
DIAGONAL = 0.7  # the cosine of about 45 degrees: above it, a direction lies more along an axis than across
PARALLEL = 0.9999  # the cosine above which two directions count as one: under a degree apart
# A vector times this is its cross-product matrix, flattened.
_SKEW_BASIS = np.cross(_AXES, _AXES[:, None]).reshape(3, 9)
SIGNED_AXES = np.vstack([np.eye(3), -np.eye(3)])
# The 24 rotations that map a cube onto itself.
QUARTER_TURNS = [
    np.array([x, y, np.cross(x, y)])
    for x, y in itertools.product(SIGNED_AXES, SIGNED_AXES)
    if abs(x @ y) < 0.5
]
_GIMBAL_LOCK = 1e-8  # the cosine of the pitch, under which roll and yaw are one
_ALIGNED = 1e-4  # about the angle, in radians, by which aligned frames may differ


def unit(vector: ArrayLike) -> Array:
    """Vectors scaled to length 1, along the last axis. Zero stays zero."""
    values = np.asarray(vector, float)
    return values / np.maximum(np.sqrt(np.einsum("...i,...i", values, values)), 1e-30)[..., None]


def rodrigues(axes: Array, angles: ArrayLike) -> Array:
    """The 3×3 matrices of right-handed rotations about unit axes, in radians. The arguments broadcast."""
    skew = (axes @ _SKEW_BASIS).reshape(*axes.shape[:-1], 3, 3)
    radians = np.asarray(angles)[..., None, None]
    return np.eye(3) + np.sin(radians) * skew + (1 - np.cos(radians)) * (skew @ skew)


def rotation_about(axis: ArrayLike, degrees: float) -> Array:
    """The 3×3 matrix of a right-handed rotation about an axis of any length."""
    return rodrigues(unit(axis), np.radians(degrees))


def rotation(euler_deg: ArrayLike) -> Array:
    """Blender's XYZ Euler, which is also URDF's roll, pitch and yaw."""
    angles = np.radians(euler_deg)
    return _euler_matrix(np.cos(angles).tolist(), np.sin(angles).tolist())


def _euler_matrix(cosines: Any, sines: Any) -> Array:
    (cx, cy, cz), (sx, sy, sz) = cosines, sines
    return np.array(
        [
            [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
            [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
            [0.0 - sy, sx * cy, cx * cy],
        ]
    )


def euler(matrix: Array) -> Array:
    """The inverse of `rotation`, in degrees."""
    level = np.hypot(matrix[0, 0], matrix[1, 0])
    pitch = np.arctan2(-matrix[2, 0], level)
    if level < _GIMBAL_LOCK:
        return np.degrees([np.arctan2(-matrix[1, 2], matrix[1, 1]), pitch, 0])
    return np.degrees([np.arctan2(matrix[2, 1], matrix[2, 2]), pitch, np.arctan2(matrix[1, 0], matrix[0, 0])])


def decompose(matrices: Array) -> tuple[Array, Array, Array]:
    """Many transforms as shifts, XYZ Euler angles in radians, and scales. Shear is lost."""
    x, y, z = matrices[:, :3, :3].transpose(2, 1, 0).copy()  # The axes, each as three long rows.
    scales = np.sqrt([(axis * axis).sum(0) for axis in (x, y, z)])
    scales[0] *= np.where((np.cross(x, y, axis=0) * z).sum(0) < 0, -1, 1)
    x, y, z = (axis / np.where(scale, scale, 1) for axis, scale in zip((x, y, z), scales, strict=True))
    yaw, pitch = np.arctan2(x[1], x[0]), np.arctan2(-x[2], np.hypot(x[0], x[1]))
    # The roll is what remains once the yaw is taken out, which holds in gimbal lock too.
    sine, cosine = np.sin(yaw), np.cos(yaw)
    roll = np.arctan2(sine * z[0] - cosine * z[1], cosine * y[1] - sine * y[0])
    return matrices[:, :3, 3], np.column_stack([roll, pitch, yaw]), scales.T


def compose(shifts: Array, angles: Array, scales: Array) -> Array:
    """The inverse of `decompose`."""
    matrices = np.zeros((len(shifts), 4, 4), shifts.dtype)
    matrices[:, :3, :3] = (
        _euler_matrix(np.cos(angles.T), np.sin(angles.T)).transpose(2, 0, 1) * scales[:, None]
    )
    matrices[:, :3, 3], matrices[:, 3, 3] = shifts, 1
    return matrices


def quaternion(matrix: Array) -> Array:
    """A rotation as w, x, y, z."""
    skew = np.array([matrix[2, 1] - matrix[1, 2], matrix[0, 2] - matrix[2, 0], matrix[1, 0] - matrix[0, 1]])
    trace = np.trace(matrix)
    # This is four times the quaternion's outer product; its largest row is the best conditioned.
    outer = np.block([[1 + trace, skew], [skew[:, None], matrix + matrix.T + (1 - trace) * np.eye(3)]])
    return unit(outer[np.argmax(np.diag(outer))])


def aim(axis: ArrayLike) -> Array:
    """A rotation whose Z is `axis` and whose X is as near to the world's as it can be."""
    z = unit(axis)
    x = X if abs(z[0]) < 0.9 else Y
    x = unit(x - z * (x @ z))
    return np.column_stack([x, np.cross(z, x), z])


def rigid(matrix: Array | None = None, offset: ArrayLike = (0, 0, 0)) -> Array:
    """The 4×4 transform with this 3×3 matrix and this translation."""
    result = np.eye(4)
    result[:3, :3] = np.eye(3) if matrix is None else matrix
    result[:3, 3] = offset
    return result


def apply(transform: Array, points: ArrayLike) -> Array:
    """Points under a 4×4 affine transform."""
    return np.asarray(points, float) @ transform[:3, :3].T + transform[:3, 3]


def apply_each(transforms: Array, points: Array) -> Array:
    """[transform, point, 3]: the points under each of some transforms."""
    return points @ transforms[:, :3, :3].transpose(0, 2, 1) + transforms[:, None, :3, 3]


def nearest_axis(direction: Array) -> Array:
    """The signed coordinate axis that is closest to a direction."""
    index = np.argmax(np.abs(direction))
    return np.eye(3)[index] * (1 if direction[index] >= 0 else -1)


def facing(normal: Array) -> Array:
    """The quarter turns that carry the front, -Y, to a signed axis. On a lid, up becomes back."""
    up = Y if abs(normal[2]) > 0.5 else Z
    return np.column_stack([np.cross(-normal, up), -normal, up])


def aligned(a: Array, b: Array) -> bool:
    """Whether two frames differ by quarter turns only."""
    relative = np.abs(a[:3, :3].T @ b[:3, :3])
    return bool(np.abs(relative - relative.round()).max() < _ALIGNED)


def from_rotation_vector(vector: Array) -> Array:
    """Matrices from rotation vectors: axes whose lengths are the angles, in radians."""
    return rodrigues(unit(vector), np.linalg.norm(vector, axis=-1))


def to_rotation_vector(matrix: Array) -> Array:
    """The inverse of `from_rotation_vector`, short of half a turn."""
    angle = np.arccos(np.clip((np.trace(matrix, axis1=-2, axis2=-1) - 1) / 2, -0.999, 1))
    skew = (matrix - np.swapaxes(matrix, -1, -2))[..., [2, 0, 1], [1, 2, 0]]
    return skew / (2 * np.sinc(angle / np.pi))[..., None]


def rotation_between(start: Array, ends: Array) -> Array:
    """The shortest rotation vectors from one direction to others."""
    return unit(np.cross(start, ends)) * np.arccos((ends @ start).clip(-1, 1))[..., None]


def nearest_upright(axes: Array) -> Array:
    """The same three axes (columns), relabelled so that they are as near to the world's as they can be."""
    return max((axes @ quarter for quarter in QUARTER_TURNS), key=np.trace)
