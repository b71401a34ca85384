"""How much geometry a Geometry Nodes graph would make, without evaluating it."""

import math
from typing import Any

import numpy as np

from .. import rna

INSTANCE = 20
"""What one instance costs, in faces."""
# Inputs that multiply a node's output, and those that multiply it by four for each step.
FACTORS = {
    "Count", "Amount", "Density", "Density Max", "Vertices", "Vertices X", "Vertices Y", "Vertices Z",
    "Segments", "Rings", "Side Segments", "Fill Segments", "Resolution", "Rotations", "Points", "Cuts",
}  # fmt: skip
POWERS = {"Level", "Subdivisions"}
_FIXED = {"ExtrudeMesh": 5, "MeshIcoSphere": 5, "Triangulate": 2, "MeshToCurve": 2}
_REALIZING = ("RealizeInstances", "MeshBoolean", "ConvexHull")


def sizes_output(socket: Any) -> bool:
    return (
        socket.type in ("INT", "VALUE")
        and socket.node.bl_idname.startswith("Geometry")
        and (socket.identifier in FACTORS or socket.identifier in POWERS)
    )


def estimate(obj: Any, modifier: Any, faces: float) -> float:
    """The most that any node holds, given a geometry of so many faces."""
    tree = modifier.node_group
    sources: dict[Any, list[Any]] = {}
    for link in tree.links:
        sources.setdefault(link.to_socket, []).append(link.from_socket)
    # For each node: the faces that it holds, and how many those would be with its instances made real.
    sizes: dict[Any, tuple[float, float]] = {}

    def value(socket: Any) -> float:
        source = sources.get(socket, [socket])[0]
        given = None
        if source.node.type == "GROUP_INPUT":
            given = rna.read(*rna.modifier_input(modifier, source.identifier))
        return abs(given if isinstance(given, int | float) else socket.default_value)

    def size(node: Any) -> tuple[float, float]:
        if node not in sizes:
            sizes[node] = faces, faces  # Also ends a cycle.
            if node.type != "GROUP_INPUT":
                sockets = [socket for socket in node.inputs if socket.enabled]
                given = [[size(s.node) for s in sources.get(i, ())] for i in sockets if i.type == "GEOMETRY"]
                numbers = {socket.identifier: value(socket) for socket in sockets if sizes_output(socket)}
                sizes[node] = _made(node.bl_idname.removeprefix("GeometryNode"), given, numbers, area)
        return sizes[node]

    area = float(rna.array(obj.data.polygons, "area", np.float32).sum()) if obj.type == "MESH" else 1
    for grid in (node for node in tree.nodes if node.bl_idname == "GeometryNodeMeshGrid"):
        area = max(area, value(grid.inputs[0]) * value(grid.inputs[1]))
    for node in tree.nodes:
        if node.type == "GROUP_OUTPUT":
            size(node)
    return max((held for held, _ in sizes.values()), default=faces)


def _made(
    kind: str, given: list[list[tuple[float, float]]], numbers: dict[str, float], area: float
) -> tuple[float, float]:
    held, full = ([sum(size[side] for size in socket) for socket in given] for side in (0, 1))
    steps = [4 ** min(n, 30) if name in POWERS else max(n, 1) for name, n in numbers.items()]
    # A cube has three counts, but only a surface.
    factor = math.prod(sorted(steps)[-2:]) * _FIXED.get(kind, 1) * (6 if kind == "MeshCube" else 1)
    if kind == "InstanceOnPoints":
        return INSTANCE * full[0] + held[1], min(full[0] * full[1], 1e18)
    if kind == "DistributePointsOnFaces":
        return (area * max(numbers.values(), default=1),) * 2
    if kind == "CurveToMesh":
        return (min(full[0] * max(full[1], 1), 1e18),) * 2
    if kind in ("ResampleCurve", "CurveToPoints"):  # The count is for each curve; take 32 points to one.
        factor = max(factor / 32, 1)
    if kind in _REALIZING:
        held = full
    return min(max(sum(held), 1) * factor, 1e18), min(max(sum(full), 1) * factor, 1e18)
