"""What the speed benchmarks share."""

import io
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
from design_loop.pipeline.api import Host
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.cli.main import main
from design_loop.schemas.transactions import Transaction

Rows = Iterator[list[str]]
COMMAND = Path(sys.executable).with_name("design-loop")


def timed(act: Callable[[], object], times: int = 1) -> float:
    def once() -> float:
        started = time.perf_counter()
        act()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(times))


def apply(commands: list[dict[str, Any]], folder: Path, *, fails: bool = False) -> None:
    reply = execution.apply(bpy.context.scene, Transaction(commands=commands), Workspace("benchmark", folder))
    assert bool(reply.error) == fails, reply.error


def command(folder: Path, *words: object) -> bytes:
    """In a process of its own, as a user runs it."""
    done = subprocess.run([COMMAND, *map(str, words)], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def here(folder: Path, *words: object) -> dict[str, Any]:
    """In this process, so that its parts can be watched."""
    main([*map(str, words), "--json", "--dir", str(folder)], out := io.StringIO(), Host())
    return json.loads(out.getvalue())


def script(folder: Path, code: str) -> None:
    """In a fresh Blender."""
    private = os.environ | {"PWD": str(folder), "BLENDER_USER_RESOURCES": str(folder)}
    whole = f"import bpy, os\n{code}\nos._exit(0)"
    done = subprocess.run([sys.executable, "-c", whole], cwd=folder, env=private, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
