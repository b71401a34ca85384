"""Cutting a glTF document down to what a viewer shows. Blender's importer would bring in all of it."""

import math
from typing import Any

VISIBILITY = "KHR_node_visibility"

Json = dict[str, Any]


def shown_scene(document: Json) -> Json:
    """The default scene at rest, without its hidden nodes, cameras and lights."""
    nodes, skins = document.get("nodes", []), document.get("skins", [])
    parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}
    roots = [index for index in range(len(nodes)) if index not in parents]
    scene = document["scenes"][document.get("scene", 0)] if document.get("scenes") else {"nodes": roots}
    shown = _visible(nodes, scene.get("nodes", []))
    used_skins = sorted({nodes[index]["skin"] for index in shown if "skin" in nodes[index]})

    kept = {index for index in shown if not _is_only_a_device(nodes[index])}
    for joint in (joint for skin in used_skins for joint in skins[skin]["joints"]):
        while joint is not None and joint not in kept:
            kept.add(joint)
            joint = parents.get(joint)
    numbers = {old: new for new, old in enumerate(sorted(kept))}

    def renumbered(indices: list[int]) -> list[int]:
        return [numbers[index] for index in indices if index in numbers]

    def copied(index: int) -> Json:
        node = _without(nodes[index], "camera", "mesh", "skin", "children")
        node["extensions"] = _without(node.get("extensions", {}), "KHR_lights_punctual", VISIBILITY)
        node["children"] = renumbered(nodes[index].get("children", []))
        if index in shown and "mesh" in nodes[index]:
            node["mesh"] = nodes[index]["mesh"]
            if "skin" in nodes[index]:
                node["skin"] = used_skins.index(nodes[index]["skin"])
        return node

    return _without(document, "animations", "cameras") | {
        "scene": 0,
        "scenes": [{"nodes": renumbered([index for index in numbers if parents.get(index) not in kept])}],
        "nodes": [copied(index) for index in numbers],
        "skins": [
            _without(skins[i], "skeleton") | {"joints": renumbered(skins[i]["joints"])} for i in used_skins
        ],
        "extensionsRequired": [name for name in document.get("extensionsRequired", []) if name != VISIBILITY],
    }


def give_vertex_colors_a_material(document: Json) -> None:
    """Blender 4.3's importer shows no vertex colours on a primitive that has no material."""
    materials = document.setdefault("materials", [])
    plain = len(materials)
    materials.append({"name": "Vertex Colors", "pbrMetallicRoughness": {"metallicFactor": 0}})
    for mesh in document.get("meshes", ()):
        for primitive in mesh["primitives"]:
            if "COLOR_0" in primitive["attributes"]:
                primitive.setdefault("material", plain)


def _visible(nodes: list[Json], roots: list[int]) -> set[int]:
    visible, seen = set(), set()
    pending = [(index, False) for index in roots]
    while pending:
        index, collapsed = pending.pop()
        node = nodes[index]
        if index in seen or not node.get("extensions", {}).get(VISIBILITY, {}).get("visible", True):
            continue
        seen.add(index)
        collapsed = collapsed or _has_no_area(node)
        if not collapsed or "skin" in node:  # A skinned mesh follows its joints, not its node.
            visible.add(index)
        pending += [(child, collapsed) for child in node.get("children", ())]
    return visible


def _has_no_area(node: Json) -> bool:
    matrix = node.get("matrix")
    scale = [math.hypot(*matrix[i : i + 3]) for i in (0, 4, 8)] if matrix else node.get("scale", [1, 1, 1])
    return sum(factor == 0 for factor in scale) > 1


def _is_only_a_device(node: Json) -> bool:
    device = "camera" in node or "KHR_lights_punctual" in node.get("extensions", {})
    return device and "mesh" not in node and not node.get("children")


def _without(values: Json, *keys: str) -> Json:
    return {key: value for key, value in values.items() if key not in keys}
