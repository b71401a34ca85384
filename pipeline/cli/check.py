"""`check`: the gates, on any file."""

from argparse import Namespace

from ...schemas.checks import Check, tally
from ...schemas.state import EXIT_CODES
from .. import api
from ..api import Host
from .main import Result

_MARKS = {"gate": "FAIL", "question": "ASK", "listed": "note", "warning": "warn"}


def check(args: Namespace, host: Host) -> Result:
    checks = api.check(api.CheckRequest.from_options(vars(args)))
    failing, message = any(one.blocks for one in checks), f"{args.file.name}: {tally(checks)}."
    data = {
        "status": "checks_fail" if failing else "done",
        "exit_reason": "checks_fail" if failing else "checks_pass",
        "message": message,
        "checks": [one.model_dump(mode="json", exclude_none=True) for one in checks],
    }
    ordered = sorted(checks, key=lambda one: (one.blocks, not one.passed, one.is_assumption))
    return Result(
        "\n".join([*map(_line, ordered), message]), data, EXIT_CODES["checks_fail" if failing else "done"]
    )


def _line(one: Check) -> str:
    mark = "pass" if one.passed and not one.is_assumption else _MARKS[one.effect]
    return f"{mark:5} layer {one.layer}  {one.check}: {one.detail or one.subject}"
