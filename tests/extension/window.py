"""Runs inside Blender: a user's hands and eyes. Each action is a generator that yields seconds to wait."""

import os
import sys
import time
from pathlib import Path

import bpy
from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
from PIL import Image

folder = Path(sys.argv[-1])
ROW = 16
"""Pixels between looks while searching; no button is lower."""
_last_seen = {}


def window():
    return bpy.context.window_manager.windows[0]


def view():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def sidebar():
    return next(region for region in view().regions if region.type == "UI")


def move(x, y):
    window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield 0.001


def press(key, x=400, y=500, **modifiers):
    for kind, value in (("MOUSEMOVE", "NOTHING"), ("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window().event_simulate(kind, value, x=x, y=y, **modifiers)
        yield 0.05


def drag(start, end):
    """With the left button, between two points of the window."""
    middle = [(a + b) // 2 for a, b in zip(start, end, strict=True)]
    events = [("MOUSEMOVE", "NOTHING", start)] * 2 + [("LEFTMOUSE", "PRESS", start)]
    events += [("MOUSEMOVE", "NOTHING", middle), ("MOUSEMOVE", "NOTHING", end), ("LEFTMOUSE", "RELEASE", end)]
    for kind, value, (x, y) in events:
        window().event_simulate(kind, value, x=x, y=y)
        yield 0.01


def under_pointer():
    """The sidebar's hovered button, as Python would call it, or its property's path."""
    with bpy.context.temp_override(window=window(), area=view(), region=sidebar()):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            return bpy.context.window_manager.clipboard
        return bpy.context.property[1] if bpy.context.property else ""


def find(button, across=0.4):
    """Run the pointer down the sidebar until it is on a button whose command or path has these words."""
    region = sidebar()
    x, top, seen = region.x + int(region.width * across), region.y + region.height, {}
    region.tag_redraw()
    yield 0.05
    for down in [*_last_seen.get(button, ()), *range(40, region.height, ROW)]:
        yield from move(x, top - down)
        yield 0.001
        if button in (found := under_pointer()):
            _last_seen[button] = [down]
            return x, top - down
        seen[found] = None
    raise AssertionError(f"no button {button} among {list(seen)}")


def click(button, across=0.4):
    """As in `click("design_loop.restore(round=0)")`. `across` is a share of the sidebar's width."""
    yield from press("LEFTMOUSE", *(yield from find(button, across)))


def write(text):
    """Type letters into the field that was clicked, and confirm."""
    for letter in text:
        key = "SPACE" if letter == " " else letter.upper()
        window().event_simulate(key, "PRESS", unicode=letter)
        window().event_simulate(key, "RELEASE")
    yield from press("RET")


def scroll(wheel):
    """The sidebar, to its end. The pointer is at its edge, where no list takes the wheel."""
    region = sidebar()
    x, y = region.x + 11, region.y + region.height - 200
    yield from move(x, y)
    for _ in range(20):
        window().event_simulate(wheel, "PRESS", x=x, y=y)
    yield 0.1


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, (
            ui_state.stage,
            ui_state.problem,
            ui_state.state and ui_state.state.message,
        )
        yield 0.05


def photograph(name):
    view().tag_redraw()
    for _ in range(3):
        yield 0.1
    save_screen(name)


def save_screen(name):
    """From the virtual screen's own memory; Blender's screenshots of it come out black."""
    size = window().width, window().height
    pixels = (folder / "Xvfb_screen0").read_bytes()[-size[0] * size[1] * 4 :]
    Image.frombytes("RGB", size, pixels, "raw", "BGRX").save(folder / f"{name}.png", compress_level=1)


def show_sidebar():
    view().spaces.active.show_region_ui = True
    yield from until(lambda: sidebar().active_panel_category not in ("", "UNSUPPORTED"))
    sidebar().active_panel_category = "Design Loop"
    sidebar().tag_redraw()
    yield 0.1


def opening():
    """Every story starts so: the sidebar open, a view through the camera, and the target chosen."""
    view_settings = bpy.context.preferences.view
    view_settings.show_tooltips, view_settings.smooth_view = False, 0
    bpy.context.preferences.system.viewport_aa = "OFF"  # Software drawing is slow enough without.
    yield from press("ESC")
    view().spaces.active.region_3d.view_perspective = "CAMERA"
    yield from show_sidebar()
    bpy.context.scene.design_loop.target = "//target.png"
    yield 0.1


def children():
    return [int(pid) for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]
