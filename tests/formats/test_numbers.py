from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pcstudio.formats import numbers, read, rows
from pcstudio.formats.numbers import parse_table, regular_table

NUMBER = st.from_regex(r"[-+]?[0-9]{0,9}\.?[0-9]{0,19}(e-?[0-9]{1,3})?", fullmatch=True)


@pytest.mark.parametrize(("delimiter", "first"), [(None, "1.5 -2"), (None, "1\t-2"), (None, "1 2 "), (",", "1.5,-2")])
@settings(max_examples=100)
@given(st.lists(NUMBER | st.text("019.-+ex/_ \n", max_size=5), min_size=1, max_size=3))
@example(["0x10", "1"])
@example(["nan", "-inf"])
def test_arrow_agrees_with_numpy_to_the_last_bit_or_declines(delimiter, first, cells):
    text = f"{first}\n{(delimiter or ' ').join(cells)}\n"
    with patch.object(numbers, "WORTH_ARROW", 0):
        assert regular_table(f"{first}\n" * 2, delimiter).shape == (2, 2)
        table = regular_table(text, delimiter)
    if table is not None:
        assert len(table) == text.count("\n")
        np.testing.assert_array_equal(table.astype(float), parse_table(text.split("\n"), delimiter))


@pytest.mark.parametrize("corner", ["{0}", "{0}/{1}", "{0}//{1}", "{0}/{1}/{1}", "-{0}", "-{0}//{1}"])
@pytest.mark.parametrize("odd", ["", "f 1 2/1 3//2 4/1/1\n", "f 1/1/1 2/2/2\n", "f 1/1 2/2 3/3\n", " v 1 2 3 # note\n"])
def test_an_obj_reads_the_same_by_either_parser(corner, odd, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    lines = [f"{keyword} {x:.3f} {y:.3f} {z:.3f}\n" for keyword in ("v", "vn") for x, y, z in rng.random((30, 3))]
    lines += [f"f {' '.join(corner.format(*pair) for pair in face)}\n" for face in rng.integers(1, 31, (60, 3, 2))]
    (path := tmp_path / "a.obj").write_text("".join([*lines[:90], odd, *lines[90:]]))
    monkeypatch.setattr(rows, "BLOCK_CHARACTERS", 200)
    by_numpy = read(path)
    monkeypatch.setattr(numbers, "WORTH_ARROW", 0)
    for name in ("points", "faces", "normals"):
        np.testing.assert_array_equal(getattr(read(path), name), getattr(by_numpy, name))
