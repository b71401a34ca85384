"""The target over the viewport, with its marks, and the ground and the blockout as their camera sees them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ...panels.overlay_shapes import BLACK, WHITE, Color, Point, circle, fill, label, ring, stroke
from .. import photo_canvas
from ..photo_canvas import PLACED, WANTED, CanvasLayout, PhotoCanvas

if TYPE_CHECKING:
    from ...pipeline.match.mark_editor import Handle, MarkEditor

AXIS_COLORS: dict[str, Color] = {
    "x": (1.0, 0.2, 0.3, 1.0),
    "y": (0.5, 0.86, 0.0, 1.0),
    "z": (0.16, 0.56, 1.0, 1.0),
}
"""As Blender's own."""
GRID, BLOCKOUT, LENGTH = (1.0, 1.0, 1.0, 0.7), (0.1, 0.9, 1.0, 1.0), (1.0, 0.9, 0.2, 1.0)


@dataclass(kw_only=True)
class MarksCanvas(PhotoCanvas):
    scene_uid: int
    editor: "MarkEditor"
    hovered: "Handle | None" = None
    hovered_corner: list[float] | None = None
    least_zoom: ClassVar[float] = 0.3
    """A blockout's corners may lie outside the photo."""


def shown() -> MarksCanvas | None:
    canvas, scene = photo_canvas.current(), bpy.context.scene
    return (
        canvas
        if isinstance(canvas, MarksCanvas) and scene and canvas.scene_uid == scene.session_uid
        else None
    )


def in_region(layout: CanvasLayout, pixels: Any) -> Any:
    """From any array of the photo's pixels to [n, 2] of the region's."""
    import numpy as np

    corner, opposite = np.array([layout.at((0, 0)), layout.at((1, 1))])
    return corner + np.reshape(pixels, (-1, 2)) / layout.canvas.size * (opposite - corner)


def handles(layout: CanvasLayout, editor: "MarkEditor") -> dict["Handle", Point]:
    return {handle: tuple(in_region(layout, pixel)[0]) for handle, pixel in editor.handles().items()}


def draw() -> None:
    from ...pipeline.match.mark_editor import HEADLINES

    context: Any = bpy.context
    if not (canvas := shown()):
        return
    layout, editor = CanvasLayout(context.area, canvas), canvas.editor
    layout.draw_photo()
    if editor.camera:
        _draw_ground(layout, editor)
    if editor.camera or editor.tool == "pair" or editor.marks.pairs:
        _draw_blockout(layout, canvas)
    _draw_marks(layout, canvas)
    layout.draw_headline(HEADLINES[editor.tool], AXIS_COLORS.get(editor.tool, WANTED))


def _edged(points: Any, color: Color, width: float) -> None:
    """Segments that show on a light photo as on a dark one."""
    stroke(points, (*BLACK[:3], 0.45), 2.5 * width, joined=False)
    stroke(points, color, width, joined=False)


def _draw_ground(layout: CanvasLayout, editor: "MarkEditor") -> None:
    import numpy as np

    from ...pipeline.vision.wireframes import ground_grid

    lines, spacing = ground_grid(editor.view)
    _edged(in_region(layout, editor.view.segments(lines)), GRID, layout.scale)
    for tip, color in zip(spacing * np.eye(3), AXIS_COLORS.values(), strict=True):
        _edged(in_region(layout, editor.view.segments(np.array([[0 * tip, tip]]))), color, 2 * layout.scale)


def _draw_blockout(layout: CanvasLayout, canvas: MarksCanvas) -> None:
    editor, view, scale = canvas.editor, canvas.editor.view, layout.scale
    front, back = editor.blockout.drawing(view)
    stroke(in_region(layout, back), (*BLOCKOUT[:3], 0.25), scale, joined=False)
    _edged(in_region(layout, front), BLOCKOUT, 1.2 * scale)
    for pair in editor.marks.pairs:  # How far each corner still is from its pixel.
        _edged(in_region(layout, [view.pixels(pair.point)[0], pair.pixel]), PLACED, scale)
    if canvas.hovered_corner and editor.tool == "pair":
        fill(circle(in_region(layout, view.pixels(canvas.hovered_corner))[0], 5 * scale), WANTED)


def _draw_marks(layout: CanvasLayout, canvas: MarksCanvas) -> None:
    marks, scale = canvas.editor.marks, layout.scale
    for line in marks.lines:
        _edged(in_region(layout, [line.start, line.end]), AXIS_COLORS[line.axis], 1.6 * scale)
    if marks.length:
        ends = in_region(layout, [marks.length.start, marks.length.end])
        _edged(ends, LENGTH, 1.6 * scale)
        x, y = ends.mean(0) + 10 * scale
        label(length_text(bpy.context.scene, marks.length.metres), x, y, 12 * scale, LENGTH)
    colors = {"pairs": PLACED, "length": LENGTH, "origin": WANTED}
    for handle, point in handles(layout, canvas.editor).items():
        color = colors.get(handle.group) or AXIS_COLORS[marks.lines[handle.number].axis]
        ring(point, 8 if handle == canvas.hovered else 6, WHITE if handle == canvas.hovered else color, scale)


def length_text(scene: Any, metres: float) -> str:
    system = scene.unit_settings.system
    return str(bpy.utils.units.to_string(system, "LENGTH", metres, precision=3))
