"""From a shader's channels to a material with image files."""

import io
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ...asset.shapes.materials import JPEG, PNG, PbrMaterial, encoded
from ...asset.shapes.meshing import Visual
from ...geometry.arrays import Array
from ...geometry.color import to_linear, to_srgb
from ...geometry.meshes import triangle_areas
from ..rna import pixel_rows
from .shaders import Value, is_srgb

GLASS_OPACITY = 0.25  # No export format has refraction, so clear glass is drawn this opaque.
CRISP_SIDE = 1024  # An unfiltered image is enlarged to about this, since every simulator filters.
SRGB_CHANNELS = ("color", "emission")
_AVERAGE_SAMPLES = 4096


class Map(NamedTuple):
    image: Image.Image
    file: bytes | None = None
    """The user's own file, if it holds just this image."""


Channels = dict[str, Array | Map]
"""Each a linear RGB constant or a map."""


def levels(values: Array, *, srgb: bool) -> Array:
    """Linear values as an image's bytes."""
    return np.round((to_srgb(values) if srgb else values.clip(0, 1)) * 255).astype(np.uint8)


def looked_up(value: Value, channel: str) -> Array | Map:
    table = levels(value.table, srgb=channel in SRGB_CHANNELS)
    if not value.node or (table == table[0]).all():
        return value.table[0]
    found = _opened(value.node.image)
    image, factor = found.image, CRISP_SIDE // max(found.image.size)
    if value.node.interpolation == "Closest" and factor > 1:
        image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    elif (image.mode, value.bands) == ("RGB", "RGB") and (np.arange(256) == table.T).all():
        return found
    image = image.convert("RGBA")
    bands = [image.convert("L") if band == "L" else image.getchannel(band) for band in value.bands]
    return Map(Image.merge("RGB", bands).point(table.T.ravel().tolist()))


def _opened(image: Any) -> Map:
    packed: bytes = image.packed_file.data if image.packed_file and not image.is_dirty else b""
    # Blender also shows a JPEG that lacks its end, which the export could not convert.
    whole = packed.startswith(PNG) or (packed.startswith(JPEG) and packed.endswith(b"\xff\xd9"))
    if whole and not image.is_float:
        return Map(Image.open(io.BytesIO(packed)), packed)
    rows = pixel_rows(image)
    color = levels(rows[..., :3], srgb=image.is_float and is_srgb(image))
    return Map(Image.fromarray(np.dstack([color, levels(rows[..., 3], srgb=False)])))


def material_of(name: str, channels: Channels, *, double_sided: bool) -> PbrMaterial:
    """The values that maps replace are left for `with_averages`."""
    maps = {key: value for key, value in channels.items() if isinstance(value, Map)}
    values = {key: np.ones(3) if isinstance(value, Map) else value for key, value in channels.items()}
    if "transmission" in maps:
        values["transmission"] = np.asarray(maps["transmission"].image).mean((0, 1)) / 255
    clarity = 1 - (1 - GLASS_OPACITY) * values["transmission"][0].clip(0, 1)
    glows = values["emission"].any() and values["strength"].any()
    peak = max(values["emission"].max(), 1)
    material = PbrMaterial(
        name,
        tuple(values["color"].clip(0, 1).tolist()),
        roughness=float(values["roughness"][0].clip(0, 1)),
        metallic=float(values["metallic"][0].clip(0, 1)),
        opacity=float(values["alpha"][0].clip(0, 1) * clarity),
        texture=_file(maps.get("color")),
        emission=tuple((values["emission"] / peak).clip(0).tolist()) if glows else (0, 0, 0),
        emission_strength=float(values["strength"][0] * peak) if glows else 1.0,
        emission_map=_file(maps.get("emission")) if glows else None,
        roughness_map=_grey_file(maps.get("roughness")),
        metallic_map=_grey_file(maps.get("metallic")),
        normal_map=_file(maps.get("normal")),
        double_sided=double_sided,
    )
    return _with_alpha(material, maps, clarity) if "alpha" in maps else material


def _file(found: Map | None) -> bytes | None:
    return None if found is None else found.file or encoded(found.image)


def _grey_file(found: Map | None) -> bytes | None:
    return None if found is None else encoded(found.image.getchannel(0))


def _with_alpha(material: PbrMaterial, maps: dict[str, Map], clarity: float) -> PbrMaterial:
    alpha = maps["alpha"].image.getchannel(0).point(lambda level: round(level * clarity))
    used = np.flatnonzero(alpha.histogram())
    if len(used) == 1:
        return replace(material, opacity=float(used[0] / 255))
    plain = Image.new("RGB", (1, 1), tuple(levels(np.array(material.color), srgb=True).tolist()))
    color = maps["color"].image if "color" in maps else plain
    size = max(color.size, alpha.size)
    image = color.resize(size)
    image.putalpha(alpha.resize(size))
    return replace(material, texture=encoded(image), alpha="mask" if [*used] == [0, 255] else "blend")


def with_averages(material: PbrMaterial, visuals: list[Visual]) -> PbrMaterial:
    """Each map's average over these surfaces, for the viewers that show no maps."""
    files = {"color": material.texture, **material.maps}
    files.pop("normal", None)
    if not any(files.values()):
        return material
    areas = np.concatenate([triangle_areas(v.points, v.triangles) for v in visuals])
    generator = np.random.default_rng(0)
    picked = generator.choice(len(areas), _AVERAGE_SAMPLES, p=areas / areas.sum())
    weights = generator.dirichlet(np.ones(3), _AVERAGE_SAMPLES)
    uvs = np.einsum("nc,nci->ni", weights, np.vstack([visual.uvs for visual in visuals])[picked])
    averages: dict[str, Any] = {}
    for channel, file in files.items():
        if file:
            pixels = np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"))
            columns, rows = (
                np.floor(uvs * [1, -1] * pixels.shape[1::-1]).astype(int) % pixels.shape[1::-1]
            ).T
            seen = pixels[rows, columns] / 255
            if channel in SRGB_CHANNELS:
                shown = np.average(to_linear(seen[:, :3]), axis=0, weights=seen[:, 3] + 1e-9)
                averages[channel] = tuple(shown.tolist())
            else:
                averages[channel] = float(seen[:, 0].mean())
            if channel == "color" and material.alpha:
                averages["opacity"] = float(seen[:, 3].mean())
    return replace(material, **averages)
