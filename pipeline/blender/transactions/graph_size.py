"""How much geometry a Geometry Nodes graph would make, without evaluating it."""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import rna

INSTANCE_FACES = 20
"""What one instance costs, in faces."""
SATURATION = 1e18
"""Estimates stop growing here, so that their products stay finite."""
# Inputs that multiply a node's output.
FACTORS = {
    "Count", "Amount", "Density", "Density Max", "Vertices", "Vertices X", "Vertices Y", "Vertices Z",
    "Segments", "Rings", "Side Segments", "Fill Segments", "Resolution", "Rotations", "Points", "Cuts",
}  # fmt: skip
SUBDIVISION_LEVELS = {"Level", "Subdivisions"}
"""Inputs of which each step multiplies the output by four."""
_MAX_LEVEL = 30
"""Four to this power is past `SATURATION`."""
_GROWTH = {"ExtrudeMesh": 5, "MeshIcoSphere": 5, "Triangulate": 2, "MeshToCurve": 2, "MeshCube": 6}
"""The factor by which a node multiplies its output, whatever its inputs."""
_POINTS_PER_CURVE = 32
"""A guess, by which a number of points becomes a number of curves."""
_REALIZING = ("RealizeInstances", "MeshBoolean", "ConvexHull")
"""The nodes that turn instances into real geometry."""


class FaceCount(NamedTuple):
    held: float
    """What Blender keeps in memory."""
    realized: float
    """What it would keep with every instance made real."""


def sizes_output(socket: Any) -> bool:
    """Whether this input decides how much geometry its node makes."""
    return (
        socket.type in ("INT", "VALUE")
        and socket.node.bl_idname.startswith("Geometry")
        and (socket.identifier in FACTORS or socket.identifier in SUBDIVISION_LEVELS)
    )


def estimate(obj: Any, modifier: Any, faces: float) -> float:
    """The most that any node holds, given a geometry of so many faces."""
    tree = modifier.node_group
    sources: dict[Any, list[Any]] = {}
    for link in tree.links:
        sources.setdefault(link.to_socket, []).append(link.from_socket)
    counts: dict[Any, FaceCount] = {}

    def value(socket: Any) -> float:
        source = sources.get(socket, [socket])[0]
        given = None
        if source.node.type == "GROUP_INPUT":
            given = rna.read(*rna.modifier_input(modifier, source.identifier))
        return abs(given if isinstance(given, int | float) else socket.default_value)

    def arriving(socket: Any) -> FaceCount:
        linked = [count(source.node) for source in sources.get(socket, ())]
        return FaceCount(sum(one.held for one in linked), sum(one.realized for one in linked))

    def count(node: Any) -> FaceCount:
        if node not in counts:
            counts[node] = FaceCount(faces, faces)  # Also ends a cycle.
            if node.type != "GROUP_INPUT":
                sockets = [socket for socket in node.inputs if socket.enabled]
                inputs = [arriving(socket) for socket in sockets if socket.type == "GEOMETRY"]
                numbers = {socket.identifier: value(socket) for socket in sockets if sizes_output(socket)}
                counts[node] = _output(node.bl_idname.removeprefix("GeometryNode"), inputs, numbers, area)
        return counts[node]

    area = float(rna.array(obj.data.polygons, "area", np.float32).sum()) if obj.type == "MESH" else 1
    for grid in (node for node in tree.nodes if node.bl_idname == "GeometryNodeMeshGrid"):
        area = max(area, value(grid.inputs[0]) * value(grid.inputs[1]))
    for node in tree.nodes:
        if node.type == "GROUP_OUTPUT":
            count(node)
    return max((one.held for one in counts.values()), default=faces)


def _output(kind: str, inputs: list[FaceCount], numbers: dict[str, float], area: float) -> FaceCount:
    """Of one node, from its geometry inputs, its counts, and the largest surface in square metres."""
    if kind == "InstanceOnPoints":
        points, instance = inputs[:2]
        held = INSTANCE_FACES * points.realized + instance.held
        return FaceCount(held, min(points.realized * instance.realized, SATURATION))
    if kind == "DistributePointsOnFaces":
        scattered = area * max(numbers.values(), default=1)
        return FaceCount(scattered, scattered)
    if kind == "CurveToMesh":
        curve, profile = inputs[:2]
        swept = min(curve.realized * max(profile.realized, 1), SATURATION)
        return FaceCount(swept, swept)
    factors = [
        4 ** min(number, _MAX_LEVEL) if name in SUBDIVISION_LEVELS else max(number, 1)
        for name, number in numbers.items()
    ]
    # The two largest, since a cube has three counts but only a surface.
    factor = math.prod(sorted(factors)[-2:]) * _GROWTH.get(kind, 1)
    if kind in ("ResampleCurve", "CurveToPoints"):  # Their count is for each curve.
        factor = max(factor / _POINTS_PER_CURVE, 1)
    realized = sum(one.realized for one in inputs)
    held = realized if kind in _REALIZING else sum(one.held for one in inputs)
    return FaceCount(min(max(held, 1) * factor, SATURATION), min(max(realized, 1) * factor, SATURATION))
