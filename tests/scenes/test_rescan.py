import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pcstudio
from benchmarks.scene_scoring import overlaps
from pcstudio.cli import run
from pcstudio.errors import PcstudioError
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import stand_upright
from pcstudio.scenes.controls import Controls
from pcstudio.scenes.layout import find_layout
from pcstudio.scenes.registration import Scan, register
from pcstudio.scenes.rescan import as_rescan, checked_storeys
from pcstudio.scenes.scene import Scene
from pcstudio.scenes.split import analyse
from synthetic.fixed_scenes import car_park, dining_room
from synthetic.solids import turned

FIRST, SECOND = dining_room(), dining_room(30_000)
NAMES = np.array(["", "desk 1", "a", "b", "c", "d", "safe", ""])
CUPBOARD, BIN = 6, 7
CHECKED = Cloud(
    FIRST.points, fields={"instance": FIRST.instances * (FIRST.instances != BIN), "label": NAMES[FIRST.instances]}
)
STANDING = Scan.of(find_layout(FIRST.points).storeys[0].points)


def labels_of(result, known=SECOND):
    """Of the user's, by the true object that holds most of each."""
    own = (one for one in result.objects if one.confidence is None)
    return {int(np.bincount(known.instances[one.indices]).argmax()): one.label for one in own}


@settings(max_examples=6)
@given(st.floats(0, 2 * np.pi), st.floats(-100, 100))
def test_registration_finds_any_heading_and_shift(heading, shift):
    moved = turned(STANDING.points, heading) + np.array([shift, 3, 0])
    assert np.abs(STANDING.moved(register(STANDING, Scan.of(moved[1::2]))).points - moved).max() < 0.02


def test_objects_labels_and_discards_carry_over_in_any_frame_and_unit():
    result = pcstudio.split((turned(SECOND.points, 4) + 50) @ stand_upright("y") * 1000, like=CHECKED)
    assert labels_of(result) == dict(enumerate(NAMES[1:-1], 1)) and len(result.objects) == 6
    assert min(overlap for _, overlap in overlaps(SECOND, result.instances)[:6]) > 0.85


def test_what_has_moved_or_gone_takes_no_label_and_what_is_new_is_found():
    points = SECOND.points.copy()
    points[SECOND.instances == BIN] -= [3.5, 0, 0]
    points[SECOND.instances == 2] += [2.2, -0.9, 0]
    points[SECOND.instances == 3] += [0.04, -0.05, 0]
    kept = SECOND.instances != CUPBOARD
    later = replace(SECOND, points=points[kept], instances=SECOND.instances[kept])
    result = pcstudio.split(later.points, like=CHECKED)
    assert labels_of(result, later) == {1: "desk 1", 3: "b", 4: "c", 5: "d"}
    assert sorted(one.label for one in result.objects if one.confidence) == ["bin", "chair"]


def test_an_object_without_a_class_in_the_checked_file_is_still_found():
    like = Cloud(FIRST.points, fields={"instance": FIRST.instances, "label": NAMES[FIRST.instances]})
    assert [one.label for one in pcstudio.split(SECOND.points, like=like).objects if one.confidence] == ["bin"]


def test_discarding_several_things_in_one_piece_hides_none_of_them():
    analysis = analyse(SECOND.points)

    def left(*pieces):
        discarded = [np.flatnonzero(np.isin(FIRST.instances, piece)) for piece in pieces]
        rescan = as_rescan(analysis, checked_storeys("", Scene(Cloud(FIRST.points)), None, [], discarded))
        return {np.bincount(SECOND.instances[one.part.indices]).argmax() for one in rescan.parts(analysis, Controls())}

    assert left([2], [3], [BIN]) == {1, 4, 5, CUPBOARD}
    assert left([2, 3], [BIN]) == {1, 2, 3, 4, 5, CUPBOARD}


def test_a_room_with_the_same_walls_and_other_contents_is_split_alone():
    points, inside = SECOND.points.copy(), (SECOND.instances > 0) & (SECOND.instances < CUPBOARD)
    points[inside] = turned(points[inside] - [2.4, 2.1, 0], 1) * [1, 1, 0.8] + [2.6, 2.3, 0]
    result = pcstudio.split(points, like=CHECKED)
    assert not result.follows and np.array_equal(result.instances, pcstudio.split(points).instances)


def test_the_command_follows_an_export_and_refuses_what_is_no_labelled_room(tmp_path, capsys):
    pcstudio.split(CHECKED, use_labels=True).save(tmp_path / "first", checked := tmp_path / "checked.laz")
    scans = [tmp_path / f"{name}.npy" for name in "ab"]
    for heading, scan in enumerate(scans):
        np.save(scan, turned(SECOND.points, heading))
    for count in (1, 2):
        out = tmp_path / str(count)
        assert run(["split", "--like", str(checked), *map(str, scans[:count]), "--out", str(out)]) == 0
        rows = csv.DictReader((out / "inventory.csv").read_text("utf-8-sig").splitlines())
        assert sorted(row["class"] for row in rows) == sorted([*NAMES[1:-1]] * count)
    assert "Follows checked.laz" in capsys.readouterr().err

    cars = car_park(20_000)
    for like, cause in ((scans[1], "no field"), (Cloud(cars.points, fields={"instance": cars.instances}), "a room")):
        with pytest.raises(PcstudioError, match=cause):
            pcstudio.split(scans[0], like=like)


def test_real_rooms_follow_their_own_other_scan_only(shared):
    rooms = shared / "data" / "rooms"
    like = [rooms / f"scene00{room}_00.ply" for room in ("01", "05", "10")]
    assert pcstudio.split(rooms / "scene0005_01.ply", like=like).follows == ["scene0005_00.ply"]
    assert not pcstudio.split(rooms / "scene0009_01.ply", like=like).follows
