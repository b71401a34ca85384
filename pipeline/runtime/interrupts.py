"""Ctrl+C, and Windows's Ctrl+Break, which is also what a program there sends to stop another."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

SIGNALS = [signal.SIGINT]
if sys.platform == "win32":
    SIGNALS.append(signal.SIGBREAK)


@contextlib.contextmanager
def handled_by(handler: Callable[[int, Any], None]) -> Iterator[None]:
    usual = {number: signal.signal(number, handler) for number in SIGNALS}
    try:
        yield
    finally:
        for number, earlier in usual.items():  # Python cannot name, and so not restore, Blender's own.
            signal.signal(number, signal.SIG_DFL if earlier is None else earlier)
