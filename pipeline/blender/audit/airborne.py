"""Which of a scene's objects need nothing to hold them up, and why."""

from typing import Any

from ....schemas.naming import airborne_kind
from ...checks.support import AIRBORNE, Exemption
from .. import rna
from ..keys import HAZE
from .reading import SceneMeshes

PROPERTY = "airborne"
"""A custom property of an object. True or false, it outranks all else, for the object and its children."""


def airborne(reading: SceneMeshes) -> dict[str, Exemption]:
    """By name. Lamps are among them, since a scene seldom gives them a cord."""
    collections = {collection for obj in reading.objects.values() for collection in obj.users_collection}
    collected = {
        obj: collection.name
        for collection in collections
        if collection.name.casefold().startswith(AIRBORNE.casefold())
        for obj in collection.all_objects
    }
    glowing = {
        material
        for material in {one for materials in reading.materials.values() for one in materials}
        if material and rna.uses_nodes(material) and _is_luminous(material)
    }
    exemptions = {}
    for item in reading.items:
        if obj := reading.objects.get(item.name):
            glows = any(glowing & {*reading.materials[mesh]} for mesh, _ in item.shown)
            if exemption := _exemption(obj, collected, glows=glows):
                exemptions[item.name] = exemption
    # A section is held as a whole, so one lit window does not excuse a house.
    unexcused = {item.section for item in reading.items if item.solid and item.name not in exemptions}
    for item in reading.items:
        if item.section and item.section not in unexcused and item.name in exemptions:
            exemptions.setdefault(item.section, exemptions[item.name])
    return exemptions


def _exemption(obj: Any, collected: dict[Any, str], *, glows: bool) -> Exemption | None:
    lineage = [obj]
    while lineage[-1].parent:
        lineage.append(lineage[-1].parent)
    for one in lineage:
        if PROPERTY in one:
            return (
                Exemption(f'the custom property "{PROPERTY}" of "{one.name}" is on')
                if one[PROPERTY]
                else None
            )
    for one in lineage:
        subject = "it" if one == obj else f'its parent "{one.name}"'
        if one in collected:
            return Exemption(f'{subject} is in the collection "{collected[one]}"')
        if kind := airborne_kind(one.name):
            return Exemption(f"{subject} is named as {kind}", by_name=not glows)
    return Exemption("it glows, as a lamp does") if glows else None


def _is_luminous(material: Any) -> bool:
    return any(_glows(node) for node in material.node_tree.nodes if HAZE not in node)


def _glows(node: Any) -> bool:
    if node.type != "BSDF_PRINCIPLED":
        return bool(node.type == "EMISSION")
    color = node.inputs["Emission Color"]
    return bool(
        node.inputs["Emission Strength"].default_value and (color.is_linked or any(color.default_value[:3]))
    )
