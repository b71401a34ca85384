"""Finding sections and prototypes: empties that stand for one thing, whose pieces are their descendants."""

from typing import Any

from . import rna
from .keys import PROTOTYPE, SECTION


def section_of(obj: Any) -> Any:
    """The section or prototype that an object is or belongs to, if any."""
    while obj and SECTION not in obj:
        obj = obj.parent
    return obj


def is_prototype(obj: Any) -> bool:
    return bool(obj) and obj.get(SECTION) == "prototype"


def in_prototype(obj: Any) -> bool:
    return is_prototype(section_of(obj))


def whole_of(obj: Any) -> Any:
    """The section of which an object is a piece, or else itself. Lights and cameras stand alone."""
    return obj if obj.type in ("LIGHT", "CAMERA") else section_of(obj) or obj


def is_piece(obj: Any) -> bool:
    return bool(whole_of(obj) != obj)


def prototype_collection(root: Any) -> Any:
    """The collection that holds a prototype's objects, unless the user has taken it apart."""
    return next((group for group in root.users_collection if PROTOTYPE in group), None)


def is_intangible(obj: Any) -> bool:
    """A shadow caster, or the bounds of a volume such as haze: it neither holds nor needs holding."""
    if obj.type != "MESH" or not section_of(obj):
        return False
    materials = [slot.material for slot in obj.material_slots]
    return not obj.visible_camera or (bool(materials) and all(map(_is_only_volume, materials)))


def _is_only_volume(material: Any) -> bool:
    output = material and rna.uses_nodes(material) and material.node_tree.get_output_node("CYCLES")
    if not output or not output.inputs["Volume"].is_linked:
        return False
    return all(link.from_node.type == "BSDF_TRANSPARENT" for link in output.inputs["Surface"].links)
