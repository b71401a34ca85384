"""The user's image as the loop needs it: upright, sRGB, 8 bits, opaque and without metadata."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from ....schemas.base import file_hash, write_atomic
from ....schemas.errors import InputError
from ....schemas.state import Target
from ...vision.calibration.exif import exif_lens
from ...vision.color_profiles import in_srgb

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PSD", "TGA")
MAX_PIXELS = 175_000_000
LONGER_SIDE = 1024
"""Pixels, of the copy that agents see and that renders are compared with."""
SHORTEST_SIDE = 16
JPEG_QUALITY = 90
_SCENE_LIGHT = "holds light before a view transform, not a finished picture: save it from Blender as a PNG"
# What users bring that cannot be used as it is, by how its file starts.
UNUSABLE = {
    rb"v/1\x01": f"is an OpenEXR file, which {_SCENE_LIGHT}",
    rb"#\?(RADIANCE|RGBE)": f"is a Radiance HDR file, which {_SCENE_LIGHT}",
    rb"....ftyp(hei|hev|mif1|msf1)": "is a HEIC photo, which Blender cannot read: export it as a JPEG",
    rb"II\*\0|MM\0\*": "is a 32-bit TIFF or a camera's raw file: save it as a PNG, a JPEG or a 16-bit TIFF",
    rb"": "is not a PNG, JPEG, WebP, TIFF, BMP, GIF, AVIF, Photoshop or Targa image",
}

PngImagePlugin.MAX_TEXT_CHUNK = 64 * 2**20  # Photoshop's editing history can pass Pillow's 1 MB.

Backdrop = Callable[[tuple[int, int]], Image.Image]
"""Makes, at a given size, what goes behind an image's transparent parts instead of white."""
_SIDEWAYS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Reads the header only, until the pixels are asked for."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if min(image.size) * min(1, LONGER_SIDE / max(image.size)) < SHORTEST_SIDE:
                raise InputError(
                    f"{path.name} is too small or too narrow, at {image.width}x{image.height} pixels."
                )
            yield image
    except FileNotFoundError:
        raise InputError(f"The image {path} does not exist.") from None
    except UnidentifiedImageError:
        with path.open("rb") as file:
            start = file.read(16)
        reason = next(reason for magic, reason in UNUSABLE.items() if re.match(magic, start, re.DOTALL))
        raise InputError(f"{path} {reason}.") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path.name} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"Cannot read the image {path.name}: {reason}.") from None


def check(path: Path) -> None:
    with opened(path):
        pass


def upright_size(path: Path) -> tuple[int, int]:
    """Its width and height as it is shown, from its header alone."""
    with opened(path) as image:
        # Some formats would decode their pixels in search of EXIF data that comes after them.
        orientation = image.getexif().get(ExifTags.Base.Orientation) if "exif" in image.info else None
        return image.size[::-1] if orientation in _SIDEWAYS else image.size


def import_image(
    source: Path, destination: Path, whole: Path | None = None, backdrop: Backdrop | None = None
) -> Target:
    """Write a copy no larger than agents can use, and to `whole` one at the image's own size."""
    with opened(source) as original:
        longer, lens = max(original.size), exif_lens(original)
        if not whole:
            original.draft(None, (2 * LONGER_SIDE,) * 2)  # A JPEG then decodes at a fraction of its size.
        image = _opaque_srgb(original, backdrop)
    if whole:
        save(image, whole)
    image.thumbnail((LONGER_SIDE, LONGER_SIDE), Image.Resampling.LANCZOS)
    save(image, destination)
    reduction = longer / max(image.size)
    return Target(
        sha256=file_hash(destination),
        width=image.width,
        height=image.height,
        reduction=reduction,
        exif_lens=lens,
    )


def write_jpeg(source: Path, destination: Path, side: int) -> None:
    """A copy with no side longer than this, and no metadata."""
    with opened(source) as original:
        original.draft(None, (side, side))
        image = _opaque_srgb(original, None)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=JPEG_QUALITY)
    write_atomic(destination, encoded.getvalue())


def save(image: Image.Image, path: Path) -> None:
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=1)
    write_atomic(path, encoded.getvalue())


def _opaque_srgb(image: Image.Image, backdrop: Backdrop | None) -> Image.Image:
    """Makes as few copies as it can, since each may take most of a gigabyte."""
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode.startswith("I") or image.mode == "F":
        steps = np.asarray(image, np.float32) * np.float32(255 if image.mode == "F" else 255 / 65_535)
        image = Image.fromarray(np.nan_to_num(steps, copy=False).clip(0, 255).round().astype(np.uint8))
    image = _in_mode(image, {"L": "L", "LA": "L", "1": "L", "CMYK": "CMYK"}.get(image.mode, "RGB"))
    image = in_srgb(image, profile, "RGB")
    opaque = Image.new("RGB", image.size, "white")
    if alpha and backdrop and alpha.getextrema() != (255, 255):
        opaque = backdrop(ImageOps.contain(opaque, (LONGER_SIDE, LONGER_SIDE)).size).resize(image.size)
    opaque.paste(_in_mode(image, "RGB"), mask=alpha)
    return opaque


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def pixels(path: Path) -> np.ndarray:
    """Height x width x RGB, in display values from 0 to 1."""
    with opened(path) as image:
        return np.asarray(image.convert("RGB"), np.float32) / 255
