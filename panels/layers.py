"""Pictures on the GPU, drawn over a viewport. They never become images of the user's file."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import gpu as _gpu

from ..schemas.errors import InputError
from .redraw import redraw

gpu: Any = _gpu  # Its type stubs are wrong.

KEPT = 8
VERTEX = """
void main() {
  place = corner;
  gl_Position = projection * vec4(mix(box.xy, box.zw, corner), 0.0, 1.0);
}
"""
# The pictures hold sRGB values, and a viewport's overlays are blended in linear light.
FRAGMENT = """
void main() {
  vec2 uv = vec2(place.x, 1.0 - place.y);
  vec4 seen = texture(picture, uv);
  if (gain > 0.0) {
    seen.rgb = min(abs(seen.rgb - texture(other, uv).rgb) * gain, vec3(1.0));
  }
  float past = (place.x - up_to) * (box.z - box.x);
  seen = up_to < 1.0 && abs(past) < 1.0 ? vec4(1.0) : past > 0.0 ? vec4(0.0) : seen;
  vec3 light = mix(seen.rgb / 12.92, pow((seen.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, seen.rgb));
  color = vec4(light, seen.a * opacity);
}
"""
DIFFERENCE_GAIN = 3


@dataclass
class Picture:
    size: tuple[int, int]
    pixels: Any

    @functools.cached_property
    def texture(self) -> Any:
        values, self.pixels = self.pixels.ravel(), None
        return gpu.types.GPUTexture(
            self.size, format="RGBA8", data=gpu.types.Buffer("FLOAT", len(values), values)
        )


_pictures: dict[Path, Picture | InputError | None] = {}


def loaded(path: Path | None) -> Picture | InputError | None:
    """None until a timer has read the file, since drawing reads none."""
    if path and path not in _pictures:
        _pictures[path] = None
        if not bpy.app.timers.is_registered(_load):
            bpy.app.timers.register(_load)
    return _pictures.get(path) if path else None


def _load() -> float | None:
    path = next((path for path, picture in _pictures.items() if picture is None), None)
    if path is None:
        return None
    try:
        _pictures[path] = _read(path)
    except InputError as error:
        _pictures[path] = error
    for old in list(_pictures)[:-KEPT]:
        del _pictures[old]
    redraw("WINDOW", "UI")
    return 0


def _read(path: Path) -> Picture:
    import numpy as np
    from PIL import ImageOps

    from ..pipeline.runtime import images

    with images.opened(path) as image:
        image.thumbnail((images.LONGER_SIDE, images.LONGER_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    return Picture(upright.size, np.asarray(upright) * np.float32(1 / 255))


@functools.cache
def _program() -> tuple[Any, Any]:
    from gpu_extras.batch import batch_for_shader

    between = gpu.types.GPUStageInterfaceInfo("design_loop_layer")
    between.smooth("VEC2", "place")
    info = gpu.types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "projection")
    info.push_constant("VEC4", "box")
    for name in ("opacity", "up_to", "gain"):
        info.push_constant("FLOAT", name)
    info.sampler(0, "FLOAT_2D", "picture")
    info.sampler(1, "FLOAT_2D", "other")
    info.vertex_in(0, "VEC2", "corner")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "color")
    info.vertex_source(VERTEX)
    info.fragment_source(FRAGMENT)
    shader = gpu.shader.create_from_info(info)
    corners: Any = {"corner": [(0, 0), (1, 0), (0, 1), (1, 1)]}
    return shader, batch_for_shader(shader, "TRI_STRIP", corners)


def draw(
    picture: Picture,
    box: tuple[float, ...],
    *,
    opacity: float = 1,
    up_to: float = 1,
    minus: Picture | None = None,
) -> None:
    """Fill a box of the region, from its left edge `up_to` a share of its width."""
    shader, batch = _program()
    textures = picture.texture, (minus or picture).texture
    shader.bind()
    shader.uniform_float(
        "projection", gpu.matrix.get_projection_matrix() @ gpu.matrix.get_model_view_matrix()
    )
    shader.uniform_float("box", box)
    for name, value in (("opacity", opacity), ("up_to", up_to), ("gain", DIFFERENCE_GAIN * bool(minus))):
        shader.uniform_float(name, float(value))
    shader.uniform_sampler("picture", textures[0])
    shader.uniform_sampler("other", textures[1])
    gpu.state.blend_set("ALPHA")
    batch.draw(shader)
    gpu.state.blend_set("NONE")


def forget() -> None:
    """A file may have been replaced under its name."""
    _pictures.clear()


def close() -> None:
    forget()
    _program.cache_clear()
    if bpy.app.timers.is_registered(_load):
        bpy.app.timers.unregister(_load)
