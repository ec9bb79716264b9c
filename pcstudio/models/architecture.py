"""What an architecture declares about itself. It needs no torch, so that forms and cards can read it."""

from dataclasses import dataclass, field
from typing import ClassVar

from pcstudio.settings.base import Settings
from pcstudio.settings.recipe import Changes


@dataclass(frozen=True, kw_only=True)
class Traits:
    """All that the rest of the program may know of an architecture."""

    invariant: bool
    """No rotation of a cloud changes its answer. Otherwise it expects z to be up."""
    supervised: bool = True
    """It learns from labels. Otherwise it is an `AutoEncoder`, and a linear SVM on its codes gives it classes."""
    predicts_up: bool = False
    """Its output says which way is up."""
    takes_padding: bool = False
    """The clouds of one batch may differ in their number of points."""
    reads_normals: bool = False
    """It can be given a file's normals, in place of those that it estimates."""
    fast: bool = False
    """It reads sparse clouds as they are, and quickly enough to be taught from thinned copies too."""
    distils: bool = False
    """Its features do not depend on its settings, so that one such model can be a teacher of another."""
    true_size: bool = False
    """It reads metres and an object's place in its scene. Training drops both, so it is taught but never trained."""


@dataclass(frozen=True, kw_only=True)
class Recipes:
    """Each holds changes to the defaults of `Recipe` and of the architecture's own settings."""

    tuned: Changes = field(default_factory=dict)
    """For about 9,000 objects; `training.recipes` scales it to other numbers."""
    paper: Changes = field(default_factory=dict)
    """As published, if it has been."""
    long: Changes = field(default_factory=dict)
    """For an architecture with no paper: a longer run that does not follow the data set's size."""
    few_objects: Changes = field(default_factory=dict)
    """On top of `tuned`, for a small data set."""
    fine_tune: Changes = field(default_factory=dict)
    """On top of `tuned`, for a run that starts from trained weights."""


class Architecture(Settings):
    """A subclass's fields are the switches of its network and its loss; a model's card stores them."""

    kind: str
    network: ClassVar[str]
    """Its `Network`, as "module:Class", which is imported only when one is built."""
    traits: ClassVar[Traits]
    recipes: ClassVar[Recipes] = Recipes()
    place_classes: ClassVar[tuple[str, ...]] = ()
    """With `true_size`: the classes that the scenes it knows vote on."""
    units_by_radius: ClassVar[tuple[tuple[float, float], ...]] = ()
    """With `true_size`: past each RMS radius, largest first, the metres in one length of a file that states no unit."""
