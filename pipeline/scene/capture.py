"""`scene.screenshot`: the camera's view as a file, with a receipt."""

import io
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from PIL import Image

from ...schemas.base import file_hash, inside, write_atomic
from ...schemas.errors import CommandError
from ...schemas.receipts import Receipt
from ...schemas.transactions import Screenshot
from . import revisions, rna, space, viewport

DENOISED_SAMPLES = 16
NOISY_SAMPLES = 64
LARGE_PIXELS = 250_000
"""Beyond this the denoiser has enough to go on with half the samples."""


def screenshot(scene: Any, command: Screenshot, folder: Path) -> Receipt:
    path, size, started = inside(folder, command.path), (command.width, command.height), time.monotonic()
    if path.suffix.lower() not in ((".png",) if command.format == "png" else (".jpg", ".jpeg")):
        raise CommandError("bad_path", f'"{command.path}" is not named like a {command.format.upper()} file.')
    if path.exists() and not command.overwrite:
        raise CommandError("bad_path", f'"{command.path}" already exists.')
    space.require_camera(scene)
    image = viewport.draw(scene, size) if command.source == "viewport" else render(scene, size)
    encoded = io.BytesIO()
    image.save(encoded, command.format, compress_level=1, quality=95)
    write_atomic(path, encoded.getvalue())
    seconds = round(time.monotonic() - started, 2)
    return Receipt(
        path=command.path,
        sha256=file_hash(path),
        width=size[0],
        height=size[1],
        source=command.source,
        seconds=seconds,
    )


def render(scene: Any, size: tuple[int, int]) -> Image.Image:
    """A quick render with the scene's engine and view transform. Its settings are put back."""
    with tempfile.TemporaryDirectory() as folder, rna.overridden(quick_settings(scene, size)), as_png(scene):
        path = Path(folder, "view.png")
        try:
            bpy.ops.render.render(scene=scene.name)
            save_last_render(scene, path)
        except RuntimeError as error:
            raise CommandError("capture_failed", f"The render failed: {str(error).strip()}") from None
        with Image.open(path) as image:
            return image.convert("RGB")


def save_last_render(scene: Any, path: Path) -> None:
    """A render shows its pixels only by way of a file. Its image's name is translated."""
    result: Any = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)


def backdrop(scene: Any, size: tuple[int, int]) -> Image.Image:
    """What a screenshot shows where a render with transparent film has nothing: the world alone."""
    with rna.overridden([(space.require_camera(scene).data, {"clip_start": 1e-5, "clip_end": 2e-5})]):
        return render(scene, size)


def quick_settings(scene: Any, size: tuple[int, int]) -> list[tuple[Any, dict[str, Any]]]:
    frame = {"resolution_x": size[0], "resolution_y": size[1], "resolution_percentage": 100}
    frame |= {"pixel_aspect_x": 1, "pixel_aspect_y": 1}
    # The compositor's File Output nodes would write wherever the file says.
    off = ("use_border", "use_compositing", "use_sequencer", "use_stamp", "use_multiview", "film_transparent")
    active = revisions.view_layer(scene)
    if active.freestyle_settings.mode == "SCRIPT":  # Its style modules are Python.
        frame["use_freestyle"] = False
    settings = [(scene.render, frame | dict.fromkeys(off, False))]
    settings += [(layer, {"use": layer == active}) for layer in scene.view_layers]
    if scene.render.engine == "CYCLES":
        import _cycles

        denoise = bool(_cycles.with_openimagedenoise)
        denoised = DENOISED_SAMPLES // 2 if size[0] * size[1] > LARGE_PIXELS else DENOISED_SAMPLES
        samples = min(scene.cycles.samples, denoised if denoise else NOISY_SAMPLES)
        cycles = {"samples": samples, "use_denoising": denoise, "time_limit": 0}
        if denoise:
            cycles |= {
                "denoiser": "OPENIMAGEDENOISE",
                "denoising_quality": "FAST",
                "denoising_prefilter": "FAST",
            }
        return [*settings, (scene.cycles, cycles)]
    return [*settings, (scene.eevee, {"taa_render_samples": min(scene.eevee.taa_render_samples, 16)})]


def border(size: tuple[int, int], window: Sequence[int]) -> dict[str, Any]:
    """The render settings for only these pixels: left, top, right and bottom."""
    (width, height), (left, top, right, bottom) = size, window
    return {
        # Blender rounds the border down to whole pixels.
        "border_min_x": (left + 0.25) / width,
        "border_max_x": (right + 0.25) / width,
        "border_min_y": 1 - (bottom - 0.25) / height,
        "border_max_y": 1 - (top - 0.25) / height,
        "use_border": True,
        "use_crop_to_border": True,
    }


@contextmanager
def as_png(scene: Any) -> Iterator[None]:
    output = scene.render.image_settings
    wanted = {"media_type": "IMAGE"} if hasattr(output, "media_type") else {}
    wanted |= {
        "file_format": "PNG",
        "color_mode": "RGB",
        "color_depth": "8",
        "color_management": "FOLLOW_SCENE",
    }
    with rna.overridden([(output, wanted)]):
        yield
