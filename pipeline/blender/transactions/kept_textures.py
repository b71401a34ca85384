"""A texture from the target that the user has painted or rewired stays on its object through a revert."""

from typing import Any

from ....schemas.journal import Block, Changed, Entry
from .. import rna
from ..keys import MADE, TARGET_TEXTURE


def keep_edited_textures(entries: list[Entry], taken_over: list[Block]) -> list[Block]:
    """Makes the rest of each such texture the user's too. Returns the blocks whose entries must stay."""
    kept = []
    for entry in entries if taken_over else ():
        if not (isinstance(entry, Changed) and entry.attr == "material" and isinstance(entry.after, Block)):
            continue
        material: Any = rna.find(entry.after)
        if material is None or TARGET_TEXTURE not in material:
            continue
        images = (getattr(node, "image", None) for node in material.node_tree.nodes)
        parts = [material, *filter(None, images)]
        if any(rna.block_of(part) in taken_over for part in parts):
            for part in parts:
                part.pop(MADE, None)
            kept.append(entry.block)
    return kept
