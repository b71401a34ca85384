"""Which of `choices.FAMILIES` an entry of a journal belongs to."""

from ...schemas.journal import Added, Block, Changed, Created
from ..blender import rna
from ..blender.transactions.guard import existence_family, placement_family

_BY_DATA = {"cameras": "camera", "lights": "lights", "worlds": "lights", "materials": "materials"}
_PLACING = ("location", "rotation_", "scale", "parent")
"""How the names of an object's settings start that say where it is."""


def kind_of(entry: Changed | Created | Added) -> str:
    """The family of the scope that allows such a change."""
    attr = entry.attr if isinstance(entry, Changed) else ""
    if (
        isinstance(entry, Changed)
        and attr in ("material", "default_value")
        and isinstance(entry.after, Block)
    ):
        return "materials"
    if entry.block.kind == "scenes":
        return "camera" if attr.startswith(("camera", "resolution_", "pixel_aspect_")) else "lights"
    if entry.block.kind != "objects" or not (obj := rna.find(entry.block)):
        return _BY_DATA.get(entry.block.kind, "shapes")
    if isinstance(entry, Changed) and not entry.path and attr.startswith(_PLACING):
        return placement_family(obj)
    return existence_family(obj)
