"""The photo over the viewport while its corners are clicked, with a sketch of the one that is wanted."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import bpy

from ...panels.overlay_shapes import WHITE, Point, circle, fill, label, rectangle, ring, stroke
from ...pipeline.asset.review import tags
from .. import photo_canvas
from ..photo_canvas import PLACED, WANTED, CanvasLayout, PhotoCanvas

if TYPE_CHECKING:
    from ...pipeline.asset.review.corners import BoxCorner, CornerPicker


@dataclass(kw_only=True)
class CornerCanvas(PhotoCanvas):
    run_id: str
    picker: "CornerPicker"
    inset: ClassVar[int] = 170


def shown(scene: Any) -> CornerCanvas | None:
    canvas = photo_canvas.current()
    return canvas if isinstance(canvas, CornerCanvas) and canvas.run_id == scene.get(tags.REVIEW) else None


def marked(layout: CanvasLayout, picker: "CornerPicker") -> dict["BoxCorner", Point]:
    return {corner: layout.at(place) for corner, place in picker.marks.items()}


def _boxes(layout: CanvasLayout, picker: "CornerPicker") -> dict[str, Any]:
    """Each sketched part's corners in pixels, with their depth towards the eye."""
    x0, y0, x1, y1 = layout.inset
    middle = ((x0 + x1) / 2, (y0 + y1) / 2, 0)
    return {name: box * 0.8 * layout.side + middle for name, box in picker.sketch().items()}


def sketched(layout: CanvasLayout, picker: "CornerPicker") -> dict["BoxCorner", Point]:
    boxes = _boxes(layout, picker)
    return {c: tuple(boxes[c.part][c.index, :2]) for c in picker.wanted}


def draw() -> None:
    context: Any = bpy.context
    if not (canvas := shown(context.scene)):
        return
    layout, picker = CanvasLayout(context.area, canvas), canvas.picker
    scale, points = layout.scale, marked(layout, picker)
    layout.draw_photo()
    for a, b in itertools.combinations(points, 2):
        if a.part == b.part and (a.index ^ b.index).bit_count() == 1:  # An edge of the box.
            stroke([points[a], points[b]], (*PLACED[:3], 0.6), 1.2 * scale)
    for corner, point in points.items():
        ring(point, 6, WANTED if corner == picker.current else PLACED, scale)
        label(str(picker.wanted.index(corner) + 1), point[0] + 13 * scale, point[1] + 9 * scale, 11 * scale)
    _draw_sketch(layout, picker)
    layout.draw_headline(picker.headline, WANTED if picker.current else WHITE)


def _draw_sketch(layout: CanvasLayout, picker: "CornerPicker") -> None:
    from ...pipeline.asset.review.proxy_shapes import FACES

    scale, boxes = layout.scale, _boxes(layout, picker)
    fill(rectangle(*layout.inset), (0.19, 0.19, 0.19, 1))
    for index, (name, box) in enumerate(boxes.items()):
        asked = name == picker.current.part if picker.current else index == 0
        for number, face in enumerate(FACES):
            if box[list(face), 2].mean() > box[:, 2].mean():
                outline, grey = [tuple(box[k, :2]) for k in face], (0.36, 0.46, 0.56)[number // 2]
                fill(outline, (grey, grey, grey * (1.25 if asked else 1), 1 if asked or index == 0 else 0.12))
                stroke([*outline, outline[0]], (1, 1, 1, 0.95 if asked else 0.25), scale)
    points = sketched(layout, picker)
    for corner, point in points.items():
        hidden = corner.index == boxes[corner.part][:, 2].argmin()
        color = PLACED if corner in picker.marks else WHITE
        fill(circle(point, 3 * scale), (*color[:3], 0.12 if hidden else 1))
    if picker.current:
        fill(circle(points[picker.current], 5 * scale), WANTED)
        stroke(circle(points[picker.current], 10 * scale), WANTED, 2 * scale)
