"""Takes the manual's pictures of the sidebar in a real window: python tools/screenshots.py BLENDER

It needs Linux and xvfb-run. `example` is a story, which runs inside that Blender.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
SCREEN = 1400, 1040
STATES = ("welcome", "needs", "running")


def example() -> Iterator[float]:
    import bpy
    from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
    from window import click, folder, move, photograph, sidebar, until, view, window

    def shoot(name: str, part: Any) -> Iterator[float]:
        yield 2  # Thumbnails load in the background.
        yield from photograph(name)
        top = window().height - part.y - part.height
        box = (part.x, top, part.x + part.width, top + part.height)
        Image.open(folder / f"{name}.png").crop(box).save(folder / f"{name}.png")

    context: Any = bpy.context
    settings, camera = context.scene.design_loop, context.scene.camera
    context.scene.camera = None
    yield from shoot("needs", sidebar())
    settings.target, context.scene.camera = "", camera
    yield from shoot("welcome", sidebar())
    yield from click("design_loop.example")
    yield from move(100, 200)
    context.scene.design_loop.target, ui_state.has_new_image = (
        "//still_life.jpg",
        False,
    )  # Not a temporary folder's path.
    yield from until(lambda: ui_state.fraction > 0.2, 1500)
    yield from shoot("running", sidebar())
    yield from until(lambda: not ui_state.running, 1500)
    assert ui_state.state.status == "done", ui_state.state.message
    bpy.ops.design_loop.select_round(round=0)  # type: ignore[attr-defined]
    context.window_manager.design_loop.wipe = 52
    view().spaces.active.show_gizmo = False
    yield from shoot("sidebar", view())


def main(program: str, folder: Path) -> None:
    sys.path.insert(0, str(ROOT / "tests/extension"))
    from harness import Blender

    blender = Blender(program, folder, SCREEN).install()
    blender.play(
        blender.save_example() / "scene.blend", "example", folder, Path(__file__).resolve(), seconds=3000
    )
    shutil.copyfile(folder / "sidebar.png", ROOT / "docs/images/sidebar.png")
    panels = [Image.open(folder / f"{name}.png") for name in STATES]
    width = panels[0].width - 20  # Without the tabs.
    strip = Image.new("RGB", (width * len(panels), 355))
    for index, panel in enumerate(panels):
        strip.paste(panel, (width * index, 0))
    strip.save(ROOT / "docs/images/sidebar-states.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
