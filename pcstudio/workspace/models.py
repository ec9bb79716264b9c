"""The models that the pickers offer: the shipped ones, and the user's own."""

from contextlib import suppress
from pathlib import Path

from pcstudio.errors import ModelError
from pcstudio.models.card import ModelCard, read_card
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.workspace.relocation import rehomed
from pcstudio.workspace.state import Workspace

_SETTING = "offered:"


def known_models(workspace: Workspace) -> dict[str, tuple[str, ModelCard]]:
    """Each model that can still be read and its card, under a name that tells it from the others."""
    known: dict[str, tuple[str, ModelCard]] = {}
    for model in dict.fromkeys([*SHIPPED_MODELS, *map(rehomed, workspace.settings_under(_SETTING)), workspace.model]):
        with suppress(ModelError):
            card = read_card(model)
            names = (card.name, f"{card.name} ({Path(model).name})", model)
            known[next(name for name in names if name not in known)] = model, card
    return known


def offer_model(workspace: Workspace, model: str | Path | None, select: bool) -> None:
    """Lists a model's folder from now on. Raises ModelError if it is none."""
    if model and model not in SHIPPED_MODELS:
        read_card(model := str(Path(model).absolute()))
        workspace.set_setting(_SETTING + model, True)
    if select or model == workspace.picked:
        workspace.set_model(model)
