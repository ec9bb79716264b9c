import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

# Tests make optimisers of their own after a window has drawn; see `shield_triton`.
with suppress(ImportError):
    import triton  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("PCSTUDIO_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def pytest_itemcollected(item):
    if {"qtbot", "qapp"} & set(item.fixturenames) or "gui" in item.path.parent.parts[-2:]:
        item.add_marker("window")


@pytest.fixture(scope="session")
def shared():
    """Public data, which is no part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the shared folder is absent")
    return SHARED


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the user's own workspaces, runs and caches."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("PCSTUDIO_HOME", str(folder))
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In parallel, a file's tests share a worker and its fixtures, and so do all windows, which vie for the focus."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("window" if "qapp" in item.fixturenames else item.nodeid.split("::")[0])
        )
