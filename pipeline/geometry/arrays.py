"""A mesh's topology as Blender stores it."""

from dataclasses import dataclass

import numpy as np


@dataclass
class MeshArrays:
    vertices: np.ndarray
    edges: np.ndarray
    corner_vertices: np.ndarray
    corner_edges: np.ndarray
    """For each face corner, the edge that leads to the next."""
    areas: np.ndarray
