"""Drawing an image over a viewport: blended, wiped, or as its difference from another."""

import functools
from typing import Any

import gpu as _gpu

from ..operators.state.overlay_images import OverlayImage

gpu: Any = _gpu  # Its type stubs are wrong.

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
"""Amplifies a difference, so that a few percent can be seen."""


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
    picture: OverlayImage,
    box: tuple[float, ...],
    *,
    opacity: float = 1,
    up_to: float = 1,
    minus: OverlayImage | None = None,
) -> None:
    """Fill a box of the region, from its left edge `up_to` a share of its width."""
    shader, batch = _program()
    textures = picture.texture, (minus or picture).texture
    shader.bind()
    shader.uniform_float(
        "projection", gpu.matrix.get_projection_matrix() @ gpu.matrix.get_model_view_matrix()
    )
    shader.uniform_float("box", box)
    gain = DIFFERENCE_GAIN if minus else 0
    for name, value in (("opacity", opacity), ("up_to", up_to), ("gain", gain)):
        shader.uniform_float(name, float(value))
    shader.uniform_sampler("picture", textures[0])
    shader.uniform_sampler("other", textures[1])
    gpu.state.blend_set("ALPHA")
    batch.draw(shader)
    gpu.state.blend_set("NONE")


def free_shader() -> None:
    _program.cache_clear()
