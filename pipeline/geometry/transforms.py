"""Rotations, rigid transforms and the boxes of parts."""

import itertools
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...schemas.parts import Corner, Part

Array = NDArray[Any]

CORNERS: tuple[str, ...] = get_args(Corner)
SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))  # in the order of CORNERS
_AXES: Any = np.eye(3)
X, Y, Z = _AXES


def unit(vector: ArrayLike) -> Array:
    values = np.asarray(vector, float)
    return values / np.maximum(np.sqrt(np.einsum("...i,...i", values, values)), 1e-30)[..., None]


def turn(axis: ArrayLike, degrees: float) -> Array:
    """The 3×3 matrix of a right-handed turn."""
    x, y, z = unit(axis)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    angle = np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def rotation(euler_deg: ArrayLike) -> Array:
    """Blender's XYZ Euler, which is also URDF's roll, pitch and yaw."""
    angles = np.radians(euler_deg)
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles).tolist(), np.sin(angles).tolist()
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
    if level < 1e-8:
        return np.degrees([np.arctan2(-matrix[1, 2], matrix[1, 1]), pitch, 0])
    return np.degrees([np.arctan2(matrix[2, 1], matrix[2, 2]), pitch, np.arctan2(matrix[1, 0], matrix[0, 0])])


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
    result = np.eye(4)
    result[:3, :3] = np.eye(3) if matrix is None else matrix
    result[:3, 3] = offset
    return result


def apply(transform: Array, points: ArrayLike) -> Array:
    return np.asarray(points, float) @ transform[:3, :3].T + transform[:3, 3]


def box_frame(part: Part) -> Array:
    """From the box's own axes and centre to the world, at rest."""
    return rigid(rotation(part.euler_deg), part.world_center)


def box_corners(part: Part) -> Array:
    """The eight world corners at rest, in the order of `CORNERS`."""
    return apply(box_frame(part), SIGNS * part.world_size / 2)


def bounds_in(frame: Array, part: Part) -> Array:
    """The lower and upper corner of a part's box, as seen from another frame."""
    return span(apply(np.linalg.inv(frame), box_corners(part)))


def nearest_axis(direction: Array) -> Array:
    """The signed coordinate axis that is closest to a direction."""
    index = np.argmax(np.abs(direction))
    return np.eye(3)[index] * (1 if direction[index] >= 0 else -1)


def listed(values: ArrayLike) -> list[float]:
    """Numbers for a file, without float noise or negative zeros."""
    return (np.round(np.asarray(values, float), 9) + 0.0).tolist()


def facing(normal: Array) -> Array:
    """The quarter turns that carry the front, -Y, to a signed axis. On a lid, up becomes back."""
    up = Y if abs(normal[2]) > 0.5 else Z
    return np.column_stack([np.cross(-normal, up), -normal, up])


def span(points: ArrayLike) -> Array:
    """The lower and upper corner of the box around some points."""
    rows = np.asarray(points, float).reshape(-1, 3).T.copy()  # NumPy reduces long rows far faster.
    return np.array([rows.min(1), rows.max(1)])


def around(size: ArrayLike) -> Array:
    """The span of a box of this size about the origin."""
    return np.array([[-0.5], [0.5]]) * np.asarray(size, float)


def grown(box: Array, margin: ArrayLike) -> Array:
    return box + np.array([[-1.0], [1.0]]) * margin


def common(a: Array, b: Array) -> Array:
    """Where two spans meet; inside out along any axis on which they do not."""
    return np.array([np.maximum(a[0], b[0]), np.minimum(a[1], b[1])])


def extent(box: Array) -> Array:
    return box[1] - box[0]


def meets(a: Array, b: Array) -> bool:
    return bool(extent(common(a, b)).min() > 1e-7)


def spliced(box: Array, axis: int, low: float, high: float) -> Array:
    """A span with one of its three intervals replaced."""
    result = box.copy()
    result[:, axis] = low, high
    return result


def aligned(a: Array, b: Array) -> bool:
    """Whether two frames differ by quarter turns only."""
    relative = np.abs(a[:3, :3].T @ b[:3, :3])
    return bool(np.abs(relative - relative.round()).max() < 1e-4)
