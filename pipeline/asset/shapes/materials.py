"""Materials that Blender and every export format can show."""

import io
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from PIL import Image

from ....schemas.parts import Finish
from ...geometry.arrays import Array
from ...geometry.color import to_linear, to_srgb

PNG, JPEG = b"\x89PNG", b"\xff\xd8"
MAPS = ("emission", "roughness", "metallic", "normal")
_TEXTURE_PIXELS = 512
# Roughness, metallic, opacity, and what a semantic label calls the substance.
_FINISHES: dict[Finish, tuple[float, float, float, str]] = {
    "paint": (0.42, 0, 1, "paint"),
    "gloss": (0.12, 0, 1, "enamel"),
    "plastic": (0.5, 0, 1, "plastic"),
    "steel": (0.34, 1, 1, "steel"),
    "chrome": (0.16, 1, 1, "chromium"),
    "wood": (0.55, 0, 1, "wood"),
    "glass": (0.05, 0, 0.75, "glass"),
    "rubber": (0.85, 0, 1, "rubber"),
}


@dataclass(frozen=True)
class PbrMaterial:
    name: str
    color: tuple[float, ...]
    """Linear RGB. A texture or a map replaces a value, which is then its average."""
    roughness: float = 0.5
    metallic: float = 0.0
    opacity: float = 1.0
    substance: str = "plastic"
    texture: bytes | None = field(default=None, repr=False)
    """The base colour as a PNG or JPEG file, in sRGB."""
    alpha: Literal["blend", "mask"] | None = None
    """How the texture's alpha channel is used, if it has one."""
    emission: tuple[float, ...] = (0, 0, 0)
    """Linear RGB up to 1, before the strength."""
    emission_strength: float = 1.0
    emission_map: bytes | None = field(default=None, repr=False)
    roughness_map: bytes | None = field(default=None, repr=False)
    metallic_map: bytes | None = field(default=None, repr=False)
    normal_map: bytes | None = field(default=None, repr=False)
    double_sided: bool = False

    @property
    def maps(self) -> dict[str, bytes]:
        """The image files besides the texture. That of emission is in sRGB, and the others are linear."""
        return {kind: file for kind in MAPS if (file := getattr(self, f"{kind}_map"))}


@lru_cache(maxsize=256)
def finished(color: str, finish: Finish = "paint") -> PbrMaterial:
    """The material for an sRGB colour such as #aabbcc."""
    srgb = np.array(list(bytes.fromhex(color[1:]))) / 255
    linear = to_linear(srgb)
    texture = png(srgb * _grain()[..., None]) if finish == "wood" else None
    return PbrMaterial(f"{finish}_{color[1:].lower()}", tuple(linear.tolist()), *_FINISHES[finish], texture)


def png(pixels: Array) -> bytes:
    """Encode rows of RGB or RGBA values from 0 to 1, top row first."""
    return encoded(Image.fromarray(np.round(np.clip(pixels, 0, 1) * 255).astype(np.uint8)))


def with_png(material: PbrMaterial) -> PbrMaterial:
    """PNG is the one format that MuJoCo reads."""
    if not (material.texture and material.texture.startswith(JPEG)):
        return material
    with Image.open(io.BytesIO(material.texture)) as image:
        return replace(material, texture=encoded(image.convert("RGB")))


@lru_cache(maxsize=16)
def flattened(material: PbrMaterial) -> PbrMaterial:
    """With its emission added to its colour, for the formats that have one colour and one texture."""
    if not any(material.emission):
        return material
    color = np.clip(np.add(material.color, np.multiply(material.emission, material.emission_strength)), 0, 1)
    images = {
        kind: Image.open(io.BytesIO(file)).convert("RGBA")
        for kind, file in (("color", material.texture), ("emission", material.emission_map))
        if file
    }
    if not images:
        return replace(material, color=tuple(color.tolist()))
    size = max(image.size for image in images.values())
    pixels = {kind: np.asarray(image.resize(size), np.float32) / 255 for kind, image in images.items()}
    base, glow = (
        to_linear(pixels[kind][..., :3]) if kind in pixels else np.float32(getattr(material, kind))
        for kind in ("color", "emission")
    )
    shown = to_srgb(base + glow * material.emission_strength)
    shown = np.dstack([shown, pixels["color"][..., 3]]) if material.alpha else shown
    return replace(material, color=tuple(color.tolist()), texture=png(shown))


def encoded(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=2)
    return file.getvalue()


def _grain() -> Array:
    """A metre of wood. The noise is filtered in the frequency domain, so it tiles."""
    noise = np.fft.fft2(np.random.default_rng(0).normal(size=(_TEXTURE_PIXELS,) * 2))
    cycles = np.fft.fftfreq(_TEXTURE_PIXELS, 1 / _TEXTURE_PIXELS)

    def streaks(across: float, along: float) -> Array:
        values = np.fft.ifft2(noise * np.exp(-((cycles / across) ** 2) - (cycles[:, None] / along) ** 2)).real
        return values / values.std()

    return 1 + 0.035 * np.sin(7 * streaks(7, 1.2)) + 0.03 * streaks(170, 5) + 0.02 * streaks(14, 1)


CHROME = finished("#d9dadc", "chrome")
STEEL = finished("#c4c6c9", "steel")
IRON = finished("#1d1d1f", "plastic")
RUBBER = finished("#2b2b2d", "rubber")
BLACK_GLASS = finished("#0b0c0f", "gloss")
WINDOW = finished("#14181c", "glass")
BULB = finished("#fbf6e8", "gloss")
DIGITS = finished("#a8e4ff", "plastic")
