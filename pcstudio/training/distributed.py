"""The processes that train together under torchrun. A process on its own is a group of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor, nn


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among those that train one model."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader validates, writes and hears requests."""
        return self.rank == 0

    def together(self, module: nn.Module) -> nn.Module:
        # An ablation leaves some layers unused.
        return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True) if self.size > 1 else module

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            dist.all_reduce(values)
        return values / self.size

    def from_leader(self, *numbers: int) -> list[int]:
        if self.size == 1:
            return list(numbers)
        shared = torch.tensor(numbers, device=self.device)
        dist.broadcast(shared, 0)
        return shared.tolist()


@contextmanager
def join_process_group(device: torch.device) -> Iterator[ProcessGroup]:
    """The group that torchrun's environment describes, or one of this process alone."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ProcessGroup(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # The others wait while the leader reads a large data set or validates.
    dist.init_process_group(dist.get_default_backend_for_device(device), timeout=timedelta(hours=6))
    try:
        yield ProcessGroup(device, dist.get_rank(), dist.get_world_size())
        dist.barrier()  # No process goes on before the leader has saved the model.
    finally:
        dist.destroy_process_group()
