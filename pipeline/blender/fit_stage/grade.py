"""The colour grade in a compositor, applied to any colours by the compositor itself."""

from pathlib import Path
from typing import Any

import bpy

from ..render import compositor
from .overrides import Overrides


def save_graded(scene: Any, image: Any, path: Path) -> bool:
    """Save an image as the scene would save its render, but for nodes that look at more than one pixel.

    False, and nothing is saved, if there are no others.
    """
    if not compositor.changes_image(scene):
        return False
    with Overrides() as overrides:
        copy = scene.copy()
        overrides.callback(bpy.data.scenes.remove, copy)
        if bpy.app.version >= (5, 0):
            copy.compositing_node_group = scene.compositing_node_group.copy()
            overrides.callback(bpy.data.node_groups.remove, copy.compositing_node_group)
        tree, result = compositor.tree_of(copy), compositor.result_socket(copy)
        source = tree.nodes.new("CompositorNodeImage")
        source.image = image
        graded = _rewired(result, source.outputs[0], {})
        if graded in (None, source.outputs[0]):
            return False
        tree.links.new(graded, result)
        for node in [node for node in tree.nodes if node.type == "R_LAYERS"]:
            tree.nodes.remove(node)  # Without them the scene itself is not rendered.
        render = copy.render
        render.resolution_x, render.resolution_y = image.size
        render.resolution_percentage, render.filepath, render.compositor_device = 100, str(path), "CPU"
        render.use_border = render.use_stamp = render.use_sequencer = render.use_multiview = False
        render.use_file_extension = render.use_render_cache = render.use_freestyle = False
        with compositor.without_file_outputs():
            bpy.ops.render.render(write_still=True, scene=copy.name)
    return True


def _rewired(socket: Any, image: Any, known: dict[Any, Any]) -> Any:
    """The output to feed an input, once `image` stands for the render and only pointwise nodes are left.

    None where the input comes from a mask, a pass or another picture.
    """
    output = compositor.source_of(socket)
    if output is None or compositor.is_render(output):
        return output and image
    if output not in known:
        node = output.node
        sources = {one: _rewired(one, image, known) for one in node.inputs if compositor.source_of(one)}
        if compositor.is_pointwise(node) and all(sources.values()):
            for one, source in sources.items():
                node.id_data.links.new(source, one)
            known[output] = output
        else:
            pictures = (source for one, source in sources.items() if source and one.type == "RGBA")
            known[output] = next((source for source in pictures if _shows(source, image)), None)
    return known[output]


def _shows(output: Any, image: Any) -> bool:
    """Whether an output depends on the image, and is no constant."""
    sources = filter(None, map(compositor.source_of, output.node.inputs))
    return bool(output == image) or any(_shows(source, image) for source in sources)
