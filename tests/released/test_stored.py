"""What earlier releases stored still opens. A numbered folder holds that format version's files, with each tensor
reduced to its type and shape."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save

from pcstudio import load_model
from pcstudio.jobs.folder import JobFolder
from pcstudio.models import card
from pcstudio.models.architecture import Recipes
from pcstudio.models.dagcn.architecture import DagcnSettings
from pcstudio.models.folder import save_model
from pcstudio.monitor import Halted, Monitor
from pcstudio.settings.job import StudyJob
from pcstudio.tasks.study_runs import run_study
from pcstudio.training.distributed import ProcessGroup
from pcstudio.training.loop import train
from tests.datasets.toy import toy_folder
from tests.training.test_loop import asking

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
@pytest.mark.parametrize("name", ["moment", "riae", "dagcn", "taught"])
def test_a_model(tmp_path, version, name):
    stored = json.loads((version / f"{name}.json").read_bytes())
    data = save({key: np.ones(shape, kind) for key, (kind, *shape) in stored["tensors"].items()})
    checksum = hashlib.sha256(data).hexdigest()[:16]
    (tmp_path / f"tensors-{checksum}.safetensors").write_bytes(data)
    (tmp_path / "card.json").write_text(json.dumps(stored["card"] | {"checksum": checksum}))

    model = load_model(tmp_path, "cpu")
    assert model.classes == stored["card"]["classes"] and model.novelty
    added = model.card.architecture.model_dump(exclude=set(stored["card"]["architecture"]))
    assert not any(added.values()), "a setting that came later must be off for an earlier model"
    assert not model.card.finds_up and not (model.card.teaching and model.card.teaching.in_metres)
    save_model(model, tmp_path / "again")
    assert card.read_card(tmp_path / "again").format_version == card.FORMAT_VERSION


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_a_paused_run_keeps_the_settings_that_it_began_with(tmp_path, version, monkeypatch):
    shutil.copy(version / "job.json", tmp_path)
    data = toy_folder(tmp_path / "data", train=4, names=("ball", "plate"))
    job, group = JobFolder(tmp_path).job().model_copy(update={"dataset": str(data)}), ProcessGroup(torch.device("cpu"))
    with pytest.raises(Halted):
        train(job, tmp_path, group, asking("pause", 1))
    shutil.copy(version / "recipe.json", tmp_path)

    monkeypatch.setattr(DagcnSettings, "recipes", Recipes(tuned={"stretch": 0.9, "sparse_batches": 1}))
    assert train(job, tmp_path, group, Monitor()) == "finished"
    began, ended = (json.loads((folder / "recipe.json").read_bytes()) for folder in (version, tmp_path))
    assert began.items() <= ended.items() and ended["dense_points"] == 0


@pytest.mark.parametrize("study", ["riae-ablation", "dagcn-levels"])
def test_a_study_trains_its_remaining_variants_as_it_did_the_first(tmp_path, study):
    def first_part(job, *_):
        architecture, recipe = job.plan(100)
        assert (recipe.rotation, recipe.validation, recipe.file_normals) == ("z", 0.1, 0)
        assert not getattr(architecture, "unsmoothed_refinement", False)
        return "paused"

    job = StudyJob(format_version=2, dataset="demo", study=study, recipe="paper")
    with pytest.raises(Halted):
        run_study(job, JobFolder.create(tmp_path, job), Monitor(), first_part)


def test_a_runs_record_of_what_it_learned_from_lies_beside_its_model(tmp_path):
    shutil.copy(VERSIONS[-1] / "job.json", tmp_path)
    signatures = np.random.default_rng(0).random((5, 27), np.float32)
    (tmp_path / "seen.safetensors").write_bytes(save({"signatures": signatures}, {"format_version": "2"}))
    save_model(replace(load_model(), seen=None), tmp_path / "model")
    np.testing.assert_array_equal(load_model(tmp_path).seen, signatures)
