"""The files that an asset keeps in its run folder."""

from pathlib import Path

PHOTO = "source.png"
"""The photo at its own size."""
PARTS = "parts.json"
"""The parts as the user reviews and edits them."""
PROPOSAL = "parts-proposed.json"
"""The parts before the user's review, to compare their edits with."""
PHOTO_VIEW = "photo_view.json"
"""The photo's camera, for the parts review."""
STAGED = ".export"
"""An export that is not yet in the user's folder."""
LAYOUT = "layout.json"
"""In an iteration's folder: the parts, camera and meshes that it was built from."""
ASSEMBLY = "assembly.json"
"""In an iteration's folder: the parts as they were built and settled."""
RIG = "assembled.blend"
"""In an iteration's folder: the rig that is shown in the user's scene."""


def iteration(folder: Path, number: int) -> Path:
    """The folder of one round's assembly and renders."""
    return folder / "iterations" / f"{number:03}"
