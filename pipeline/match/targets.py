"""Taking a match's target into the run, and telling how the scene must be rendered to compare with it."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ...schemas.errors import InputError
from ...schemas.state import Target
from ..blender import space
from ..blender.render import capture, compositor, framing, simulations
from ..blender.transactions import revisions
from ..runtime import images
from ..runtime.folder import TARGET

# The size of the renders that these questions take.
PROBE_SIZE = (96, 96)
# Black would stand for a file without alpha, and the fit takes white for paper.
PLAIN_BACKDROP = (128, 128, 128)
# Display values, of 255, that count as one colour after JPEG compression.
SAME_COLOR = 8
# The share of the render's transparent pixels that must be blank in the target. Things may have moved.
BLANK_SHARE = 0.5
# Around a render region nothing can have moved.
BLANK_MARGIN_SHARE = 0.9


def import_target(scene: Any, source: Path, folder: Path) -> Target:
    """Also writes the backdrop, if the target is blank where the scene's render is transparent."""
    if reason := simulations.missing_bake(scene):
        raise InputError(reason)
    if not space.camera_of(scene):
        return images.import_image(source, folder / TARGET)
    pasted: list[Image.Image] = []

    def behind(size: tuple[int, int]) -> Image.Image:
        world = capture.empty_view(scene, size) if scene.render.film_transparent else None
        pasted.append(world if world and world.getbbox() else Image.new("RGB", size, PLAIN_BACKDROP))
        return pasted[0]

    target = images.import_image(source, folder / TARGET, backdrop=behind)
    if pasted or scene.render.film_transparent or framing.has_margin(scene, target.width / target.height):
        backdrop = pasted[0] if pasted else Image.new("RGB", PROBE_SIZE, "black")
        if _has_same_gaps(scene, folder, backdrop):
            images.save(backdrop, folder / capture.BACKDROP)
        elif pasted and not scene.render.film_transparent:  # A cut-out, which belongs on white.
            target = images.import_image(source, folder / TARGET)
    choose_layer(scene, folder)
    return target


def _probe(folder: Path) -> Image.Image:
    with images.opened(folder / TARGET) as image:
        return ImageOps.contain(image.convert("RGB"), PROBE_SIZE)


def _distance(one: Image.Image, other: Image.Image) -> np.ndarray:
    return np.asarray(np.abs(np.asarray(one, int) - np.asarray(other, int)).max(axis=-1))


def _has_same_gaps(scene: Any, folder: Path, backdrop: Image.Image) -> bool:
    target = _probe(folder)
    gaps = np.asarray(capture.alpha(scene, target.size)) == 0
    if not gaps.any():
        return bool(backdrop.getbbox() and scene.render.film_transparent)
    blank = _distance(target, capture.render(scene, target.size, backdrop)) <= SAME_COLOR
    margin = framing.has_margin(scene, target.width / target.height)
    return bool(blank[gaps].mean() >= (BLANK_MARGIN_SHARE if margin else BLANK_SHARE))


def choose_layer(scene: Any, folder: Path) -> None:
    """With no compositing, F12 shows each view layer and saves the first. The target tells which is meant.

    For the render worker's copy of the scene, on which it turns the others off.
    """
    used = [layer for layer in scene.view_layers if layer.use]
    if len(used) < 2 or compositor.layer_names(scene) or scene.render.use_single_layer:
        return
    if not (folder / TARGET).exists() or not space.camera_of(scene):
        return
    target, backdrop, active = _probe(folder), capture.backdrop_in(folder), revisions.view_layer(scene)

    def keep_only(kept: Any) -> None:
        for layer in used:
            layer.use = layer == kept

    def error(layer: Any) -> float:
        keep_only(layer)
        return float(_distance(target, capture.render(scene, target.size, backdrop)).mean())

    keep_only(min(sorted(used, key=lambda layer: layer != active), key=error))
