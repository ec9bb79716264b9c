"""Triton carries its own LLVM, and crashes the process if it is loaded after Mesa's OpenGL has exported another."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def shield_triton() -> None:
    """Call before whatever may import Triton, as torch's optimisers do. It then binds to its own LLVM first."""
    # On Linux, `pythonapi` sees every symbol that the process exports.
    if sys.platform == "linux" and hasattr(ctypes.pythonapi, "LLVMContextCreate") and (spec := find_spec("triton")):
        for library in Path(str(spec.origin)).parent.glob("_C/libtriton.so"):
            ctypes.CDLL(str(library), os.RTLD_DEEPBIND)
