"""Reading a scene's compositor, and keeping it from writing files."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import bpy

from .. import rna

# Nodes whose result at a pixel depends on that pixel's inputs alone, without the prefix of their type's name.
POINTWISE = {
    "BrightContrast", "ColorBalance", "ColorCorrection", "ConvertColorSpace", "ConvertToDisplay",
    "CurveRGB", "RGBCurve", "CurveVec", "VectorCurve", "FloatCurve", "Exposure", "Gamma", "HueCorrect",
    "HueSat", "Invert", "Mix", "MixRGB", "RGBToBW", "SeparateColor", "CombineColor", "SeparateXYZ",
    "CombineXYZ", "ValToRGB", "Math", "VectorMath", "MapRange", "MapValue", "Clamp", "Blackbody", "RGB",
    "Value", "Switch", "Reroute", "Frame", "GroupInput", "GroupOutput", "Viewer",
}  # fmt: skip
# Nodes that leave a blurred image as it is.
NEUTRAL = {"Denoise", "AntiAliasing", "Despeckle"}


def tree_of(scene: Any) -> Any:
    """The scene's node tree, if a render goes through it."""
    if not scene.render.use_compositing:
        return None
    if bpy.app.version >= (5, 0):
        return scene.compositing_node_group
    return scene.node_tree if scene.use_nodes else None


def result_socket(scene: Any) -> Any:
    """The input that receives the finished image. None if the scene has no compositing."""
    tree = tree_of(scene)
    ends = [node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT")] if tree else []
    # Of several, the one that was clicked last counts.
    ends.sort(key=lambda node: not getattr(node, "is_active_output", node == tree.nodes.active))
    return ends[0].inputs[0] if ends else None


def source_of(socket: Any) -> Any:
    """The output that feeds an input, or None. Muted nodes pass their inputs on."""
    link = next((link for link in socket.links if link.is_valid and not link.is_muted), None)
    if link is None or not link.from_node.mute:
        return link and link.from_socket
    through = (inner for inner in link.from_node.internal_links if inner.to_socket == link.from_socket)
    return next((source_of(inner.from_socket) for inner in through), None)


def _used_outputs(scene: Any) -> list[Any]:
    """All the outputs on which the finished image depends, the nearest first."""
    result = result_socket(scene)
    outputs = [source] if result and (source := source_of(result)) else []
    for output in outputs:
        sources = (source_of(socket) for socket in output.node.inputs)
        outputs += [source for source in dict.fromkeys(sources) if source and source not in outputs]
    return outputs


def _kind(node: Any) -> str:
    return str(node.bl_idname.partition("Node")[2])


def is_pointwise(node: Any) -> bool:
    if node.type == "GROUP" and node.node_tree:
        return all(inner.mute or is_pointwise(inner) for inner in node.node_tree.nodes)
    return _kind(node) in POINTWISE


def is_render(output: Any) -> bool:
    """Whether an output is the image of a view layer, rather than one of its passes."""
    return bool(output.node.type == "R_LAYERS" and output.name in ("Image", "Noisy Image"))


def _nodes(scene: Any) -> Iterator[Any]:
    """The nodes in use, with the contents of groups."""
    nodes = list(dict.fromkeys(output.node for output in _used_outputs(scene)))
    for node in nodes:
        yield node
        if node.type == "GROUP" and node.node_tree:
            nodes += node.node_tree.nodes


def layer_names(scene: Any) -> set[str]:
    """The scene's own view layers that reach the finished image."""
    return {node.layer for node in _nodes(scene) if node.type == "R_LAYERS" and node.scene in (scene, None)}


def changes_image(scene: Any) -> bool:
    return any(not is_render(output) for output in _used_outputs(scene))


def is_color_grade(scene: Any) -> bool:
    """Whether the compositor does no more than map each colour of one render to another colour."""
    outputs = _used_outputs(scene)
    renders = {(output.node.scene, output.node.layer) for output in outputs if is_render(output)}
    return len(renders) <= 1 and all(
        is_render(output) or is_pointwise(output.node) or _kind(output.node) in NEUTRAL for output in outputs
    )


def uses_alpha(scene: Any) -> bool:
    """Whether the compositor puts something behind the render."""
    alpha = any(output.node.type == "R_LAYERS" and output.name == "Alpha" for output in _used_outputs(scene))
    return alpha or any(_kind(node) == "AlphaOver" for node in _nodes(scene))


def without_file_outputs() -> AbstractContextManager[None]:
    """File Output nodes write wherever the file says."""
    scenes: Any = bpy.data.scenes
    groups: Any = bpy.data.node_groups
    trees = [tree for tree in (*groups, *map(tree_of, scenes)) if tree and tree.type == "COMPOSITING"]
    nodes = [node for tree in trees for node in tree.nodes if node.type == "OUTPUT_FILE"]
    return rna.overridden([(node, {"mute": True}) for node in nodes])
