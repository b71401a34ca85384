"""The images that materials use: are they there, and are they stretched?"""

import glob
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....schemas.checks import Check
from ...checks.distortion import check_uvs
from ...checks.results import VALIDITY, result
from .. import rna
from .reading import SceneMeshes

_PALETTE = 16  # pixels a side: faces pick flat colours from such an image, so their UVs have no shape


def check_textures(scene: Any, reading: SceneMeshes) -> Iterator[Check]:
    nodes_of = cache(
        lambda owner: list(_image_nodes(owner.node_tree)) if owner and rna.uses_nodes(owner) else []
    )
    if nodes := nodes_of(scene.world):
        yield _present(scene.world.name, nodes)
    for item in reading.items:
        shown = dict(item.solid)
        if nodes := [node for mesh in shown for one in reading.materials[mesh] for node in nodes_of(one)]:
            yield _present(item.name, nodes)
        for mesh, transform in shown.items():
            sizes = [_mapped_size(nodes_of(material)) for material in reading.materials[mesh]]
            if size := next(filter(None, sizes), None):
                slots = reading.slots.get(mesh, np.zeros(mesh.faces, int))
                textured = np.array([bool(one) for one in sizes]).take(slots, mode="clip")
                yield from check_uvs(item.name, mesh, transform, textured, size[0] / size[1])


def _image_nodes(tree: Any) -> Iterator[Any]:
    """Those that lead to an output."""
    feeding: dict[Any, list[Any]] = {}
    for link in tree.links:
        feeding.setdefault(link.to_node, []).append(link.from_node)
    nodes = [node for node in tree.nodes if "OUTPUT" in node.type]
    for node in nodes:
        nodes += [source for source in dict.fromkeys(feeding.get(node, ())) if source not in nodes]
        if node.type == "GROUP" and node.node_tree:
            yield from _image_nodes(node.node_tree)
        elif node.type in ("TEX_IMAGE", "TEX_ENVIRONMENT") and not node.mute:
            yield node


def _present(subject: str, nodes: list[Any]) -> Check:
    missing = list(dict.fromkeys(name for node in nodes if (name := _missing(node))))
    fault = f'"{subject}" lacks {", ".join(missing[:5])}. Relink or pack it, or remove its node.'
    return result(VALIDITY, "textures_present", subject, len(missing), fault if missing else None)


def _missing(node: Any) -> str | None:
    if (image := node.image) is None:
        return f'an image in the node "{node.name}"'
    if image.packed_files or image.source in ("GENERATED", "VIEWER"):
        return None
    path = bpy.path.abspath(image.filepath, library=image.library)
    tiles = glob.escape(path).replace("<UDIM>", "*").replace("<UVTILE>", "*")
    found = any(Path(file).is_file() for file in glob.iglob(tiles))  # noqa: PTH207
    return None if found else f"the texture {image.filepath or image.name}"


def _mapped_size(nodes: list[Any]) -> tuple[int, int] | None:
    """Of the first image that is laid on by the UVs as they are. A Mapping node may undo any stretch."""
    for node in nodes:
        sources = [(link.from_node.type, link.from_socket.name) for link in node.inputs["Vector"].links]
        plain = sources in ([], [("TEX_COORD", "UV")]) or (
            sources == [("UVMAP", "UV")] and not node.inputs["Vector"].links[0].from_node.uv_map
        )
        if plain and node.type == "TEX_IMAGE" and node.image and node.interpolation != "Closest":
            width, height = node.image.size
            if min(width, height) > _PALETTE:
                return width, height
    return None
