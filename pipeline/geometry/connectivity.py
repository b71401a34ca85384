"""Connected components of a graph."""

import numpy as np

from .arrays import Array


def connected_components(count: int, a: Array, b: Array) -> Array:
    """Label `count` nodes by component, where edge i joins `a[i]` and `b[i]`.

    Labels count from 0, in the order of each component's lowest node.
    """
    parent = np.arange(count, dtype=np.int32)
    if not len(a):
        return parent
    # Hook each node to its lowest neighbour, and jump pointers until every node points at a root.
    np.minimum.at(parent, np.maximum(a, b), np.minimum(a, b))
    grandparent = parent.take(parent)
    while not np.array_equal(parent, grandparent):
        parent, grandparent = grandparent, grandparent.take(grandparent)
    # Contract each tree to one node, and go on with the edges between trees.
    roots = np.cumsum(parent == np.arange(count, dtype=np.int32), dtype=np.int32)
    tree = roots.take(parent) - np.int32(1)
    a, b = tree.take(a), tree.take(b)
    between = a != b
    return connected_components(int(roots[-1]), a[between], b[between]).take(tree)
