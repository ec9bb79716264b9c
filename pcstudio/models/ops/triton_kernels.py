"""The Triton kernels. Capitals are pointers or compile-time sizes; a size ending in 2 is padded to a power of two."""

import triton
import triton.language as tl


@triton.jit
def smallest(DISTANCES: tl.tensor, OUT: tl.tensor, n: int, k: int, N2: tl.constexpr, K2: tl.constexpr) -> None:
    """A row a program. A key is the distance's bits, made to sort as an integer, above the place."""
    row = tl.program_id(0).to(tl.int64)
    place, slot = tl.arange(0, N2), tl.arange(0, K2)
    bits = tl.load(DISTANCES + row * n + place, place < n, 0.0).to(tl.int32, bitcast=True)
    last: tl.constexpr = 2**62
    key = tl.where(place < n, (bits ^ (bits >> 31 & 0x7FFFFFFF)).to(tl.int64) * 65536 + place, last)
    found = tl.zeros([K2], tl.int64)
    for rank in range(k):
        best = tl.min(key, 0)
        found = tl.where(slot == rank, best & 65535, found)
        key = tl.where(key == best, last, key)
    tl.store(OUT + row * k + slot, found, slot < k)


@triton.jit
def farthest(POINTS: tl.tensor, COUNTS: tl.tensor, OUT: tl.tensor, n: int, wanted: int, N2: tl.constexpr) -> None:
    """A cloud a program, which keeps it in registers."""
    cloud = tl.program_id(0).to(tl.int64)
    place = tl.arange(0, N2)
    valid = place < tl.load(COUNTS + cloud)
    first = POINTS + cloud * n * 3
    x, y, z = (
        tl.load(first + 3 * place, valid, 0.0),
        tl.load(first + 3 * place + 1, valid, 0.0),
        tl.load(first + 3 * place + 2, valid, 0.0),
    )
    distance = tl.where(valid, x * x + y * y + z * z, -1.0)
    for step in range(wanted):
        best = tl.minimum(tl.argmax(distance, 0), n - 1)
        tl.store(OUT + cloud * wanted + step, best.to(tl.int64))
        dx, dy, dz = x - tl.load(first + 3 * best), y - tl.load(first + 3 * best + 1), z - tl.load(first + 3 * best + 2)
        to_best = tl.where(valid, dx * dx + dy * dy + dz * dz, -1.0)
        distance = tl.where(step == 0, to_best, tl.minimum(distance, to_best))


@triton.jit
def _edge_sums(OWN: tl.tensor, SOURCE: tl.tensor, own: tl.tensor, source: tl.tensor, real: tl.tensor) -> tl.tensor:
    return tl.load(OWN + own).to(tl.float32)[None, :] + tl.load(SOURCE + source, real, 0.0).to(tl.float32)


@triton.jit
def _scatter(
    OWN: tl.tensor, SOURCE: tl.tensor, own: tl.tensor, source: tl.tensor, real: tl.tensor, g: tl.tensor
) -> None:
    tl.store(OWN + own, tl.sum(g, 0))
    tl.atomic_add(SOURCE + source, g, real, sem="relaxed")


