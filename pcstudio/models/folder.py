"""A model on disk: a JSON card beside one safetensors file."""

import hashlib
import os
from contextlib import suppress
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from pcstudio.errors import ModelError
from pcstudio.formats.output import atomic_write
from pcstudio.models.card import CARD_FILE, FORMAT_VERSION, model_folder, read_card, up_predictor_for
from pcstudio.models.correction import Correction
from pcstudio.models.device import pick_device
from pcstudio.models.head import LinearHead, TaughtHead
from pcstudio.models.model import Model
from pcstudio.models.network import build_network, network_class
from pcstudio.models.novelty import Novelty
from pcstudio.models.seen import load_seen, save_seen
from pcstudio.settings.names import DEFAULT_MODEL, SHIPPED_MODELS

_RENAMED_IN_VERSION_3 = {"novelty.nonsense": "novelty.outlier_direction"}


def load_model(model: str | os.PathLike[str] = DEFAULT_MODEL, device: str | torch.device = "auto") -> Model:
    """`model` is a shipped model's name, such as "moment", a model folder or a run folder."""
    folder = model_folder(model if isinstance(model, str) else Path(model))
    card = read_card(folder)
    tensors = _read_tensors(folder / _tensor_file(card.checksum), card.checksum)

    def part(name: str) -> dict[str, torch.Tensor]:
        return {key.removeprefix(f"{name}."): value for key, value in tensors.items() if key.startswith(f"{name}.")}

    def arrays(name: str) -> dict[str, np.ndarray]:
        return {key: (t.float() if t.is_floating_point() else t).numpy() for key, t in part(name).items()}

    weights = part("network")
    # Under a taught head, the network keeps the classes that it was trained on.
    classes = len(weights.get(f"{network_class(card.architecture).classifier_name}.weight", ()))
    with torch.random.fork_rng(devices=[]):
        network = build_network(card.architecture, classes)
    try:
        network.load_state_dict(weights)
        head = (TaughtHead if card.teaching else LinearHead)(**arrays("head")) if part("head") else None
        novelty = Novelty(**arrays("novelty")) if part("novelty") else None
        corrections = tuple(Correction(**arrays(f"correction{at}")) for at in range(len(card.corrections)))
    except (RuntimeError, TypeError) as error:
        raise ModelError(f"{folder} is damaged: its tensors do not fit the architecture on its card") from error
    if (outputs := corrections[-1].outputs if corrections else head.outputs if head else classes) != len(card.classes):
        raise ModelError(f"{folder} is damaged: its card names {len(card.classes)} classes for {outputs} outputs")
    loaded = Model(card, network.to(pick_device(device)).eval(), head, novelty, load_seen(folder))
    loaded.corrections = corrections
    loaded.source = model if isinstance(model, str) and model in SHIPPED_MODELS else str(folder.resolve())
    if card.finds_up:
        loaded.up_predictor = cache(lambda: load_model(up_predictor_for(DEFAULT_MODEL), device))
    return loaded


def save_model(model: Model, folder: str | os.PathLike[str]) -> None:
    """Replaces the model in `folder`. The card names its tensors and goes last, so a crash leaves a whole model."""
    tensors = {f"network.{key}": value for key, value in model.network.state_dict().items()}
    corrections = ((f"correction{at}", one) for at, one in enumerate(model.corrections))
    for name, part in (("head", model.head), ("novelty", model.novelty), *corrections):
        if part:
            tensors |= {f"{name}.{field.name}": torch.tensor(getattr(part, field.name)) for field in fields(part)}
    data = save({key: _smallest_exact(value.cpu().contiguous()) for key, value in tensors.items()})
    card = model.card.model_copy(update={"checksum": _checksum(data), "format_version": FORMAT_VERSION})

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    save_seen(folder, model.seen)
    for name, content in ((_tensor_file(card.checksum), data), (CARD_FILE, card.model_dump_json(indent=2).encode())):
        with atomic_write(folder / name) as temporary:
            temporary.write_bytes(content)
    for earlier in folder.glob(_tensor_file("[0-9a-f]" * len(card.checksum))):
        if earlier.name != _tensor_file(card.checksum):
            with suppress(PermissionError):  # Windows: the next save removes it.
                earlier.unlink()


def _tensor_file(checksum: str) -> str:
    return f"tensors-{checksum}.safetensors"


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _read_tensors(path: Path, checksum: str) -> dict[str, torch.Tensor]:
    try:
        data = path.read_bytes()
        if _checksum(data) != checksum:
            raise ModelError(f"{path} is damaged: it does not match the checksum on its card")
        return {_RENAMED_IN_VERSION_3.get(key, key): tensor for key, tensor in load(data).items()}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from error


def _smallest_exact(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.half() if tensor.is_floating_point() and (tensor.half() == tensor).all() else tensor.clone()
