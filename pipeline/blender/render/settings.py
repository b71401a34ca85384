"""The set-up that screenshots, the fit, review renders and checks share, as settings to override."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import bpy

from .. import rna

SINGLE_IMAGE = {
    "use_sequencer": False,
    "use_multiview": False,
    "use_render_cache": False,
    "use_single_layer": False,
}
"""For `scene.render`: one image of the scene itself, from the view layers that are in use."""
_INSIDE_PIXEL = 0.25  # of a pixel, because Blender rounds the border down


def border(size: tuple[int, int], window: Sequence[int]) -> dict[str, Any]:
    """The render settings for only these pixels: left, top, right and bottom."""
    (width, height), (left, top, right, bottom) = size, window
    return {
        "border_min_x": (left + _INSIDE_PIXEL) / width,
        "border_max_x": (right + _INSIDE_PIXEL) / width,
        "border_min_y": 1 - (bottom - _INSIDE_PIXEL) / height,
        "border_max_y": 1 - (top - _INSIDE_PIXEL) / height,
        "use_border": True,
        "use_crop_to_border": True,
    }


def fast_denoising() -> dict[str, Any]:
    """For `scene.cycles`. Denoising is off where Blender was built without OpenImageDenoise."""
    import _cycles

    if not _cycles.with_openimagedenoise:
        return {"use_denoising": False}
    return {
        "use_denoising": True,
        "denoiser": "OPENIMAGEDENOISE",
        "denoising_quality": "FAST",
        "denoising_prefilter": "FAST",
    }


def image_format(scene: Any, file_format: str, **values: Any) -> AbstractContextManager[None]:
    """Save still images in this format for a while, even if the scene renders a video."""
    settings = scene.render.image_settings
    still = {"media_type": "IMAGE"} if hasattr(settings, "media_type") else {}
    return rna.overridden([(settings, still | {"file_format": file_format} | values)])


@contextmanager
def rendered_file(scene: Any, suffix: str) -> Iterator[Path]:
    """Render to a temporary file, which is the only way to a render's pixels."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"render{suffix}")
        bpy.ops.render.render(scene=scene.name)
        save_last_render(scene, path)
        yield path


def save_last_render(scene: Any, path: Path) -> None:
    """The result is found by its type, since its name is translated."""
    result: Any = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)
