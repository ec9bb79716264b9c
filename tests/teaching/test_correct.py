import numpy as np
import pytest

import pcstudio
from pcstudio.errors import UsageError
from pcstudio.geometry.examples import generate
from pcstudio.geometry.sampling import surface_points

OLD = ("airplane", "guitar", "table", "sofa", "lamp")


def shapes(name, count, seed):
    rng = np.random.default_rng(seed)
    if name != "ring":
        return [surface_points(generate(name, rng), 300)[0] for _ in range(count)]
    turns = rng.uniform(0, 2 * np.pi, (count, 300))
    return list(np.stack([np.cos(turns), np.sin(turns), 0 * turns], -1) + rng.normal(0, 0.05, (count, 300, 3)))


def labels(model, clouds):
    return [one.label for one in model.predict(clouds)]


def test_classes_are_added_round_by_round_and_the_old_ones_stay(tmp_path):
    base, old = pcstudio.load_model(), [shapes(name, 1, 1)[0] for name in OLD]
    first = pcstudio.teach({"ring": shapes("ring", 3, 0)}, tmp_path / "first", keep_classes=True)
    second = pcstudio.teach({"flask": shapes("bottle", 3, 0)}, model=first, keep_classes=True)
    assert second.classes == [*base.classes, "ring", "flask"]
    new = shapes("ring", 2, 1) + shapes("bottle", 2, 1)
    assert labels(second, old + new) == [*labels(base, old), "ring", "ring", "flask", "flask"]

    anew = pcstudio.teach({"a": new[:2], "b": new[2:]}, tmp_path / "anew", model=first.without("table"))
    assert (anew.classes, labels(anew, new)) == (["a", "b"], [*"aabb"])


def test_a_class_that_is_switched_off_is_never_answered():
    base, (table, guitar) = pcstudio.load_model(), (shapes(name, 1, 1)[0] for name in ("table", "guitar"))
    others = set(base.classes) - {"guitar", "lamp"}
    for_table, for_guitar = pcstudio.classify([table, guitar], base, without=others, progress=False)
    assert {name for name, _ in for_table.top} == {"guitar", "lamp"} and for_table.unsure
    assert (for_guitar.label, for_guitar.unsure) == ("guitar", False)
    for wrong, message in ((["tabel"], "no class 'tabel'"), (base.classes, "every class")):
        with pytest.raises(UsageError, match=message):
            base.without(wrong)
