"""Running a program in Monty: a Python with no files, network or clock, in a process of its own."""

import difflib
import os
import stat
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import pydantic_monty as monty

from ....schemas.errors import CommandError, LoopError
from .call_sites import NumberedProgram
from .loops import MAX_CALLS, MAX_LOOP_CALLS, MAX_TURNS
from .source import ProgramError

MAX_PYTHON_SECONDS = 15
"""For the program's own statements. Meshes that builders compute point by point can take over 5."""
MAX_SECONDS = 60
"""Of the library's work, in processor time, so that a busy machine does not fail a program."""
MAX_MEMORY = 512 * 2**20
MAX_PRINTED = 2_000
"""Characters that are kept."""
MAX_MESSAGE = 300
"""Characters of an exception's text."""

_SETUP = """\
import math, random
import prelude as _prelude
vec = _prelude.Vec
_prelude.connect(_host, {}, {})
"""
_PROGRAM_FILE = "<python-input-1>"
"""Monty's name for the second text that it is fed."""
_TOO_LONG = f"The program ran for more than {MAX_PYTHON_SECONDS} seconds; look for a loop that never ends."
_TOO_LARGE = f"The program needs more than {MAX_MEMORY // 2**20} MB of memory."
_LONG_LOOPS = {
    "long range": "This loop has too many turns to finish; use copies for what repeats.",
    "many turns": f"This loop has not ended after {MAX_TURNS:,} turns; check its condition.",
    "many calls": (
        f"This loop is still building after {MAX_LOOP_CALLS:,} calls; check its condition, or use `for`."
    ),
}
"""By the word with which the prelude reports one."""
_LIMITS: dict[type, str] = {
    MemoryError: _TOO_LARGE,
    RecursionError: "Functions call each other too deeply; look for one that never stops calling itself.",
}

Answer = Callable[[Any, Any, Any], Any]
"""Carries out a call, given the number of its site, its arguments and its keywords."""


def execute(text: str, program: NumberedProgram, answer: Answer) -> str:
    """Returns what the program printed."""
    printed = ""

    def keep(stream: str, output: str) -> None:
        nonlocal printed
        printed += output[: MAX_PRINTED - len(printed)]

    pool = monty.Monty(
        binary_path=worker_executable(),
        max_processes=1,
        request_timeout=MAX_SECONDS,
        # Where Monty can count processor time, a busy machine does not fail a program.
        execution_clock="cpu" if sys.platform == "linux" else "wall",
    )
    limits: monty.ResourceLimits = {
        "max_feed_duration_secs": MAX_PYTHON_SECONDS,
        "max_memory": MAX_MEMORY,
        "max_suspensions": 2 * MAX_CALLS,
    }
    policy: monty.OSPolicy = {"datetime": "call_host", "sleep": "call_host", "random_start": {"seed": 0}}
    try:
        with pool, pool.checkout(limits=limits, os_policy=policy) as session:
            setup = _SETUP.format(MAX_TURNS, MAX_LOOP_CALLS) + program.preamble
            session.feed_run(setup, external_lookup={"_host": answer}, os=_prelude_only)
            try:
                _serve(session.feed_start(program.text, print_callback=keep), text, program, answer)
            except monty.MontyRuntimeError as error:
                if not isinstance(error.exception(), TimeoutError):
                    raise
                raise ProgramError(_TOO_LONG, text, _last_loop(session), "too_large") from None
    except monty.MontyCrashedError as error:
        reason = _TOO_LONG if error.timed_out else "The program needs more memory than the sandbox has."
        raise ProgramError(reason, code="too_large") from None
    except monty.MontyError as error:
        raise _explained(error, text, (site.function for site in program.sites)) from None
    return printed


