"""Measures of the modeling library's meshes."""

import numpy as np
from design_loop.pipeline.geometry.connectivity import connected_components
from design_loop.pipeline.geometry.meshes import area_vectors
from design_loop.pipeline.modeling.meshing import face_areas, following_corners
from design_loop.pipeline.modeling.model import joined
from design_loop.pipeline.modeling.refinement import simple_faces


def whole(model):
    return joined([component.geometry for component in model])


def bounds(model):
    vertices = whole(model).vertices
    return np.array([vertices.min(0), vertices.max(0)])


def assert_solid(geometry):
    """Each edge is run once each way, and each shell faces outward."""
    count = len(geometry.vertices)
    starts = geometry.corners.astype(np.int64)
    ends = starts[following_corners(geometry)]
    edges = np.sort(starts * count + ends)
    assert np.isfinite(geometry.vertices).all()
    assert (starts != ends).all() and (np.diff(edges) > 0).all()
    assert np.array_equal(edges, np.sort(ends * count + starts))
    shells = np.unique(connected_components(count, starts, ends), return_inverse=True)[1]
    firsts = starts[np.cumsum(geometry.face_sizes) - geometry.face_sizes]
    anchors = geometry.vertices[np.unique(shells, return_index=True)[1]][shells[firsts]]
    volumes = np.bincount(
        shells[firsts], (face_areas(geometry) * (geometry.vertices[firsts] - anchors)).sum(1)
    )
    assert (volumes > 0).all()
    assert geometry.uvs.shape == (len(starts), 2) and np.isfinite(geometry.uvs).all()
    assert geometry.tints is None or geometry.tints.shape == (count, 3)


def blocks(model, origins, direction):
    """Which of the parallel, endless lines through `origins` meet the model."""
    mesh = simple_faces(whole(model))
    starts = np.cumsum(mesh.face_sizes) - mesh.face_sizes
    quads = starts[mesh.face_sizes == 4, None]
    triangles = mesh.corners[np.vstack([starts[:, None] + np.arange(3), quads + np.array([0, 2, 3])])]
    triangles = triangles[np.abs(area_vectors(mesh.vertices, triangles) @ direction) > 1e-12]
    corners = mesh.vertices[triangles]
    normals = np.cross(np.roll(corners, -1, axis=1) - corners, direction)
    a, b, c = (origins @ normals[:, k].T > (normals[:, k] * corners[:, k]).sum(1) for k in range(3))
    return ((a == b) & (b == c)).any(1)
