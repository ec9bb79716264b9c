from dataclasses import replace

import numpy as np
import pytest
import torch

from pcstudio import load_model
from pcstudio.errors import PcstudioError, UsageError
from pcstudio.jobs.requests import training_job
from pcstudio.models.dagcn.network import Dagcn
from pcstudio.models.folder import save_model
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.events import Note, Validated
from pcstudio.settings.job import CHECKPOINT_FILE
from pcstudio.training.checkpoint import load_checkpoint
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.loop import train
from pcstudio.training.recipes import plan
from pcstudio.training.setup import TrainingSetup
from pcstudio.training.studies import STUDIES
from tests.datasets.toy import toy_cloud, toy_folder

CPU = ProcessGroup(torch.device("cpu"))


@pytest.fixture
def data(tmp_path):
    return toy_folder(tmp_path / "data")


def job_on(data, model, fine_tune=False, recipe=None, **changes):
    return training_job(str(data), model, fine_tune=fine_tune, recipe=recipe, changes={"epochs": 2, **changes})


def asking(request, after_steps, *listeners):
    """A monitor that makes its request once so many steps have been reported or begun."""
    polls = []

    def hear(event):
        polls.extend([0] * (event.event == "begun"))

    def ask():
        polls.extend([0] * bool(polls))
        return request if len(polls) > after_steps + 1 else None

    return Monitor(hear, *listeners, request=ask)


@pytest.mark.parametrize(("model", "recipe"), [("moment", None), ("dagcn", "paper"), ("riae", None)])
def test_a_run_paused_in_mid_epoch_ends_on_the_same_weights(tmp_path, model, recipe):
    data = toy_folder(tmp_path / "data", train=4, names=("ball", "plate"))
    job = job_on(data, model, recipe=recipe, batch_size=3, points=48, weight_averaging=0.5)
    assert train(job, tmp_path / "whole", CPU, Monitor()) == "finished"
    with pytest.raises(Halted):
        train(job, tmp_path / "broken", CPU, asking("pause", 3))
    assert load_checkpoint(tmp_path / "broken")[0].step == 3
    train(job, tmp_path / "broken", CPU, Monitor())
    whole, broken = load_model(tmp_path / "whole"), load_model(tmp_path / "broken")
    assert whole.card.checksum == broken.card.checksum
    assert whole.classes == ["ball", "plate"] and whole.novelty is not None


def test_an_epoch_is_one_pass_and_its_batches_vary_in_density(tmp_path):
    for number in range(20):
        (tmp_path / str(number % 2)).mkdir(exist_ok=True)
        np.save(tmp_path / str(number % 2) / f"{number}.npy", toy_cloud("ball", np.random.default_rng(number), 600))
    setup = TrainingSetup(job_on(tmp_path, "dagcn", batch_size=4, sparse_batches=0.5), "run", CPU, Monitor())
    epochs = [setup.trainer(True).draws(epoch) for epoch in range(4)]
    for draws in epochs:
        assert sorted(np.concatenate([draw.indices for draw in draws])) == setup.train_indices.tolist()
    widths = {draw.width for draws in epochs for draw in draws}
    assert min(widths) <= 256 and max(widths) > 550
    assert setup.card().preparation.fill_to == 128

    trainer = setup.trainer(True)
    for thinned in (True, False):
        before = trainer.network.lift[1].running_var.clone()
        trainer.differentiate(epochs[0][0]._replace(width=64, thinned=thinned), step=100)
        assert trainer.network.lift[1].running_var.equal(before) == thinned
        assert trainer.network.convs[0].edge.weight.grad.any()


def test_stopping_keeps_the_best_epoch(data, tmp_path):
    events = []
    assert (
        train(job_on(data, "dagcn", epochs=50, points=48), tmp_path, CPU, asking("stop", 7, events.append)) == "stopped"
    )
    scores = [event for event in events if isinstance(event, Validated)]
    best = max(reversed(scores), key=lambda score: score.mean_class_accuracy)
    assert len(scores) == 3 and Note(text=f"Keeping epoch {best.epoch}, the best on validation") in events
    assert load_model(tmp_path).predict([toy_cloud("rod", np.random.default_rng(9))])[0].label == "rod"


def test_fine_tuning_keeps_the_weights_and_the_rows_of_known_classes(tmp_path):
    data = toy_folder(tmp_path, names=("chair", "gadget", "table"))
    setup, shipped = (
        TrainingSetup(job_on(data, "moment", fine_tune=True), "run", CPU, Monitor()),
        load_model("moment", "cpu"),
    )
    network = setup.trainer(True).network
    rows = [shipped.classes.index(name) for name in ("chair", "table")]
    assert torch.equal(network.head[-1].weight[[0, 2]], shipped.network.head[-1].weight[rows])
    assert torch.equal(next(network.parameters()), next(shipped.network.parameters()))
    assert shipped.card.training.terms in setup.card().training.terms


