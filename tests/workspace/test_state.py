import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcstudio.geometry.perturbation import Perturbation
from pcstudio.geometry.region import Region
from pcstudio.inference.replies import Classified, Facts, Output, Result, RowReading
from pcstudio.inference.source import Source
from pcstudio.workspace.embedding_index import EmbeddingIndex
from pcstudio.workspace.export import table_rows
from pcstudio.workspace.objects import Entry
from pcstudio.workspace.state import Workspace


@pytest.fixture
def workspace(home):
    with closing(Workspace(home)) as opened:
        yield opened


def put(workspace, name, label="chair", confidence=0.9, unsure=False, scene=False, **fields):
    (id,) = workspace.add([Entry(Source(f"/{name}"), name, **fields)])
    facts = Facts(100, False, (1, 1, 1), 1.0, scene)
    result = Result(label, confidence, unsure, ((label, confidence),))
    workspace.record([RowReading(id, (1, 1), Classified(facts, Output(result, np.ones(4), np.ones(1)), b""))])
    return id


def names(workspace):
    return [workspace.entries[id].name for id in workspace.listed()]


def test_sorting_searching_and_filtering(workspace):
    put(workspace, "scan_10", "lamp", 0.6)
    second = put(workspace, "Scan_2", "chair", 0.9, unsure=True)
    put(workspace, "scan_3", "chair", 0.7, folder="office")
    workspace.add([Entry(Source("/waiting"), "a")])
    workspace.set_sort("name")
    assert names(workspace) == ["a", "Scan_2", "scan_3", "scan_10"]
    workspace.set_sort("confidence")
    assert names(workspace) == ["Scan_2", "scan_10", "scan_3", "a"]
    workspace.set_filter("CHAIR office", "All")
    assert names(workspace) == ["scan_3"]
    workspace.set_filter("", "Unsure")
    assert names(workspace) == ["Scan_2"]
    workspace.set_filter("chair", "All")
    workspace.set_subset([second])
    assert names(workspace) == ["Scan_2"]


def test_a_scene_has_no_class_and_keeps_its_objects_under_it(workspace):
    room, _ = put(workspace, "room", "bathtub", scene=True), put(workspace, "other")
    part = put(workspace, "chair 1", parent=room)
    assert workspace.result(room) is None
    assert room not in workspace.embeddings()[0]
    assert table_rows(workspace, [room])[0][2:] == ("", "", "", True, "", "")
    assert names(workspace) == ["room", "chair 1", "other"]
    workspace.set_collapsed(room, True)
    assert names(workspace) == ["room", "other"]
    workspace.select([part])
    workspace.discard([room])
    assert (names(workspace), workspace.current) == (["other"], None)
    workspace.history.undo()
    assert names(workspace) == ["room", "chair 1", "other"]


def test_taught_results_replace_the_models_until_the_model_changes(workspace):
    id = put(workspace, "a")
    workspace.override_results({id: Result("pole", 0.8, False, (("pole", 0.8),))})
    assert (workspace.result(id).label, workspace.model_result(id).label) == ("pole", "chair")
    workspace.set_model("riae")
    assert (workspace.result(id), workspace.override_title) == (None, "")


def test_a_renamed_label_keeps_its_key(workspace):
    first, second = put(workspace, "a"), put(workspace, "b")
    workspace.set_labels({first: "cra", second: "pole"})
    workspace.rename_label("cra", "car")
    assert (workspace.label_names, workspace.entries[first].label) == (["car", "pole"], "car")


steps = st.tuples(st.sampled_from(["label", "discard"]), st.sets(st.integers(0, 4)), st.sampled_from(["", "a", "b"]))


@given(st.lists(steps, max_size=6))
def test_undo_and_redo_retrace_every_step_and_the_disk_agrees(sequence):
    def state(workspace):
        return [(id, workspace.entries[id].label) for id in workspace.listed()]

    with tempfile.TemporaryDirectory() as folder:
        with closing(Workspace(Path(folder))) as workspace:
            ids = workspace.add(Entry(Source(f"/{number}"), str(number)) for number in range(5))
            start = state(workspace)
            for kind, places, name in sequence:
                chosen = [ids[place] for place in places]
                workspace.discard(chosen) if kind == "discard" else workspace.set_labels(dict.fromkeys(chosen, name))
            end = state(workspace)
            for _ in sequence:
                workspace.history.undo()
            assert state(workspace) == start
            for _ in sequence:
                workspace.history.redo()
            assert state(workspace) == end
        with closing(Workspace(Path(folder))) as workspace:
            assert state(workspace) == end


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), max_size=40))
def test_embeddings_stay_with_their_objects(changes):
    answers, expected, rng = EmbeddingIndex(), {}, np.random.default_rng(0)
    for keep, number in changes:
        if keep:
            expected[str(number)] = rng.normal(size=8).astype(np.float32)
            answers.put(str(number), expected[str(number)])
        else:
            expected.pop(str(number), None)
            answers.drop(str(number))
    ids, matrix = answers.embeddings(map(str, range(10)))
    np.testing.assert_equal(dict(zip(ids, matrix, strict=True)), expected)
    for id in ids:
        ranked = sorted(
            set(ids) - {id}, key=lambda other: -expected[other] @ expected[id] / np.linalg.norm(expected[other])
        )
        assert [other for other, _ in answers.similar(id, 3)] == ranked[:3]


def test_a_region_holds_what_its_outline_covers_at_survey_coordinates():
    origin = np.array([5e5, 4e6, 100])
    offsets = np.random.default_rng(0).uniform(-1, 2, (2000, 3))
    region = Region(origin, np.eye(3)[[0, 2]], np.array([[0.0, 0], [1, 0], [0, 1]]))
    margin = np.min([offsets[:, 0], offsets[:, 2], 1 - offsets[:, 0] - offsets[:, 2]], axis=0)
    clear = abs(margin) > 0.005
    assert (region.contains(origin + offsets) == (margin > 0))[clear].all()


def test_damage_removes_the_stated_share_and_leaves_enough_to_classify():
    points = np.random.default_rng(0).normal(size=(1000, 3))
    assert len(Perturbation(thin=0.5, cut=0.2).damage(points)) == 400
    assert len(Perturbation(thin=0.96, cut=0.9).damage(points)) >= 32
    assert np.std(Perturbation(jitter=0.1).damage(points) - points) == pytest.approx(0.1, rel=0.1)