def worker_executable() -> Path:
    """Monty's worker. Blender unpacks it beside the package, and without the right to run."""
    name = "monty.exe" if os.name == "nt" else "monty"
    runtime = metadata.distribution("pydantic-monty-runtime")
    unpacked = f"pydantic_monty_runtime-{runtime.version}.data/scripts/{name}"
    recorded = (file for file in runtime.files or () if file.name == name)
    packages = Path(str(runtime.locate_file("")))
    candidates = [*(packages / str(file) for file in (unpacked, *recorded)), packages / "bin" / name]
    path = next(filter(Path.is_file, [*candidates, Path(sysconfig.get_path("scripts"), name)]), None)
    if path is None:
        raise LoopError(f"The sandbox's program, {name}, is missing: install Design Loop again.")
    if not os.access(path, os.X_OK):
        try:
            path.chmod(path.stat().st_mode | stat.S_IXUSR)
        except OSError:
            raise LoopError(f"The sandbox cannot start until {path} is made executable.") from None
    return path


def _prelude_only(*, args: tuple[Any, ...], **_: Any) -> str:
    if str(args[0]) != "/prelude.py":
        raise FileNotFoundError
    return Path(__file__).with_name("prelude.py").read_text(encoding="utf-8")


def _serve(step: Any, text: str, program: NumberedProgram, answer: Answer) -> None:
    """Answer the program's calls until it ends. A refused call ends it, whatever it might catch."""
    deadline, line = time.thread_time() + MAX_SECONDS, None
    for _ in range(MAX_CALLS):
        if isinstance(step, monty.MontyComplete):
            return
        if not isinstance(step, monty.FunctionSnapshot | monty.NameLookupSnapshot):
            raise ProgramError("A program cannot wait for anything.")
        if isinstance(step, monty.FunctionSnapshot) and step.is_os_function:
            step = step.resume({"exception": PermissionError(_refusal(step))})
        elif isinstance(step, monty.NameLookupSnapshot) or step.function_name != "_host":
            step = step.resume_auto()  # It raises the NameError.
        else:
            site = step.args[0] if len(step.args) == 3 else -1
            if type(site) is str and site in _LONG_LOOPS and type(step.args[1]) is int and step.args[1] > 0:
                raise ProgramError(_LONG_LOOPS[site], text, step.args[1], "too_large")
            if site is not None:
                if type(site) is not int or not 0 <= site < len(program.sites):
                    raise ProgramError("Names that start with an underscore are not for programs.")
                line = program.sites[site].line or line
            try:
                value = answer(*step.args)
            except CommandError as error:
                raise ProgramError(str(error), text, line, error.code) from None
            if time.thread_time() > deadline:
                reason = f"Building took more than {MAX_SECONDS} seconds; use copies for what repeats."
                raise ProgramError(reason, text, line, "too_large")
            step = step.resume({"return_value": value})
    reason = (
        f"The program made more than {MAX_CALLS:,} calls; end its loops, and use copies for what repeats."
    )
    raise ProgramError(reason, text, line, "too_large")


def _last_loop(session: monty.MontySession) -> int | None:
    """After a timeout the sandbox promises nothing, so any answer may be wrong."""
    try:
        line = session.feed_run("_prelude.last_loop()")
    except monty.MontyError:
        return None
    return line if type(line) is int and line > 0 else None


def _refusal(call: monty.FunctionSnapshot) -> str:
    if call.function_name == "import":
        return f"A program cannot import {call.args[0]}; it has math, random and the modeling library."
    return "A program has no files, network or clock."


def _explained(error: monty.MontyError, text: str, functions: Iterable[str]) -> ProgramError:
    frames = error.traceback() if isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError) else []
    line = next((frame.line for frame in reversed(frames) if frame.filename == _PROGRAM_FILE), None)
    cause = error.exception()
    if type(cause) in _LIMITS:
        return ProgramError(_LIMITS[type(cause)], text, line, "too_large")
    message = " ".join(str(cause)[:MAX_MESSAGE].split()).rstrip(".")
    if isinstance(cause, PermissionError):
        return ProgramError(f"{message}.", text, line, "protected")
    if isinstance(cause, NotImplementedError):
        message = message.replace("The monty syntax parser does not yet support", "The sandbox does not have")
        return ProgramError(f"{message}.", text, line)
    if type(cause) is NameError and message.count("'") == 2:
        similar = difflib.get_close_matches(message.split("'")[1], set(functions), n=1, cutoff=0.75)
        message += f"; the library has {similar[0]}()" if similar else ""
    return ProgramError(f"{type(cause).__name__}: {message}.", text, line)
