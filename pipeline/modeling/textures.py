"""Procedural patterns with known statistics, so that a surface can vary and still keep its mean colour."""

import math
from collections.abc import Sequence
from statistics import NormalDist

from ..geometry.transforms import aim, euler
from .shader_graph import Input, ShaderGraph, Socket

PERLIN_DEVIATION = 0.13
"""The standard deviation of one octave of the Noise Texture."""
RAREST = 1e-4
"""The least coverage, and the least left uncovered, for which a threshold is finite."""


def stretched(vector: Socket, factors: Sequence[float]) -> Socket:
    """Coordinates in which a pattern is so many times longer along each axis."""
    return vector.graph.vector("DIVIDE", vector, factors)


def aligned(vector: Socket, direction: Sequence[float], stretch: float = 1, shift: float = 0) -> Socket:
    """Coordinates whose Z follows `direction`, in which a pattern is `stretch` times longer that way."""
    turn = euler(aim(direction)).tolist()
    inputs: dict[str, Input] = {"Location": [shift] * 3, "Rotation": turn, "Scale": (1, 1, stretch)}
    return vector.graph.node("Mapping", {"Vector": vector, **inputs}, vector_type="TEXTURE")


def along(axis: str, factor: float) -> list[float]:
    return [factor if name == axis else 1 for name in "xyz"]


def noise(
    vector: Socket, size: float, detail: int = 2, roughness: float = 0.6, distortion: float = 0
) -> Socket:
    """Fractal noise with mean 0 and standard deviation 1, whose largest features are about `size` across."""
    inputs = {"Scale": 1 / size, "Detail": detail, "Roughness": roughness, "Distortion": distortion}
    weights = [roughness**octave for octave in range(detail + 1)]
    deviation = PERLIN_DEVIATION * math.hypot(*weights) / sum(weights)
    return (vector.graph.node("TexNoise", {"Vector": vector, **inputs}) - 0.5) / deviation


def warped(vector: Socket, size: float, amount: float) -> Socket:
    """Coordinates pushed about by up to `amount`, in waves of `size`."""
    graph = vector.graph
    push = graph.node("TexNoise", {"Vector": vector, "Scale": 1 / size, "Detail": 1})["Color"]
    return graph.vector("MULTIPLY_ADD", push, 2 * amount, vector)


def cells(vector: Socket, size: float) -> Socket:
    """The distance to the nearest of scattered points, in sizes: 0.52 on average. See also `cell_value`."""
    return vector.graph.node("TexVoronoi", {"Vector": vector, "Scale": 1 / size})


def cell_value(cell: Socket, channel: str = "x") -> Socket:
    """One of three random numbers from 0 to 1 that each of the `cells` has."""
    return cell.graph.component(cell["Color"], channel)


def patches(value: Socket, coverage: float, softness: float = 0.3) -> Socket:
    """A mask over this share of a `noise`."""
    threshold = NormalDist().inv_cdf(1 - min(max(coverage, RAREST), 1 - RAREST))
    return value.graph.step(value, threshold - softness, threshold + softness)


def veins(value: Socket, coverage: float) -> Socket:
    """A mask of wandering lines over this share of a `noise`, up to about a half."""
    return value.graph.step(abs(value), max(coverage, RAREST) * math.sqrt(2 * math.pi), 0)


def spots(vector: Socket, size: float, coverage: float, softness: float = 0.25) -> Socket:
    """A mask of round spots of many sizes up to about `size`, over this share, up to about a half."""
    cell = cells(vector, size)
    # Balls with radii spread evenly up to r fill pi r^3 / 3 of the space, less where they meet.
    largest = (3 * coverage * (1 + coverage) / math.pi) ** (1 / 3)
    edge = max(softness * largest / 2, RAREST)
    return vector.graph.step(cell - cell_value(cell) * largest, edge, -edge)


def wave(value: Socket, period: float) -> Socket:
    """From -1 to 1."""
    return value.graph.math("SINE", value * (2 * math.pi / period))


def facing_up(graph: ShaderGraph) -> Socket:
    """1 on level tops, 0 on walls and -1 underneath."""
    return graph.component(graph.node("NewGeometry")["Normal"], "z")
