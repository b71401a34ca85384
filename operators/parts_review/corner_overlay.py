"""The photo over the viewport while its corners are clicked, with a sketch of the one that is wanted."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import blf
import bpy

from ...panels import image_overlay
from ...panels.image_overlay import gpu
from ...pipeline.asset.review import tags
from ..state import overlay_images
from ..state.overlay_images import OverlayImage

if TYPE_CHECKING:
    from ...pipeline.asset.review.corners import BoxCorner, CornerPicker

Point = tuple[float, float]
Color = tuple[float, float, float, float]

# In unscaled pixels.
SKETCH, MARGIN, CAPTION = 170, 10, 30
PICK_RADIUS = 14
MAX_ZOOM = 16
WANTED, PLACED = (1.0, 0.55, 0.1, 1.0), (0.3, 0.9, 0.45, 1.0)
WHITE, BLACK, GROUND = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0), (0.11, 0.11, 0.11, 1.0)


@dataclass
class PhotoCanvas:
    """The photo being clicked, with its zoom and pan. It is not Blender's data, so it outlives an undo."""

    run_id: str
    photo: Path
    picker: "CornerPicker"
    zoom: float = 1
    middle: Point = (0.5, 0.5)
    """The place on the photo that is in the middle of the view."""


_open: list[tuple[PhotoCanvas, Any]] = []


def open_canvas(run_id: str, photo: Path, picker: "CornerPicker") -> PhotoCanvas:
    close()
    canvas = PhotoCanvas(run_id, photo, picker)
    _open.append((canvas, bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL")))
    return canvas


def close() -> bool:
    """Returns whether it was open."""
    if not _open:
        return False
    bpy.types.SpaceView3D.draw_handler_remove(_open.pop()[1], "WINDOW")
    return True


def is_open(canvas: PhotoCanvas) -> bool:
    return any(canvas is other for other, _ in _open)


def shown(scene: Any) -> PhotoCanvas | None:
    return next((canvas for canvas, _ in _open if canvas.run_id == scene.get(tags.REVIEW)), None)


def viewport_at(screen: Any, x: int, y: int) -> tuple[Any, bool]:
    """The 3D Viewport at a point of the window, and whether the point is clear of its toolbars."""

    def holds(one: Any) -> bool:
        return bool(one.x <= x < one.x + one.width and one.y <= y < one.y + one.height)

    area: Any = next((area for area in screen.areas if area.type == "VIEW_3D" and holds(area)), None)
    return area, bool(area) and [region.type for region in area.regions if holds(region)] == ["WINDOW"]


class CanvasLayout:
    """Where things are in one viewport, in its main region's pixels. It lasts for one event or drawing."""

    def __init__(self, area: Any, canvas: PhotoCanvas) -> None:
        context: Any = bpy.context
        regions = {region.type: region for region in area.regions}
        main, self.canvas, self.scale = regions["WINDOW"], canvas, context.preferences.system.ui_scale or 1
        self.origin, self.whole, margin = (main.x, main.y), (main.width, main.height), MARGIN * self.scale
        left = max(regions["TOOLS"].x + regions["TOOLS"].width - main.x, 0) + margin
        sidebar = regions["UI"]
        right = (sidebar.x - main.x if sidebar.width > 1 and sidebar.x > main.x else main.width) - margin
        bars = [
            r.y - main.y for r in area.regions if "HEADER" in r.type and r.height > 1 and r.y > main.y + 99
        ]
        top = min([main.height, *bars]) - margin
        self.side = min(SKETCH * self.scale, (right - left) / 3)
        self.sketch = (left, top - self.side, left + self.side, top)
        width, height = canvas.picker.size
        # The photo goes beside the sketch or below it, wherever it comes out larger.
        beside = (left + self.side + margin, margin, right, top - CAPTION * self.scale)
        below = (left, margin, right, top - self.side - margin)
        fitting, (x0, y0, x1, y1) = max(
            (min((r[2] - r[0]) / width, (r[3] - r[1]) / height), r) for r in (beside, below)
        )
        self.center = ((x0 + x1) / 2, (y0 + y1) / 2)
        self.size = tuple(max(fitting, 1e-6) * canvas.zoom * side for side in (width, height))

    def local(self, x: float, y: float) -> Point:
        return x - self.origin[0] + 0.5, y - self.origin[1] + 0.5

    def at(self, place: Point) -> Point:
        """From a point of the photo, in shares of its size from the top left, to the region's pixels."""
        (x, y), (width, height), middle = self.center, self.size, self.canvas.middle
        return x + (place[0] - middle[0]) * width, y - (place[1] - middle[1]) * height

    def _place(self, point: Point) -> Point:
        """The inverse of `at`."""
        (x, y), (width, height), middle = self.center, self.size, self.canvas.middle
        return middle[0] + (point[0] - x) / width, middle[1] - (point[1] - y) / height

    def on_photo(self, point: Point) -> Point | None:
        place = self._place(point)
        return place if min(place) >= 0 and max(place) <= 1 else None

    def on_sketch(self, point: Point) -> bool:
        x0, y0, x1, y1 = self.sketch
        return bool(x0 <= point[0] <= x1 and y0 <= point[1] <= y1)

    def pan(self, travel: Point) -> None:
        x, y = self._place((self.center[0] - travel[0], self.center[1] - travel[1]))
        self.canvas.middle = min(max(x, 0), 1), min(max(y, 0), 1)

    def zoom(self, factor: float, about: Point) -> None:
        canvas = self.canvas
        zoom = min(max(canvas.zoom * factor, 1), MAX_ZOOM)
        share = canvas.zoom / zoom - 1
        self.pan(((about[0] - self.center[0]) * share, (about[1] - self.center[1]) * share))
        canvas.zoom, canvas.middle = zoom, canvas.middle if zoom > 1 else (0.5, 0.5)

    def marked(self) -> dict["BoxCorner", Point]:
        return {corner: self.at(place) for corner, place in self.canvas.picker.marks.items()}

    def boxes(self) -> dict[str, Any]:
        """Each sketched part's corners in pixels, with their depth towards the eye."""
        x0, y0, x1, y1 = self.sketch
        middle = ((x0 + x1) / 2, (y0 + y1) / 2, 0)
        return {name: box * 0.8 * self.side + middle for name, box in self.canvas.picker.sketch().items()}

    def sketched(self) -> dict["BoxCorner", Point]:
        boxes = self.boxes()
        return {c: tuple(boxes[c.part][c.index, :2]) for c in self.canvas.picker.wanted}

    def nearest(
        self, points: dict["BoxCorner", Point], to: Point, reach: float = PICK_RADIUS
    ) -> "BoxCorner | None":
        corner = min(points, key=lambda corner: math.dist(points[corner], to), default=None)
        return corner if corner and math.dist(points[corner], to) <= reach * self.scale else None


def _fill(points: list[Point], color: Color) -> None:
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", color)
    fan: Any = [(0, index, index + 1) for index in range(1, len(points) - 1)]
    positions: Any = {"pos": [(float(x), float(y)) for x, y in points]}
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "TRIS", positions, indices=fan).draw(shader)
    gpu.state.blend_set("NONE")


def _stroke(points: list[Point], color: Color, width: float) -> None:
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    for name, value in {
        "color": color,
        "lineWidth": width,
        "viewportSize": gpu.state.viewport_get()[2:],
    }.items():
        shader.uniform_float(name, value)
    positions: Any = {"pos": [(float(x), float(y), 0) for x, y in points]}
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "LINE_STRIP", positions).draw(shader)
    gpu.state.blend_set("NONE")


