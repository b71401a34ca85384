"""`scene.screenshot`: the camera's view as a file, with a receipt."""

import io
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from ....schemas.base import file_hash, inside, write_atomic
from ....schemas.errors import CommandError
from ....schemas.receipts import Receipt
from ....schemas.transactions import Screenshot
from ...vision.color_profiles import in_srgb
from .. import rna, space
from . import compositor, framing, output, viewport, visibility
from .settings import SINGLE_IMAGE, fast_denoising, image_format, rendered_file

DENOISED_SAMPLES = 16
NOISY_SAMPLES = 64
LARGE_PIXELS = 250_000
"""Beyond this the denoiser has enough to go on with half the samples."""
SCREENSHOT_PIXELS = 1024 * 1024
"""A larger render is reduced afterwards, so it shares the samples that one of this size would have."""
BACKDROP = "backdrop.png"
"""In a run's folder, if its target was blank where the render is transparent: what shows there in both."""
EEVEE_SAMPLES = 16  # enough to smooth edges and soft shadows


def screenshot(scene: Any, command: Screenshot, folder: Path) -> Receipt:
    path, size, started = inside(folder, command.path), (command.width, command.height), time.monotonic()
    if path.suffix.lower() not in ((".png",) if command.format == "png" else (".jpg", ".jpeg")):
        raise CommandError("bad_path", f'"{command.path}" is not named like a {command.format.upper()} file.')
    if path.exists() and not command.overwrite:
        raise CommandError("bad_path", f'"{command.path}" already exists.')
    space.require_camera(scene)
    if command.source == "viewport":
        image = viewport.draw(scene, size)
    else:
        image = render(scene, size, backdrop_in(folder))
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


def backdrop_in(folder: Path) -> Image.Image | None:
    if not (folder / BACKDROP).exists():
        return None
    with Image.open(folder / BACKDROP) as image:
        return image.convert("RGB")


def render(scene: Any, size: tuple[int, int], backdrop: Image.Image | None = None) -> Image.Image:
    """What F12 gives, with fewer samples. The scene's settings are put back.

    With a backdrop, that shows wherever the render is transparent; a black one as in a file without alpha.
    With none, the world shows through transparent film, and an uncropped render region is ignored.
    """
    if backdrop is None or not backdrop.getbbox():
        return _rendered(scene, size, "RGB", transparent=backdrop is not None)
    image, whole = _rendered(scene, size, "RGBA", transparent=True), backdrop.resize(size)
    whole.paste(image, mask=image)
    return whole


def alpha(scene: Any, size: tuple[int, int]) -> Image.Image:
    return _rendered(scene, size, "RGBA", transparent=True).getchannel("A")


def empty_view(scene: Any, size: tuple[int, int], backdrop: Image.Image | None = None) -> Image.Image:
    """What `render` shows where there is no object."""
    with rna.overridden([(space.require_camera(scene).data, {"clip_start": 1e-5, "clip_end": 2e-5})]):
        return render(scene, size, backdrop)


def needs_full_size(scene: Any, aspect: float, *, transparent: bool) -> bool:
    """Whether only a render at the scene's own resolution gives F12's picture."""
    return output.depends_on_resolution(scene) or (transparent and framing.has_margin(scene, aspect))


def film_is_transparent(scene: Any, *, transparent: bool) -> bool:
    return bool(scene.render.film_transparent and (transparent or compositor.uses_alpha(scene)))


def _rendered(scene: Any, size: tuple[int, int], mode: str, *, transparent: bool) -> Image.Image:
    aspect = size[0] / size[1]
    with ExitStack() as stack:
        stack.enter_context(rna.overridden([(scene, {"camera": space.camera_of(scene)})]))
        pixels = size
        if needs_full_size(scene, aspect, transparent=transparent):
            scale = max(framing.full_size(scene)) / max(size)
            pixels = round(size[0] * scale), round(size[1] * scale)
        if pixels is not size and framing.is_output(scene, aspect):
            pixels = framing.output_size(scene)
            keeps_region = scene.render.use_border and (transparent or scene.render.use_crop_to_border)
            frame = [(scene.render, {"use_border": keeps_region})]
        else:
            frame = framing.settings(scene, pixels, aspect)
        stack.enter_context(rna.overridden(frame))
        stack.enter_context(quick_settings(scene, pixels, transparent=transparent))
        stack.enter_context(as_png(scene, mode))
        try:
            path = stack.enter_context(rendered_file(scene, ".png"))
        except RuntimeError as error:
            raise CommandError("capture_failed", f"The render failed: {str(error).strip()}") from None
        with Image.open(path) as image:
            shown = in_srgb(image.convert(mode), image.info.get("icc_profile"), mode)
            return shown.resize(size, Image.Resampling.LANCZOS)


@contextmanager
def quick_settings(scene: Any, size: tuple[int, int], *, transparent: bool = False) -> Iterator[None]:
    """Few samples, only the view layers that show, and nothing that writes a file or runs a script."""
    render: dict[str, Any] = SINGLE_IMAGE | {
        "compositor_device": "CPU",
        "film_transparent": film_is_transparent(scene, transparent=transparent),
        "use_compositing": bool(compositor.layer_names(scene)),
        "use_freestyle": scene.render.use_freestyle and not output.runs_line_scripts(scene),
    }
    shown = visibility.layers(scene)
    settings = [(scene.render, render)]
    settings += [(layer, {"use": layer in shown, "samples": 0}) for layer in scene.view_layers]
    with rna.overridden([*settings, _sampling(scene, size)]), compositor.without_file_outputs():
        yield


def _sampling(scene: Any, size: tuple[int, int]) -> tuple[Any, dict[str, Any]]:
    if scene.render.engine != "CYCLES":
        return scene.eevee, {"taa_render_samples": min(scene.eevee.taa_render_samples, EEVEE_SAMPLES)}
    denoising, pixels = fast_denoising(), size[0] * size[1]
    samples = NOISY_SAMPLES
    if denoising["use_denoising"]:
        samples = DENOISED_SAMPLES // 2 if pixels > LARGE_PIXELS else DENOISED_SAMPLES
    samples = max(2, round(samples * min(1, SCREENSHOT_PIXELS / pixels)))
    return scene.cycles, {"samples": min(scene.cycles.samples, samples), "time_limit": 0} | denoising


def as_png(scene: Any, mode: str = "RGB") -> AbstractContextManager[None]:
    """Save 8-bit files, with the colour management of the scene's own."""
    management = output.color_management(scene)
    return image_format(scene, "PNG", color_mode=mode, color_depth="8", color_management=management)
