"""NPY, NPZ, HDF5 and headerless sweeps."""

import io

import h5py
import numpy as np
import pytest


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def hdf5(**arrays):
    with h5py.File(buffer := io.BytesIO(), "w") as file:
        file.update(arrays)
    return buffer.getvalue()


containers = pytest.mark.parametrize(("name", "pack"), [("a.npz", npz), ("a.h5", hdf5)])


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        np.transpose,
        lambda points: points[None],
        lambda points: points.astype(">f8"),
        lambda points: np.c_[points, points[:, :1]],
        lambda points: np.rec.fromarrays(points.T[::-1], names="Z,Y,X"),
    ],
)
def test_npy_arrangements(load, points, arrange):
    np.testing.assert_array_equal(load("a.npy", npy(arrange(points))).points, points)


@containers
def test_named_arrays(load, points, name, pack):
    up, red = np.tile([0, 0, 1.0], (60, 1)), np.tile([1.0, 0, 0], (60, 1))
    cloud = load(
        name,
        pack(
            pose=np.eye(4),
            normals=up,
            scan=points,
            rgb=red,
            intensity=np.arange(60),
            faces=np.arange(60).reshape(-1, 3),
        ),
    )
    np.testing.assert_array_equal(cloud.points, points)
    np.testing.assert_array_equal(cloud.normals, up)
    np.testing.assert_array_equal(cloud.colors, 255 * red)
    assert (cloud.intensity[5], cloud.faces[0].tolist()) == (5, [0, 1, 2])
    np.testing.assert_array_equal(load(name, pack(Z=points[:, 2], X=points[:, 0], Y=points[:, 1])).points, points)
    np.testing.assert_array_equal(load(name, pack(data=points[None], label=[[3]])).points, points)


@containers
def test_many_clouds_are_never_merged(refusal, points, name, pack):
    assert "4 clouds" in refusal(name, pack(data=np.stack([points] * 4), label=np.arange(4)))
    assert "2 clouds" in refusal(name, pack(**{"a/points": points, "b/points": points}))
    assert "data set" in refusal("a.npy", npy(np.stack([points] * 4)))


def test_arrays_that_are_no_cloud(refusal, points):
    assert "pickled" in refusal("a.npy", npy({"points": points}))
    assert "(60, 2)" in refusal("a.npy", npy(points[:, :2]))
    assert "cut short" in refusal("a.npy", npy(points)[:-8])
    assert "cut short" in refusal("a.npz", npz(points=points)[:-30])
    assert "cut short" in refusal("a.h5", hdf5(points=points)[:-30])
    assert "no points" in refusal("a.npy", npy(points[:0]))


def test_an_hdf5_array_that_was_never_written(refusal):
    with h5py.File(buffer := io.BytesIO(), "w") as file:
        file.create_dataset("points", (10**7, 3), "f4")
    assert "never written" in refusal("a.h5", buffer.getvalue())


@pytest.mark.parametrize("width", [3, 4, 5, 6])
def test_a_sweep_gives_its_width_away_whatever_its_name(load, width):
    rng = np.random.default_rng(0)
    xyz = rng.normal(size=(600, 3)) * [20, 20, 1] - [0, 0, 1]
    table = np.c_[xyz, rng.random(600), rng.integers(32, size=600), rng.random(600)][:, :width].astype("<f4")
    np.testing.assert_array_equal(load("a.bin", table.tobytes()).points, table[:, :3])


def test_bytes_that_are_no_sweep(refusal, points):
    for content in (np.random.default_rng(0).bytes(1600), points.tobytes(), b"1.0 2.0 3.0 4.0\n" * 50):
        assert "not a KITTI" in refusal("a.bin", content)
    assert "cut short" in refusal("a.bin", np.c_[points, np.ones(60)].astype("<f4").tobytes()[:-4])


@pytest.mark.parametrize("missing", [np.nan, 0])
def test_a_depth_frame_is_one_cloud_and_a_stack_is_not(load, refusal, missing):
    v, u = np.mgrid[-1:1:48j, -1:1:64j]
    frame = np.dstack([u, v, np.ones_like(u)]) * np.where(u * v > 0.1, 2, 3)[..., None]
    frame[:20] = missing
    cloud = load("a.npz", npz(xyz=frame, rgb=np.full((48, 64, 3), 9, np.uint8), mask=u > 0))
    assert len(cloud.points) + cloud.dropped == 48 * 64 and cloud.colors[-1, 0] == 9 and cloud.fields["mask"][-1]
    np.testing.assert_array_equal(load("a.npy", npy(frame)).points, cloud.points)
    assert "48 clouds" in refusal("a.npy", npy(np.random.default_rng(0).random((48, 64, 3))))
