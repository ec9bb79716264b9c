"""Where pcstudio keeps things. PCSTUDIO_HOME moves everything that it writes."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the resources inside the package, a checkout beside it.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
EXAMPLES = RESOURCES / "examples"
"""A folder of twelve generated objects."""
EXAMPLE_SCENES = RESOURCES / "example_scenes"
"""A generated room and a generated street."""
MANUAL = RESOURCES.parent / "docs"
SHIPPED_FOLDER = RESOURCES / "models"


def data_folder() -> Path:
    """Workspaces, runs and taught models."""
    return Path(os.environ.get("PCSTUDIO_HOME") or platformdirs.user_data_dir("pcstudio", appauthor=False))


def cache_folder() -> Path:
    """Whatever can be computed again."""
    home = os.environ.get("PCSTUDIO_HOME")
    return Path(home, "cache") if home else platformdirs.user_cache_path("pcstudio", appauthor=False)