def test_a_teacher_is_heard_in_the_order_of_the_data_sets_classes(tmp_path):
    data = toy_folder(tmp_path / "data", train=3, names=("ball", "plate"))
    train(job_on(data, "moment", epochs=1, points=64), tmp_path / "teacher", CPU, Monitor())
    taught = load_model(tmp_path / "teacher")
    save_model(
        replace(taught, card=taught.card.model_copy(update={"classes": ("plate", "ball")})), tmp_path / "swapped"
    )

    def trainer(teacher, **changes):
        job = training_job(str(data), "moment", teachers=[str(teacher)], changes={"points": 64, **changes})
        return TrainingSetup(job, "run", CPU, Monitor()).trainer(True)

    [swapped] = trainer(tmp_path / "swapped").training_set.teachers
    assert torch.equal(swapped.head[-1].weight, taught.network.head[-1].weight.flip(0))
    pupil = trainer(tmp_path / "teacher", teacher_weight=3, heading_weight=2)
    terms = {name: float(value) for name, value in pupil.differentiate(pupil.draws(0)[0], 0).items()}
    assert terms["total"] == pytest.approx(
        terms["class"] + terms["height"] + 2 * terms["heading"] + 3 * terms["teacher"]
    )
    assert terms["teacher"] > 0 and all(weight.grad is None for weight in pupil.training_set.teachers[0].parameters())
    with pytest.raises(UsageError, match="only one has 'airplane'"):
        trainer("moment")
    with pytest.raises(UsageError, match="cannot be a teacher"):
        trainer("dagcn")


def test_room_classes_must_be_the_data_sets(data):
    training_set = (
        TrainingSetup(job_on(data, "moment", room_classes="rod, ball"), "run", CPU, Monitor())
        .trainer(True)
        .training_set
    )
    assert {training_set.objects.items[index].label for index in np.flatnonzero(training_set.furniture)} == {
        "ball",
        "rod",
    }
    with pytest.raises(UsageError, match="'sofa', which is no class"):
        TrainingSetup(job_on(data, "moment", room_classes="sofa"), "run", CPU, Monitor())


def test_riae_learns_without_labels_and_the_others_say_why_not(tmp_path):
    data = toy_folder(tmp_path / "data", ".", train=2, test=0)
    train(job_on(data, "riae", epochs=1), tmp_path / "run", CPU, Monitor())
    assert load_model(tmp_path / "run").embed([toy_cloud("rod", np.random.default_rng(0))]).shape == (1, 1024)
    with pytest.raises(PcstudioError, match="at least two classes"):
        train(job_on(data, "moment"), tmp_path / "other", CPU, Monitor())


@pytest.mark.parametrize("study", STUDIES.values(), ids=list(STUDIES))
def test_every_variant_of_a_study_takes_a_step(data, study):
    for changes in {variant.run: variant.changes for variant in study.variants}.values():
        trainer = TrainingSetup(
            job_on(data, study.model, batch_size=2, points=48, **changes), "", CPU, Monitor()
        ).trainer(True)
        assert trainer.differentiate(trainer.draws(0)[0], 0)["total"].isfinite()


def test_a_run_that_diverges_says_what_to_change(data, tmp_path):
    with pytest.raises(PcstudioError, match=r"NaN.*learning_rate="):
        train(job_on(data, "dagcn", recipe="paper", learning_rate=1e30, epochs=5), tmp_path, CPU, Monitor())


def test_a_damaged_checkpoint_or_changed_data_is_refused(data, tmp_path):
    job, checkpoint = job_on(data, "dagcn"), tmp_path / "run" / CHECKPOINT_FILE
    with pytest.raises(Halted):
        train(job, checkpoint.parent, CPU, asking("pause", 1))
    whole = checkpoint.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
        checkpoint.write_bytes(damaged)
        with pytest.raises(PcstudioError, match=f"{CHECKPOINT_FILE} is damaged"):
            train(job, checkpoint.parent, CPU, Monitor())
    checkpoint.write_bytes(whole)
    (data / "rod/train/rod_train0.npy").unlink()
    with pytest.raises(PcstudioError, match="have changed"):
        train(job, checkpoint.parent, CPU, Monitor())


@pytest.mark.parametrize("recipe", ["tuned", "paper", "fine-tune"])
def test_dagcns_refinement_loss_has_a_gradient_under_every_recipe(recipe, monkeypatch):
    network = Dagcn(plan(ARCHITECTURES["dagcn"], recipe, 1000, {})[0], 40)
    # Each level gives the true class 0.7, as in the course of any run.
    logits = torch.tensor([0.7, *[0.3 / 39] * 39]).log().repeat(2, 3, 1).requires_grad_()
    monkeypatch.setattr(network, "pooled", lambda *_: logits)
    network.head = torch.nn.Identity()
    terms = network.losses(None, None, torch.zeros(2, dtype=torch.long)).terms
    classes, refinement = (torch.autograd.grad(term, logits, retain_graph=True)[0].norm() for term in terms.values())
    assert refinement > 0.3 * classes
