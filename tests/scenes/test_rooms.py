from dataclasses import replace

import numpy as np
import pytest

import pcstudio
from benchmarks.rooms import cut_out_scores, split_scores
from benchmarks.scene_scoring import overlap_table, overlaps, share_found
from pcstudio.scenes.class_ids import CLASS_IDS
from pcstudio.scenes.layout import find_layout
from synthetic import fixed_scenes, grounds, rooms
from synthetic.rooms.scanner import walked
from synthetic.solids import turned

COUNTS = {"chair": 4, "bin": 1, "cabinet": 1, "table": 1}


@pytest.fixture(scope="module")
def room():
    return fixed_scenes.dining_room()


@pytest.mark.parametrize(("unit", "length"), [("m", 1), ("mm", 0.001), ("ft", 0.3048), ("unknown", 0.12)])
def test_a_room_is_named_by_indoor_in_the_unit_that_it_shows(room, unit, length):
    result = pcstudio.split(turned(room.points, 2) / length + (300, -40, 17))
    assert (result.model, result.unit) == ("indoor", unit)
    assert result.counts == COUNTS or (unit == "unknown" and result.counts.items() > COUNTS.items())


def test_other_scenes_are_named_by_moment():
    result = pcstudio.split(grounds.tabletop(1, points=20_000).points)
    assert result.model == "moment" and not result.classes[result.instances == 0].any()


def test_every_point_of_a_room_has_a_class(room):
    result, height = pcstudio.split(room.points), room.points[:, 2]
    truth = np.select([height < 0.02, height > 2.58], [CLASS_IDS["floor"], CLASS_IDS["ceiling"]], CLASS_IDS["wall"])
    assert result.classes.all()
    assert (result.classes == truth)[room.instances == 0].mean() > 0.93
    assert all((result.classes[one.indices] == result.class_ids[one.label]).all() for one in result.objects)


@pytest.mark.parametrize("units", [1, 1000])
def test_each_storey_is_split(room, units):
    points = np.concatenate([room.points + np.array([0, 0, 2.85 * storey]) for storey in range(3)])
    result = pcstudio.split(points * units)
    assert result.counts == {name: 3 * count for name, count in COUNTS.items()}
    assert result.storeys == [1 + one.indices[0] // len(room.points) for one in result.objects]


def test_tables_and_beds_make_no_storey_in_any_unit():
    for seed in range(4):
        points = rooms.room(seed, points=15_000, scanner=walked).points
        assert [len(find_layout(points * units).storeys) for units in (1, 1 / 0.3048)] == [1, 1]


def test_rooms_side_by_side_are_all_split(room):
    points = np.concatenate([room.points + np.array([5.15 * place, 0, 0]) for place in range(3)])
    instances = np.concatenate([room.instances + 7 * place * (room.instances > 0) for place in range(3)])
    result = pcstudio.split(points)
    assert result.model == "indoor" and set(result.storeys) == {1}
    assert (
        share_found(overlaps(replace(room, points=points, instances=instances, kinds=room.kinds * 3), result.instances))
        > 0.9
    )


def test_three_storeys(shared):
    result = pcstudio.split(shared / "cases/scenes/three_storeys.ply")
    table = overlap_table(np.load(shared / "cases/scenes/three_storeys.truth.npy"), result.instances)
    assert (table[1:, 1:].max(1) >= 0.5).sum() >= 14


def test_real_rooms(shared):
    scans = [pcstudio.read(path) for path in sorted((shared / "data/rooms").glob("*.ply"))]
    named, sure, sure_and_right = (share for _, share in cut_out_scores(scans, pcstudio.load_model("indoor")))
    assert named > 0.74 and sure > 0.5 and sure_and_right > 0.84
    _, found_and_named, right_rows, *_ = (share for _, share in split_scores(scans))
    assert found_and_named > 0.59 and right_rows > 0.63
