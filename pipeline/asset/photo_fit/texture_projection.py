"""Baking the photo's displays, labels and trim onto the flat faces that it shows well."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from ....schemas.assembly import View
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, extent
from ...geometry.color import WHITE, to_srgb
from ...geometry.meshes import area_vectors
from ...geometry.transforms import PARALLEL, X, Y, Z, apply, facing, unit
from ...vision.imaging import reduced, sample
from ...vision.rasterize import uv_coverage
from ..assembly.model import Asset, RigidLink
from ..parts.boxes import box_frame
from ..parts.openings import is_closure
from ..parts.roles import outward
from ..shapes.materials import PbrMaterial, png
from ..shapes.meshing import Visual, only, with_volume
from ..shapes.part_builder import PartBuilder
from .details import find_details
from .id_buffer import IdBuffer

_PHOTO_SIDE = 1600  # pixels to which the photo is reduced
_TEXTURE_SIDE = 1024  # the most texels along a side
_LEAST_PIXELS = 14  # along a side: less shows nothing legible
_LEAST_FACING = 0.35  # the cosine beyond which a face is seen too obliquely
_LEAST_SHOWN = 0.35  # the share of a face that must be in sight
_MAX_SCREEN_HIDDEN = 0.02  # the share of a screen that may be hidden, since it is copied whole
_TRIM_HEIGHT = 0.004  # metres: what stands no prouder of a face is trim that the photo can replace
_MAX_RECESS = 3 * _TRIM_HEIGHT  # metres behind the box's side, as in a framed door
_DEPTH_DECIMALS = 4  # triangles within a tenth of a millimetre are in one plane
_DEPTH_TOLERANCE = 1e-4  # metres, to match
_MIN_FACE_SHARE = 0.03  # of the box's side: smaller planes are bevels and fittings
_DEPTH_BIAS = 1.5  # pixels' worth of depth, so that a slanted face does not hide itself
_GAIN_RANGE = 0.8, 1.5  # by which details are brightened: more would amplify a wrong colour
_OPAQUE_CONTRAST = 0.07  # sRGB difference from the bare face at which a detail covers it fully
_UV_RANGE = 0.002, 0.998  # short of the border, where a repeating texture would bleed in


@dataclass(frozen=True)
class _Face:
    """Triangles of one visual that lie in one plane."""

    visual: int
    triangles: Array
    frame: Array
    """From the face's own axes, in which it lies at Y = 0 and faces -Y, to the world at rest."""
    bounds: Array
    front: bool

    def uvs(self, points: Array) -> Array:
        own = apply(np.linalg.inv(self.frame), points)
        return (own - self.bounds[0])[..., [0, 2]] / extent(self.bounds)[[0, 2]]


def project_photo(asset: Asset, view: View, photo: Path) -> Asset:
    """A copy whose faces carry the photo's details as textures. `view` is the camera that the fit found.

    A face keeps its own colour around the details, so it matches the faces that the photo does not show.
    Meshes that were generated or given keep their own looks.
    """
    if all(link.import_transform is not None for link in asset.links.values()):
        return asset
    with Image.open(photo) as file:
        image = reduced(file.convert("RGB"), _PHOTO_SIDE) / WHITE
    buffer = IdBuffer(asset, view, (image.shape[1], image.shape[0]))
    around = image[::4, ::4][buffer.visual[::4, ::4] < 0]
    links, backdrop = {}, np.median(around, 0) if len(around) else None
    for name, link in asset.links.items():
        faces = [] if link.import_transform is not None else list(_faces(asset, link))
        baked = [
            (face, texture)
            for face in faces
            if (texture := _bake(asset, link, face, buffer, image, backdrop))
        ]
        links[name] = replace(link, visuals=_textured(link, baked)) if baked else link
    return replace(asset, links=links)


def _faces(asset: Asset, link: RigidLink) -> Iterator[_Face]:
    """The large planes of opaque material at or just behind each side of the part's box."""
    box, size, lining = box_frame(link.part), np.array(link.part.world_size), PartBuilder(link.part).lining
    for index, visual in enumerate(link.visuals):
        if visual.material.opacity < 1 or (visual.material == lining != PartBuilder(link.part).material):
            continue
        areas = area_vectors(visual.points, visual.triangles) @ box[:3, :3]
        middles = apply(np.linalg.inv(box), visual.points[visual.triangles].mean(1))
        for side in (-Y, Y, -X, X, Z, -Z):
            depths = (np.abs(side) @ size / 2 - middles @ side).round(_DEPTH_DECIMALS)
            near = (unit(areas) @ side > PARALLEL) & (depths > -_DEPTH_TOLERANCE) & (depths < _MAX_RECESS)
            across = np.prod(size[side == 0])
            for depth in np.unique(depths[near]):
                triangles = np.flatnonzero(near & (depths == depth))
                if np.linalg.norm(areas[triangles], axis=1).sum() < _MIN_FACE_SHARE * across:
                    continue
                frame = box.copy()
                frame[:3, :3], frame[:3, 3] = (
                    box[:3, :3] @ facing(side),
                    visual.points[visual.triangles[triangles[0], 0]],
                )
                bounds = aabb(apply(np.linalg.inv(frame), visual.points[visual.triangles[triangles]]))
                yield _Face(index, triangles, frame, bounds, side @ outward(asset.parts, link.part) > 0.5)


