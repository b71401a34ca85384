"""What the photo fit returns."""

from .assembly import View
from .base import Model, Name, Number
from .parts import Parts, Spot


class RejectedLandmark(Model):
    part: Name
    corner: Spot
    error_px: Number
    """How far it is from where the fit puts that corner."""


class PhotoFit(Model):
    parts: Parts
    view: View | None = None
    """The photo's camera, unless it could not be solved."""
    residual_px: Number | None = None
    """The RMS error of the accepted landmarks, or without any, of the edges that were found."""
    edge_support: Number = 0
    """The share of the boxes' visible edges that lie on an edge in the photo."""
    rejected: list[RejectedLandmark] = []
    findings: list[str] = []


class ReviewFit(Model):
    """`parts-review.json`: the photo fit that precedes a parts review in the sidebar."""

    start: Parts
    """What the fit starts from. A second fit starts here too, since the first may have gone wrong."""
    pending_for: str | None = None
    """While a fit is still to be made: the SHA-256 of `parts.json` when it was asked for."""
