"""Searches over millions of items at once: connected groups, equal points and overlapping boxes."""

from collections.abc import Iterator

import numpy as np

_CHUNK = 60_000
_ALL = np.ones(8, bool).view(np.uint64)[0]


def groups(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The number of each item's group, where `a` and `b` list the pairs that are linked."""
    parent = np.arange(count, dtype=np.int32)
    if not len(a):
        return parent
    np.minimum.at(parent, np.maximum(a, b), np.minimum(a, b))
    while not np.array_equal(parent, parent := parent.take(parent)):
        pass
    roots = np.cumsum(parent == np.arange(count, dtype=np.int32), dtype=np.int32)
    merged = roots.take(parent) - np.int32(1)
    a, b = merged.take(a), merged.take(b)
    apart = a != b
    return groups(int(roots[-1]), a[apart], b[apart]).take(merged)


def mixed(values: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each integer."""
    bits = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0xD6E8FEB86659FD93)
    return bits ^ (bits >> np.uint64(29))


def cells(points: np.ndarray, size: float | np.ndarray) -> np.ndarray:
    """A hash of each point's cell, in a grid whose walls keep clear of round numbers."""
    x, y, z = np.floor(points.T / size + 0.3819660112501051).astype(np.int64)
    return mixed(mixed(mixed(x) + y.view(np.uint64)) + z.view(np.uint64))


def repeated(keys: np.ndarray) -> np.ndarray:
    """Which keys occur more than once."""
    ordered = np.sort(keys)
    return among(keys, ordered[1:][ordered[1:] == ordered[:-1]])


def among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Which keys are in a sorted list."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys


def spread(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """All the ranges of these starts and lengths, one after another."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def boxes_of(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper corner of each triangle's box."""
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


class BVH:
    """Boxes, paired off level by level along a space-filling curve. Boxes of different groups never meet."""

    def __init__(self, low: np.ndarray, high: np.ndarray, group: np.ndarray | None = None) -> None:
        group = np.zeros(len(low), np.int32) if group is None else group
        self.order = np.argsort(_curve(low + high) | group.astype(np.int64) << 39)
        # Upper corners are negated, so that one minimum joins two boxes and one comparison tests them.
        level = np.full((1 << max(len(low) - 1, 0).bit_length(), 8), np.inf, np.float32)
        level[: len(low)] = np.column_stack([low, group, -high, -group]).take(self.order, 0)
        self.levels = [level]
        while len(level) > 1:
            self.levels.append(level := np.minimum(level[::2], level[1::2]))

    def pairs(self, other: "BVH", gap: float = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """In portions, the boxes of the two trees that come within `gap`. A tree meets itself once a pair."""
        facing: dict[int, np.ndarray] = {}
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
            met = np.flatnonzero(sides.view(np.uint64) == _ALL)
            for start in range(0, len(met), _CHUNK):
                a, b = i.take(met[start : start + _CHUNK]), j.take(met[start : start + _CHUNK])
                if ours or theirs:
                    pending.append((ours, theirs, a, b))
                else:
                    yield self.order.take(a), other.order.take(b)


def _curve(points: np.ndarray) -> np.ndarray:
    """Each point's place on a Z-order curve, in 39 bits."""
    low, high = points.min(initial=0), points.max(initial=0)
    x, y, z = _SPACED.take(((points.T - low) * (8191 / max(high - low, 1e-30))).astype(np.intp), mode="clip")
    return x | y << 1 | z << 2


_SPACED = np.bitwise_or.reduce([(np.arange(8192, dtype=np.int64) >> bit & 1) << 3 * bit for bit in range(13)])
