import pytest
import torch

from pcstudio.settings.recipe import Optimisation
from pcstudio.training.optimisers import Muon, learning_rate


@pytest.mark.parametrize("shape", [(24, 40), (40, 24), (24, 24)])
def test_muon_follows_torchs_own(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = Muon([ours], 0.05, 0.1), torch.optim.Muon([theirs], 0.05, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        ours.grad, theirs.grad = (gradient := torch.randn(shape)), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    # Theirs works in bfloat16.
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()


def test_schedules():
    cosine = Optimisation(epochs=100, learning_rate=1, warm_up=0.1, final_rate=0.01)
    assert [learning_rate(cosine, epoch) for epoch in (5, 10, 55, 100)] == pytest.approx([0.5, 1, 0.505, 0.01])
    steps = Optimisation(epochs=100, learning_rate=1, warm_up=0, schedule="steps")
    assert [learning_rate(steps, epoch) for epoch in (19.9, 20, 45)] == pytest.approx([1, 0.8, 0.64])
