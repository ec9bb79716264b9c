"""The Triton kernels without a GPU: run in the interpreter, and compiled for an H100. `pip install triton` first."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch

from pcstudio.models import kernels
from pcstudio.models.ops import dispatch, pooling

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")

INTERPRET = """
import torch
from pcstudio.models.ops import dispatch
dispatch.TRITON_DEVICES = ("cpu",)
assert dispatch.eager not in (dispatch.device_forms(torch.zeros(1)), dispatch.device_forms(torch.zeros(1).half()))
"""

COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from pcstudio.models.ops import triton_kernels as kernels

def build(kernel, pointers, **sizes):
    types = pointers.split()
    types += ["i32"] * (len(kernel.arg_names) - len(types) - len(sizes)) + ["constexpr"] * len(sizes)
    source = triton.compiler.ASTSource(kernel, dict(zip(kernel.arg_names, types)), sizes)
    assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]

build(kernels.smallest, "*fp32 *i64", N2=1024, K2=64)
build(kernels.farthest, "*fp32 *i64 *i64", N2=1024)
for backward in (False, True):
    pointers = "*bf16 *bf16 *i64 *bf16 *fp32 *i8 *fp32 *fp32 *fp32"
    build(kernels.edge_max, pointers, K2=64, H=64, C=128, GATHER=True, BACKWARD=backward)
    build(kernels.adaptive_max, pointers, K2=32, C=64, BACKWARD=backward)
    pointers = "*bf16 *bf16 *bf16 *bf16 *fp32 *i8 *bf16 *bf16 *fp32"
    build(kernels.edge_max, pointers, K2=64, H=64, C=128, GATHER=False, BACKWARD=backward)
"""


@needs_triton
@pytest.mark.parametrize("script", [INTERPRET, COMPILE], ids=["match the eager forms", "compile"])
def test_the_kernels(script, tmp_path):
    settings = {"TRITON_INTERPRET": str(int(script is INTERPRET)), "TRITON_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_kernels_that_cannot_run_leave_the_eager_form(monkeypatch):
    monkeypatch.setattr(dispatch, "TRITON_DEVICES", ("cpu",))
    monkeypatch.setattr(dispatch, "_checked_triton", dispatch._checked_triton.__wrapped__)
    monkeypatch.setattr(dispatch, "find_spec", lambda name: True)
    hidden, weight = torch.randn(1, 4, 16, 16), torch.randn(16, 16)
    with kernels.disabled(), pytest.warns(UserWarning, match="Triton kernels are off"):
        pooled = pooling.project_max(hidden, weight)
    torch.testing.assert_close(pooled, (hidden @ weight.T).amax(2))
