"""How long the add-on keeps a real Blender's window waiting: python tools/benchmarks/window.py BLENDER

It needs Linux and xvfb-run. The functions that yield are stories, which run inside that Blender.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
MARK = "RESULT "
ENABLE = f"""
import importlib.util, os, sys, time
started = time.perf_counter(), time.thread_time()
spec = importlib.util.spec_from_file_location("design_loop", sys.argv[-1])
sys.modules["design_loop"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
package.register()
print("{MARK}", time.perf_counter() - started[0], time.thread_time() - started[1], flush=True)
os._exit(0)
"""
Story = Iterator[float]
Sample = tuple[float, float, str]
"""Seconds on the clock, seconds of the interface thread's own CPU time, and what was being done."""


def clock(owner: Any, name: str, samples: list[Sample], label: Callable[[], str]) -> None:
    function = getattr(owner, name)

    def clocked(*arguments: Any) -> Any:
        doing, started = label(), (time.perf_counter(), time.thread_time())
        try:
            return function(*arguments)
        finally:
            samples.append((time.perf_counter() - started[0], time.thread_time() - started[1], doing))

    setattr(owner, name, clocked)


def opening() -> Story:
    """In place of the usual one, which would show the tab before the clocks are set."""
    yield 0


def measured_run(*, attend: Callable[[], Story] | None = None) -> Story:
    """Load the pipeline as showing the tab does, start a match, and follow the run with the target shown."""
    import bpy
    import window
    from bl_ext.user_default.design_loop.operators import run, session
    from bl_ext.user_default.design_loop.operators.state import overlay_images
    from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state

    samples: dict[str, list[Sample]] = {"loading": [], "click": [], "ticks": []}
    clock(session.warm_up, "step", samples["loading"], lambda: f"piece {len(samples['loading'])}")
    clock(session, "_tick", samples["ticks"], lambda: ui_state.stage)
    clock(overlay_images, "_read", samples["ticks"], lambda: "reading a picture")
    operator = run.DESIGN_LOOP_OT_run
    click: Any = type("Click", (), {"execute": operator.execute})
    clock(click, "execute", samples["click"], lambda: "click")
    operator.execute = lambda self, context: click.execute(self, context)  # Blender counts the arguments.
    yield from window.opening()
    yield from window.until(lambda: ui_state.scene_signature)
    manager: Any = bpy.context.window_manager
    manager.design_loop.compare, manager.design_loop.against = "wipe", "round"
    yield from window.click("design_loop.run")
    yield from window.until(lambda: samples["click"])
    if attend:
        yield from attend()
    else:
        yield from window.until(lambda: not ui_state.running, 900)
        assert ui_state.state.status == "done", ui_state.state.message
    print(MARK + json.dumps(samples), flush=True)


def small() -> Story:
    yield from measured_run()


def crowded() -> Story:
    import bpy

    scene: Any = bpy.context.scene
    place = random.Random(1).uniform
    while len(scene.objects) < 2_000:
        crumb = bpy.data.objects.new("Crumb", bpy.data.objects["Cube"].data.copy())
        crumb.scale, crumb.location = [0.02] * 3, (place(-9, 9), place(-9, 9), -0.98)
        scene.collection.objects.link(crumb)
    yield from measured_run()


def built() -> Story:
    """A scripted builder makes the example's still life, of some thirty objects, in one transaction."""
    import bpy
    import stories
    from bl_ext.user_default.design_loop.operators.state import preferences

    def attend() -> Story:
        commands = json.loads((ROOT / "examples/still_life.json").read_text())["commands"][:-1]
        gap = {"subject": "Vase", "aspect": "missing", "difference": "The target has a tall red one."}
        yield from stories.answer("inspector", {"gaps": [gap]})
        yield from stories.answer("builder", {"plan": "Scripted.", "commands": commands})
        yield from stories.until(lambda: "fitting" in stories.ui_state.stage)
        bpy.ops.design_loop.cancel()  # type: ignore[attr-defined]
        yield 0.5

    preferences.current().provider = "mailbox"
    yield from measured_run(attend=attend)


def dense() -> Story:
    import bpy

    bpy.ops.mesh.primitive_grid_add(x_subdivisions=1_999, y_subdivisions=1_999, location=(0, 0, -2))
    grid: Any = bpy.context.object
    grid.display_type = "BOUNDS"  # Software drawing could not keep up.
    yield from measured_run(attend=opening)


def _longest(samples: list[Sample]) -> str:
    wall, cpu = (max(samples, key=lambda sample: sample[column]) for column in (0, 1))
    return f"{wall[0] * 1e3:.0f} ms ({wall[2]}); CPU {cpu[1] * 1e3:.0f} ms ({cpu[2]})"


def main(program: str, folder: Path, stories: list[str]) -> None:
    sys.path.insert(0, str(ROOT / "tests/extension"))
    from harness import Blender

    blender = Blender(program, folder).install()
    scene, package = blender.save_example() / "scene.blend", next(folder.rglob("design_loop/__init__.py"))
    (folder / "bare").mkdir()
    bare = Blender(program, folder / "bare")
    outputs = (bare("--background", "--python-expr", ENABLE, "--", package).stdout for _ in range(5))
    times = [map(float, output.partition(MARK)[2].split()[:2]) for output in outputs]
    wall, cpu = (statistics.median(column) * 1e3 for column in zip(*times, strict=True))
    print(f"Enabling, median of 5: {wall:.0f} ms; CPU {cpu:.0f} ms")
    blender("--background", "--command", "design_loop", "doctor", "--dir", folder)  # Python compiles it once.
    for story in stories:
        output = blender.play(scene, story, folder, Path(__file__).resolve(), seconds=1000)
        samples = json.loads(output.partition(MARK)[2].splitlines()[0])
        print(f"{story}\n  longest piece of loading: {_longest(samples['loading'])}")
        print(f"  click: {_longest(samples['click'])}")
        ticks = samples["ticks"]
        if story != "dense":
            print(f"  longest of {len(ticks)} ticks: {_longest(ticks)}", flush=True)
        if story in ("small", "crowded"):  # The others stop early.
            wall, cpu = (
                sorted(tick[side] for tick in ticks)[len(ticks) * 99 // 100] * 1e3 for side in (0, 1)
            )
            print(f"  99% of ticks within: {wall:.1f} ms; CPU {cpu:.1f} ms", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary), sys.argv[2:] or ["small", "crowded", "built", "dense"])
