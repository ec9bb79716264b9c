from collections import Counter
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pcstudio.datasets.duplicates import alike_groups, find_copies, signatures
from pcstudio.datasets.layouts import list_dataset
from pcstudio.datasets.objects import load_objects
from pcstudio.datasets.splits import TRAINING_SPLITS, hold_out, load_training_data
from pcstudio.geometry import examples
from pcstudio.geometry.prepare import prepare
from pcstudio.geometry.rotation import random_rotation
from pcstudio.geometry.sampling import farthest_points, surface_points
from pcstudio.monitor import Monitor
from tests.datasets.toy import toy_cloud, toy_folder


def signatures_of(*clouds):
    shapes = [prepare(cloud).points for cloud in clouds]
    padded = np.stack([np.pad(points, ((0, 1024 - len(points)), (0, 0))) for points in shapes])
    return signatures(padded, np.array([len(points) for points in shapes]))


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(1e-3, 1e3))
def test_a_copy_is_found_in_any_pose_and_units(seed, scale):
    rng = np.random.default_rng(seed)
    cloud, other = toy_cloud("ball", rng), toy_cloud("ball", rng)
    moved = cloud @ random_rotation(rng).T * scale + 50
    assert find_copies(signatures_of(moved, other), signatures_of(cloud)).tolist() == [0, -1]


def test_two_samplings_of_one_mesh_are_alike():
    clouds = [
        half for name in ("chair", "bowl") for half in np.split(surface_points(examples.generate(name), 6000)[0], 2)
    ]
    groups = alike_groups(signatures_of(*clouds), np.zeros(4))
    assert groups[0] == groups[1] != groups[2] == groups[3]


def test_unreadable_files_and_copies_of_test_objects_are_left_out(tmp_path):
    toy_folder(tmp_path)
    np.savetxt(tmp_path / "rod/train/copy.xyz", np.load(tmp_path / "rod/test/rod_test0.npy") * 1000)
    (tmp_path / "ball/train/broken.ply").write_text("ply")
    data = load_training_data(list_dataset(tmp_path), Monitor(), farthest_points)
    assert data.summary.duplicates == (("rod/train/copy.xyz", "rod/test/rod_test0.npy"),)
    assert ["ball/train/broken.ply" in message for message in data.summary.unreadable] == [True]
    assert [(count.name, count.train, count.test) for count in data.summary.classes][2] == ("rod", 6, 2)
    assert len(data.objects) == 18


def test_validation_takes_from_each_class_and_never_parts_twins(tmp_path):
    for path in list(toy_folder(tmp_path, train=10).glob("*/train/*")):
        np.save(path.with_name(f"twin_{path.name}"), np.load(path)[::-1] * 2)
    objects = load_objects(list_dataset(tmp_path), TRAINING_SPLITS)
    taught, held = ({objects.items[i].path.name.removeprefix("twin_") for i in part} for part in hold_out(objects, 0.2))
    assert not taught & held
    assert Counter(name.partition("_")[0] for name in held) == {"ball": 2, "plate": 2, "rod": 2}


def test_a_data_sets_own_validation_split_is_used_without_its_leaks(tmp_path):
    toy_folder(tmp_path, "{split}/{label}")
    (tmp_path / "test").rename(tmp_path / "val")
    np.save(tmp_path / "val/rod/leak.npy", np.load(tmp_path / "train/rod/rod_train0.npy"))
    objects = load_objects(list_dataset(tmp_path), TRAINING_SPLITS)
    taught, held = hold_out(objects, 0.2)
    assert (len(taught), len(held)) == (18, 6)
    assert all("test" in objects.items[index].name for index in held)


def test_the_cache_reads_only_changed_files_and_survives_damage(tmp_path, home):
    original, read = list_dataset(toy_folder(tmp_path)), []
    listing = replace(original, read=lambda item: read.append(item.path.name) or original.read(item))
    first = load_objects(listing, ["test"])
    np.save(tmp_path / "rod/test/rod_test1.npy", toy_cloud("ball", np.random.default_rng(5), 200))
    read.clear()
    second = load_objects(listing, ["test"])
    assert read == ["rod_test1.npy"]
    np.testing.assert_array_equal(first.points[:-1], second.points[:-1])
    for cache in home.rglob("*.safetensors"):
        cache.write_bytes(cache.read_bytes()[:100])
    np.testing.assert_array_equal(load_objects(listing, ["test"]).points, second.points)
