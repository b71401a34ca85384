"""Scatters: objects that show a mesh or a prototype at many places, by one shared Geometry Nodes group.

The places are the vertices of a mesh, with a rotation, a scale and a tint each. That mesh is the object's
own where it shows a prototype. Where it shows its own mesh, they belong to an object outside the scene.
"""

from typing import Any, NamedTuple

import bpy
import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import compose, decompose
from ..modeling.model import TINT, Placements
from . import rna
from .keys import SCATTER_NODES

MODIFIER = "Instances"
ROTATION, SCALE, COPY_TINT = "rotation", "scale", "copy_tint"
"""The attributes of the places."""
_INPUTS = {
    "Geometry": "Geometry", "Places": "Object", "Prototype": "Collection",
    "Use Prototype": "Bool", "Realize": "Bool", "Single Copy": "Bool",
}  # fmt: skip
_COLUMNS, _NODE_SPACING = 6, 240


class Scatter(NamedTuple):
    obj: Any
    modifier: Any

    def _input(self, name: str) -> tuple[Any, str]:
        sockets = self.modifier.node_group.interface.items_tree
        return rna.modifier_input(self.modifier, sockets[name].identifier)

    def get(self, name: str) -> Any:
        return rna.raw(*self._input(name))

    def put(self, name: str, value: Any) -> None:
        rna.write(*self._input(name), value)

    @property
    def prototype(self) -> Any:
        """The collection that it shows, or None if it shows its own mesh."""
        return self.get("Prototype") if self.get("Use Prototype") else None

    @property
    def places(self) -> Any:
        """The mesh of its places, unless that has been deleted."""
        holder = self.obj if self.get("Use Prototype") else self.get("Places")
        return holder.data if holder and holder.type == "MESH" else None

    @property
    def copies(self) -> int:
        places = self.places
        return len(places.vertices) if places and {ROTATION, SCALE} <= {*places.attributes.keys()} else 0

    def matrices(self) -> Array:
        """Of each copy, in the object's space."""
        names = ("position", ROTATION, SCALE)
        return compose(*(rna.stored(self.places, name, "vector", np.float32, 3) for name in names))


def scatter_of(obj: Any) -> Scatter | None:
    modifier = obj.modifiers.get(MODIFIER)
    tree = getattr(modifier, "node_group", None)
    return Scatter(obj, modifier) if tree and is_intact(tree) else None


def is_intact(tree: Any) -> bool:
    """Whether this is our node group, and nobody has rewired it."""
    return SCATTER_NODES in tree and tree[SCATTER_NODES] == _signature(tree)


def _signature(tree: Any) -> str:
    return f"{len(tree.nodes)} {len(tree.links)} {len(tree.interface.items_tree)}"


def fill_places(mesh: Any, placements: Placements) -> None:
    mesh.vertices.add(len(placements.matrices))
    positions, rotations, scales = decompose(placements.matrices)
    rna.set_vectors(mesh, "position", positions)
    rna.set_vectors(mesh, ROTATION, rotations)
    rna.set_vectors(mesh, SCALE, scales)
    if placements.tints is not None:
        rna.set_vectors(mesh, COPY_TINT, placements.tints - 1)


def new_node_group() -> Any:
    tree: Any = bpy.data.node_groups.new("Design Loop Instances", "GeometryNodeTree")
    tree.is_modifier = True
    for name, kind in _INPUTS.items():
        tree.interface.new_socket(name, socket_type=f"NodeSocket{kind}")
    tree.interface.new_socket("Result", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    _wire(tree)
    tree[SCATTER_NODES] = _signature(tree)
    return tree


def _wire(tree: Any) -> None:
    def add(kind: str, inputs: dict[Any, Any], **settings: str) -> Any:
        row, column = divmod(len(tree.nodes), _COLUMNS)
        node = tree.nodes.new(kind)
        node.location = column * _NODE_SPACING, -row * _NODE_SPACING
        for name, setting in settings.items():
            setattr(node, name, setting)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node.outputs

    def attribute(name: str) -> Any:
        return add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type="FLOAT_VECTOR")[0]

    def switch(condition: str, off: Any, on: Any) -> Any:
        inputs = {"Switch": given[condition], "False": off, "True": on}
        return add("GeometryNodeSwitch", inputs, input_type="GEOMETRY")[0]

    def tinted(geometry: Any, domain: str, tint: Any) -> Any:
        inputs = {"Geometry": geometry, "Name": TINT, "Value": tint}
        return add("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_VECTOR", domain=domain)[0]

    given = add("NodeGroupInput", {})
    places = add("GeometryNodeObjectInfo", {"Object": given["Places"]})["Geometry"]
    prototype = add("GeometryNodeCollectionInfo", {"Collection": given["Prototype"]})[0]
    source = switch("Use Prototype", given["Geometry"], prototype)
    placing = {"Points": switch("Use Prototype", places, given["Geometry"]), "Instance": source}
    placing |= {"Rotation": attribute(ROTATION), "Scale": attribute(SCALE)}
    copies = add("GeometryNodeInstanceOnPoints", placing)[0]

    # Tints are factors less 1, so the product of two is a * b + a + b.
    own, copy = attribute(TINT), attribute(COPY_TINT)
    total = add("ShaderNodeVectorMath", {0: own, 1: copy}, operation="ADD")[0]
    product = add("ShaderNodeVectorMath", {0: own, 1: copy, 2: total}, operation="MULTIPLY_ADD")[0]
    real = tinted(add("GeometryNodeRealizeInstances", {"Geometry": copies})[0], "POINT", product)
    for name in (ROTATION, SCALE, COPY_TINT):
        real = add("GeometryNodeRemoveAttribute", {"Geometry": real, "Name": name})[0]

    result = switch("Realize", tinted(copies, "INSTANCE", copy), real)
    add("NodeGroupOutput", {0: switch("Single Copy", result, source)})
