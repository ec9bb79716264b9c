"""From a trained network to the model that is saved."""

from dataclasses import replace

import numpy as np

from pcstudio.evaluation.calibration import MOST_HELD_OUT, MOST_KNOWN, Sample, calibrate, read_sample
from pcstudio.evaluation.probe import with_svm
from pcstudio.evaluation.scoring import TestTransform, shapes_of
from pcstudio.models.card import read_card, up_predictor_for
from pcstudio.models.model import Model
from pcstudio.models.network import Network
from pcstudio.settings.events import Progress
from pcstudio.settings.names import DEFAULT_MODEL
from pcstudio.teaching.examples import Example
from pcstudio.teaching.fit import MOST_EXAMPLES, teach_examples
from pcstudio.training.setup import TrainingSetup


def finish(setup: TrainingSetup, network: Network) -> Model:
    """Gives the network its classifier, calibrates its confidence, and says which way it takes to be up."""
    model, start, listing = Model(setup.card(), network), setup.job.start, setup.data.listing
    if not setup.classes:
        return model

    def read(indices: np.ndarray, most: int) -> Sample:
        shapes = shapes_of(model, setup.objects, setup.some(indices, most), TestTransform(setup.recipe.rotation))
        return read_sample(model, list(shapes.values()), setup.labels[list(shapes)], most)

    if start and start.card.taught_size:
        model = _with_real_size(setup, model)
    if model.head or setup.supervised:
        setup.monitor.emit(Progress(stage="Calibrating", done=0, total=1))
        known = read(setup.train_indices, MOST_KNOWN)
    else:
        model, known = with_svm(model, setup.objects, setup.train_indices, setup.classes, setup.monitor)
    model = calibrate(model, known, read(setup.val_indices, MOST_HELD_OUT))

    card = model.card
    if card.up:
        card = card.model_copy(update={"up": listing.up})
    elif not (card.traits.invariant or card.teaching):
        # It must stand the user's files up as it did those that it learned from.
        stated = listing.up is not None and not listing.up_is_guessed and setup.recipe.rotation != "SO3"
        predictable = set(card.classes) <= set(read_card(up_predictor_for(DEFAULT_MODEL)).classes)
        card = card.model_copy(
            update={"up": listing.up if listing.up != "z" else None, "finds_up": stated and predictable}
        )
    return replace(model, card=card)


def _with_real_size(setup: TrainingSetup, model: Model) -> Model:
    """No network reads real size, so a head like the starting model's goes on top of the new weights."""
    assert setup.job.start
    upright = setup.data.listing.up is not None and bool(setup.job.start.card.up or not model.card.traits.invariant)
    chosen = setup.some(setup.train_indices, MOST_EXAMPLES)
    clouds = shapes_of(model, setup.objects, chosen, TestTransform("z"))
    examples = [Example.of(cloud, "z" if upright else None, model) for cloud in clouds.values()]
    labels = [setup.objects.items[index].label for index in clouds]
    taught = teach_examples(model, examples, labels, True, upright, setup.monitor).model
    assert taught.card.teaching
    # The network has seen these examples, so leaving one out of the head alone would flatter it.
    teaching = taught.card.teaching.model_copy(update={"cross_validated": None})
    update = {"teaching": teaching, "up": taught.card.up, "classes": taught.card.classes}
    return replace(taught, card=model.card.model_copy(update=update))
