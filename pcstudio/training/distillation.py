"""Learning from other models' answers beside the labels, which gives one network some of an ensemble's skill."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pcstudio.errors import UsageError
from pcstudio.models.folder import load_model
from pcstudio.models.model import Model
from pcstudio.models.network import Network


def load_teacher(name: str, classes: Sequence[str], device: torch.device) -> Model:
    """With its network's outputs in the order of the data set's classes."""
    model = load_model(name, device)
    if differing := set(model.classes) ^ set(classes):
        raise UsageError(f"the teacher {name} must know just the data set's classes: only one has {min(differing)!r}")
    last = model.network.get_submodule(model.network.classifier_name or "")
    rows = [model.classes.index(label) for label in classes]
    last.load_state_dict({key: value[rows] for key, value in last.state_dict().items()})
    return model


def disagreement(logits: Tensor, teacher: Network, features: Any) -> Tensor:
    """The loss against several teachers' mean answer is the mean of this over them, so a step needs only one."""
    with torch.no_grad():
        wanted = teacher.forward_features(features).logits
    assert wanted is not None
    return F.kl_div(logits.log_softmax(-1), wanted.float().log_softmax(-1), reduction="batchmean", log_target=True)
