"""Painting a surface's image: from the target where the camera sees it, and continued where it does not."""

from dataclasses import dataclass

import numpy as np

from ...checks.mesh import MeshArrays
from ...geometry.arrays import Array, dot
from ...geometry.color import WHITE, to_srgb
from ...geometry.meshes import area_vectors
from ...geometry.transforms import unit
from ...vision.imaging import sample
from ...vision.inpainting import quilted, smooth_within
from ...vision.masks import dilated
from ...vision.rasterize import rasterize
from .delighting import Albedo, from_log
from .surfaces import SeenSurface, pixel_size, pixels_of, towards_camera
from .unwrapping import PADDING, Layout

GRAZING, FLAT_GRAZING = (0.2, 0.4), (0.08, 0.16)
"""Cosines to the line of sight, between which the target's pixels go from smeared to usable."""
DEPTH_TOLERANCE = 3.0
"""In pixels' widths. A point further behind what the camera sees is hidden."""
COLOR_SIGMA, FLAT_COLOR_SIGMA = 5.0, 24.0
"""Texels. What varies more slowly is continued smoothly, and the rest by patches."""
BLEND_SIGMA, FLAT_BLEND_SIGMA = 1.2, 3.0
"""Texels over which the target's pixels give way to what continues them."""
FADE_SIGMA = 6.0
"""Texels over which the image gives way to the material's own pattern."""


@dataclass
class Texels:
    """Images of a layout, with the top row first."""

    used: Array
    log: Array
    """The albedo, where `trust` is above zero."""
    trust: Array
    sharpness: Array
    """The target's pixels for each unit of area."""

    @property
    def known(self) -> Array:
        return self.trust > 0.5


def project_onto_mesh(
    mesh: MeshArrays, triangles: Array, layout: Layout, surface: SeenSurface, albedo: Albedo
) -> Texels:
    """`mesh` is as it is rendered, in the world and with the layout's UVs."""
    return _projected(*_surface_points(mesh, triangles, layout, surface), surface, albedo, 0)


def project_onto_plane(layout: Layout, surface: SeenSurface, albedo: Albedo) -> Texels:
    assert layout.plane is not None
    u, v = np.meshgrid(*((np.arange(side, dtype=np.float32) + 0.5) / side for side in layout.size))
    across, up, _, origin = layout.plane[:3].T.astype(np.float32)
    points = origin + u.reshape(-1, 1) * across + (1 - v.reshape(-1, 1)) * up
    normals = np.broadcast_to(surface.plane[1].astype(np.float32), points.shape)
    return _projected(np.ones(u.shape, bool), points, normals, surface, albedo, 3 * surface.roughness)


def _projected(
    used: Array, points: Array, normals: Array, surface: SeenSurface, albedo: Albedo, relief: float
) -> Texels:
    """`points` and `normals` are those of the `used` texels. The surface is within `relief` of them."""
    frame, (height, width) = surface.frame, surface.mask.shape
    places = pixels_of(frame, points) - surface.corner
    inside = ((places >= 0) & (places < (width, height))).all(axis=1)
    where = tuple(axis[inside] for axis in np.nonzero(used))
    places, points, normals = places[inside], points[inside], normals[inside]

    sight, size = towards_camera(frame, points), pixel_size(frame, points)
    cosine = np.abs(dot(sight, normals))
    columns, rows = places.astype(int).T
    shown = frame.position[surface.window][rows, columns]
    visible = np.abs(dot(shown - points, sight)) * np.maximum(cosine, 0.1) < DEPTH_TOLERANCE * size + relief
    low, high = FLAT_GRAZING if surface.is_expanse else GRAZING
    trust = visible * albedo.known[rows, columns] * ((cosine - low) / (high - low)).clip(0, 1)

    texels = Texels(used, np.zeros((*used.shape, 3), "f4"), *np.zeros((2, *used.shape), "f4"))
    texels.trust[where], texels.sharpness[where] = trust, cosine / size**2
    texels.log[texels.trust > 0] = sample(albedo.log, places[texels.trust[where] > 0])
    return texels


