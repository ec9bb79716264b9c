from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves

from pcstudio.jobs.requests import training_job
from pcstudio.models.network import Batch, build_network
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.monitor import Monitor
from pcstudio.training import cuda_graphs as replay
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.setup import TrainingSetup
from tests.datasets.toy import toy_folder


class Imitation:
    """As a CUDA graph does, it reads the tensors that it was recorded on and overwrites those that it gave."""

    plays = 0

    def has_room(self):
        return True

    def record(self, work):
        with torch.random.fork_rng(devices=[]):
            wanted = work()
        result = work()

        def play():
            self.plays += 1
            for kept, new in zip(tree_leaves(result), tree_leaves(work()), strict=True):
                if kept is not None:
                    kept.copy_(new)

        return wanted, play, result


def trainer_on(folder, model, device):
    changes = {"batch_size": 4, "points": 48, "validation": 0, "sparse_batches": 0}
    job = training_job(str(toy_folder(folder, train=4, names=("ball", "plate"))), model, changes=changes)
    return TrainingSetup(job, "run", ProcessGroup(torch.device(device)), Monitor()).trainer(True)


def losses_of(trainer):
    figures = []
    for step, draw in enumerate((draw for epoch in range(4) for draw in trainer.draws(epoch)), 50):
        figures.append(trainer.differentiate(draw, step))
        trainer.update(step)
    return [float(each["total"]) for each in figures]


def test_replayed_steps_learn_the_same(tmp_path):
    direct, replayed = (trainer_on(tmp_path / name, "dagcn", "cpu") for name in "ab")
    recorders = replayed._graphs._recorder, replayed._optimisers[1]._graphs._recorder = Imitation(), Imitation()
    np.testing.assert_allclose(losses_of(replayed), losses_of(direct), rtol=1e-2)
    assert all(recorder.plays >= 3 for recorder in recorders)


def test_a_replay_that_differs_is_dropped():
    run, factors = replay.CudaGraphCache(torch.device("cpu")), iter([1, 1, 1, 1, 5, 1, 1])
    run._recorder = recorder = Imitation()
    with pytest.warns(UserWarning, match="graphs are off"):
        results = [float(run(lambda x: x * next(factors), torch.tensor(float(n)))) for n in range(5)]
    assert results == [0, 1, 2, 3, 4] and not recorder.plays


@pytest.mark.parametrize("model", ["moment", "riae", "dagcn"])
def test_a_step_never_reads_a_value_back(model, monkeypatch):
    """The meta device holds no values, so whatever would make the host wait for a GPU fails on it."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    network = build_network(ARCHITECTURES[model], 5).to("meta")
    with torch.device("meta"):
        batch = Batch(torch.empty(2, 256, 3), torch.full((2,), 256), torch.ones(2).bool(), True, torch.empty(2, 3, 3))
        labels = torch.zeros(2).long()
    network.losses(batch, network.features_on_device(batch), labels).total.backward()
    assert all(weight.grad is not None for weight in network.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("model", ["moment", "riae", "dagcn"])
def test_steps_are_recorded_on_a_gpu(tmp_path, model):
    direct, replayed = (trainer_on(tmp_path / name, model, "cuda") for name in "ab")
    direct._graphs._recorder = None
    np.testing.assert_allclose(losses_of(replayed), losses_of(direct), rtol=0.3)
    assert replayed._graphs._graphs
