"""What the sidebar knows about each job, short of drawing it. It loads none of the job's own code."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class SidebarJob:
    label: str
    description: str
    image_property: str
    """The scene setting that holds the job's input image."""
    image_label: str
    image_placeholder: str
    image_hint: str
    """Completes "Drop … here"."""
    prompt_property: str | None = None
    """The scene setting that can describe the image instead."""
    follows_rounds: bool
    """Whether the scene shows every round as it is made. If not, it shows only those up for review."""
    matches_pixels: bool
    """Whether a round is a render of the camera view, to be compared with the image pixel by pixel."""
    result_question: str
    """What a finished run is asked again, as a key of the answer dialogs."""


JOBS = {
    "match": SidebarJob(
        label="Match",
        description="Build or refine the scene until it matches an image",
        image_property="target",
        image_label="Target",
        image_placeholder="Target image",
        image_hint="the image to match",
        prompt_property="prompt",
        follows_rounds=True,
        matches_pixels=True,
        result_question="result",
    ),
    "asset": SidebarJob(
        label="Asset",
        description="Turn a product photo into an articulated asset for simulators",
        image_property="photo",
        image_label="Photo",
        image_placeholder="Product photo",
        image_hint="a photo of the product",
        follows_rounds=False,
        matches_pixels=False,
        result_question="layout",
    ),
}
"""Add at the end: a .blend saves the chosen job as a position in this list."""


def job_of(settings_or_state: Any) -> SidebarJob:
    return JOBS[settings_or_state.job]
