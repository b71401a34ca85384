"""Which of `choices.CHANGE_KINDS` an entry of a journal belongs to."""

from typing import Any

from ...schemas.journal import Added, Block, Changed, Created
from ..blender import rna
from ..blender.keys import TARGET_TEXTURE
from ..blender.transactions.guard import existence_family, placement_family

_BY_DATA = {"cameras": "camera", "lights": "lights", "worlds": "lights", "materials": "materials"}
_PLACING = ("location", "rotation_", "scale", "parent")
"""How the names of an object's settings start that say where it is."""


def kind_of(entry: Changed | Created | Added) -> str:
    """As the scope divides changes, but that textures from the target stand apart from other materials."""
    attr = entry.attr if isinstance(entry, Changed) else ""
    if (
        isinstance(entry, Changed)
        and attr in ("material", "default_value")
        and isinstance(entry.after, Block)
    ):
        return "textures" if _holds_target_pixels(rna.find(entry.after)) else "materials"
    if entry.block.kind == "scenes":
        return "camera" if attr.startswith(("camera", "resolution_", "pixel_aspect_")) else "lights"
    if entry.block.kind != "objects" or not (obj := rna.find(entry.block)):
        return _BY_DATA.get(entry.block.kind, "shapes")
    if isinstance(entry, Changed) and not entry.path and attr.startswith(_PLACING):
        return placement_family(obj)
    return existence_family(obj)


def _holds_target_pixels(material: Any) -> bool:
    return material is not None and TARGET_TEXTURE in material