@triton.jit
def _times(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    # TF32 would cost float32 inference its invariance; 16-bit inputs ignore the setting.
    return tl.dot(a, b, input_precision="ieee")


@triton.jit
def edge_max(
    OWN: tl.tensor,
    SOURCE: tl.tensor,
    INDEX: tl.tensor,
    WEIGHT: tl.tensor,
    OUT: tl.tensor,
    WINNERS: tl.tensor,
    OWN_GRAD: tl.tensor,
    SOURCE_GRAD: tl.tensor,
    WEIGHT_GRAD: tl.tensor,
    points: int,
    run: int,
    k: int,
    K2: tl.constexpr,
    H: tl.constexpr,
    C: tl.constexpr,
    GATHER: tl.constexpr,
    BACKWARD: tl.constexpr,
) -> None:
    """`graph_max`, or without GATHER `project_max`, on a run of points. Going BACKWARD, OUT holds its gradient."""
    program = tl.program_id(0).to(tl.int64)
    j, h, c = tl.arange(0, K2), tl.arange(0, H), tl.arange(0, C)
    real = (j < k)[:, None]
    weight = tl.load(WEIGHT + c[:, None] * H + h[None, :])
    weight_grad = tl.zeros([C, H], tl.float32)
    for i in range(program * run, tl.minimum(program * run + run, points)):
        if GATHER:
            at = tl.load(INDEX + i * k + j, j < k, 0)[:, None] * H + h[None, :]
            hidden = tl.maximum(_edge_sums(OWN, SOURCE, i * H + h, at, real), 0.0).to(weight.dtype)
        else:
            at = (i * k + j)[:, None] * H + h[None, :]
            hidden = tl.load(SOURCE + at, real, 0.0)
        if BACKWARD:
            won = j[:, None] == tl.load(WINNERS + i * C + c)[None, :]
            grad = tl.where(won, tl.load(OUT + i * C + c)[None, :], 0.0).to(weight.dtype)
            weight_grad += _times(tl.trans(grad), hidden)
            if GATHER:
                _scatter(OWN_GRAD, SOURCE_GRAD, i * H + h, at, real, tl.where(hidden > 0, _times(grad, weight), 0.0))
            else:
                tl.store(SOURCE_GRAD + at, _times(grad, weight).to(weight.dtype), real)
        else:
            best, winner = tl.max(tl.where(real, _times(hidden, tl.trans(weight)), -float("inf")), 0, True)
            tl.store(OUT + i * C + c, best)
            tl.store(WINNERS + i * C + c, winner.to(tl.int8))
    if BACKWARD:
        tl.store(WEIGHT_GRAD + program * C * H + c[:, None] * H + h[None, :], weight_grad)


@triton.jit
def adaptive_max(
    OWN: tl.tensor,
    SOURCE: tl.tensor,
    INDEX: tl.tensor,
    WEIGHT: tl.tensor,
    OUT: tl.tensor,
    WINNERS: tl.tensor,
    OWN_GRAD: tl.tensor,
    SOURCE_GRAD: tl.tensor,
    WEIGHT_GRAD: tl.tensor,
    points: int,
    run: int,
    k: int,
    K2: tl.constexpr,
    C: tl.constexpr,
    BACKWARD: tl.constexpr,
) -> None:
    """`adaptive_max` on a run of points. OUT holds the max, sum and squares, or going BACKWARD their gradients."""
    program = tl.program_id(0).to(tl.int64)
    j, c = tl.arange(0, K2), tl.arange(0, C)
    real = (j < k)[:, None]
    weight = tl.load(WEIGHT + c[:, None] * C + c[None, :])
    weight_grad = tl.zeros([C, C], tl.float32)
    for i in range(program * run, tl.minimum(program * run + run, points)):
        mine, at = i * 3 * C + c, tl.load(INDEX + i * k + j, j < k, 0)[:, None] * 3 * C + c[None, :]
        hidden = tl.maximum(_edge_sums(OWN, SOURCE, mine, at, real), 0.0).to(weight.dtype)
        kernel = _times(hidden, tl.trans(weight)) + _edge_sums(OWN, SOURCE, mine + C, at + C, real)
        value = _edge_sums(OWN, SOURCE, mine + 2 * C, at + 2 * C, real)
        edges = tl.where(real, kernel * value, 0.0)
        if BACKWARD:
            won = j[:, None] == tl.load(WINNERS + i * C + c)[None, :]
            grad = tl.where(won, tl.load(OUT + mine)[None, :], 0.0) + tl.load(OUT + mine + C)[None, :]
            grad = tl.where(real, grad + 2 * edges * tl.load(OUT + mine + 2 * C)[None, :], 0.0)
            kernel_grad = (grad * value).to(weight.dtype)
            weight_grad += _times(tl.trans(kernel_grad), hidden)
            _scatter(OWN_GRAD, SOURCE_GRAD, mine, at, real, tl.where(hidden > 0, _times(kernel_grad, weight), 0.0))
            _scatter(OWN_GRAD, SOURCE_GRAD, mine + C, at + C, real, grad * value)
            _scatter(OWN_GRAD, SOURCE_GRAD, mine + 2 * C, at + 2 * C, real, grad * kernel)
        else:
            best, winner = tl.max(tl.where(real, edges, -float("inf")), 0, True)
            tl.store(OUT + mine, best)
            tl.store(OUT + mine + C, tl.sum(edges, 0))
            tl.store(OUT + mine + 2 * C, tl.sum(edges * edges, 0))
            tl.store(WINNERS + i * C + c, winner.to(tl.int8))
    if BACKWARD:
        tl.store(WEIGHT_GRAD + program * C * C + c[:, None] * C + c[None, :], weight_grad)
