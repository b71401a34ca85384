"""Haze on a material: nodes between its own shader and its output, which can be changed on their own."""

from typing import Any

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ..keys import HAZE
from . import graphs

_DROP = 1_500
"""How far below the material's own nodes they lie, in the node editor's units."""


def replace(material: Any, haze: c.Graph | None) -> None:
    """For a material that the transaction has made. The graph's last node is the Mix Shader."""
    tree = material.node_tree
    output = tree.get_output_node("ALL") or tree.get_output_node("CYCLES")
    if output is None:
        return
    socket = output.inputs["Surface"]
    if socket.is_linked and HAZE in (mix := socket.links[0].from_node) and mix.inputs[1].is_linked:
        tree.links.new(mix.inputs[1].links[0].from_socket, socket)
    for node in [node for node in tree.nodes if HAZE in node]:
        tree.nodes.remove(node)
    if haze is None or not socket.is_linked:
        return
    if not haze.nodes or haze.nodes[-1].type != "ShaderNodeMixShader":
        raise CommandError("bad_value", "The last node of a material's haze must be a ShaderNodeMixShader.")
    surface, own = socket.links[0].from_socket, len(tree.nodes)
    graphs.build(None, tree, haze, {}, drop=_DROP)
    added = tree.nodes[own:]
    for node in added:
        node[HAZE] = True
    tree.links.new(surface, added[-1].inputs[1])
    tree.links.new(added[-1].outputs[0], socket)
