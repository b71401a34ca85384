"""Array files and commands for scenes of sections."""

import tempfile
from pathlib import Path

import numpy as np
from design_loop.pipeline.geometry.boxes import CORNER_SIGNS
from design_loop.pipeline.modeling.array_files import ArrayBatch, write_geometry, write_placements
from design_loop.pipeline.modeling.model import Geometry, Placements
from PIL import Image

QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def cube():
    """One metre, standing on the origin."""
    return Geometry.from_faces(CORNER_SIGNS / 2 + [0, 0, 0.5], QUADS)


def row(count, step=(2, 0, 0), tints=None):
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, 3] = np.arange(count)[:, None] * np.array(step)
    return Placements(matrices, tints)


def write_files(folder):
    """Returns the hashes of a cube, of three places along X, and of UVs for a cube."""
    Image.new("RGB", (32, 32), "blue").save(folder / "photo.png")
    batch = ArrayBatch()
    uvs = batch.uvs(np.linspace(0, 1, 48).reshape(-1, 2))
    batch.write(folder)
    return write_geometry(folder, cube()), write_placements(folder, row(3)), uvs


with tempfile.TemporaryDirectory() as scratch:
    CUBE, ROW, CUBE_UVS = write_files(Path(scratch))


def section(name, **fields):
    return {"op": "section", "name": name, **fields}


def prototype(name):
    return {"op": "prototype", "name": name}


def piece(name, parent, file=CUBE, **fields):
    return {"op": "mesh_file", "name": name, "parent": parent, "file": file, **fields}


def instances(name, parent, of, placements=ROW, **fields):
    return {
        "op": "instances",
        "name": name,
        "parent": parent,
        "prototype": of,
        "placements": placements,
        **fields,
    }
