"""All that a run needs to carry on, in one file that is whole or absent."""

import os
import zlib
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from pcstudio.errors import PcstudioError
from pcstudio.formats.output import atomic_write
from pcstudio.settings.job import CHECKPOINT_FILE, FORMAT_VERSION

Groups = dict[str, dict[str, Tensor]]


class Position(BaseModel):
    """How far a run has come."""

    format_version: int = FORMAT_VERSION
    data: str
    """A digest of the training objects."""
    steps_per_epoch: int
    step: int = 0
    best_epoch: int = 0
    best_score: float = -1
    last_score: float = -1


def save_checkpoint(run: Path, position: Position, groups: Groups) -> None:
    """Replaces the checkpoint, once the new one is on the disk."""
    tensors = {f"{group}/{name}": value.cpu().contiguous() for group in groups for name, value in groups[group].items()}
    content = save(tensors, {"position": position.model_dump_json(), "checksum": _checksum(tensors)})
    with atomic_write(run / CHECKPOINT_FILE) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def load_checkpoint(run: Path) -> tuple[Position, Groups] | None:
    """None where the run has none yet."""
    path = run / CHECKPOINT_FILE
    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        position = Position.model_validate_json(metadata.get("position", ""))
    except (SafetensorError, ValidationError) as error:
        raise damaged(run) from error
    if position.format_version > FORMAT_VERSION:
        raise PcstudioError(f"{path} comes from a newer pcstudio: upgrade to resume it")
    if metadata.get("checksum") != _checksum(tensors):
        raise damaged(run)
    groups: Groups = {}
    for key, value in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = value
    return position, groups


def damaged(run: Path) -> PcstudioError:
    """The error for a checkpoint that cannot be used."""
    return PcstudioError(f"{run / CHECKPOINT_FILE} is damaged: restore it, or delete it to train from the start")


def discard_drafts(run: Path) -> None:
    """A killed worker leaves the checkpoint that it was writing."""
    for draft in run.glob(".*.safetensors"):
        draft.unlink()


def _checksum(tensors: dict[str, Tensor]) -> str:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, zlib.crc32(name.encode(), total))
    return f"{total:08x}"
