"""CUDA graphs. A step is over a thousand small kernels, which a fast GPU runs sooner than they can be launched."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

CALLS_BEFORE_RECORDING = 3
MOST_GRAPHS = 8
TOLERANCE = 0.1


class Graph(NamedTuple):
    """A recording, with the tensors that it reads and writes."""

    inputs: tuple[Any, ...]
    play: Callable[[], None]
    result: Any


class CudaGraphCache:
    """Runs work on a device. On CUDA, work that recurs is recorded once, checked against running it, and replayed."""

    def __init__(self, device: torch.device) -> None:
        self._recorder = CudaRecorder(device) if device.type == "cuda" else None
        self._calls: Counter[Hashable] = Counter()
        self._graphs: dict[Hashable, Graph] = {}
        self.fault = ""
        """Why graphs were given up, if they were."""

    @property
    def recorded(self) -> int:
        """How many graphs are in use."""
        return len(self._graphs)

    def __call__[Result](self, work: Callable[..., Result], *inputs: Any, variant: Hashable = None) -> Result:
        """The next call may overwrite the result. `variant` must name all that decides `work` besides its tensors."""
        if not self._recorder:
            return work(*inputs)
        key = variant, tuple(tensor.shape for tensor in _tensors(inputs))
        if graph := self._graphs.get(key):
            for kept, given in zip(_tensors(graph.inputs), _tensors(inputs), strict=True):
                kept.copy_(given)
            graph.play()
            return graph.result
        self._calls[key] += 1
        try:
            if self._calls[key] > CALLS_BEFORE_RECORDING and self.recorded < MOST_GRAPHS and self._recorder.has_room():
                self._graphs[key] = graph = _checked_graph(self._recorder, work, inputs)
                return graph.result
        # A fault of the work's own is raised again below.
        except Exception as error:
            self._recorder, self._graphs, self.fault = None, {}, str(error) or type(error).__name__
            warnings.warn(f"CUDA graphs are off, so training runs slower: {error}", stacklevel=2)
        return work(*inputs)


def _checked_graph(recorder: "CudaRecorder", work: Callable[..., Any], inputs: tuple[Any, ...]) -> Graph:
    kept = tree_map_only(Tensor, torch.clone, inputs)
    wanted, play, result = recorder.record(lambda: work(*kept))
    got, expected = (torch.cat([t.flatten().float() for t in _tensors(x)]) for x in (result, wanted))
    if not (got - expected).norm() <= TOLERANCE * expected.norm():
        raise ArithmeticError("a replay differs from the work that it recorded")
    return Graph(kept, play, result)


class CudaRecorder:
    """Records graphs on a stream of its own, in one pool of memory."""

    def __init__(self, device: torch.device) -> None:
        self._device = device

    @cached_property
    def _stream(self) -> torch.cuda.Stream:
        return torch.cuda.Stream(self._device)

    @cached_property
    def _pool(self) -> Any:
        return torch.cuda.graph_pool_handle()

    def has_room(self) -> bool:
        """Graphs hold memory of their own. Work that fills a GPU gains nothing from them anyway."""
        total = torch.cuda.get_device_properties(self._device).total_memory
        return 4 * torch.cuda.max_memory_allocated(self._device) < total

    def record[Result](self, work: Callable[[], Result]) -> tuple[Result, Callable[[], None], Result]:
        """What `work` gives; its replay; and what that gave from the same random state."""
        graph, state = torch.cuda.CUDAGraph(), torch.cuda.get_rng_state(self._device)
        torch.cuda.synchronize(self._device)
        try:
            with torch.cuda.stream(self._stream):
                # Waiting for the GPU cannot be recorded, and is better found out before a recording is left half made.
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # That the mode is a prototype.
                    torch.cuda.set_sync_debug_mode("error")
                try:
                    wanted = work()
                finally:
                    torch.cuda.set_sync_debug_mode("default")
                with torch.cuda.graph(graph, self._pool, self._stream):
                    result = work()
        finally:
            torch.cuda.synchronize(self._device)
        torch.cuda.set_rng_state(state, self._device)
        graph.replay()
        return wanted, graph.replay, result


def _tensors(tree: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)]
