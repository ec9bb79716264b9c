from contextlib import nullcontext

import pytest

from pcstudio.models import kernels


@pytest.fixture(params=["eager", "compiled"])
def form(request):
    """Runs a test once with each form of the operations."""
    kernels.require()
    with kernels.disabled() if request.param == "eager" else nullcontext():
        yield request.param
