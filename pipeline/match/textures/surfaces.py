"""What the camera sees of one material on one object."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...geometry.arrays import Array, dot
from ...geometry.transforms import apply, unit
from ...vision.cameras import project
from ...vision.imaging import size_of
from ...vision.inpainting import smooth_within
from ...vision.masks import dilated, eroded
from ..fit.protocol import Frame

MARGIN = 24
"""Pixels around a surface that are looked at with it."""
THICK_RADIUS = 3
MIN_THICK_PIXELS = 40
"""So many of a surface's pixels must be `THICK_RADIUS` from its outline. Finer things cannot be aligned."""
GAP_RADIUS = 2
LARGE_SHARE = 0.025
"""Of the image. Such a surface is a floor, a wall or a table, on and before which other things stand."""
SMALL_SHARE = 0.002
"""Of the image, away from a surface's outline. On less, the target shows more shading than pattern."""
FLAT_TOLERANCE = 0.012
FLAT_SHARE = 0.8
"""So much of a flat surface lies within `FLAT_TOLERANCE` of a plane, as a share of its extent."""
MOST_FACETS, FACET_TRIALS, FACET_TOLERANCE = 4, 60, 0.001
PATTERNED = 0.04
"""How much a material's own colour must vary, as a logarithm, to count as a pattern."""
NEUTRAL = 0.1
"""How near each other a grey's channels are, as logarithms."""
MIN_DIFFUSE = 0.3
"""The share of a surface's light that must be diffuse."""
DARK_GLOSS = 0.15
"""Black paint is mostly reflection, but shows less than this share of the light that falls on it."""
IN_FRONT = 0.1
"""As a share of a surface's extent. What is less far before it is its frame or its trim."""
MOST_POINTS = 2000