def _bake(
    asset: Asset, link: RigidLink, face: _Face, buffer: IdBuffer, image: Array, backdrop: Array | None
) -> bytes | None:
    """The face's new texture as a PNG file, or None if the photo adds nothing to it."""
    visual, posed = link.visuals[face.visual], buffer.poses[link.part.name] @ face.frame
    toward = buffer.pinhole.view.location - apply(posed, face.bounds.mean(0))
    cosine = -unit(toward) @ posed[:3, 1]
    if cosine < _LEAST_FACING:
        return None
    # One texel for each of the photo's pixels.
    pixel = np.linalg.norm(toward) / buffer.pinhole.focal
    sides = extent(face.bounds)[[0, 2]]
    width, height = np.round(sides / max(pixel, sides.max() / _TEXTURE_SIDE)).astype(int)
    if min(width, height) < _LEAST_PIXELS:
        return None
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)
    own = face.bounds[0] + np.stack([u, 0 * u, v], -1) * extent(face.bounds)
    seen = buffer.pinhole.project(apply(posed, own))
    corners = face.uvs(visual.points[visual.triangles[face.triangles]])
    on_face = uv_coverage(corners, (width, height))
    outside = ((seen[..., :2] < 0) | (seen[..., :2] > buffer.pinhole.size)).any(-1)
    covered = seen[..., 2] - sample(buffer.depth, seen) > (_TRIM_HEIGHT + _DEPTH_BIAS * pixel) / cosine
    hidden = on_face & (outside | covered)
    if (on_face & ~hidden).sum() < _LEAST_SHOWN * on_face.sum():
        return None
    colors, shape = sample(image, seen), link.part.shape
    if shape and shape.face == "screen" and visual.material != PartBuilder(link.part).material:
        return png(colors) if hidden.mean() < _MAX_SCREEN_HIDDEN else None
    has_handle = face.front and is_closure(asset.parts, link.part)
    details = find_details(colors, on_face, hidden, has_handle=has_handle, backdrop=backdrop)
    if details is None:
        return None
    base = _own_colors(visual, face, corners, np.stack([u, v], -1))
    # The light that dimmed the bare face dimmed its details too.
    gain = np.clip(base.mean() / details.plain.mean(-1, keepdims=True), *_GAIN_RANGE)
    mask = details.mask[..., None] * np.clip(
        np.abs(details.colors - details.plain).max(-1, keepdims=True) / _OPAQUE_CONTRAST, 0, 1
    )
    return png(base * (1 - mask) + details.colors * gain * mask)


def _own_colors(visual: Visual, face: _Face, corners: Array, texels: Array) -> Array:
    """The face as it was: its colour, or its texture laid out on the new texels."""
    if not visual.material.texture:
        return np.broadcast_to(to_srgb(visual.material.color), (*texels.shape[:2], 3))
    with Image.open(io.BytesIO(visual.material.texture)) as file:
        texture = np.asarray(file.convert("RGB")) / WHITE
    known = np.c_[corners.reshape(-1, 2), np.ones(corners.size // 2)]
    mapping = np.linalg.lstsq(known, visual.uvs[face.triangles].reshape(-1, 2), rcond=None)[0]
    return sample(texture, ((texels @ mapping[:2] + mapping[2]) * [1, -1] % 1) * texture.shape[1::-1])


def _textured(link: RigidLink, baked: list[tuple[_Face, bytes]]) -> list[Visual]:
    """The link's visuals, with each baked face as one of its own."""
    spared, added = [np.ones(len(visual.triangles), bool) for visual in link.visuals], []
    for number, (face, texture) in enumerate(baked, 1):
        visual = link.visuals[face.visual]
        material: PbrMaterial = replace(visual.material, name=f"{link.id}_photo_{number}", texture=texture)
        piece = only(visual, face.triangles)

        uvs = np.clip(face.uvs(piece.points[piece.triangles]), *_UV_RANGE)
        added.append(with_volume(replace(piece, uvs=uvs, material=material)))
        spared[face.visual][face.triangles] = False
        if face.front and link.part.shape and link.part.shape.controls:
            for other, keep in zip(link.visuals, spared, strict=True):
                keep &= other.material == visual.material or ~_printed_on(face, other)
    return [only(v, keep) for v, keep in zip(link.visuals, spared, strict=True) if keep.any()] + added


def _printed_on(face: _Face, visual: Visual) -> Array:
    """The triangles of the made-up display and keys, which would cover the real ones."""
    own = apply(np.linalg.inv(face.frame), visual.points)
    margin = np.array([0, _TRIM_HEIGHT, 0])
    return ((own > face.bounds[0] - margin) & (own < face.bounds[1] + margin)).all(1)[visual.triangles].all(1)
