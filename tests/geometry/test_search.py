"""Connected components and the BVH, against brute force."""

import numpy as np
import pytest
from design_loop.pipeline.geometry.boxes import overlap_matrix
from design_loop.pipeline.geometry.bvh import BVH
from design_loop.pipeline.geometry.connectivity import connected_components


@pytest.mark.parametrize("edges", [0, 20, 45, 200])
def test_components_are_numbered_by_their_lowest_node(edges):
    a, b = np.random.default_rng(edges).integers(0, 60, (2, edges))
    reachable = np.eye(60, dtype=bool)
    reachable[a, b] = reachable[b, a] = True
    for _ in range(6):
        reachable = reachable @ reachable
    wanted = np.unique(reachable.argmax(1), return_inverse=True)[1]
    assert connected_components(60, a, b).tolist() == wanted.tolist()


@pytest.mark.parametrize("gap", [0, 0.05])
def test_a_bvh_finds_each_overlapping_pair_of_a_group_once(gap):
    random = np.random.default_rng(0)
    low, group = random.random((200, 3)), random.integers(0, 2, 200)
    boxes = np.stack([low, low + 0.15], axis=1)
    tree = BVH(boxes[:, 0], boxes[:, 1], group)
    found = [sorted(pair) for i, j in tree.pairs(tree, gap) for pair in np.c_[i, j].tolist()]
    wanted = np.triu(overlap_matrix(boxes, boxes, -gap) & (group[:, None] == group), 1)
    assert found and sorted(found) == np.argwhere(wanted).tolist()
