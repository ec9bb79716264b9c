import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcstudio.errors import ShapeError
from pcstudio.scenes.boxes import upright_box
from pcstudio.scenes.mending import cut_out
from pcstudio.scenes.scene import members

POINTS = np.arange(1000)
PARTS = [POINTS[:200], POINTS[200:400]]
LOOSE = POINTS >= 700


def cut(start, stop, selected=()):
    return cut_out(PARTS, selected, (start <= POINTS) & (stop > POINTS), LOOSE)


def test_a_cut_takes_from_every_object_in_the_outline():
    taken, left = cut(100, 300)
    assert taken.tolist() == list(range(100, 300))
    assert {index: len(rest) for index, rest in left.items()} == {0: 100, 1: 100}


def test_a_cut_takes_only_from_the_selected_object():
    taken, left = cut(100, 300, selected=[1])
    assert taken.tolist() == list(range(200, 300)) and list(left) == [1]


def test_a_remainder_too_small_to_classify_goes_with_the_cut():
    taken, left = cut(10, 200)
    assert len(taken) == 200 and len(left[0]) == 0


def test_what_the_split_missed_can_be_cut_out_but_not_the_ground():
    assert cut(500, 800)[0].tolist() == list(range(700, 800))
    with pytest.raises(ShapeError, match="above the ground"):
        cut(450, 650)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40))
def test_members_lists_each_number_s_points(numbers):
    expected = [[i for i, n in enumerate(numbers) if n == wanted] for wanted in range(1, max(numbers) + 1)]
    assert [part.tolist() for part in members(np.array(numbers))] == expected


@given(st.integers(0, 179))
def test_a_box_gives_size_heading_and_centre(heading):
    c, s = np.cos(np.radians(heading)), np.sin(np.radians(heading))
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * (4, 2, 1.5)
    box = upright_box(corners @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]]) + (6e5, 5e6, 9), np.array([0.0, 0, 1]))
    assert box.heading == pytest.approx(heading)
    assert box.size == pytest.approx([4, 2, 1.5])
    assert box.centre == pytest.approx([6e5, 5e6, 9], abs=1e-6)
