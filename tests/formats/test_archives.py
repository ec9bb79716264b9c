import gzip
import io
import zipfile

import numpy as np

from pcstudio.formats import archives, find_files
from pcstudio.formats.ply import write_ply
from pcstudio.geometry.cloud import Cloud

TEXT = b"x,y,z,kind\n1,2,3,oak\n4,5,6,elm\n"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_packed_cloud_is_read_with_its_fields(tmp_path, load, points):
    write_ply(tmp_path / "a.ply", Cloud(points, fields={"label": np.arange(60)}, unit="ft"))
    ply = (tmp_path / "a.ply").read_bytes()
    clutter = {"scan/a.ply": ply, "__MACOSX/scan/._a.ply": b"?", "readme.txt": b"Scanned on 1 May"}
    for cloud in (load("a.ply.gz", gzip.compress(ply)), load("a.zip", zipped(clutter))):
        assert np.array_equal(cloud.points, points) and (cloud.unit, cloud.fields["label"][7]) == ("ft", 7)
    assert load("a.csv.gz", gzip.compress(TEXT)).fields["kind"].tolist() == ["oak", "elm"]


def test_refusals_name_the_cause(refusal):
    assert "2 clouds, such as a.csv, b.csv" in refusal("a.zip", zipped({"a.csv": TEXT, "b.csv": TEXT}))
    assert "a.fbx: it is an FBX model" in refusal("a.zip", zipped({"a.fbx": b"?"}))
    assert "no cloud" in refusal("a.zip", zipped({"b.zip": zipped({"a.ply": b"ply"})}))
    assert "unpack it" in refusal("a.tar.gz", gzip.compress(TEXT))
    assert "name it like" in refusal("a.gz", gzip.compress(TEXT))
    assert "cut short" in refusal("a.csv.gz", gzip.compress(TEXT)[:-9])


def test_a_bomb_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 1 << 20)
    assert "unpacks to more than 1 MB" in refusal("a.ply.gz", gzip.compress(bytes(4 << 20)))
    assert "unpacks to more than 1 MB" in refusal("a.zip", zipped({"a.ply": bytes(4 << 20)}))


def test_a_search_takes_archives_of_one_cloud(tmp_path):
    files = {"a.csv.gz": gzip.compress(TEXT), "a.ply.gz": b"?", "a.zip": zipped({"a.obj": b"", "a.mtl": b""})}
    others = {"log.txt.gz": gzip.compress(b"notes"), "all.zip": zipped({"a.ply": b"", "b.ply": b""}), "b.zip": b"?"}
    for name, content in (files | others).items():
        (tmp_path / name).write_bytes(content)
    assert find_files([tmp_path]) == ([tmp_path / name for name in files], 3)
