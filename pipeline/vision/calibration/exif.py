"""The lens that a photo's metadata names."""

import math
import struct

from PIL import ExifTags, Image

from ..cameras import SENSOR_MM

_FULL_FRAME_DIAGONAL = math.hypot(36, 24)
_MILLIMETRES_PER_UNIT = {2: 25.4, 3: 10, 4: 1}  # by FocalPlaneResolutionUnit
_PLAUSIBLE_LENS, _PLAUSIBLE_SENSOR = (6, 2_000), (3, 70)  # millimetres


def exif_lens(photo: Image.Image) -> float | None:
    """Millimetres on a 36 mm sensor across its longer side, if it was not cropped."""
    if "exif" not in photo.info and photo.format != "TIFF":
        return None  # Some formats would decode their pixels in search of it.
    try:
        lens = _lens(photo.getexif().get_ifd(ExifTags.IFD.Exif), photo.size)
    except (ArithmeticError, KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        return None  # Metadata is often damaged, and the picture is still of use.
    return round(lens, 2) if _PLAUSIBLE_LENS[0] <= lens <= _PLAUSIBLE_LENS[1] else None


def _lens(tags: dict[int, float], size: tuple[int, int]) -> float:
    named = ExifTags.Base
    if equivalent := tags.get(named.FocalLengthIn35mmFilm):  # It is defined by the diagonal.
        return float(equivalent) / _FULL_FRAME_DIAGONAL * math.hypot(*size) / max(size) * SENSOR_MM
    # The sensor's resolution refers to the size at which the camera wrote the picture.
    pixels = max(tags.get(named.ExifImageWidth, 0), tags.get(named.ExifImageHeight, 0)) or max(size)
    unit = _MILLIMETRES_PER_UNIT[int(tags.get(named.FocalPlaneResolutionUnit, 2))]
    sensor = pixels / float(tags[named.FocalPlaneXResolution]) * unit
    plausible = _PLAUSIBLE_SENSOR[0] <= sensor <= _PLAUSIBLE_SENSOR[1]
    return float(tags[named.FocalLength]) / sensor * SENSOR_MM if plausible else 0
