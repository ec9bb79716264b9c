import os
import platform
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version

from pcstudio.cli.options import Device, Flag
from pcstudio.errors import PcstudioError
from pcstudio.settings.names import SHIPPED_MODELS
from pcstudio.settings.paths import cache_folder, data_folder
from pcstudio.system import TORCH_INDEX, cuda_build, install_advice, missing_packages, shell_command

PACKAGES = ("pcstudio", "torch", "numpy", "numba", "scikit-learn", "h5py", "PySide6-Essentials", "pyvista", "vtk")
PROBE_SECONDS = 60


def doctor(*, gpu: Flag = False, device: Device = "auto") -> int:
    """Check the installation, the device and OpenGL, and say what to install.

    Parameters
    ----------
    gpu
        Instead, compare each model's answers and gradients on the GPU with the CPU's, and print the speed-ups.
    """
    print(f"Python {platform.python_version()} on {platform.platform()}")
    print(", ".join(f"{name} {_version(name)}" for name in PACKAGES))
    if gpu:
        return _compare_gpu(device)
    print(f"Data: {data_folder()}\nCache: {cache_folder()}")
    checks: dict[str, Callable[[], str]] = {
        "Device": lambda: _device(device),
        "Models": lambda: _models(device),
        "OpenGL": _opengl,
    }
    failed = False
    for title, check in checks.items():
        try:
            print(f"{title}: {check()}", flush=True)
        except (PcstudioError, ImportError, OSError, subprocess.TimeoutExpired) as error:
            print(f"{title}: FAILED. {error}", flush=True)
            failed = True
    return int(failed)


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"


def _device(name: str) -> str:
    import torch

    from pcstudio.models.device import device_name, pick_device, why_no_gpu

    if (device := pick_device(name)).type != "cpu":
        return f"{device_name(device)}; `pcstudio doctor --gpu` checks its results"
    found = [f"CPU, {torch.get_num_threads()} threads", why_no_gpu() if name == "auto" else ""]
    if name == "auto" and (build := cuda_build()):
        pip = shell_command([sys.executable, "-m", "pip"])
        steps = f"`{pip} uninstall torch`, then `{pip} install torch --index-url {TORCH_INDEX}/{build}`"
        found.append(f"To use the NVIDIA card, update its driver and take the build that suits it: {steps}")
    return ". ".join(filter(None, found))


def _compare_gpu(device: str) -> int:
    from pcstudio.models.device import device_name, pick_device
    from pcstudio.tasks.gpu_check import check_gpu

    print(f"Device: {device_name(pick_device(device))}", flush=True)
    failed = False
    for check in check_gpu(device):
        parts = ["FAILED" if not check.passed else "switched off" if check.difference is None else "match", check.note]
        if check.difference is not None:
            parts += [f"{check.difference:.2%} from the CPU's", f"{check.speed_up:.1f} times its speed"]
        print(f"{check.model}, {check.subject}: {', '.join(filter(None, parts))}", flush=True)
        failed |= not check.passed
    return int(failed)


def _models(device: str) -> str:
    from pcstudio.geometry.examples import generate
    from pcstudio.models.folder import load_model

    for name in SHIPPED_MODELS:
        model = load_model(name, device)
        if (label := model.predict([generate("chair")])[0].label) != ("chair" if "chair" in model.classes else "other"):
            raise PcstudioError(f"{name} calls the example chair a {label}: reinstall pcstudio and torch")
    return f"{', '.join(SHIPPED_MODELS)} each answer the example chair as they should"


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
