"""Tells a hung worker from a slow one.

A worker is alive while it computes or while it beats. Its processor time is read from outside, since a long
native call can keep all its threads from saying anything. Only work that consists of waiting beats.
"""

import contextlib
import time
from pathlib import Path

from ...agents.processes import Process

HEARTBEAT = "alive"
"""The file in its scratch folder that a worker touches."""
BEAT_SECONDS = 5.0
SILENCE_SECONDS = 90.0
"""Long enough for a disk to spin up or a network drive to reconnect."""
WORKING_CPU_SECONDS = 0.2
"""More than the idle threads of a blocked process use in that time."""
LONGEST_STEP_SECONDS = 2.0
"""After a longer gap between two looks the computer was asleep, or we were suspended or busy."""


class AwakeClock:
    """Counts only the time during which it is being read."""

    def __init__(self) -> None:
        self._seconds, self._last = 0.0, time.monotonic()

    def read(self) -> float:
        now = time.monotonic()
        self._seconds += min(now - self._last, LONGEST_STEP_SECONDS)
        self._last = now
        return self._seconds


class Watchdog:
    def __init__(self, process: Process, scratch: Path) -> None:
        self._process, self._heartbeat, self._clock = process, scratch / HEARTBEAT, AwakeClock()
        self._looked_at = self._alive_at = self._cpu_seconds = 0.0
        self._beat = 0

    def is_hung(self) -> bool:
        """Ask often: it looks only now and then."""
        now = self._clock.read()
        if now - self._looked_at >= BEAT_SECONDS:
            self._looked_at = now
            if self._has_beaten() or self._has_computed():
                self._alive_at = now
        return now - self._alive_at > SILENCE_SECONDS

    def _has_beaten(self) -> bool:
        earlier = self._beat
        with contextlib.suppress(OSError):
            self._beat = self._heartbeat.stat().st_mtime_ns
        return self._beat != earlier

    def _has_computed(self) -> bool:
        used = self._process.cpu_seconds()
        if abs(used - self._cpu_seconds) < WORKING_CPU_SECONDS:  # It falls when a child ends.
            return False
        self._cpu_seconds = used
        return True
