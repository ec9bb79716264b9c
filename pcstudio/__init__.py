"""Classify point clouds however they are turned: `classify`, `teach`, `split`, `inspect`, `train` and `evaluate`.

Names load on first use, so that importing the package costs neither torch nor numpy.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pcstudio.errors import PcstudioError as PcstudioError
    from pcstudio.formats import read as read
    from pcstudio.geometry.cloud import Cloud as Cloud
    from pcstudio.models.answers import Prediction as Prediction
    from pcstudio.models.folder import load_model as load_model
    from pcstudio.models.model import Model as Model
    from pcstudio.settings.paths import EXAMPLES as EXAMPLES
    from pcstudio.tasks.classify import classify as classify
    from pcstudio.tasks.evaluate import Scores as Scores
    from pcstudio.tasks.evaluate import evaluate as evaluate
    from pcstudio.tasks.figures import figures as figures
    from pcstudio.tasks.inspect import Inspected as Inspected
    from pcstudio.tasks.inspect import inspect as inspect
    from pcstudio.tasks.results import Classification as Classification
    from pcstudio.tasks.results import Classifications as Classifications
    from pcstudio.tasks.split import Split as Split
    from pcstudio.tasks.split import split as split
    from pcstudio.tasks.split_many import split_many as split_many
    from pcstudio.tasks.study import study as study
    from pcstudio.tasks.teach import teach as teach
    from pcstudio.tasks.train import resume as resume
    from pcstudio.tasks.train import train as train

_HOMES = {
    "EXAMPLES": "settings.paths",
    "Classification": "tasks.results",
    "Classifications": "tasks.results",
    "Cloud": "geometry.cloud",
    "Inspected": "tasks.inspect",
    "Model": "models.model",
    "PcstudioError": "errors",
    "Prediction": "models.answers",
    "Scores": "tasks.evaluate",
    "Split": "tasks.split",
    "classify": "tasks.classify",
    "evaluate": "tasks.evaluate",
    "figures": "tasks.figures",
    "inspect": "tasks.inspect",
    "load_model": "models.folder",
    "read": "formats",
    "resume": "tasks.train",
    "split": "tasks.split",
    "split_many": "tasks.split_many",
    "study": "tasks.study",
    "teach": "tasks.teach",
    "train": "tasks.train",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # Or an editor would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'pcstudio' has no attribute {name!r}")
        return getattr(_import_module(f"pcstudio.{_HOMES[name]}"), name)
