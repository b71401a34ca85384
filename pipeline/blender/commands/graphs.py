"""Node trees from declared graphs."""

import math
import re
from collections import Counter
from typing import Any

import bpy

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ..transactions.edit import MAX_NAME_BYTES, Edit
from ..transactions.graph_size import sizes_output
from .images import image_for

# Nodes that run code, touch files, or loop or fill voxels without a bound.
DISALLOWED_NODES = re.compile(
    "Script|IES|Import|Bake|Simulation|Repeat|Foreach|Closure|Solver|Group$|Tool|Gizmo|Viewer|AOV"
    "|GeometryNode(?!MeshGrid).*(Volume|Grid)"
)
UPPER_LIMITS = {"Level": 5, "Subdivisions": 7, "Count": 10_000, "Amount": 10_000, "Density": 10_000}
"""Of the inputs that multiply the work, by name."""
OTHER_INTEGER_LIMIT = 1_000
"""Of a node's own properties, and of any other integer input."""
_ATTRIBUTE_NAMES = ("attribute_name", "layer_name", "uv_map")
"""The only texts that a node may be given."""
_SKY_RENAMES = {"NISHITA": "SINGLE_SCATTERING", "dust_density": "aerosol_density"}
"""What Blender 5 calls them."""
# In the node editor's units.
_COLUMN_SPACING, _HEADER_HEIGHT, _SOCKET_HEIGHT, _COLLAPSED_HEIGHT = 260, 120, 28, 60
_ARITHMETIC = ("MATH", "VECT_MATH", "VECT_TRANSFORM", "SEPXYZ", "COMBXYZ")
"""The types of node that are shown collapsed, since their titles say all."""


def build(edit: Edit | None, tree: Any, graph: c.Graph, given: dict[str, Any], drop: float = 0) -> None:
    """Add the graph's nodes and links to a tree that holds the `given` nodes, lower by `drop`.

    A shader graph without images names nothing outside itself, and needs no `edit`.
    """
    nodes = dict(given)
    for declared in graph.nodes:
        if declared.id not in nodes:
            nodes[declared.id] = _new_node(tree, declared.type)
        elif declared.id not in given or declared.type != given[declared.id].bl_idname:
            raise CommandError("name_taken", f'There is already a node "{declared.id}".')
        for setting in declared.settings:
            _configure(edit, nodes[declared.id], setting)
        if edit and (declared.image or declared.hdri):
            if nodes[declared.id].type not in ("TEX_IMAGE", "TEX_ENVIRONMENT"):
                raise CommandError("bad_value", "Only an image or environment texture takes an image.")
            nodes[declared.id].image = image_for(edit, declared)
        if declared.ramp:
            _ramp(nodes[declared.id], declared.ramp)
    for name, node in nodes.items():
        node.name = name
    for link in graph.links:
        source, to = _link_end(nodes, link.source, "outputs"), _link_end(nodes, link.to, "inputs")
        if sizes_output(to) and source.node.type != "GROUP_INPUT":
            reason = "sets how much geometry is made, so give it a number or one of `inputs`"
            raise CommandError("bad_value", f'"{link.to}" {reason}.')
        tree.links.new(source, to)
    _arrange(tree, nodes, graph.links, list(given), drop)


def layout(graph: c.Graph) -> list[Any]:
    """All of a graph but the numbers that `change_numbers` can set."""
    nodes = [
        (node.id, node.type, node.ramp, node.settings[: _first_number(node)], [s.name for s in node.settings])
        for node in graph.nodes
    ]
    return [nodes, [(link.source, link.to) for link in graph.links]]


def _first_number(node: c.Node) -> int:
    """The index after its last choice. A choice can change which socket a name means."""
    choices = (i for i, setting in enumerate(node.settings, 1) if isinstance(setting.value, str | bool))
    return max(choices, default=0) if len(node.id.encode()) <= MAX_NAME_BYTES else len(node.settings)


def change_numbers(tree: Any, built: c.Graph, wanted: c.Graph, always: str) -> None:
    """In a tree that was `built` from a graph of the same layout. Node `always` has changed since."""
    for old, new in zip(built.nodes, wanted.nodes, strict=True):
        if old.settings != new.settings or new.id == always:
            for setting in new.settings[0 if new.id == always else _first_number(new) :]:
                _configure(None, tree.nodes[new.id], setting)


def _arrange(tree: Any, nodes: dict[str, Any], links: list[c.Link], given: list[str], drop: float) -> None:
    """In columns, each node to the left of all that it feeds."""
    columns = dict.fromkeys(nodes, len(given)) | {name: i for i, name in enumerate(reversed(given))}
    edges = [(link.source.rpartition(".")[0], link.to.rpartition(".")[0]) for link in links]
    for _ in nodes:  # Bounded, since the links may form a cycle.
        behind = {source: columns[to] + 1 for source, to in edges if columns[source] <= columns[to]}
        if not behind:
            break
        columns |= behind
    filled: Counter[int] = Counter()
    places, collapsed = {}, set()
    for name, node in nodes.items():
        places[node] = -_COLUMN_SPACING * columns[name], -filled[columns[name]] - drop
        if node.type in ("RGB", "VALUE"):
            node.label = name.replace("_", " ").title()
        if node.type in _ARITHMETIC:
            collapsed.add(node)
            filled[columns[name]] += _COLLAPSED_HEIGHT
        else:
            filled[columns[name]] += _HEADER_HEIGHT + _SOCKET_HEIGHT * (len(node.inputs) + len(node.outputs))
    # All at once, since each single setting makes Blender update the tree.
    tree.nodes.foreach_set("location", [x for node in tree.nodes for x in places.get(node, node.location)])
    tree.nodes.foreach_set("hide", [node.hide or node in collapsed for node in tree.nodes])


