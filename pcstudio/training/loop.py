"""The one training loop: epochs, validation, checkpoints, and the model at the end."""

import json
import math
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.numpy import save_file
from torch import Tensor

from pcstudio.errors import PcstudioError
from pcstudio.evaluation.evaluate import evaluate
from pcstudio.evaluation.report import write_evaluation
from pcstudio.evaluation.scoring import TestTransform
from pcstudio.evaluation.tables import percent
from pcstudio.formats.output import atomic_write
from pcstudio.geometry.align import align, project_views
from pcstudio.models.card import Score
from pcstudio.models.device import device_name
from pcstudio.models.folder import save_model
from pcstudio.models.inspect import rebuild
from pcstudio.models.model import Model
from pcstudio.models.seen import load_seen, merge_seen, save_seen
from pcstudio.monitor import Halted, HaltRequest, Monitor
from pcstudio.settings.events import Begun, Status, Validated
from pcstudio.settings.job import CHECKPOINT_FILE, MODEL_FOLDER, RECIPE_FILE, SAMPLES_FOLDER, EvaluationJob
from pcstudio.settings.recipe import read_recipe
from pcstudio.training import checkpoint
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.finish import finish
from pcstudio.training.job import TrainingJob
from pcstudio.training.meter import Meter, diverged
from pcstudio.training.setup import TrainingSetup
from pcstudio.training.tensorboard import writing_events
from pcstudio.training.trainer import repeatable

CHECKPOINT_SECONDS = 300
_REQUESTS: tuple[HaltRequest | None, ...] = (None, "pause", "stop", "cancel")


def train(job: TrainingJob, run: Path, group: ProcessGroup, monitor: Monitor) -> Status:
    """Starts the run in this folder, or takes it up from its checkpoint."""
    carries_on = (run / CHECKPOINT_FILE).exists() and (run / RECIPE_FILE).exists()
    with repeatable(group.device):
        begun = read_recipe(run / RECIPE_FILE) if carries_on else None
        loop = _Loop(TrainingSetup(job, run.name, group, monitor, begun), run)
        events: AbstractContextManager[None] = nullcontext()
        if job.tensorboard and group.leads:
            epoch = loop.position.step / loop.position.steps_per_epoch
            events = writing_events(monitor, run, len(loop.setup.train_indices), epoch)
        with events:
            stopped = loop.run()
        if group.leads:
            loop.keep_model()
    return "stopped" if stopped else "finished"


