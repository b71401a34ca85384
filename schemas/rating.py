"""Blind ratings: what the rater says of an image, and what a sitting leaves in a run's `ratings/`."""

from typing import Literal

from pydantic import Field

from .base import Model

Origin = Literal["agent", "studio"]


class Mark(Model):
    """What the rater has said of one image so far."""

    quality: int | None = Field(None, ge=1, le=5, strict=True)
    guess: Origin | None = None


class Sitting(Model):
    """The result of one blind rating. It says nothing of the references but their number and mean."""

    agent_images: int = Field(ge=1)
    studio_images: int = Field(ge=1)
    agent_quality: float = Field(ge=1, le=5)
    studio_quality: float = Field(ge=1, le=5)
    right_guesses: int = Field(ge=0)
    guess_accuracy: float = Field(ge=0, le=1)
    """The mean of the two sources' shares of right guesses, so that 0.5 is chance however they are mixed."""
    self_gap: float | None = None
    """The self score on the scale from 1 to 5, less the rating, over the images that have both."""


class Rating(Model):
    """One locked rating of a run's result."""

    sha256: str
    """Of the image. Once the run has another result, the rating no longer counts."""
    quality: int = Field(ge=1, le=5)
    guess: Origin
    sitting: Sitting
