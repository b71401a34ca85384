"""Running to the end with no window, and saving a matched scene to a file of its own."""

import contextlib
from typing import Any

from ...schemas.base import replace_file
from ...schemas.state import State
from ..blender import files
from ..report.page import write_report
from . import outputs
from .driver import Driver
from .folder import STATE
from .steering import editing_state


def complete(driver: Driver, scene: Any) -> State:
    folder, state, out = driver.run.folder, driver.run.state, driver.run.options.out
    driver.finish()
    if driver.error and not folder.exists():  # It never got going.
        raise driver.error
    if out and state.job == "match" and state.result is not None and state.status != "failed":
        with editing_state(folder) as state:
            files.save_copy(scene, staged := out.with_name(f".{state.id}.blend"), final=out)
            outputs.expect(state, staged)
            state.write(folder / STATE)
            replace_file(staged, out)
            state.output = outputs.record(folder, out)
    with contextlib.suppress(OSError):  # The run's own ending says if the disk is full.
        write_report(folder, state)
    return state
