"""Takes the manual's pictures of the sidebar and the reports: python tools/screenshots.py BLENDER

It needs Linux, xvfb-run and chromium. `goals` and `example` are stories, which run inside that Blender.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs/images"
SCREEN, TALL_SCREEN, PAGE = (1200, 900), (1500, 1400), (1100, 1000)
VIEWPORT = (0, 28, 990, 810)
"""The 3D Viewport's box on `SCREEN`."""
STATES, STATE_HEIGHT, TABS_WIDTH = ("welcome", "look", "camera", "running"), 470, 20
CABINET_MARKS = {
    "X": [((170, 81), (454, 116)), ((192, 357), (449, 427))],
    "Y": [((454, 116), (531, 81)), ((449, 427), (513, 363))],
    "Z": [((530, 95), (514, 340)), ((453, 130), (443, 400))],
    "H": [((513, 363), (531, 81))],
    "O": [((449, 427), (449, 427))],
}
"""By a tool's key, the drags on the example's photo."""


def shoot(name: str, part: Any) -> Iterator[float]:
    from window import folder, move, photograph, window

    yield from move(100, 200)
    yield 2  # Thumbnails load in the background.
    yield from photograph(name)
    top = window().height - part.y - part.height
    box = (part.x, top, part.x + part.width, top + part.height)
    Image.open(folder / f"{name}.png").crop(box).save(folder / f"{name}.png")


def goals() -> Iterator[float]:
    import bpy
    from bl_ext.user_default.design_loop.operators.camera_marks import overlay
    from bl_ext.user_default.design_loop.operators.photo_canvas import CanvasLayout
    from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
    from window import click, drag, folder, press, sidebar, until, view

    context: Any = bpy.context
    settings = context.scene.design_loop
    for name in ("still_life.jpg", "cabinet.jpg"):
        shutil.copy(ROOT / "examples" / name, folder)
    for name, goal, target in (
        ("welcome", "scene", ""),
        ("look", "look", "//still_life.jpg"),
        ("camera", "camera", "//cabinet.jpg"),
    ):
        settings.goal, settings.target = goal, target
        yield from shoot(name, sidebar())
    for obj in context.scene.objects:
        obj.hide_set(True)
    yield from click("design_loop.mark_camera")
    layout = CanvasLayout(view(), overlay.shown())
    context.window_manager.design_loop_marks.known_length = 0.9
    for key, drags in CABINET_MARKS.items():
        yield from press(key)
        for ends in drags:
            yield from drag(*(overlay.in_region(layout, ends) + layout.origin).astype(int).tolist())
    yield from press("A")
    yield from shoot("camera-marks", view())
    yield from press("ESC")
    settings.goal, settings.target = "scene", "//target.png"
    yield from click("design_loop.run")
    yield from until(lambda: ui_state.fraction > 0.1)
    yield from shoot("running", sidebar())


def example() -> Iterator[float]:
    import bpy
    from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
    from window import click, folder, until, view

    context: Any = bpy.context
    context.scene.design_loop.target = ""
    yield from click("design_loop.example")
    context.scene.design_loop.target = "//still_life.jpg"  # Not a temporary folder's path.
    ui_state.jobs_with_new_image.clear()
    yield from until(lambda: not ui_state.running, 2500)
    assert ui_state.state.status == "done", ui_state.state.message
    shutil.copy(ui_state.folder / "report.html", folder)
    context.scene.design_loop.is_example = False  # Its explanation would push the changes off the screen.
    display = context.window_manager.design_loop
    display.reference, display.wipe = "before", 52
    yield from shoot("sidebar", view())


def side_by_side(pictures: list[Any], width: int, height: int) -> Image.Image:
    strip = Image.new("RGB", (width * len(pictures), height))
    for index, picture in enumerate(pictures):
        strip.paste(picture, (width * index, 0))
    return strip


def page_picture(page: Path) -> Image.Image:
    out = page.with_suffix(".png")
    options = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--window-size={PAGE[0]},{PAGE[1]}"]
    subprocess.run(
        ["chromium", *options, f"--screenshot={out}", page.as_uri()], check=True, capture_output=True
    )
    return Image.open(out)


def save_pictures(goals_in: Path, example_in: Path, parts_in: Path) -> None:
    """From the folders that the three stories were played in."""
    shutil.copyfile(goals_in / "camera-marks.png", IMAGES / "camera-marks.png")
    shutil.copyfile(example_in / "sidebar.png", IMAGES / "sidebar.png")
    panels = [Image.open(goals_in / f"{name}.png") for name in STATES]
    side_by_side(panels, panels[0].width - TABS_WIDTH, STATE_HEIGHT).save(
        IMAGES / "sidebar-states.png", optimize=True
    )
    for name in ("parts-corners.png", "parts-viewport.png"):
        Image.open(parts_in / name).crop(VIEWPORT).save(IMAGES / name, optimize=True)
    pages = [example_in / "report.html", next(parts_in.glob(".blender-loop/photo/001/report.html"))]
    # Not a temporary folder's path.
    pages[1].write_bytes(pages[1].read_bytes().replace(f"{parts_in}/".encode(), b""))
    side_by_side(list(map(page_picture, pages)), *PAGE).save(IMAGES / "report.jpg", quality=80)


def main(program: str, folder: Path) -> None:
    sys.path[:0] = [str(ROOT / "tests/extension"), str(ROOT / "tests")]
    from harness import Blender
    from support.product_photo import photograph_microwave

    blender, here = Blender(program, folder).install(), Path(__file__).resolve()
    blender.save_example()
    stories = {"goals": here, "example": here, "by_hand": ROOT / "tests/extension/stories_parts.py"}
    for story, file in stories.items():
        (place := folder / story).mkdir()
        for name in ("scene.blend", "target.png"):
            shutil.copy(folder / name, place)
        if story == "by_hand":
            photograph_microwave(place)
        blender.screen = TALL_SCREEN if story == "example" else SCREEN
        blender.play(place / "scene.blend", story, place, file, seconds=3000)
    save_pictures(*(folder / story for story in stories))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
