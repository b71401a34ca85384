"""A photo laid over the viewport to be marked by hand, which can be zoomed and panned.

An asset's corners and a camera's marks are both placed on one. Only one is open at a time.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import bpy

from ..panels import image_overlay, overlay_shapes
from ..panels.overlay_shapes import Color, Point
from .state import overlay_images
from .state.redraw import redraw, windows

K = TypeVar("K")

# In unscaled pixels.
MARGIN, CAPTION = 10, 30
PICK_RADIUS = 14
MAX_ZOOM = 16
ZOOM_STEP, TRACKPAD_ZOOM_PER_PIXEL = 1.3, 1.01
WHEEL = {
    "WHEELUPMOUSE": ZOOM_STEP,
    "WHEELDOWNMOUSE": 1 / ZOOM_STEP,
    "NUMPAD_PLUS": ZOOM_STEP,
    "NUMPAD_MINUS": 1 / ZOOM_STEP,
}
WANTED, PLACED = (1.0, 0.55, 0.1, 1.0), (0.3, 0.9, 0.45, 1.0)


@dataclass(kw_only=True)
class PhotoCanvas:
    """The photo with its zoom and pan. It is not Blender's data, so it outlives an undo."""

    photo: Path
    size: tuple[int, int]
    """The upright photo's, in its own pixels."""
    zoom: float = 1
    middle: Point = (0.5, 0.5)
    """The place on the photo that is in the middle of the view."""
    least_zoom: ClassVar[float] = 1
    inset: ClassVar[int] = 0
    """The side, in unscaled pixels, of a square at the top left that the photo keeps clear of."""


_open: list[tuple[PhotoCanvas, Any]] = []


def current() -> PhotoCanvas | None:
    return _open[0][0] if _open else None


def close() -> None:
    if not _open:
        return
    bpy.types.SpaceView3D.draw_handler_remove(_open.pop()[1], "WINDOW")
    for window in windows():
        window.cursor_modal_restore()
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set(None)
    redraw("WINDOW", "UI")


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
        self.side = min(canvas.inset * self.scale, (right - left) / 3)
        self.inset = (left, top - self.side, left + self.side, top)
        width, height = canvas.size
        # The photo goes beside the inset or below it, wherever it comes out larger.
        beside = (left + self.side + margin, margin, right, top - CAPTION * self.scale)
        below = (left, margin, right, top - max(self.side + margin, CAPTION * self.scale))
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

    def place_at(self, point: Point) -> Point:
        """The inverse of `at`."""
        (x, y), (width, height), middle = self.center, self.size, self.canvas.middle
        return middle[0] + (point[0] - x) / width, middle[1] - (point[1] - y) / height

    def on_photo(self, point: Point) -> Point | None:
        place = self.place_at(point)
        return place if min(place) >= 0 and max(place) <= 1 else None

    def on_inset(self, point: Point) -> bool:
        x0, y0, x1, y1 = self.inset
        return bool(x0 <= point[0] <= x1 and y0 <= point[1] <= y1)

    def pan(self, travel: Point) -> None:
        x, y = self.place_at((self.center[0] - travel[0], self.center[1] - travel[1]))
        self.canvas.middle = min(max(x, 0), 1), min(max(y, 0), 1)

    def zoom(self, factor: float, about: Point) -> None:
        canvas = self.canvas
        zoom = min(max(canvas.zoom * factor, canvas.least_zoom), MAX_ZOOM)
        share = canvas.zoom / zoom - 1
        self.pan(((about[0] - self.center[0]) * share, (about[1] - self.center[1]) * share))
        canvas.zoom, canvas.middle = zoom, canvas.middle if zoom > 1 else (0.5, 0.5)

    def nearest(self, points: Mapping[K, Point], to: Point, reach: float = PICK_RADIUS) -> K | None:
        key = min(points, key=lambda key: math.dist(points[key], to), default=None)
        return key if key is not None and math.dist(points[key], to) <= reach * self.scale else None

    def draw_photo(self) -> None:
        overlay_shapes.fill(overlay_shapes.rectangle(0, 0, *self.whole), overlay_shapes.GROUND)
        if isinstance(picture := overlay_images.loaded(self.canvas.photo), overlay_images.OverlayImage):
            image_overlay.draw(picture, (*self.at((0, 1)), *self.at((1, 0))))

    def draw_headline(self, text: str, color: Color) -> None:
        x, y = self.inset[2] + 1.5 * MARGIN * self.scale, self.inset[3] - 18 * self.scale
        overlay_shapes.label(text, x, y, 15 * self.scale, color)


