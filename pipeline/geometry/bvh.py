"""A bounding volume hierarchy that finds the overlapping pairs among millions of boxes."""

from collections.abc import Iterator

import numpy as np

from .arrays import Array

_CHUNK = 60_000  # pairs at a time, which bounds the memory
_ALL_TRUE = np.ones(8, bool).view(np.uint64)[0]  # eight comparisons, read as one number
_BITS = 13  # of a Morton code, for each axis

# Each number with two zeros put after every bit.
_SPREAD_BITS = np.bitwise_or.reduce(
    [(np.arange(2**_BITS, dtype=np.int64) >> bit & 1) << 3 * bit for bit in range(_BITS)]
)


class BVH:
    """A complete binary tree over boxes in Morton order. Boxes of different groups never overlap."""

    def __init__(self, low: Array, high: Array, group: Array | None = None) -> None:
        group = np.zeros(len(low), np.int32) if group is None else group
        self.order = np.argsort(_morton_codes(low + high) | group.astype(np.int64) << 3 * _BITS)
        # Upper corners are negated, so that one minimum joins two boxes and one comparison tests them.
        level = np.full((1 << max(len(low) - 1, 0).bit_length(), 8), np.inf, np.float32)
        level[: len(low)] = np.column_stack([low, group, -high, -group]).take(self.order, 0)
        self.levels = [level]
        while len(level) > 1:
            level = np.minimum(level[::2], level[1::2])
            self.levels.append(level)

    def pairs(self, other: "BVH", gap: float = 0) -> Iterator[tuple[Array, Array]]:
        """The indices of the boxes of two trees that come within `gap`, in chunks.

        Against itself, a tree gives each pair once.
        """
        facing: dict[int, Array] = {}
        reach = np.array([gap, gap, gap, 0] * 2, np.float32)
        top = np.zeros(1, np.int32)
        pending = [(len(self.levels), len(other.levels) - 1, top, top)]
        while pending:
            ours, theirs, i, j = pending.pop()
            if ours == len(self.levels):
                ours -= 1
            elif ours >= theirs:
                ours, i, j = ours - 1, np.concatenate([2 * i, 2 * i + 1]), np.concatenate([j, j])
            else:
                theirs, i, j = theirs - 1, np.concatenate([i, i]), np.concatenate([2 * j, 2 * j + 1])
            if other is self and ours == theirs:
                once = np.flatnonzero(i <= j if ours else i < j)
                i, j = i.take(once), j.take(once)
            if theirs not in facing:
                facing[theirs] = reach - np.roll(other.levels[theirs], 4, axis=1)
            sides = self.levels[ours].take(i, 0) <= facing[theirs].take(j, 0)
            met = np.flatnonzero(sides.view(np.uint64) == _ALL_TRUE)
            for start in range(0, len(met), _CHUNK):
                a, b = i.take(met[start : start + _CHUNK]), j.take(met[start : start + _CHUNK])
                if ours or theirs:
                    pending.append((ours, theirs, a, b))
                else:
                    yield self.order.take(a), other.order.take(b)


def _morton_codes(points: Array) -> Array:
    """Each point's place on a Z-order curve."""
    low, high = points.min(initial=0), points.max(initial=0)
    x, y, z = _SPREAD_BITS.take(
        ((points.T - low) * ((2**_BITS - 1) / max(high - low, 1e-30))).astype(np.intp), mode="clip"
    )
    return x | y << 1 | z << 2
