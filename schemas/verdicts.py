"""Models' opinions: a forecast before the work, and gaps and scores after it."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .base import Model

PASS_MARK = 8
"""Of the judge's 10."""

# Words that express an opinion, or only hold a sentence together.
_FILLER_WORDS = set(
    """a accurate adjust adjusted an and appear appears are as bad be better bit close closely closer compared
    correct could different differs do does doesn enough fix good image improve improved improvement in is it
    its less like little look looks make match matches matching more need needs nicer not of off overall
    polish quality quite realism realistic reference render right scene screenshot seem seems should similar
    slightly some somewhat t target than the there this to too tweak very well with work wrong""".split()  # noqa: SIM905
)
_MIN_TELLING_LETTERS = 6
"""In a gap's other words. With fewer, it says nothing that a builder could act on."""


class Forecast(Model):
    """What the planner expects before anything is built. It is later compared with the outcome."""

    difficulty: int = Field(ge=1, le=5)
    """1 a few plain shapes, 5 beyond what the vocabulary can express."""
    readiness: int = Field(ge=1, le=5)
    """How a stranger will rate the finished result: 1 unusable, 3 needs touching up, 5 ready to ship."""


class Gap(Model):
    """One difference between the screenshot and the target."""

    subject: Annotated[str, Field(min_length=1, max_length=120)]
    """The one thing that it concerns, such as "blue vase", "key light" or "camera"."""
    aspect: Literal[
        "missing", "extra", "shape", "size", "position", "orientation", "color", "material", "texture",
        "brightness", "shadow", "framing",
    ]  # fmt: skip
    difference: Annotated[str, Field(max_length=600)]
    """How it is in the screenshot and how it is in the target, with a direction and an amount."""
    major: bool = True
    """Whether anyone would notice it at a glance."""

    @model_validator(mode="after")
    def _is_concrete(self) -> Self:
        known = _FILLER_WORDS | {self.aspect, *re.findall(r"\w+", self.subject.lower())}
        telling = [word for word in re.findall(r"\w+", self.difference.lower()) if word not in known]
        if len("".join(telling)) < _MIN_TELLING_LETTERS:
            raise ValueError(
                f'the gap on "{self.subject}" is vague: say what differs, which way and how much'
            )
        return self

    def sentence(self) -> str:
        return f"{self.subject} ({self.aspect}): {self.difference}"


Gaps = Annotated[list[Gap], Field(max_length=20)]
OutOfThree = Annotated[float, Field(ge=0, le=3)]


class Inspection(Model):
    gaps: Gaps
    """Most important first; empty if the two match."""


class Verdict(Model):
    reasoning: Annotated[str, Field(max_length=4_000)]
    """What you see, category by category, before you score."""
    composition: OutOfThree
    lighting: OutOfThree
    materials: OutOfThree
    details: Annotated[float, Field(ge=0, le=1)]
    gaps: Gaps
    """Most important first."""

    @property
    def total(self) -> float:
        return round(self.composition + self.lighting + self.materials + self.details, 2)

    def scores(self) -> str:
        return (
            f"composition {self.composition:g}/3, lighting {self.lighting:g}/3, "
            f"materials {self.materials:g}/3, details {self.details:g}/1"
        )

    @model_validator(mode="after")
    def _explains_a_low_score(self) -> Self:
        if self.total < PASS_MARK and not self.gaps:
            raise ValueError("these scores are low, so name at least one gap")
        return self
