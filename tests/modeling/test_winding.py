import numpy as np
import pytest
from design_loop.pipeline.modeling.library.forms import mesh
from design_loop.pipeline.modeling.meshing import face_areas, volume

CORNERS = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


@pytest.mark.parametrize("seed", range(6))
def test_two_cubes_with_faces_in_any_order_both_face_outward(seed):
    points = CORNERS + [(x + 3, y, z) for x, y, z in CORNERS]
    faces = SIDES + [[index + 8 for index in face] for face in SIDES]
    steps = np.random.default_rng(seed).choice([1, -1], len(faces))
    (made,) = mesh(points, [face[::step] for face, step in zip(faces, steps, strict=True)])
    assert volume(made.geometry) == pytest.approx(2)


def test_an_open_sheet_faces_the_way_of_its_first_face():
    points = [(x, y, 0) for x in range(3) for y in range(2)]
    (made,) = mesh(points, [[0, 1, 3, 2], [2, 4, 5, 3]])
    assert face_areas(made.geometry)[:, 2].tolist() == [-1, -1]
