"""The user's image as the loop needs it: upright, sRGB, 8 bits, opaque and without metadata."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ...schemas.base import file_hash, write_atomic
from ...schemas.errors import InputError
from ...schemas.state import Target

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "TGA")
MAX_PIXELS = 150_000_000
LONGER_SIDE = 1024
SHORTEST_SIDE = 16

Backdrop = Callable[[tuple[int, int]], Image.Image]
"""Makes, at a given size, what goes behind an image's transparent parts instead of white."""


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
        raise InputError(
            f"{path.name} is not a PNG, JPEG, WebP, TIFF, BMP, GIF, AVIF or Targa image."
        ) from None
    except Image.DecompressionBombError:
        raise InputError(f"{path.name} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except (OSError, SyntaxError) as error:
        raise InputError(
            f"Cannot read the image {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def check(path: Path) -> None:
    with opened(path):
        pass


def import_image(
    source: Path, destination: Path, whole: Path | None = None, backdrop: Backdrop | None = None
) -> Target:
    """Write a copy no larger than agents can use, and to `whole` one at the image's own size."""
    with opened(source) as original:
        image = _plain(ImageOps.exif_transpose(original), backdrop)
    if whole:
        _save(image, whole)
    longer = max(image.size)
    image.thumbnail((LONGER_SIDE, LONGER_SIDE), Image.Resampling.LANCZOS)
    _save(image, destination)
    reduction = longer / max(image.size)
    return Target(sha256=file_hash(destination), width=image.width, height=image.height, reduction=reduction)


def _save(image: Image.Image, path: Path) -> None:
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=1)
    write_atomic(path, encoded.getvalue())


def _plain(image: Image.Image, backdrop: Backdrop | None) -> Image.Image:
    profile = image.info.get("icc_profile")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode.startswith("I") or image.mode == "F":
        white = 1 if image.mode == "F" else 65_535
        image = Image.fromarray((np.clip(np.asarray(image) / white, 0, 1) * 255).round().astype(np.uint8))
    image = image.convert({"L": "L", "LA": "L", "1": "L", "CMYK": "CMYK"}.get(image.mode, "RGB"))
    # A profile can be damaged, or left over from before the image was made grey; viewers then ignore it.
    with suppress(ImageCms.PyCMSError):
        if profile:
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    opaque = Image.new("RGB", image.size, "white")
    if alpha and backdrop:
        opaque = backdrop(ImageOps.contain(opaque, (LONGER_SIDE, LONGER_SIDE)).size).resize(image.size)
    opaque.paste(image.convert("RGB"), mask=alpha)
    return opaque


def pixels(path: Path) -> np.ndarray:
    with opened(path) as image:
        return np.asarray(image.convert("RGB"), np.float32) / 255