@dataclass(eq=False)
class SeenSurface:
    frame: Frame
    window: tuple[slice, slice]
    """The rows and columns of the frame that `mask` covers."""
    mask: Array

    @classmethod
    def at(cls, frame: Frame, rows: Array, columns: Array) -> "SeenSurface":
        height, width = frame.objects.shape
        top, left = max(rows.min() - MARGIN, 0), max(columns.min() - MARGIN, 0)
        bottom, right = min(rows.max() + 1 + MARGIN, height), min(columns.max() + 1 + MARGIN, width)
        mask = np.zeros((bottom - top, right - left), bool)
        mask[rows - top, columns - left] = True
        return cls(frame, (slice(top, bottom), slice(left, right)), mask)

    @property
    def corner(self) -> Array:
        """The window's left and top."""
        return np.array([self.window[1].start, self.window[0].start])

    @cached_property
    def share(self) -> float:
        return float(self.mask.sum() / self.frame.objects.size)

    @property
    def is_large(self) -> bool:
        return self.share > LARGE_SHARE

    @property
    def is_expanse(self) -> bool:
        """Whether it is large and flat, as a floor, a wall or a table is."""
        return self.is_large and self.is_flat

    @property
    def is_small(self) -> bool:
        return bool(eroded(self.mask, THICK_RADIUS).sum() < SMALL_SHARE * self.frame.objects.size)

    @property
    def is_thick(self) -> bool:
        return bool(eroded(self.mask, THICK_RADIUS).sum() >= MIN_THICK_PIXELS)

    @cached_property
    def inner(self) -> Array:
        """The pixels that no neighbour blurs into."""
        inner = ~dilated(~self.mask, 1)
        return inner if inner.any() else self.mask

    def closed(self) -> "SeenSurface":
        """With the gaps between its pieces, as between the tufts of a rug."""
        return replace(self, mask=self.mask | eroded(dilated(self.mask, GAP_RADIUS), GAP_RADIUS))

    def in_front(self) -> Array:
        """The pixels just outside it that show something clearly nearer to the camera."""
        eye = self.frame.camera[:3, 3].astype(np.float32)
        depth = np.linalg.norm(self.frame.position[self.window] - eye, axis=-1)
        own = smooth_within(depth, self.mask, THICK_RADIUS)
        return dilated(self.mask, THICK_RADIUS) & ~self.mask & (depth < own - IN_FRONT * self.extent)

    def samples(self, image: Array) -> Array:
        """Some of the values that an image of the frame's size has on the surface, always the same ones."""
        return image[self.window][self._sampled]

    @cached_property
    def _sampled(self) -> tuple[Array, Array]:
        rows, columns = np.nonzero(self.inner)
        chosen = np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS]
        return rows[chosen], columns[chosen]

    @cached_property
    def points(self) -> Array:
        return self.samples(self.frame.position).astype(float)

    @cached_property
    def plane(self) -> tuple[Array, Array]:
        """A point and the normal, towards the camera, of the plane that most of the surface lies near."""
        near = self.points
        for _ in range(3):
            center = near.mean(axis=0)
            normal = np.linalg.eigh((near - center).T @ (near - center))[1][:, 0]
            off = np.abs((self.points - center) @ normal)
            near = self.points[off <= np.quantile(off, FLAT_SHARE)]
        return center, normal if normal @ towards_camera(self.frame, center) > 0 else -normal

    @cached_property
    def extent(self) -> float:
        return float(np.linalg.norm(np.ptp(self.points, axis=0)))

    @cached_property
    def roughness(self) -> float:
        """The distance from its plane within which most of it lies."""
        center, normal = self.plane
        return float(np.quantile(np.abs((self.points - center) @ normal), FLAT_SHARE))

    @property
    def is_planar(self) -> bool:
        return self.roughness <= FLAT_TOLERANCE * self.extent

    @cached_property
    def is_flat(self) -> bool:
        """Whether it is one plane or a few, as a box or a room's walls are."""
        left, rng = self.points, np.random.default_rng(0)
        for _ in range(0 if self.is_planar else MOST_FACETS):
            a, b, c = left[rng.integers(len(left), size=(3, FACET_TRIALS))]
            normals = unit(np.cross(b - a, c - a))
            on = np.abs(left @ normals.T - dot(a, normals)) < FACET_TOLERANCE * self.extent
            left = left[~on[:, (on.sum(axis=0) * normals.any(axis=1)).argmax()]]
            if len(left) < (1 - FLAT_SHARE) * len(self.points):
                return True
        return self.is_planar

    @cached_property
    def is_patterned(self) -> bool:
        """Whether its material's colour varies."""
        return bool(np.log(self.samples(self.frame.albedo).mean(axis=1) + 0.01).std() > PATTERNED)

    @property
    def is_blank(self) -> bool:
        """Whether its material is a plain white or grey, as a placeholder's is."""
        color = np.log(np.median(self.samples(self.frame.albedo), axis=0) + 0.02)
        return bool(np.ptp(color) < NEUTRAL and not self.is_patterned)

    @property
    def is_diffuse(self) -> bool:
        """Whether what it shows is its own colour, unlike metal, glass and lamps."""
        light, shown = self.samples(self.frame.irradiance), self.samples(self.frame.color).mean()
        diffuse = (self.samples(self.frame.albedo) * light).mean()
        return bool(diffuse > MIN_DIFFUSE * shown or shown < DARK_GLOSS * light.mean())

    @property
    def is_dim_panel(self) -> bool:
        """Whether it could be a screen, if it emits. A lamp is brighter than any picture can show."""
        brightest = np.median(self.samples(self.frame.color).max(axis=1))
        return bool(self.is_planar and not self.is_diffuse and brightest < 1)


def seen_surfaces(frame: Frame) -> dict[Any, SeenSurface]:
    """By their numbers in `frame.objects` and `frame.materials`."""
    stride, width = int(frame.materials.max()) + 1, frame.objects.shape[1]
    keys = (frame.objects.astype(np.int64) * stride + frame.materials).ravel()
    order = np.argsort(keys, kind="stable")
    found = {}
    for pixels in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        number, material = divmod(int(keys[pixels[0]]), stride)
        if number and len(pixels) > MIN_THICK_PIXELS:
            found[number, material] = SeenSurface.at(frame, *np.divmod(pixels, width))
    return found


def pixels_of(frame: Frame, points: Array) -> Array:
    """Where points of the world lie in the frame."""
    to_clip = frame.projection @ np.linalg.inv(frame.camera)
    return np.column_stack(project(to_clip, points, size_of(frame.objects)))


def towards_camera(frame: Frame, points: Array) -> Array:
    if frame.projection[3, 3]:  # Orthographic.
        return np.broadcast_to(frame.camera[:3, 2], points.shape)
    return unit(frame.camera[:3, 3] - points)


def pixel_size(frame: Frame, points: Array) -> Array:
    """The length that a pixel spans at these points, across the line of sight."""
    depth = apply(np.linalg.inv(frame.camera), points) @ frame.projection[3, :3] + frame.projection[3, 3]
    return np.asarray(2 * np.abs(depth) / (frame.projection[0, 0] * frame.objects.shape[1]))
