"""Results of the checks, as in `checks.json`."""

from pydantic import Field

from .base import Model


class Check(Model):
    layer: int = Field(ge=1, le=6)
    """1 validity, 2 spec, 3 equivalence, 4 fitness."""
    check: str
    subject: str
    value: float | str
    passed: bool = Field(alias="pass")
    detail: str = ""
    """For a failure, what is wrong, worded so that a builder can fix it."""
