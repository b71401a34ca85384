"""What a shot is of, from one render of it: the subject's place and size, and its ground."""

from dataclasses import dataclass

import numpy as np

from ....schemas.errors import InputError
from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...geometry.transforms import unit
from ...vision.imaging import blur
from ..fit.protocol import Frame
from .cast_shadows import directions
from .illuminant import BESIDE_THINGS

SHEEN = 0.03
"""What any surface reflects besides its diffuse colour."""
FACING_UP = 0.8
SMALLEST_SHARE = 0.01
"""Of the frame: a subject or a ground that covers less is none."""
BLOCKED = 0.05
STRAIGHT_DOWN = 0.97


@dataclass(frozen=True)
class ShotSubject:
    mask: Array
    backdrop: Array
    """The other surfaces. What is neither shows the world."""
    center: Array
    radius: float
    """Half the frame's longer side, at the subject."""
    axes: Array
    """Its columns point to the camera's right, away from the camera on the level, and up."""
    pitch: float
    """How far the camera looks down, in radians."""
    meter: Array
    """Weights of the pixels at which light is measured: the ground beside the subject, if there is one."""
    albedo: Array
    to_clip: Array
    """The camera's projection, from world space."""

    @property
    def ground_color(self) -> Array:
        return np.average(self.albedo, axis=(0, 1), weights=np.repeat(self.meter[..., None], 3, axis=-1))

    def towards(self, azimuth: float, elevation: float) -> Array:
        return self.axes @ directions(np.array(azimuth), np.array(elevation))

    def bearing(self, direction: Array) -> tuple[float, float]:
        """The inverse of `towards`."""
        right, away, up = unit(direction) @ self.axes
        return float(np.degrees(np.arctan2(right, -away))), float(np.degrees(np.arcsin(np.clip(up, -1, 1))))

    def in_view(self, points: Array) -> bool:
        clip = points @ self.to_clip[:, :3].T + self.to_clip[:, 3]
        return bool((np.abs(clip[:, :2]).max(axis=1) < clip[:, 3]).any())

    def reached_by(self, light: Array) -> bool:
        """Whether a light that should make white show 1 arrives at the subject or beside it."""
        metered = np.average(light @ REC_709, weights=self.meter) / (self.ground_color @ REC_709)
        return bool(max(metered, self.share(light) / self.share(self.albedo)) > BLOCKED)

    def share(self, image: Array) -> float:
        """The mean luminance of an image on the subject."""
        return float(image[self.mask].mean(axis=0) @ REC_709)


def find_subject(frame: Frame) -> ShotSubject:
    """Objects that run out of the frame on two sides are the backdrop."""
    ids, surfaces = frame.objects, np.abs(frame.normal).max(axis=-1) > 0
    if not surfaces.any():
        raise InputError("The camera sees no surface, so there is nothing to light.")
    sides = np.concatenate([np.unique(side) for side in (ids[0], ids[-1], ids[:, 0], ids[:, -1])])
    numbers, counts = np.unique(sides, return_counts=True)
    mask = surfaces & (ids > 0) & ~np.isin(ids, numbers[counts > 1])
    if mask.mean() < SMALLEST_SHARE / 4:
        mask = surfaces
    backdrop = surfaces & ~mask
    near = blur(mask, BESIDE_THINGS * mask.shape[1])
    matte = frame.albedo @ REC_709 > SHEEN
    choices = backdrop & matte & (frame.normal[..., 2] > FACING_UP), surfaces & matte
    metered = next((choice for choice in choices if choice.mean() > SMALLEST_SHARE), None)
    # Glass and metal have no diffuse colour to meter by, and are taken for a middle grey.
    albedo = np.full_like(frame.albedo, 0.5) if metered is None else frame.albedo + SHEEN
    center = np.median(frame.position[mask], axis=0)
    back, camera_up = frame.camera[:3, 2], frame.camera[:3, 1]
    away = unit((camera_up * back[2] if abs(back[2]) > STRAIGHT_DOWN else -back) * (1, 1, 0))
    to_clip = frame.projection @ np.linalg.inv(frame.camera)
    return ShotSubject(
        mask=mask,
        backdrop=backdrop,
        center=center,
        radius=float(abs(to_clip[3] @ [*center, 1]) / min(frame.projection[0, 0], frame.projection[1, 1])),
        axes=np.column_stack([np.cross(away, (0, 0, 1)), away, (0, 0, 1)]),
        pitch=float(np.arcsin(np.clip(back[2], -1, 1))),
        meter=(near + 1e-6) * (surfaces if metered is None else metered),
        albedo=albedo,
        to_clip=to_clip,
    )
