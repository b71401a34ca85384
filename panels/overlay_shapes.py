"""Lines, patches and words over a viewport, in its region's pixels."""

import math
from collections.abc import Sequence
from typing import Any

import blf

from .image_overlay import gpu

Point = tuple[float, float]
Color = tuple[float, float, float, float]

WHITE, BLACK, GROUND = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0), (0.11, 0.11, 0.11, 1.0)
CIRCLE_STEPS = 20


def rectangle(x0: float, y0: float, x1: float, y1: float) -> list[Point]:
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def circle(center: Point, radius: float) -> list[Point]:
    turns = (step * math.tau / CIRCLE_STEPS for step in range(CIRCLE_STEPS + 1))
    return [(center[0] + radius * math.cos(turn), center[1] + radius * math.sin(turn)) for turn in turns]


def fill(points: Sequence[Point], color: Color) -> None:
    """A convex outline."""
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", color)
    fan = [(0, index, index + 1) for index in range(1, len(points) - 1)]
    _draw(shader, "TRIS", [(float(x), float(y)) for x, y in points], fan)


def stroke(points: Any, color: Color, width: float, *, joined: bool = True) -> None:
    """A line through the points, or if they are not `joined` one between each two."""
    import numpy as np

    if not len(points):
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("color", color)
    shader.uniform_float("lineWidth", width)
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    positions = np.zeros((len(points), 3), np.float32)
    positions[:, :2] = points
    _draw(shader, "LINE_STRIP" if joined else "LINES", positions)


def ring(center: Point, radius: float, color: Color, scale: float) -> None:
    """Edged in black, so that it shows on any photo. `scale` is the interface's."""
    stroke(circle(center, radius * scale), BLACK, 3.5 * scale)
    stroke(circle(center, radius * scale), color, 1.5 * scale)


def text_width(text: str, points: float) -> float:
    blf.size(0, points)
    return blf.dimensions(0, text)[0]


def label(text: str, x: float, y: float, points: float, color: Color = WHITE) -> None:
    """On a dark plate, so that it can be read on any photo."""
    pad = points / 3
    fill(
        rectangle(x - pad, y - 1.4 * pad, x + text_width(text, points) + pad, y + points), (*GROUND[:3], 0.97)
    )
    blf.position(0, x, y, 0)
    blf.color(0, *color)
    blf.draw(0, text)


def _draw(shader: Any, kind: Any, positions: Any, indices: Any = None) -> None:
    from gpu_extras.batch import batch_for_shader

    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, kind, {"pos": positions}, indices=indices).draw(shader)
    gpu.state.blend_set("NONE")