class _Loop:
    def __init__(self, setup: TrainingSetup, run: Path) -> None:
        self.setup, self.folder, self.group, self.monitor = setup, run, setup.group, setup.monitor
        saved = checkpoint.load_checkpoint(run)
        self.trainer = setup.trainer(from_start=saved is None)
        steps = self.trainer.steps_per_epoch
        self.position = checkpoint.Position(data=setup.objects.digest(), steps_per_epoch=steps)
        self.best: dict[str, Tensor] = {}
        self.saved_at = time.monotonic()
        if saved:
            position, groups = saved
            if position.data != self.position.data:
                raise PcstudioError(
                    f"the training objects in {setup.job.dataset} have changed since this run began: "
                    "put them back as they were, or start a new run"
                )
            try:
                self.trainer.restore(groups)
            except (KeyError, RuntimeError, ValueError) as error:
                raise checkpoint.damaged(run) from error
            # Another batch size divides the epoch anew.
            step = position.step * steps // position.steps_per_epoch
            self.position = position.model_copy(update={"step": step, "steps_per_epoch": steps})
            self.best = groups.get("best", {})
        if self.group.leads:
            checkpoint.discard_drafts(run)
            if not saved:  # The starting model may have moved by the time the run is resumed.
                save_seen(run, merge_seen(*setup.inherited))
            with atomic_write(run / RECIPE_FILE) as draft:
                draft.write_text(json.dumps(setup.settings(), indent=2), "utf-8")

    def run(self) -> bool:
        """True if it was stopped early."""
        trainer, position, steps = self.trainer, self.position, self.trainer.steps_per_epoch
        epochs, device = self.setup.recipe.epochs, device_name(self.group.device)
        device += f" × {self.group.size}" if self.group.size > 1 else ""
        self.monitor.note(
            f"{len(self.setup.train_indices)} objects to learn from, {len(self.setup.val_indices)} to validate on"
        )
        shown = self.setup.recipe.model_dump(include={"epochs", "batch_size", "learning_rate"})
        self.monitor.emit(Begun(epoch=position.step / steps, device=device, **shown))
        meter = Meter(trainer, position.step)
        for epoch in range(position.step // steps, epochs):
            for draw in trainer.draws(epoch)[position.step - epoch * steps :]:
                request = self.between_steps(meter)
                if request == "stop" and position.step:
                    return True
                if request:
                    raise Halted(request)
                meter.add(trainer.differentiate(draw, position.step), len(draw.indices))
                trainer.update(position.step)
                position.step += 1
            self.monitor.emit(meter.report(position.step))
            if self.group.leads:
                self.end_epoch(epoch + 1, meter.epoch_loss())
            meter.next_epoch()
        return False

    def between_steps(self, meter: Meter) -> HaltRequest | None:
        """Reports and saves when it is time to, or when there is a request."""
        overdue = time.monotonic() - self.saved_at > CHECKPOINT_SECONDS
        request, report, save = self.group.from_leader(_REQUESTS.index(self.monitor.request()), meter.due(), overdue)
        if (report or request or save) and meter.pending:
            self.monitor.emit(meter.report(self.position.step))
        if request or save:
            self.save()
        return _REQUESTS[request]

    def end_epoch(self, epoch: int, loss: float) -> None:
        setup, position = self.setup, self.position
        line = f"Epoch {epoch}: loss {loss:.3f}"
        self.require_finite()
        weights = self.trainer.candidate()
        network = self.trainer.network_with(weights)
        if setup.validates_after(epoch):
            outcome = setup.validate(network)
            score = position.last_score = outcome.mean_class_accuracy
            if score >= position.best_score:
                self.best, position.best_score, position.best_epoch = weights, score, epoch
            self.monitor.emit(Validated(epoch=epoch, accuracy=outcome.accuracy, mean_class_accuracy=score))
            line += f", validation {percent(outcome.accuracy)}%, class mean {percent(score)}%"
        if not setup.supervised:
            self.draw_sample(Model(setup.card(), network), epoch)
        self.save()
        self.monitor.note(line)

    def draw_sample(self, model: Model, epoch: int) -> None:
        setup = self.setup
        index = (setup.val_indices if len(setup.val_indices) else setup.train_indices)[0]
        shape = TestTransform("none").shape(model, setup.objects, index)
        rebuilt, generated = rebuild(model, shape)
        aligned = align(shape.points)
        arrays = {"aligned": aligned, "views": project_views(aligned), "rebuilt": rebuilt, "generated": generated}
        with atomic_write(self.folder / SAMPLES_FOLDER / f"{epoch:06}.safetensors") as draft:
            save_file({name: array.astype("float16", order="C") for name, array in arrays.items()}, draft)

    def require_finite(self) -> None:
        if not torch.stack([value.isfinite().all() for value in self.trainer.network.state_dict().values()]).all():
            raise diverged(self.trainer, self.position.step / self.trainer.steps_per_epoch)

    def save(self) -> None:
        if self.group.leads:
            self.require_finite()
            checkpoint.save_checkpoint(self.folder, self.position, self.trainer.state() | {"best": self.best})
        self.saved_at = time.monotonic()

    def keep_model(self) -> None:
        setup, position = self.setup, self.position
        ended = position.step >= setup.recipe.epochs * position.steps_per_epoch
        # The last epoch is the likeliest to be best, so an earlier one must beat it by more than chance does.
        chance = math.sqrt(max(position.last_score * (1 - position.last_score), 0) / max(len(setup.val_indices), 1))
        if self.best and (not ended or position.best_score > position.last_score + chance):
            weights = self.best
            self.monitor.note(f"Keeping epoch {position.best_epoch}, the best on validation")
        else:
            weights = self.trainer.candidate()
        model = finish(setup, self.trainer.network_with(weights))
        model.seen = merge_seen(load_seen(self.folder), setup.objects.signatures[setup.train_indices])
        save_model(model, self.folder / MODEL_FOLDER)
        if setup.job.test and setup.data.summary.test and setup.classes:
            self.score_on_test(model)

    def score_on_test(self, model: Model) -> None:
        job = self.setup.job
        scoring = EvaluationJob(**job.shared(), command=job.command, models=(str(self.folder),))
        evaluation = evaluate(scoring, self.monitor)
        write_evaluation(evaluation, self.folder)
        outcomes = evaluation.models[0].outcomes
        scores = {p: Score(**outcome.model_dump(include=set(Score.model_fields))) for p, outcome in outcomes.items()}
        card = model.card.model_copy(update={"scores": scores})
        save_model(replace(model, card=card), self.folder / MODEL_FOLDER)
        for protocol, score in scores.items():
            accuracy, class_mean = percent(score.accuracy), percent(score.mean_class_accuracy)
            self.monitor.note(f"Test, {protocol}: {accuracy}%, class mean {class_mean}%")