def _surface_points(
    mesh: MeshArrays, triangles: Array, layout: Layout, surface: SeenSurface
) -> tuple[Array, Array, Array]:
    """Which texels lie on the mesh, and for each of those its point and its face's normal."""
    assert mesh.uvs is not None
    width, height = layout.size
    flat = mesh.uvs[mesh.triangle_corners[triangles]] * (width, -height) + (0, height)
    vertices = mesh.triangles[triangles]
    on_spare = (flat[..., 0].max(axis=1) < layout.spare) & (flat[..., 1].min(axis=1) > height - layout.spare)
    sides = flat[:, 1:] - flat[:, :1]
    signed = sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]
    kept = ~on_spare & (np.abs(signed) > 1e-6)
    flat, sides, vertices, signed = flat[kept], sides[kept], vertices[kept], signed[kept]
    corners = mesh.vertices[vertices]
    # Where a modifier has stacked faces on the same UVs, the nearest to the camera decides.
    distance = np.linalg.norm(corners - surface.frame.camera[:3, 3], axis=-1, keepdims=True)
    drawn = np.concatenate([flat, distance], axis=-1)
    shown = rasterize(np.where(signed[:, None, None] > 0, drawn[:, ::-1], drawn), layout.size)[1]
    used = shown >= 0
    index, (rows, columns) = shown[used], np.nonzero(used)
    slopes = (np.linalg.inv(sides) @ (corners[:, 1:] - corners[:, :1])).astype(np.float32)
    across, down = (np.column_stack([columns, rows]) + 0.5 - flat[index, 0]).astype(np.float32).T[..., None]
    points = corners[index, 0] + across * slopes[index, 0] + down * slopes[index, 1]
    return used, points, unit(area_vectors(mesh.vertices, vertices)).astype(np.float32)[index]


def paint(texels: Texels, layout: Layout, *, flat: bool, fades: bool, quilts: bool) -> Array:
    """The 8-bit sRGB image. If it `fades`, its alpha gives the unseen parts to the material's own pattern."""
    known = texels.known
    typical = np.median(texels.log[known][::5], axis=0)
    sigma = FLAT_COLOR_SIGMA if flat and quilts else COLOR_SIGMA
    color = smooth_within(texels.log, known, sigma, smooth_within(texels.log, known, 4 * sigma, typical))
    detail = (texels.log - color) * (texels.trust > 0)[..., None]
    wanted = dilated(texels.used, PADDING)
    if layout.spare:
        spare = slice(-layout.spare, None), slice(layout.spare)
        wanted[spare], color[spare] = True, typical

    trust = texels.trust.copy()
    covered = _pad(texels.used, detail, trust)
    near = smooth_within(trust, covered, FLAT_BLEND_SIGMA if flat and quilts else BLEND_SIGMA)
    weight = (np.minimum(trust, 2.2 * near - 1.15).clip(0, 1))[..., None]

    alpha = np.ones(known.shape, np.float32)
    if fades:
        alpha = (2.5 * smooth_within(trust, texels.used, FADE_SIGMA, np.zeros(1)) - 0.25).clip(0, 1)
        if layout.spare:
            alpha[spare] = 0
    log = color + weight * detail
    if quilts:
        sharp = known & (texels.sharpness >= 0.9 * np.median(texels.sharpness[known]))
        wanted &= (weight[..., 0] < 0.98) & (alpha > 0)
        log += np.sqrt(1 - weight**2) * quilted(detail, known, wanted, sharp if flat else known)
    image = to_srgb(from_log(log))
    return np.round((np.dstack([image, alpha]) if fades else image) * WHITE).astype(np.uint8)


def _pad(used: Array, *images: Array) -> Array:
    """Repeats the charts' edges outwards, so that no seam shows. Returns the texels that have values."""
    covered, inner, outer = used.copy(), slice(1, None), slice(-1)
    for source, into in [(inner, outer), (outer, inner)] * (PADDING - 1):
        for turn in (np.asarray, lambda image: image.swapaxes(0, 1)):
            edge = np.nonzero(turn(covered)[source] & ~turn(covered)[into])
            for image in (*images, covered):
                turn(image)[into][edge] = turn(image)[source][edge]
    return covered