class CanvasOperator:
    """The modal operator of a canvas. It zooms and pans, and hands keys and clicks to a subclass."""

    shortcuts: ClassVar[dict[str, str]]
    """The step that each key takes. Ctrl+Z takes "undo"."""
    hints: ClassVar[str]
    """For the status bar."""

    def is_wanted(self, context: Any) -> bool:
        """The canvas closes once this is false."""
        raise NotImplementedError

    def take_step(self, context: Any, step: str) -> None:
        raise NotImplementedError

    def press(self, layout: CanvasLayout, pointer: Point) -> Any:
        """Returns what the click has taken hold of, if anything."""
        raise NotImplementedError

    def drag(self, layout: CanvasLayout, held: Any, pointer: Point) -> None:
        raise NotImplementedError

    def release(self, held: Any) -> None:
        pass

    def hover(self, layout: CanvasLayout, pointer: Point) -> bool:
        """Returns whether the drawing has changed."""
        return False

    def open(self, context: Any, canvas: PhotoCanvas, draw: Callable[[], None]) -> set[Any]:
        close()
        _open.append((canvas, bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_PIXEL")))
        self._canvas, self._is_panning = canvas, False
        self._held: Any = None
        self._pointer: Point = (0, 0)
        context.workspace.status_text_set(self.hints)
        context.window_manager.modal_handler_add(self)
        redraw("WINDOW", "UI")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if current() is self._canvas:
            close()

    def modal(self, context: Any, event: Any) -> set[Any]:
        if current() is not self._canvas or not self.is_wanted(context):
            self.cancel(context)
            return {"FINISHED", "PASS_THROUGH"}
        area, over_photo = viewport_at(context.screen, event.mouse_x, event.mouse_y)
        if self._held or self._is_panning:  # A drag goes on over the sidebar, and beyond the viewport.
            area, over_photo = viewport_at(context.screen, *self._pressed_at)[0], True
        if over_photo:
            context.window.cursor_modal_set("CROSSHAIR")
        else:
            context.window.cursor_modal_restore()
        if area is None or event.type.startswith("TIMER"):
            return {"PASS_THROUGH"}
        step = "undo" if event.type == "Z" and (event.ctrl or event.oskey) else self.shortcuts.get(event.type)
        if step and event.value == "PRESS":
            self._let_go()
            self.take_step(context, step)
        elif not over_photo:
            return {"PASS_THROUGH"}
        elif self._point(CanvasLayout(area, self._canvas), event):
            redraw("WINDOW", "UI")
        return {"RUNNING_MODAL"}

    def _let_go(self) -> None:
        if self._held:
            self.release(self._held)
        self._held = None

    def _point(self, layout: CanvasLayout, event: Any) -> bool:
        """Returns whether the drawing has changed."""
        before, pointer = self._pointer, layout.local(event.mouse_x, event.mouse_y)
        travel = event.mouse_x - event.mouse_prev_x, event.mouse_y - event.mouse_prev_y
        if event.type in WHEEL and event.value == "PRESS":
            layout.zoom(WHEEL[event.type], pointer)
        elif event.type == "TRACKPADZOOM":
            layout.zoom(TRACKPAD_ZOOM_PER_PIXEL ** travel[0], pointer)
        elif event.type == "TRACKPADPAN":
            layout.pan(travel)
        elif event.type == "HOME":
            self._canvas.zoom, self._canvas.middle = 1, (0.5, 0.5)
        elif event.type in ("MIDDLEMOUSE", "RIGHTMOUSE"):
            self._is_panning, self._pressed_at = event.value == "PRESS", (event.mouse_x, event.mouse_y)
        elif event.type == "LEFTMOUSE" and event.value == "PRESS":
            self._held, self._pressed_at = self.press(layout, pointer), (event.mouse_x, event.mouse_y)
        elif event.type == "LEFTMOUSE" and self._held:
            self._let_go()
        elif event.type != "MOUSEMOVE":
            return False
        elif self._is_panning:
            layout.pan((pointer[0] - before[0], pointer[1] - before[1]))
        elif self._held:
            self.drag(layout, self._held, pointer)
        else:
            return self.hover(layout, pointer)
        self._pointer = pointer
        return True


def step_button(layout: Any, operator: str, step: str, *, enabled: bool = True, **looks: Any) -> None:
    """A button in the sidebar for one of a canvas's steps."""
    cell = layout.row(align=True)
    cell.enabled = enabled
    cell.operator(operator, **looks).step = step
