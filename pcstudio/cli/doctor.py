import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version

from pcstudio.errors import PcstudioError
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.settings.paths import cache_folder, data_folder
from pcstudio.system import install_advice, missing_packages

PACKAGES = ("pcstudio", "torch", "numpy", "numba", "scikit-learn", "h5py", "PySide6-Essentials", "pyvista", "vtk")
PROBE_SECONDS = 60


def doctor() -> int:
    """Check the installation, the device and OpenGL, and say what to install."""
    print(f"Python {platform.python_version()} on {platform.platform()}")
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES))
    print(f"Data: {data_folder()}\nCache: {cache_folder()}")
    checks: dict[str, Callable[[], str]] = {"Device": _device, "Models": _models, "OpenGL": _opengl}
    failed = False
    for title, check in checks.items():
        try:
            print(f"{title}: {check()}", flush=True)
        except (PcstudioError, ImportError, OSError, subprocess.TimeoutExpired) as error:
            print(f"{title}: FAILED. {error}", flush=True)
            failed = True
    return int(failed)


def _device() -> str:
    import torch

    from pcstudio.models.device import device_name, pick_device

    device = pick_device()
    if device.type != "cpu":
        return device_name(device)
    advice = ". An NVIDIA driver is here but torch cannot use it: see https://pytorch.org/get-started/locally/"
    return f"CPU, {torch.get_num_threads()} threads" + (advice if shutil.which("nvidia-smi") else "")


def _models() -> str:
    from pcstudio.geometry.examples import generate
    from pcstudio.models.folder import load_model

    for name in SHIPPED_MODELS:
        if (label := load_model(name).predict([generate("chair")])[0].label) != "chair":
            raise PcstudioError(f"{name} calls the example chair a {label}: reinstall pcstudio and torch")
    return f"{', '.join(SHIPPED_MODELS)} each recognise the example chair"


def _opengl() -> str:
    if packages := missing_packages():
        raise PcstudioError(install_advice(packages))
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "not checked, as there is no display. The window needs one; the other commands do not"
    # A broken driver takes its process down with it.
    command = [sys.executable, "-P", "-m", "pcstudio.gui.opengl_probe"]
    probe = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=PROBE_SECONDS)
    if probe.returncode:
        advice = "Update the graphics driver, or install Mesa (libgl1-mesa-dri) for software rendering."
        raise PcstudioError(f"{probe.stderr.strip()}\n{advice}")
    return f"works, {probe.stdout.strip()}"
