import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcstudio.errors import UsageError
from pcstudio.models.card import read_card
from pcstudio.models.registry import ARCHITECTURES
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.settings.paths import RESOURCES
from pcstudio.settings.recipe import parse_changes, read_recipe
from pcstudio.training.recipes import plan, recipe_names
from pcstudio.training.studies import STUDIES


@given(st.sampled_from(SHIPPED_MODELS), st.integers(0, 10**6))
def test_every_recipe_fits_any_number_of_objects(model, objects):
    for name in recipe_names(ARCHITECTURES[model]):
        recipe = plan(ARCHITECTURES[model], name, objects, {})[1]
        assert 2 <= recipe.epochs <= 250 and 8 <= recipe.batch_size <= 128


def test_a_small_data_set_gets_smaller_batches_and_more_epochs():
    small, large = (plan(ARCHITECTURES["moment"], "tuned", objects, {})[1] for objects in (50, 50_000))
    assert small.batch_size < large.batch_size and small.epochs > large.epochs


def test_the_papers_recipes_reach_the_architecture():
    riae, recipe = plan(ARCHITECTURES["riae"], "paper", 50, {})
    assert (riae.chamfer, riae.reconstruction_weight, recipe.optimiser, recipe.batch_size) == ("sum", 1, "adam", 16)
    assert plan(ARCHITECTURES["dagcn"], "paper", 50, {})[0].label_smoothing == 0
    assert recipe.rotation == "none"
    assert all(plan(ARCHITECTURES[model], "paper", 50, {})[1].validation == 0 for model in ("riae", "dagcn"))


def test_moments_long_recipe_still_answers_to_its_earlier_name():
    moment = ARCHITECTURES["moment"]
    assert "paper" not in recipe_names(moment) and plan(moment, "paper", 50, {}) == plan(moment, "long", 50, {})
    with pytest.raises(UsageError, match="for riae it must be tuned, paper, fine-tune"):
        plan(ARCHITECTURES["riae"], "long", 50, {})


def test_changes_are_typed_from_their_text():
    changes = parse_changes(["views=top, front", "non-local=no", "learning_rate=1e-3", "rotation=SO3"])
    riae, recipe = plan(ARCHITECTURES["riae"], "tuned", 50, changes)
    assert (riae.views, riae.non_local, recipe.learning_rate, recipe.rotation) == (("top", "front"), False, 1e-3, "SO3")
    assert plan(riae, "tuned", 50, {"views": "none"})[0].views == ()


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("levels=2", "no setting 'levels'"),
        ("epochs=0", "epochs is '0'"),
        ("epochs", "name=value"),
        ("jitter=nan", "jitter"),
    ],
)
def test_a_wrong_change_is_named(assignment, message):
    with pytest.raises(UsageError, match=message):
        plan(ARCHITECTURES["moment"], "tuned", 50, parse_changes([assignment]))


@pytest.mark.parametrize("study", STUDIES.values(), ids=list(STUDIES))
def test_a_studys_runs_all_differ(study):
    plans = {variant.run: plan(ARCHITECTURES[study.model], "tuned", 50, variant.changes) for variant in study.variants}
    assert len(set(plans.values())) == len(plans) > 1


@pytest.mark.parametrize("model", ["moment", "riae", "dagcn"])
def test_the_shipped_recipes_resolve(model):
    settings = read_recipe(RESOURCES / "recipes" / f"{model}.json")
    _, recipe = plan(ARCHITECTURES[model], "tuned", 9843, settings)
    assert recipe.pool == settings["pool"] and set(recipe.room_classes) <= set(read_card(model).classes)
