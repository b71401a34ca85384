"""Matches scenes to photographs with no model, as a user does, and says how each run ended.

    python tools/benchmarks/photos.py --out DIR PHOTO...               five scenes that show none of them
    python tools/benchmarks/photos.py --out DIR --scene FILE PHOTO     a scene that was built for the photo

With `--scene`, DIR gets `before.png` and `after.png`, to compare with the photo.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bpy
from fit_scenes import SCENES
from timing import apply, here

STILL_LIFE = Path(__file__).parents[2] / "examples" / "still_life.json"


def unrelated_scenes(out: Path) -> Iterator[Path]:
    def still_life() -> None:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        apply(json.loads(STILL_LIFE.read_text(encoding="utf-8"))["commands"], out)

    builders: dict[str, Callable[[], object]] = {
        "startup": lambda: bpy.ops.wm.read_homefile(use_factory_startup=True),
        "still_life": still_life,
        **{name: SCENES[name] for name in ("tabletop", "market", "lounge")},
    }
    for name, build in builders.items():
        build()
        bpy.ops.wm.save_as_mainfile(filepath=str(out / f"{name}.blend"))
        yield out / f"{name}.blend"


def match(scene: Path, photo: Path, out: Path) -> str:
    """A row of the table."""
    started = time.perf_counter()
    reply = here(out, "match", scene, "--target", photo, "--out", out / "result.blend")
    seconds = time.perf_counter() - started
    changes = sum(len(round_["transactions"]) for round_ in read_state(Path(reply["run"]))["rounds"])
    return f"| {scene.stem} | {photo.stem} | {reply['exit_reason']} | {changes} | {seconds:.0f} |"


def read_state(run: Path) -> dict:
    return json.loads((run / "state.json").read_text(encoding="utf-8"))


def render(scene: Path, path: Path) -> None:
    """With the scene's own settings."""
    bpy.ops.wm.open_mainfile(filepath=str(scene))
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--scene", type=Path)
    parser.add_argument("photos", nargs="+", type=Path)
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    # Blender logs every render to standard output.
    report = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    print("| Scene | Photo | Ending | Transactions | Seconds |\n|---|---|---|---|---|", file=report)
    for scene in [arguments.scene.resolve()] if arguments.scene else unrelated_scenes(out):
        for photo in arguments.photos:
            print(match(scene, photo.resolve(), out), file=report)
    if arguments.scene:
        render(arguments.scene.resolve(), out / "before.png")
        render(out / "result.blend", out / "after.png")


if __name__ == "__main__":
    main()
    sys.stderr.flush()
    os._exit(0)  # The bpy module can hang on the way out.
