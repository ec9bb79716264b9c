"""One piece of work a core. Small tensors gain little from torch's own threads, and numba's kernels nothing."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Barrier

import torch


def parallel_map[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on every item, in order, without gradients. A call from inside `work` runs in place."""
    threads = torch.get_num_threads()
    if threads > 1 and len(items) > 1:
        return list(_pool(threads).map(work, items))
    with torch.no_grad():
        return [work(item) for item in items]


def parallel_imap[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `parallel_map`, for long work with large results: it runs only a little ahead of its reader."""
    threads = torch.get_num_threads()
    if threads == 1 or len(items) == 1:
        yield from map(work, items)
        return
    ahead: deque[Future[Result]] = deque()
    for item in items:
        ahead.append(_pool(threads).submit(work, item))
        if len(ahead) > threads:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


def shares(count: int) -> list[slice]:
    """`count` items cut into one run a core."""
    parts = min(count, torch.get_num_threads())
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    everyone = Barrier(threads)

    def settle(_: int) -> None:
        torch.get_num_threads()  # A thread's first call would otherwise undo the next line.
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        everyone.wait()

    pool = ThreadPoolExecutor(threads, "pcstudio")
    list(pool.map(settle, range(threads)))
    # The count is per thread, but the last one set is also what new threads start with.
    torch.set_num_threads(threads)
    return pool


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
