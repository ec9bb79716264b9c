"""The one training loop: epochs, validation, checkpoints, and the model at the end."""

import json
import math
import time
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.numpy import save_file
from torch import Tensor

from pcstudio.errors import PcstudioError
from pcstudio.formats.output import atomic_write
from pcstudio.geometry.align import align, project_views
from pcstudio.learning import checkpoint
from pcstudio.learning.course import Course
from pcstudio.learning.evaluation import evaluate
from pcstudio.learning.meter import Meter, diverged
from pcstudio.learning.report import write_evaluation
from pcstudio.learning.seen import record_seen
from pcstudio.learning.team import Team
from pcstudio.learning.trainer import repeatable
from pcstudio.models.device import device_name
from pcstudio.models.folder import save_model
from pcstudio.models.inspect import rebuild
from pcstudio.models.model import Model
from pcstudio.settings.card import Score
from pcstudio.settings.events import Begun, Status, Validated
from pcstudio.settings.job import CHECKPOINT_FILE, MODEL_FOLDER, RECIPE_FILE, SAMPLES_FOLDER, EvaluationJob, TrainingJob
from pcstudio.settings.monitor import Halted, Monitor, Request
from pcstudio.settings.recipe import read_recipe
from pcstudio.settings.tables import percent

CHECKPOINT_SECONDS = 300
_REQUESTS: tuple[Request | None, ...] = (None, "pause", "stop", "cancel")


def train(job: TrainingJob, run: Path, team: Team, monitor: Monitor) -> Status:
    """Starts the run in this folder, or takes it up from its checkpoint."""
    carries_on = (run / CHECKPOINT_FILE).exists() and (run / RECIPE_FILE).exists()
    loop = _Loop(Course(job, run.name, team, monitor, read_recipe(run / RECIPE_FILE) if carries_on else None), run)
    with repeatable(team.device):
        stopped = loop.run()
    if team.leads:
        loop.keep_model()
    return "stopped" if stopped else "finished"


class _Loop:
    def __init__(self, course: Course, run: Path) -> None:
        self.course, self.folder, self.team, self.monitor = course, run, course.team, course.monitor
        saved = checkpoint.load_checkpoint(run)
        self.trainer = course.trainer(from_start=saved is None)
        steps = self.trainer.steps_per_epoch
        self.position = checkpoint.Position(data=course.objects.digest(), steps_per_epoch=steps)
        self.best: dict[str, Tensor] = {}
        self.saved_at = time.monotonic()
        if saved:
            position, groups = saved
            if position.data != self.position.data:
                raise PcstudioError(
                    f"the training objects in {course.job.dataset} have changed since this run began: "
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
        if self.team.leads:
            checkpoint.discard_drafts(run)
            with atomic_write(run / RECIPE_FILE) as draft:
                draft.write_text(json.dumps(course.settings(), indent=2), "utf-8")

    def run(self) -> bool:
        """True if it was stopped early."""
        trainer, position, steps = self.trainer, self.position, self.trainer.steps_per_epoch
        epochs, device = self.course.recipe.epochs, device_name(self.team.device)
        device += f" × {self.team.size}" if self.team.size > 1 else ""
        self.monitor.note(f"{len(self.course.taught)} objects to learn from, {len(self.course.held)} to validate on")
        shown = self.course.recipe.model_dump(include={"epochs", "batch_size", "learning_rate"})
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
            if self.team.leads:
                self.end_epoch(epoch + 1, meter.epoch_loss())
            meter.next_epoch()
        return False

    def between_steps(self, meter: Meter) -> Request | None:
        """Reports and saves when it is time to, or when there is a request."""
        overdue = time.monotonic() - self.saved_at > CHECKPOINT_SECONDS
        request, report, save = self.team.from_leader(_REQUESTS.index(self.monitor.request()), meter.due(), overdue)
        if (report or request or save) and meter.pending:
            self.monitor.emit(meter.report(self.position.step))
        if request or save:
            self.save()
        return _REQUESTS[request]

    def end_epoch(self, epoch: int, loss: float) -> None:
        course, position = self.course, self.position
        line = f"Epoch {epoch}: loss {loss:.3f}"
        self.require_finite()
        weights = self.trainer.candidate()
        network = self.trainer.network_with(weights)
        if course.validates_after(epoch):
            outcome = course.validate(network)
            score = position.last_score = outcome.mean_class_accuracy
            if score >= position.best_score:
                self.best, position.best_score, position.best_epoch = weights, score, epoch
            self.monitor.emit(Validated(epoch=epoch, accuracy=outcome.accuracy, mean_class_accuracy=score))
            line += f", validation {percent(outcome.accuracy)}%, class mean {percent(score)}%"
        if not course.supervised:
            self.draw_sample(Model(course.card(), network), epoch)
        self.save()
        self.monitor.note(line)

    def draw_sample(self, model: Model, epoch: int) -> None:
        course = self.course
        shape = model.prepare(course.objects.cloud((course.held if len(course.held) else course.taught)[0]))
        rebuilt, generated = rebuild(model, shape)
        aligned = align(shape.points)
        arrays = {"aligned": aligned, "views": project_views(aligned), "rebuilt": rebuilt, "generated": generated}
        with atomic_write(self.folder / SAMPLES_FOLDER / f"{epoch:06}.safetensors") as draft:
            save_file({name: array.astype("float16", order="C") for name, array in arrays.items()}, draft)

    def require_finite(self) -> None:
        if not torch.stack([value.isfinite().all() for value in self.trainer.network.state_dict().values()]).all():
            raise diverged(self.trainer, self.position.step / self.trainer.steps_per_epoch)

    def save(self) -> None:
        if self.team.leads:
            self.require_finite()
            checkpoint.save_checkpoint(self.folder, self.position, self.trainer.state() | {"best": self.best})
        self.saved_at = time.monotonic()

    def keep_model(self) -> None:
        course, position = self.course, self.position
        ended = position.step >= course.recipe.epochs * position.steps_per_epoch
        # The last epoch is the likeliest to be best, so an earlier one must beat it by more than chance does.
        chance = math.sqrt(max(position.last_score * (1 - position.last_score), 0) / max(len(course.held), 1))
        if self.best and (not ended or position.best_score > position.last_score + chance):
            weights = self.best
            self.monitor.note(f"Keeping epoch {position.best_epoch}, the best on validation")
        else:
            weights = self.trainer.candidate()
        model = course.finish(self.trainer.network_with(weights))
        record_seen(self.folder, course.objects.signatures[course.taught])
        save_model(model, self.folder / MODEL_FOLDER)
        if course.job.test and course.data.summary.test and course.classes:
            self.score_on_test(model)

    def score_on_test(self, model: Model) -> None:
        job = self.course.job
        common = job.model_dump(include={"dataset", "up", "device", "command"})
        evaluation = evaluate(EvaluationJob(**common, models=(str(self.folder),)), self.monitor)
        write_evaluation(evaluation, self.folder)
        outcomes = evaluation.models[0].outcomes
        scores = {p: Score(**outcome.model_dump(include=set(Score.model_fields))) for p, outcome in outcomes.items()}
        card = model.card.model_copy(update={"scores": scores})
        save_model(replace(model, card=card), self.folder / MODEL_FOLDER)
        for protocol, score in scores.items():
            accuracy, class_mean = percent(score.accuracy), percent(score.mean_class_accuracy)
            self.monitor.note(f"Test, {protocol}: {accuracy}%, class mean {class_mean}%")
