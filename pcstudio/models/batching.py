"""Putting clouds through a network: on the CPU a few a core, and on a GPU as many at once as it holds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map

from pcstudio.errors import is_out_of_memory
from pcstudio.models.device import ONE_GPU_CALLER, made_current
from pcstudio.models.network import Batch, Network, NetworkOutput
from pcstudio.models.parallel import parallel_map

Item = TypeVar("Item")
Output = NetworkOutput[np.ndarray]

GPU_BATCH = 32
"""Times what one core takes at once."""


def clouds_at_once(network: Network) -> int:
    """How many keep all of its device busy."""
    return network.clouds_at_once * (torch.get_num_threads() if network.device.type == "cpu" else GPU_BATCH)


def run_network(network: Network, clouds: Sequence[Item], batch_of: Callable[[Sequence[Item]], Batch]) -> Output:
    """In the clouds' order. Geometry is always found on the CPU's cores, so every device sees the same neighbours."""
    step = min(network.clouds_at_once, -(-len(clouds) // torch.get_num_threads()))
    groups = [clouds[first : first + step] for first in range(0, len(clouds), step)]
    if network.device.type == "cpu":
        return joined(parallel_map(lambda group: _as_arrays(network(batch_of(group))), groups))
    most = clouds_at_once(network) // step
    rounds = (groups[first : first + most] for first in range(0, len(groups), most))
    return joined(
        [_on_gpu(network, parallel_map(lambda one: network.geometry(batch_of(one)), some)) for some in rounds]
    )


def joined(outputs: Sequence[Output]) -> Output:
    """One after the other."""
    return NetworkOutput._make(
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*outputs, strict=True)
    )


def _as_arrays(output: NetworkOutput[torch.Tensor]) -> Output:
    return NetworkOutput._make(None if part is None else part.cpu().numpy() for part in output)


def _on_gpu(network: Network, groups: list[Any]) -> Output:
    """The features of groups that have one shape go together."""
    alike: dict[tuple[torch.Size, ...], list[int]] = defaultdict(list)
    rows, count = [], 0
    for number, features in enumerate(groups):
        tensors = [leaf for leaf in tree_leaves(features) if leaf is not None]
        alike[tuple(tensor.shape[1:] for tensor in tensors)].append(number)
        rows.append(np.arange(count, count := count + len(tensors[0])))
    with ONE_GPU_CALLER, made_current(network.device), torch.no_grad():
        outputs = [_within_memory(network, [groups[number] for number in numbers]) for numbers in alike.values()]
    order = np.concatenate([rows[number] for numbers in alike.values() for number in numbers]).argsort()
    return NetworkOutput._make(None if part is None else part[order] for part in joined(outputs))


def _within_memory(network: Network, groups: list[Any]) -> Output:
    """Halves a batch that does not fit. A GPU that has no room for one group is left for the CPU."""
    device = network.device
    try:
        features = tree_map(lambda *parts: None if parts[0] is None else torch.cat(parts).to(device), *groups)
        return _as_arrays(network.forward_features(features))
    except RuntimeError as error:
        if device.type == "cpu" or not is_out_of_memory(error):
            raise
    features = None  # Out here, the failed attempt's tensors are freed.
    if half := len(groups) // 2:
        return joined([_within_memory(network, groups[:half]), _within_memory(network, groups[half:])])
    logging.getLogger(__name__).warning("Using the CPU, as the GPU's memory is full.")
    return _within_memory(network.cpu(), groups)
