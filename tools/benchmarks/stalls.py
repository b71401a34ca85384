"""The longest ticks of dense rounds in a window: python tools/benchmarks/stalls.py [RUN_FOLDER | PIECES]

It applies the builds of a copy of that run, or else the scene of `dense.py` twice, and then goes back one
build and forward again. There is no window, so drawing is left out. Times are of the main thread's processor.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import dense
from design_loop.pipeline.blender import files
from design_loop.pipeline.runtime.context import RunOptions
from design_loop.pipeline.runtime.control import launch
from design_loop.pipeline.runtime.live_scene import LiveScene
from design_loop.schemas.calls import Connection
from design_loop.schemas.state import Limits, MatchOptions
from design_loop.schemas.transactions import Transaction

USUAL_PIECES = 8


def builds(argument: str, folder: Path) -> list[Transaction]:
    if argument.isdigit():
        commands = dense.village(folder, int(argument))
        again = [command for command in commands if command["op"] != "material"]
        return [
            Transaction(request_id="1-build", commands=dense.SET + commands),
            Transaction(request_id="2-build", commands=again),
        ]
    shutil.copytree(Path(argument, "arrays"), folder / "arrays")
    return [Transaction.read(path) for path in sorted(Path(argument).glob("rounds/*/*-build-????????.json"))]


def clock(label: str, task: Iterator[None]) -> None:
    ticks, ended = [], object()
    while True:
        started = time.thread_time()
        step = next(task, ended)
        ticks.append(time.thread_time() - started)
        if step is ended:
            break
    longest = ", ".join(f"{tick:.2f}" for tick in sorted(ticks, reverse=True)[:3])
    print(f"| {label} | {longest} | {sum(ticks):.1f} | {len(ticks)} |", flush=True)


def main(argument: str, folder: Path) -> None:
    scene, options = files.empty_scene(), RunOptions(Connection())
    options.window = True
    state = launch.new_state(options, Limits(), "Scene", match=MatchOptions())
    run: Any = SimpleNamespace(state=state, folder=folder, options=options, stage="", fraction=0, warn=print)
    run.announce = lambda *_: None
    live, chain = LiveScene(run, scene), list[str]()
    print("| Step | Longest ticks, seconds | In all | Ticks |\n|---|---|---|---|")
    for build in builds(argument, folder):
        clock(f"Build {len(chain) + 1}", live.commit(chain, build, live.revision))
        chain.append(str(build.request_id))
    clock("Back one", live.checkout(chain[:-1]))
    clock("Forward again", live.checkout(chain))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else str(USUAL_PIECES), Path(scratch))
