"""Running to the end with no window, and writing the result and the report."""

import contextlib
from typing import Any

from ....schemas.state import State
from ...report.page import write_report
from ..driver import Driver
from ..job import job_of
from .host import Host
from .status import RunResult


def complete(driver: Driver, scene: Any) -> State:
    folder, state, out = driver.run.folder, driver.run.state, driver.run.options.out
    driver.finish()
    if driver.error and not folder.exists():  # It never got going.
        raise driver.error
    if out and state.result is not None and state.status != "failed":
        state = job_of(state).save_result(scene, folder, state, out)
    with contextlib.suppress(OSError):  # The run's own ending says if the disk is full.
        write_report(folder, state)
    return state


def run_to_end(driver: Driver, scene: Any, host: Host) -> RunResult:
    if host.on_start:
        host.on_start(driver)
    return RunResult(driver.run.folder, complete(driver, scene))
