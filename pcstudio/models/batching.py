"""Putting clouds through a network: on the CPU a few a core, and on a GPU as many at once as it holds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map

from pcstudio.errors import is_out_of_memory
from pcstudio.models.device import ONE_GPU_CALLER, made_current
from pcstudio.models.network import Batch, Network, NetworkOutput
from pcstudio.models.parallel import parallel_imap, parallel_map

Output = NetworkOutput[np.ndarray]

GPU_BATCH = 32
"""Times what one core takes at once."""
GPU_ROUND = 128


def clouds_at_once(network: Network) -> int:
    """How many keep all of its device busy."""
    return network.clouds_at_once * (torch.get_num_threads() if network.device.type == "cpu" else GPU_BATCH)


def in_rounds[Item, Result](
    network: Network, items: Sequence[Item], work: Callable[[Sequence[Item]], Result], slow: bool = False
) -> Iterator[Result]:
    """`work` on runs of the items, in order. On the CPU a core does all the work of a run, so that one's preparation,
    which holds Python's lock, overlaps another's layers. A GPU gets long runs, one at a time.

    Items that are `slow` to prepare go singly on the CPU, so that progress and interruption do not wait for a run.
    """
    if network.device.type == "cpu":
        return parallel_imap(work, _cut(items, 1) if slow else _groups(network, items))
    return map(work, _cut(items, max(clouds_at_once(network), GPU_ROUND)))


def _groups[Item](network: Network, items: Sequence[Item]) -> list[Sequence[Item]]:
    return _cut(items, min(network.clouds_at_once, -(-len(items) // torch.get_num_threads()) or 1))


def _cut[Item](items: Sequence[Item], step: int) -> list[Sequence[Item]]:
    return [items[first : first + step] for first in range(0, len(items), step)]


def run_network[Item](network: Network, clouds: Sequence[Item], batch_of: Callable[[Sequence[Item]], Batch]) -> Output:
    """In the clouds' order. Geometry is always found on the CPU's cores, so every device sees the same neighbours."""
    groups = _groups(network, clouds)
    if network.device.type == "cpu":
        return joined(parallel_map(lambda group: _as_arrays(network(batch_of(group))), groups))
    rounds = _cut(groups, clouds_at_once(network) // len(groups[0]))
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
