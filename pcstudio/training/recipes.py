"""The named recipes, fitted to a data set's size, with the user's changes on top."""

import math
from typing import Any

from pydantic import ValidationError

from pcstudio.errors import UsageError
from pcstudio.models.architecture import Architecture
from pcstudio.settings.recipe import Changes, Recipe

RECIPES = ("tuned", "paper", "long", "fine-tune")
_TUNED_OBJECTS = 9000
"""The size of data set that the tuned recipes were made on."""
_FEW_OBJECTS = 2000


def plan(architecture: Architecture, recipe: str, objects: int, changes: Changes) -> tuple[Architecture, Recipe]:
    """A named recipe, fitted to the number of training objects, with the user's changes on top."""
    return resolve(architecture, {**named_recipe(architecture, recipe, objects), **changes})


def named_recipe(architecture: Architecture, recipe: str, objects: int) -> dict[str, Any]:
    """The settings that one of `RECIPES` stands for."""
    recipes = architecture.recipes
    if recipe in ("tuned", "fine-tune"):
        return dict(_scaled(architecture, objects, recipe))
    # Up to release 0.2, the long recipe went by the name "paper".
    if fixed := {"paper": recipes.paper or recipes.long, "long": recipes.long}.get(recipe):
        return dict(fixed)
    known = ", ".join(recipe_names(architecture))
    raise UsageError(f"the recipe is {recipe!r}; for {architecture.kind} it must be {known} or a JSON file of settings")


def recipe_names(architecture: Architecture) -> list[str]:
    """Those of `RECIPES` that the architecture has."""
    return [name for name in RECIPES if name not in ("paper", "long") or getattr(architecture.recipes, name)]


def resolve(architecture: Architecture, settings: Changes) -> tuple[Architecture, Recipe]:
    """Shares the settings out between the architecture and the recipe, and checks them."""
    values = dict(settings)
    for name, default in (*architecture, *Recipe()):
        if isinstance(default, tuple) and isinstance(text := values.get(name), str):
            values[name] = [part.strip() for part in text.split(",") if part.strip() not in ("", "none")]
    structure = {name: values.pop(name) for name in architecture_fields(architecture) if name in values}
    if unknown := values.keys() - Recipe.model_fields.keys():
        known = ", ".join([*Recipe.model_fields, *architecture_fields(architecture)])
        raise UsageError(f"{architecture.kind} has no setting {min(unknown)!r}; it has {known}")
    try:
        return type(architecture).model_validate(architecture.model_dump() | structure), Recipe.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{first['loc'][0]} is {first['input']!r}: {first['msg'].lower()}") from error


def architecture_fields(architecture: Architecture) -> list[str]:
    """The settings that belong to the architecture rather than to the recipe."""
    return [name for name in type(architecture).model_fields if name != "kind"]


def _scaled(architecture: Architecture, objects: int, recipe: str) -> Changes:
    """A small data set gets smaller batches and more epochs, so that it still takes enough steps."""
    recipes = architecture.recipes
    tuned = resolve(architecture, recipes.tuned)[1]
    batch_size = min(max(2 ** round(math.log2(max(objects, 1) / 24)), 8), tuned.batch_size)
    epochs = tuned.epochs * (_TUNED_OBJECTS / max(objects, 50)) ** (0.3 if objects > _TUNED_OBJECTS else 0.05)
    share = 0.25 if recipe == "fine-tune" else 1
    return {
        **recipes.tuned,
        **(recipes.few_objects if objects < _FEW_OBJECTS else {}),
        **(recipes.fine_tune if recipe == "fine-tune" else {}),
        "batch_size": batch_size,
        "epochs": round(epochs * share),
        "learning_rate": float(f"{tuned.learning_rate * share * math.sqrt(batch_size / tuned.batch_size):.2g}"),
        "validation": round(min(max(500 / max(objects, 1), 0.02), 0.15), 2),
    }