def _new_node(tree: Any, kind: str) -> Any:
    if not kind.startswith(("ShaderNode", "GeometryNode", "FunctionNode")) or DISALLOWED_NODES.search(kind):
        raise CommandError("bad_value", f"{kind} nodes are not allowed.")
    try:
        node = tree.nodes.new(kind)
    except RuntimeError:
        raise CommandError("bad_value", f"This Blender has no {kind} node for this kind of graph.") from None
    if "filepath" in node.bl_rna.properties or any("FilePath" in s.bl_idname for s in node.inputs):
        raise CommandError("bad_value", f"{kind} nodes are not allowed.")
    return node


def _socket(node: Any, side: str, key: str) -> Any:
    sockets = getattr(node, side)
    live = [socket for socket in sockets if socket.enabled]
    if key.isdigit() and int(key) < len(sockets):
        return sockets[int(key)]
    # Blender 5 renamed Fac to Factor; commands may use either.
    keys = ("Fac", "Factor") if key in ("Fac", "Factor") else (key,)
    for socket in live:
        if socket.name in keys or socket.identifier in keys:
            return socket
    names = ", ".join(socket.name for socket in live)
    raise CommandError("bad_property", f'{node.bl_idname} has no "{key}" (its {side}: {names}).')


def _link_end(nodes: dict[str, Any], text: str, side: str) -> Any:
    name, _, key = text.rpartition(".")
    if name not in nodes:
        raise CommandError("not_found", f'The link end "{text}" names no node; write <node id>.<socket>.')
    return _socket(nodes[name], side, key)


def _configure(edit: Edit | None, node: Any, setting: c.Setting) -> None:
    value: Any = setting.value
    if str(value).upper() == "LENGTH" and node.bl_idname.endswith(("ResampleCurve", "CurveToPoints")):
        raise CommandError("bad_value", f"Give {node.bl_idname} a count instead of a length.")
    holder = node.color_ramp if setting.name == "interpolation" and hasattr(node, "color_ramp") else node
    if node.type == "TEX_SKY" and bpy.app.version >= (5, 0):
        name, value = _SKY_RENAMES.get(setting.name, setting.name), _SKY_RENAMES.get(str(value), value)
        setting = c.Setting(name=name, value=value)
    about = holder.bl_rna.properties.get(setting.name)
    if (
        about
        and (about.type in ("BOOLEAN", "INT", "FLOAT", "ENUM") or setting.name in _ATTRIBUTE_NAMES)
        and setting.name not in bpy.types.Node.bl_rna.properties
    ):
        setattr(holder, setting.name, _converted(about, value, OTHER_INTEGER_LIMIT))
        return
    socket = _socket(node, "outputs" if node.type in ("RGB", "VALUE") else "inputs", setting.name)
    if edit and socket.type in ("MATERIAL", "OBJECT"):
        look_up = edit.guard.material if socket.type == "MATERIAL" else edit.guard.object
        socket.default_value = look_up(str(value))
    elif socket.type in ("VALUE", "INT", "BOOLEAN", "VECTOR", "RGBA", "ROTATION", "MENU"):
        limit = UPPER_LIMITS.get(socket.name, OTHER_INTEGER_LIMIT if socket.type == "INT" else math.inf)
        socket.default_value = _converted(socket.bl_rna.properties["default_value"], value, limit)
    else:
        raise CommandError("bad_property", f'"{setting.name}" takes a link, not a value.')


def _converted(about: Any, value: Any, limit: float) -> Any:
    """A command's value as the RNA property takes it. One number fills a whole vector."""
    if about.type == "ENUM" or isinstance(value, str):
        return value
    size = about.array_length
    numbers = value if isinstance(value, list) else [value] * max(min(size, 3), 1)
    if max(numbers, default=0) > limit:
        raise CommandError("too_large", f"{max(numbers):g} is over this input's limit of {limit:g}.")
    convert: Any = {"BOOLEAN": bool, "INT": round}.get(
        about.type, math.radians if about.unit == "ROTATION" else float
    )
    numbers = [convert(number) for number in numbers]
    if size == 4 and len(numbers) == 3:
        numbers.append(1.0)  # RGB, for an RGBA input.
    return numbers[0] if not size and len(numbers) == 1 else numbers


def _ramp(node: Any, stops: list[c.Stop]) -> None:
    if node.type != "VALTORGB":
        raise CommandError("bad_value", "Only a ShaderNodeValToRGB has a ramp.")
    elements = node.color_ramp.elements
    elements.remove(elements[1])
    elements[0].position, elements[0].color = stops[0].position, (*stops[0].color, 1)
    for stop in stops[1:]:
        elements.new(stop.position).color = (*stop.color, 1)
