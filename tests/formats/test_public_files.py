import json

import numpy as np

from pcstudio.formats import find_files, read

TEXTURED = ("CesiumMilkTruck.glb",)
NOT_IN_METRES = ("epsg_4326.las", "simple.copc.laz", "test1_4.las")


def test_every_public_file_matches_its_manifest(shared, subtests):
    for entry in json.loads((shared / "formats" / "manifest.json").read_text()):
        with subtests.test(entry["file"]):
            cloud = read(shared / "formats" / entry["file"])
            assert ("points" if cloud.faces is None else "mesh") == entry["kind"]
            assert entry["kind"] == "mesh" or len(cloud.points) == entry["points"]
            assert (np.abs(cloud.points.min(axis=0) - entry["min"]) <= entry["tolerance"]).all()
            assert (np.abs(cloud.points.max(axis=0) - entry["max"]) <= entry["tolerance"]).all()
            has_colors = entry["has_colors"] or entry["file"] in TEXTURED
            assert (cloud.normals is not None, cloud.colors is not None) == (entry["has_normals"], has_colors)
            assert (cloud.in_lengths() is not cloud) == (entry["file"] in NOT_IN_METRES)


def test_a_search_of_the_public_files_skips_only_the_manifest(shared):
    found = find_files([shared / "formats"])
    assert (len(found.files), found.skipped) == (63, 1)
