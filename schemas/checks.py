"""Results of the checks, as in `checks.json`."""

from pathlib import Path

from pydantic import Field

from .base import Model, write_atomic


class Check(Model):
    layer: int = Field(ge=1, le=6)
    """1 validity, 2 spec, 3 equivalence, 4 fitness."""
    check: str
    subject: str
    value: float | str
    passed: bool = Field(alias="pass")
    detail: str = ""
    """For a failure, what is wrong, worded so that a builder can fix it."""


def write_checks(checks: list[Check], folder: Path) -> None:
    lines = ",\n".join(check.model_dump_json() for check in checks)
    write_atomic(folder / "checks.json", f"[{lines}]\n".encode())
