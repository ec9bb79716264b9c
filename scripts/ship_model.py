"""Puts weights into resources/models: python scripts/ship_model.py MODELNET40 NAME WEIGHTS

WEIGHTS is a run folder, or a safetensors file of a network in reference/; riae then gets its SVM from the training
split. Where the weights saw the validation objects, follow with calibrate_shipped.py. End with score_shipped.py.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from pcstudio.datasets.layouts import list_dataset, locate
from pcstudio.datasets.objects import load_objects
from pcstudio.datasets.splits import load_training_data
from pcstudio.evaluation.svm import fit_svm
from pcstudio.geometry.sampling import farthest_points
from pcstudio.models.card import ModelCard, Preparation, Provenance, model_folder
from pcstudio.models.folder import load_model, save_model
from pcstudio.models.model import Model
from pcstudio.models.network import build_network
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.monitor import Monitor

DESCRIPTIONS = {
    "moment": "Fast, and the same answer in any pose; better still when told which way is up",
    "riae": "Rotation-invariant auto-encoder (Liu et al. 2023) with a linear SVM",
    "dagcn": "Adaptive graph convolution (Zhou et al. 2024); reads objects upright",
}
DATA = "ModelNet40's training split"
TERMS = "ModelNet, Wu et al. 2015; headings by Sedaghat et al. 2017. For academic research."


def converted(dataset: str, name: str, weights: Path) -> Model:
    listing = list_dataset(locate(dataset))
    objects = load_objects(listing, ("train",), Monitor())
    card = ModelCard(
        name=name,
        architecture=ARCHITECTURES[name],
        classes=listing.classes,
        preparation=Preparation(fill_to=1024),
        training=Provenance(
            objects=len(objects), command=f"python scripts/ship_model.py modelnet40 {name} {weights.name}"
        ),
    )
    model = Model(card, build_network(card.architecture, len(card.classes)))
    model.network.load_state_dict(load_file(weights))
    if not card.traits.supervised:
        embeddings = model.embed([objects.cloud(index) for index in np.arange(len(objects))])
        model.head = fit_svm(embeddings, objects.labels(card.classes), len(card.classes))
    return model


def training_signatures(dataset: str) -> np.ndarray:
    """The training split less its copies of test objects, so that the official test split is still scored whole."""
    return load_training_data(list_dataset(locate(dataset)), Monitor(), farthest_points).objects.signatures


def main(dataset: str, name: str, weights: str) -> None:
    model = load_model(weights, "cpu") if Path(weights).is_dir() else converted(dataset, name, Path(weights))
    for weight in model.network.parameters():
        # What fits in sixteen bits is stored in them, which halves the file.
        weight.data = weight.data.half().float()
    training = model.card.training.model_copy(update={"data": DATA, "terms": TERMS})
    card = model.card.model_copy(update={"name": name, "description": DESCRIPTIONS[name], "training": training})
    card = card.model_copy(update={"finds_up": not card.invariant})
    save_model(replace(model, card=card, seen=training_signatures(dataset)), model_folder(name))


if __name__ == "__main__":
    main(*sys.argv[1:])
