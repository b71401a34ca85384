"""Results of the checks, as in `checks.json`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from .base import Model, write_atomic

MAX_ELEMENTS = 500

Effect = Literal["gate", "question", "listed", "warning"]
Domain = Literal["vertices", "edges", "faces"]


class Elements(Model):
    """Where a fault is in the subject's mesh."""

    domain: Domain
    indices: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=MAX_ELEMENTS)]
    """The first few, if there are more."""
    among: int
    """How many of them the mesh has. Once that changes, the indices mean nothing."""


class Check(Model):
    layer: int = Field(ge=1, le=5)
    """1 validity, 2 spec, 3 equivalence, 4 fitness, 5 appearance."""
    check: str
    subject: str
    value: float | str
    passed: bool = Field(alias="pass")
    detail: str = ""
    """For a failure, what is wrong, worded so that a builder can fix it. For a pass, what was excused or
    assumed, if anything."""
    effect: Effect = "gate"
    """gate: must pass. question: its threshold looks wrong, and it fails until the user rules on it.
    listed: a fault in what the run did not make. warning: worth a look. The last two never gate."""
    elements: Elements | None = None

    @property
    def gates(self) -> bool:
        """Whether it counts towards "done", and towards the share of checks passed."""
        return self.layer <= 4 and self.effect in ("gate", "question")

    @property
    def is_assumption(self) -> bool:
        return self.passed and bool(self.detail)

    @property
    def blocks(self) -> bool:
        return self.gates and not self.passed


class Checks(Model):
    checks: list[Check]


class MeshDigest(Model):
    """What one object or part looks like, whatever the order of its vertices and faces."""

    name: str
    faces: int
    shape: str
    """A hash of its faces in its own space."""
    placement: list[float]
    """The top three rows of its world matrix; for instances, their mean."""


class Digest(Model):
    meshes: list[MeshDigest]


def tally(checks: list[Check]) -> str:
    gates, failing = sum(check.gates for check in checks), sum(check.blocks for check in checks)
    remarks = sum(not (check.passed or check.gates) for check in checks)
    verdict = (
        f"{failing} of {gates} checks {'fails' if failing == 1 else 'fail'}"
        if failing
        else f"{gates} {'check passes' if gates == 1 else 'checks pass'}"
    )
    if remarks:
        verdict += f", {remarks} {'warning' if remarks == 1 else 'warnings'}"
    if assumed := sum(check.is_assumption for check in checks):
        verdict += f", {assumed} {'assumption' if assumed == 1 else 'assumptions'}"
    return verdict


def write_checks(checks: list[Check], folder: Path) -> None:
    lines = ",\n".join(check.model_dump_json(exclude_none=True) for check in checks)
    write_atomic(folder / "checks.json", f"[{lines}]\n".encode())
