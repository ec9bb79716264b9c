"""The Triton kernels without a GPU: run in the interpreter, and compiled for an H100. `pip install triton` first."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch

from pcstudio.models.ops import eager, triton_check

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")

INTERPRET = """
import torch
from pcstudio.models.ops.triton_check import Variant, _fault_of

cpu, dtypes = torch.device("cpu"), (torch.float32, torch.half)
poolings = {"project_max": (16, 32, 16), "graph_max": (64, 128, 64), "adaptive_max": (20, 64, 64)}
variants = [Variant(name, cpu, dtype, sizes, True) for name, sizes in poolings.items() for dtype in dtypes]
variants += [Variant(name, cpu, torch.float32, (67, 24), False) for name in ("smallest", "farthest")]
assert not (faults := {variant: fault for variant in variants if (fault := _fault_of(variant))}), faults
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


@needs_triton
@pytest.mark.window
def test_training_survives_a_plot_in_the_same_process(tmp_path):
    script = f"""
import pcstudio, pyvista
pyvista.Plotter(off_screen=True).screenshot()
pcstudio.train("demo", {str(tmp_path / "run")!r}, epochs=1, per_class=4)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and (tmp_path / "run/model").is_dir(), done.stderr


def test_each_kernel_is_checked_when_first_used_and_fails_alone(monkeypatch):
    calls = []

    def form(name):
        def kernel(*inputs):
            calls.append(name)
            if name == "project_max" and inputs[0].requires_grad:
                raise RuntimeError("out of resource: shared memory")
            return getattr(eager, name)(*inputs) + (name == "smallest")

        return kernel

    for name, value in {
        "TRITON_DEVICES": ("cpu",),
        "installed": lambda: True,
        "_triton_form": form,
        "verdicts": {},
    }.items():
        monkeypatch.setattr(triton_check, name, value)
    hidden, weight = torch.randn(1, 4, 16, 16), torch.randn(16, 16)
    with pytest.warns(UserWarning, match="project_max is off.*shared memory"):
        pooled = triton_check.on_device("project_max", hidden.clone().requires_grad_(), weight)
    torch.testing.assert_close(pooled, (hidden @ weight.T).amax(2))
    with pytest.warns(UserWarning, match="smallest is off.*differ"):
        assert triton_check.on_device("smallest", hidden, 1).equal(hidden.argmin(-1, keepdim=True))
    calls.clear()
    for _ in range(2):
        triton_check.on_device("project_max", hidden, weight)
    assert calls == ["project_max"] * 3 and len(triton_check.verdicts) == 3
