"""Farthest-point sampling and nearest neighbours.

Distances are compared as the bits of non-negative float32: integers vectorise, and a NaN still has a rank.
"""

import numpy as np

from pcstudio.models.kernels.jit import helper, kernel

LAST = 2**31 - 1
MOST_GROUPS = 256


@helper
def _columns(points: np.ndarray) -> np.ndarray:
    columns = np.empty((3, len(points)))
    for j in range(len(points)):
        for axis in range(3):
            columns[axis, j] = points[j, axis]
    return columns


@helper
def _squared_distance(columns: np.ndarray, j: int, x: float, y: float, z: float) -> np.float32:
    dx, dy, dz = columns[0, j] - x, columns[1, j] - y, columns[2, j] - z
    return np.float32(dx * dx + dy * dy + dz * dz)


@kernel("f8[2], i8[1], f8", returns="i8")
def sample(points: np.ndarray, chosen: np.ndarray, closest: float) -> int:
    """Fills `chosen` while some point is more than `closest` from all of them, and says how many that were."""
    columns = _columns(points)
    count = len(points)
    keys = np.empty(count, np.int32)
    x, y, z = 0.0, 0.0, 0.0
    for step in range(len(chosen)):
        top = np.int32(-LAST)
        # The first step measures from the origin, which is no sample, so the second starts afresh.
        floor = np.int32(LAST if step < 2 else -LAST)
        for j in range(count):
            key = min(max(keys[j], floor), np.float32(_squared_distance(columns, j, x, y, z)).view(np.int32))
            keys[j] = key
            top = max(top, key)
        if closest > 0 and np.int32(top).view(np.float32) <= closest * closest:
            return step
        best = np.int32(count - 1)
        for j in range(count):
            best = min(best, np.int32(j) if keys[j] == top else np.int32(LAST))
        chosen[step] = best
        x, y, z = columns[0, best], columns[1, best], columns[2, best]
    return len(chosen)


@kernel("f8[3], i8[1], i8[2]")
def farthest(points: np.ndarray, counts: np.ndarray, chosen: np.ndarray) -> None:
    """`ops.neighbours.farthest`."""
    for cloud in range(len(points)):
        sample(points[cloud, : counts[cloud]], chosen[cloud], 0.0)


@helper
def _count_below(keys: np.ndarray, count: int, bound: np.int32) -> np.int32:
    total = np.int32(0)
    for j in range(count):
        total = np.int32(total + np.int32(keys[j] < bound))
    return total


@kernel("i4[1], i8, i8[1], i4[1], i4[1], i4[1]")
def _smallest(
    keys: np.ndarray, count: int, out: np.ndarray, minima: np.ndarray, found: np.ndarray, values: np.ndarray
) -> None:
    """The places of the smallest keys, in order.

    The k-th smallest of many groups' minima bounds the k-th smallest key, which leaves little more than k to rank.
    """
    k = len(out)
    groups = 64 if k <= 24 else MOST_GROUPS
    rounds = -(-count // groups)
    for j in range(count, rounds * groups):
        keys[np.uint64(j)] = LAST
    for g in range(groups):
        minima[g] = keys[g]
    for turn in range(1, rounds):
        start = np.uint64(turn * groups)
        for g in range(groups):
            minima[g] = min(minima[g], keys[start + np.uint64(g)])

    low, bound = np.int32(-LAST), np.int32(LAST)
    for g in range(groups):
        key = minima[g]
        if (low < key) & (key < bound):
            if _count_below(minima, groups, key) >= k:
                bound = key
            else:
                low = key

    open_groups = np.uint64(0)
    for g in range(groups):
        values[open_groups] = g
        open_groups += np.uint64(minima[g] < bound)
    total = np.uint64(0)
    for turn in range(rounds):
        for g in range(np.int64(open_groups)):
            place = np.uint32(turn * groups + values[g])
            found[total] = place
            total += np.uint64(keys[place] < bound)

    size = np.int64(total)
    padded = -(-size // 32) * 32
    for j in range(padded):
        values[j] = keys[np.uint32(found[j])] if j < size else LAST
    for slot in range(k):
        out[slot] = -1
    for j in range(size):
        rank = np.int64(_count_below(values, padded, values[j]))
        while rank < k and out[rank] >= 0:
            rank += 1
        if rank < k:
            out[rank] = found[j]
    for slot in range(size, k):
        out[slot] = 0


@helper
def _scratch(count: int) -> np.ndarray:
    return np.zeros((4, count + 2 * MOST_GROUPS), np.int32)


@kernel("f8[3], f8[3], i8[1], i8[3]")
def nearest_points(queries: np.ndarray, points: np.ndarray, counts: np.ndarray, out: np.ndarray) -> None:
    """`ops.neighbours.nearest_points`."""
    scratch = _scratch(points.shape[1])
    keys, minima, found, values = scratch[0], scratch[1], scratch[2], scratch[3]
    for cloud in range(len(points)):
        columns = _columns(points[cloud])
        for i in range(queries.shape[1]):
            x, y, z = queries[cloud, i, 0], queries[cloud, i, 1], queries[cloud, i, 2]
            for j in range(counts[cloud]):
                keys[j] = np.float32(_squared_distance(columns, j, x, y, z)).view(np.int32)
            _smallest(keys, counts[cloud], out[cloud, i], minima, found, values)


@kernel("f4[2], f4[1], i8, i8[2]")
def nearest_by_products(products: np.ndarray, squares: np.ndarray, first: int, out: np.ndarray) -> None:
    """`products` holds the dot products of rows `first` onwards with all rows."""
    count = len(squares)
    scratch = _scratch(count)
    keys, minima, found, values = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(len(products)):
        own = squares[first + i]
        for j in range(count):
            keys[j] = max(np.float32(own + squares[j] - np.float32(2) * products[i, j]).view(np.int32), np.int32(0))
        _smallest(keys, count, out[i], minima, found, values)
