"""What the sidebar must know of each job before any of the job's code is loaded.

What it draws for a job is in `panels/jobs.py`, and what it says of a run is in the job's description.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...pipeline.report.job_description import JobDescription
    from ...schemas.state import State


@dataclass(frozen=True, kw_only=True)
class SidebarJob:
    label: str
    description: str
    image_property: str
    """The scene setting that holds the job's input image."""
    image_placeholder: str
    image_hint: str
    """Completes "Drop … here". Empty if the job needs no image."""
    prompt_property: str | None = None
    """The scene setting that can describe the image instead."""
    example: str
    """What its example shows."""
    works_without_model: bool = True
    matches_pixels: bool
    """Whether a round is a render of the camera view, to be compared with the image pixel by pixel."""


JOBS = {
    "match": SidebarJob(
        label="Match",
        description="Build or refine the scene until it matches an image",
        image_property="target",
        image_placeholder="Target image",
        image_hint="the image to match",
        prompt_property="prompt",
        example=(
            "We spoiled this still life: the light is cold and flat, the wall, vase, mug and oranges have "
            "lost their colors, and the pear has moved. The run finds all that from the target alone."
        ),
        matches_pixels=True,
    ),
    "asset": SidebarJob(
        label="Asset",
        description="Turn a product photo into an articulated asset for simulators",
        image_property="photo",
        image_placeholder="Product photo",
        image_hint="a photo of the product",
        example=(
            "The cabinet template is fitted to this photo. Approve its parts, then export it, and you have "
            "a cabinet with working joints as USD, URDF and MJCF."
        ),
        matches_pixels=False,
    ),
    "edit": SidebarJob(
        label="Edit",
        description="Change the scene as you ask in words, or ask about it",
        image_property="edit_image",
        image_placeholder="Image (optional)",
        image_hint="",
        example='Connect a model, then try "make the vase green" or "add a candle" on this still life.',
        works_without_model=False,
        matches_pixels=False,
    ),
}
"""Add at the end: a .blend saves the chosen job as a position in this list."""


def sidebar_job(settings_or_state: Any) -> SidebarJob:
    return JOBS[settings_or_state.job]


def description_of(state: "State") -> "JobDescription":
    from ...pipeline.report.job_description import describe  # Not before there is a run: it loads pydantic.

    return describe(state)
