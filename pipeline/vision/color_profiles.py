"""Brings targets and renders to sRGB, in which they are compared."""

import io
from contextlib import suppress

from PIL import Image, ImageCms


def in_srgb(image: Image.Image, profile: bytes | None, mode: str) -> Image.Image:
    """An image with this ICC profile, converted to sRGB in this mode. With no usable profile, as it is."""
    # A profile can be damaged, or left over from before the image was made grey; viewers then ignore it.
    with suppress(ImageCms.PyCMSError):
        if profile:
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    return image
