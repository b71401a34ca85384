"""Boxes, convex solids and meshes, on shapes whose measures are known."""

import numpy as np
import pytest
from design_loop.pipeline.geometry.boxes import aabb, centered_box, contact_tolerance, overlaps
from design_loop.pipeline.geometry.convex import closest_point, cuboid, hull, penetration_depth, split
from design_loop.pipeline.geometry.meshes import moments, split_fans, triangle_areas, triangulated
from design_loop.pipeline.geometry.surfaces import extrude
from design_loop.pipeline.geometry.transforms import X, rigid
from design_loop.pipeline.geometry.voxels import decompose

UNIT_BOX = centered_box([1, 1, 1])
CUBE = cuboid(UNIT_BOX)
CHANNEL = extrude([[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]], 1)


def volume(solid):
    return moments(solid.points, solid.triangles)[0]


def test_boxes_that_share_a_face_do_not_overlap():
    assert overlaps(UNIT_BOX, UNIT_BOX + 0.99 * X) and not overlaps(UNIT_BOX, UNIT_BOX + X)


def test_the_contact_tolerance_follows_the_middle_extent():
    shelf_and_pin = np.array([[3, 0.3, 0.02], [0.03, 0.001, 0.001]])
    assert contact_tolerance(shelf_and_pin, share=0.1, least=0.002) == pytest.approx([0.03, 0.002])


def test_a_hull_leaves_out_inner_points_and_a_flat_one_is_none():
    inner = np.random.default_rng(0).uniform(-0.4, 0.4, (50, 3))
    solid = hull(np.vstack([inner, CUBE.points]))
    assert len(solid.points) == 8 and volume(solid) == pytest.approx(1)
    assert hull(inner * [1, 1, 0]) is None


@pytest.mark.parametrize(("offset", "depth"), [(0.7, 0.3), (1.5, -0.5)])
def test_penetration_is_negative_across_a_gap(offset, depth):
    assert penetration_depth(CUBE, CUBE, rigid(offset=offset * X)) == pytest.approx(depth)


def test_splitting_keeps_the_volume():
    inside, outside = split(CUBE, UNIT_BOX + 0.5, np.eye(4))
    assert (volume(inside), sum(map(volume, outside))) == pytest.approx((1 / 8, 7 / 8))


def test_the_closest_point_may_be_on_an_edge():
    assert closest_point([CUBE], np.array([2, 2, 0.1])) == pytest.approx([0.5, 0.5, 0.1])


def test_a_concave_cap_is_triangulated_without_overlap():
    assert triangle_areas(CHANNEL.vertices, triangulated(CHANNEL)).sum() == pytest.approx(2 * 7 + 16)


def test_colliders_leave_a_hollow_open():
    boxes = [aabb(solid.points) for solid in decompose(CHANNEL.vertices, triangulated(CHANNEL))]
    assert aabb(boxes) == pytest.approx(aabb(CHANNEL.vertices), abs=0.002)
    assert not any(overlaps(box, np.array([[1.2, 1.2, 0], [1.8, 3, 1]])) for box in boxes)


def test_fans_that_meet_in_a_vertex_each_get_their_own():
    points, triangles = np.arange(18.0).reshape(6, 3), np.array([[0, 1, 2], [0, 2, 3], [0, 4, 5]])
    new_points, new_triangles = split_fans(points, triangles)
    assert len(new_points) == 7 and (new_points[new_triangles] == points[triangles]).all()