def _rectangle(x0: float, y0: float, x1: float, y1: float) -> list[Point]:
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def _circle(center: Point, radius: float) -> list[Point]:
    turns = (step * math.tau / 20 for step in range(21))
    return [(center[0] + radius * math.cos(turn), center[1] + radius * math.sin(turn)) for turn in turns]


def _label(text: str, x: float, y: float, points: float, color: Color = WHITE) -> None:
    """On a dark plate, so that it can be read on any photo."""
    blf.size(0, points)
    pad = points / 3
    _fill(
        _rectangle(x - pad, y - 1.4 * pad, x + blf.dimensions(0, text)[0] + pad, y + points),
        (*GROUND[:3], 0.97),
    )
    blf.position(0, x, y, 0)
    blf.color(0, *color)
    blf.draw(0, text)


def _draw() -> None:
    context: Any = bpy.context
    if not (canvas := shown(context.scene)):
        return
    layout, picker = CanvasLayout(context.area, canvas), canvas.picker
    scale, marked = layout.scale, layout.marked()
    _fill(_rectangle(0, 0, *layout.whole), GROUND)
    if isinstance(picture := overlay_images.loaded(canvas.photo), OverlayImage):
        image_overlay.draw(picture, (*layout.at((0, 1)), *layout.at((1, 0))))
    for a, b in itertools.combinations(marked, 2):
        if a.part == b.part and (a.index ^ b.index).bit_count() == 1:  # An edge of the box.
            _stroke([marked[a], marked[b]], (*PLACED[:3], 0.6), 1.2 * scale)
    for corner, point in marked.items():
        _stroke(_circle(point, 6 * scale), BLACK, 3.5 * scale)
        _stroke(_circle(point, 6 * scale), WANTED if corner == picker.current else PLACED, 1.5 * scale)
        _label(str(picker.wanted.index(corner) + 1), point[0] + 13 * scale, point[1] + 9 * scale, 11 * scale)
    _draw_sketch(layout)
    x, y = layout.sketch[2] + 1.5 * MARGIN * scale, layout.sketch[3] - 18 * scale
    _label(picker.headline, x, y, 15 * scale, WANTED if picker.current else WHITE)


def _draw_sketch(layout: CanvasLayout) -> None:
    from ...pipeline.asset.review.proxy_shapes import FACES

    picker, scale, boxes = layout.canvas.picker, layout.scale, layout.boxes()
    _fill(_rectangle(*layout.sketch), (0.19, 0.19, 0.19, 1))
    for index, (name, box) in enumerate(boxes.items()):
        asked = name == picker.current.part if picker.current else index == 0
        for number, face in enumerate(FACES):
            if box[list(face), 2].mean() > box[:, 2].mean():
                outline, grey = [tuple(box[k, :2]) for k in face], (0.36, 0.46, 0.56)[number // 2]
                _fill(
                    outline, (grey, grey, grey * (1.25 if asked else 1), 1 if asked or index == 0 else 0.12)
                )
                _stroke([*outline, outline[0]], (1, 1, 1, 0.95 if asked else 0.25), scale)
    sketched = layout.sketched()
    for corner, point in sketched.items():
        hidden = corner.index == boxes[corner.part][:, 2].argmin()
        color = PLACED if corner in picker.marks else WHITE
        _fill(_circle(point, 3 * scale), (*color[:3], 0.12 if hidden else 1))
    if picker.current:
        _fill(_circle(sketched[picker.current], 5 * scale), WANTED)
        _stroke(_circle(sketched[picker.current], 10 * scale), WANTED, 2 * scale)
