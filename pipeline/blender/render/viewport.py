"""The camera's view drawn off-screen, which works even while the window is covered."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import gpu as _gpu
import numpy as np
from PIL import Image

from ....schemas.errors import CommandError
from .. import rna, space
from ..transactions import revisions
from . import output

gpu: Any = _gpu  # Its type stubs are wrong.


def _view(scene: Any) -> tuple[Any, Any] | None:
    if bpy.app.background:
        return None
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if window.scene == scene and area.type == "VIEW_3D" and not area.spaces.active.local_view:
                return area.spaces.active, next(region for region in area.regions if region.type == "WINDOW")
    return None


def available(scene: Any) -> bool:
    return _view(scene) is not None and scene.render.engine.startswith("BLENDER_")


def preferred(scene: Any) -> bool:
    """Drawing blocks the window, which only a real GPU makes short enough."""
    if not available(scene) or not output.viewport_suffices(scene):
        return False
    return gpu.platform.device_type_get() not in ("SOFTWARE", "UNKNOWN")


def draw(scene: Any, size: tuple[int, int]) -> Image.Image:
    if not available(scene):
        raise CommandError(
            "capture_failed", "A viewport screenshot needs an open 3D Viewport and EEVEE or Workbench."
        )
    pixels, _ = _drawn(scene, size)
    if not pixels[..., :3].any():
        raise CommandError("capture_failed", "The viewport screenshot is all black.")
    return Image.fromarray(pixels[::-1, :, :3])


def is_compiling() -> bool:
    app: Any = bpy.app
    return bool(app.is_job_running("SHADER_COMPILATION"))


def glance(scene: Any) -> bytes:
    """A tiny frame, which also sets EEVEE compiling. Until that is done it draws materials plain grey."""
    with revisions.own_edit(scene), rna.overridden([(scene.eevee, {"taa_samples": 1})]):
        return _drawn(scene, (48, 48))[0].tobytes()


def frame_seconds(scene: Any, size: tuple[int, int]) -> float:
    """How long one frame takes. A moving viewport draws one sample a frame."""
    with revisions.own_edit(scene), rna.overridden([(scene.eevee, {"taa_samples": 1})]):
        return _drawn(scene, size)[1]


def _drawn(scene: Any, size: tuple[int, int]) -> tuple[np.ndarray, float]:
    if not (found := _view(scene)):
        raise CommandError("capture_failed", "There is no 3D Viewport on this scene.")
    view, region = found
    layer = revisions.view_layer(scene)
    shading: dict[str, Any] = {"type": "RENDERED"}
    if scene.render.engine != "BLENDER_WORKBENCH":
        shading |= dict.fromkeys(("use_scene_lights_render", "use_scene_world_render"), True)
    settings: list[tuple[Any, dict[str, Any]]] = [
        (view.shading, shading),
        (view.overlay, {"show_overlays": False}),
        (view.region_3d, {"view_perspective": "CAMERA"}),  # Otherwise EEVEE ignores our projection.
    ]
    screen = gpu.types.GPUOffScreen(*size)
    try:
        with revisions.own_edit(scene), _as_rendered(scene, layer), rna.overridden(settings):
            camera = space.SceneCamera(scene, layer.depsgraph, size)
            started = time.perf_counter()
            screen.draw_view3d(
                scene, layer, view, region, camera.to_camera, camera.projection, do_color_management=True
            )
            with screen.bind():
                buffer: Any = gpu.state.active_framebuffer_get().read_color(0, 0, *size, 4, 0, "UBYTE")
            seconds = time.perf_counter() - started
    finally:
        screen.free()
    buffer.dimensions = size[0] * size[1] * 4
    return np.array(buffer, np.uint8).reshape(size[1], size[0], 4), seconds


@contextmanager
def _as_rendered(scene: Any, layer: Any) -> Iterator[None]:
    """Show exactly the objects that a render would."""
    rendered: set[Any] = set()
    open_collections = [scene.collection]
    for collection in open_collections:
        rendered.update(obj for obj in collection.objects if not obj.hide_render)
        open_collections += [child for child in collection.children if not child.hide_render]
    wrong = [obj for obj in layer.objects if obj.visible_get(view_layer=layer) != (obj in rendered)]
    states = [(obj, obj.hide_get(view_layer=layer), obj.select_get(view_layer=layer)) for obj in wrong]
    disabled = [(obj, {"hide_viewport": False}) for obj in wrong if obj in rendered and not obj.library]
    try:
        with rna.overridden(disabled):
            for obj in wrong:
                obj.hide_set(obj not in rendered, view_layer=layer)
            layer.update()
            yield
    finally:
        for obj, hidden, _ in states:
            obj.hide_set(hidden, view_layer=layer)
        layer.update()  # Only what is visible again can be selected.
        for obj, _, selected in states:
            obj.select_set(selected, view_layer=layer)
