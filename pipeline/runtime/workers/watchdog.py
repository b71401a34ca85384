"""Tells a hung worker from a slow one.

A worker is alive while it computes or while it beats. Its processor time is read from outside, since a long
native call can keep all its threads from saying anything. Only work that consists of waiting beats.
"""

import time
from pathlib import Path

from ....agents.processes import Process

HEARTBEAT = "alive"
"""The file in its scratch folder that a worker touches."""
BEAT_SECONDS = 5.0
SILENCE_SECONDS = 90.0
"""Long enough for a disk to spin up or a network drive to reconnect."""
WORKING_CPU_SECONDS = 0.2
"""More than the idle threads of a blocked process use in that time."""
SPINNING_SECONDS = 3600.0
"""A hang can also spin. No step that reports nothing, such as one small render, computes for this long."""
LONGEST_GAP_SECONDS = 2.0
"""After a longer gap between two looks the computer was asleep, or we were suspended or busy."""


class AwakeClock:
    """Counts only the time during which it is being read."""

    def __init__(self) -> None:
        self._seconds, self._last = 0.0, time.monotonic()

    def read(self) -> float:
        now = time.monotonic()
        self._seconds += min(now - self._last, LONGEST_GAP_SECONDS)
        self._last = now
        return self._seconds


class Watchdog:
    """For one job."""

    def __init__(self, process: Process, signs: list[Path]) -> None:
        """`signs` are the files that the worker writes to say that it is getting on."""
        self._process, self._signs, self._clock = process, signs, AwakeClock()
        self._looked_at = self._heard_at = self._computed_at = self._cpu_seconds = 0.0
        self._written = [0] * len(signs)

    def symptom(self) -> str | None:
        """What shows that the worker hangs, if anything does. Ask often: it looks only now and then."""
        now = self._clock.read()
        if now - self._looked_at >= BEAT_SECONDS:
            self._looked_at = now
            if self._has_written():
                self._heard_at = now
            elif self._has_computed():
                self._computed_at = now
        if now - max(self._heard_at, self._computed_at) > SILENCE_SECONDS:
            return f"showed no sign of life for {SILENCE_SECONDS:g} seconds"
        if now - self._heard_at > SPINNING_SECONDS:
            return f"spent {SPINNING_SECONDS / 60:g} minutes on one step"
        return None

    def _has_written(self) -> bool:
        earlier, self._written = self._written, [written_at(path) for path in self._signs]
        return self._written != earlier

    def _has_computed(self) -> bool:
        used = self._process.cpu_seconds()
        if abs(used - self._cpu_seconds) < WORKING_CPU_SECONDS:  # It falls when a child ends.
            return False
        self._cpu_seconds = used
        return True


def written_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:  # It is not there yet, or Windows is replacing it.
        return 0
