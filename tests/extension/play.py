"""Runs inside Blender: plays one story, a step per timer tick. Its arguments: FILE STORY FOLDER."""

import os
import runpy
import sys
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))


def steps():
    import window

    try:
        stories = runpy.run_path(sys.argv[-3])
        yield from stories.get("opening", window.opening)()
        yield from stories[sys.argv[-2]]()
    except Exception:
        window.save_screen("failed")
        raise


def tick(running=steps()):  # noqa: B008
    try:
        return next(running)
    except StopIteration:
        print("STORY ENDED", flush=True)
    except BaseException:
        traceback.print_exc()
    os._exit(0)


bpy.app.timers.register(tick, first_interval=0.5, persistent=True)
