"""Runs one command and turns its result into output and an exit code."""

import contextlib
import importlib
import json
import os
import sys
from dataclasses import dataclass
from typing import Any, NoReturn, TextIO

from ...agents import processes
from ...schemas.errors import InputError, LoopError, from_system
from ..api import Host
from ..runtime.control.host import printable
from . import arguments

# Loaded on demand, since most of them import Blender.
MODULES = {
    "demo": "demo", "match": "runs", "asset": "runs", "resume": "runs", "approve": "runs", "reject": "runs",
    "status": "reading", "validate": "reading", "apply": "apply", "doctor": "doctor", "check": "check",
    "report": "pages", "blind": "pages", "batch": "batch", "mcp": "mcp", "edit": "runs",
}  # fmt: skip
WITHOUT_A_RUN = {"run": None, "status": "done", "exit_reason": None, "model_calls": 0, "cost_usd": 0}


@dataclass
class Result:
    """What a command prints, as text and for `--json`, and its exit code."""

    text: str
    data: dict[str, Any]
    code: int = 0


def main(argv: list[str], out: TextIO, host: Host, program: str = "design-loop") -> int:
    """`program` is how the user calls it, for the help and for the commands that a stopped run prints."""
    try:
        with contextlib.redirect_stdout(out):
            args = arguments.parser(program).parse_args(argv)
        args.program, args.stdout = program, out
        module = importlib.import_module(f".{MODULES[args.command]}", __package__)
        result: Result = getattr(module, args.command)(args, host)
    except SystemExit:  # After --help.
        return 0
    except arguments.UsageError as error:
        result = _failure(InputError(error))
    except LoopError as error:
        result = _failure(error)
    except OSError as error:
        result = _failure(from_system(error))
    if not (result.text or result.data):  # A server has had stdout to itself.
        return result.code
    wants_json = "--json" in argv
    print(
        printable(result.text),
        file=sys.stderr if wants_json or result.code in (LoopError.exit_code, InputError.exit_code) else out,
    )
    if wants_json:
        print(json.dumps(WITHOUT_A_RUN | result.data), file=out)
    return result.code


def _failure(error: LoopError) -> Result:
    reason = "bad_input" if isinstance(error, InputError) else "error"
    data = {"status": "failed", "exit_reason": reason, "message": str(error)}
    return Result(f"Error: {error}", data, error.exit_code)


def private_stdout() -> TextIO:
    """Takes over stdout for good, since Blender prints to it, also on its way out."""
    sys.stdout.flush()
    processes.use_utf8()
    out = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # A Windows console's stream would fail, now that no console is behind it.
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", errors="replace", closefd=False)
    return out


def console() -> NoReturn:
    out = private_stdout()
    code = main(sys.argv[1:], out, Host())
    out.flush()
    processes.exit_now(code)
