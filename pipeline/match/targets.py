"""Taking a match's target into the run, and telling how the scene must be rendered to compare with it."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...schemas.errors import InputError
from ...schemas.state import Target
from ..blender import space
from ..blender.render import capture, framing, simulations
from ..runtime.storage import images
from ..runtime.storage.folder import TARGET
from ..runtime.view_layers import PROBE_SIZE, choose_layer, pixel_difference, small_target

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
        if _is_blank_where_transparent(scene, folder, backdrop):
            images.save(backdrop, folder / capture.BACKDROP)
        elif pasted and not scene.render.film_transparent:  # A cut-out, which belongs on white.
            target = images.import_image(source, folder / TARGET)
    choose_layer(scene, folder)
    return target


def _is_blank_where_transparent(scene: Any, folder: Path, backdrop: Image.Image) -> bool:
    """Whether the target shows the backdrop where the scene's render is transparent."""
    target = small_target(folder)
    transparent = np.asarray(capture.alpha(scene, target.size)) == 0
    if not transparent.any():
        return bool(backdrop.getbbox() and scene.render.film_transparent)
    blank = pixel_difference(target, capture.render(scene, target.size, backdrop)) <= SAME_COLOR
    margin = framing.has_margin(scene, target.width / target.height)
    return bool(blank[transparent].mean() >= (BLANK_MARGIN_SHARE if margin else BLANK_SHARE))
