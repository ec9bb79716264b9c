"""Makes the checkout's .venv and installs what is missing, for start.py and test.py."""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

if sys.version_info < (3, 11):  # noqa: UP036 (runs before anything checks the version)
    sys.exit(f"pcstudio needs Python 3.11 or newer; this is {platform.python_version()}")

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import tomllib  # noqa: E402

from pcstudio.system import TORCH_INDEX, cuda_build, install_advice, missing_packages  # noqa: E402

VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"
"""The release that the tests run on. Where it has no build, any that pyproject.toml allows will do."""


def set_up(for_tests: bool) -> None:
    tools = {"xvfb-run": "xvfb", "xauth": "xauth", "xdotool": "xdotool"} if for_tests else {}
    absent = [package for tool, package in tools.items() if sys.platform == "linux" and not shutil.which(tool)]
    if packages := missing_packages() + absent:
        _install_system(packages)

    stamp = VENV / ("installed-dev" if for_tests else "installed")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv; the first time takes a few minutes.", file=sys.stderr)
    if not PYTHON.exists() or not _pip("--version", quiet=True):
        try:
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        except (subprocess.CalledProcessError, SystemExit):
            _install_system(["python3-venv"])
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    has_torch = _pip("show", "torch", quiet=True) or _install_torch()
    if not (has_torch and _pip("install", "--editable", ".[dev]" if for_tests else ".")):
        sys.exit("The installation failed; pip's messages above say why. docs/platforms.md lists what can install it.")
    stamp.write_text(wanted)


def _pip(*arguments: str, quiet: bool = False) -> bool:
    output = subprocess.DEVNULL if quiet else sys.stderr
    return subprocess.call([PYTHON, "-m", "pip", *arguments], cwd=ROOT, stdout=output, stderr=output) == 0


def _install_torch() -> bool:
    """PyPI's build carries gigabytes of CUDA on Linux, though not for older cards, and none on Windows."""
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    allowed = next(need for need in needs if need.startswith("torch>="))
    build = cuda_build() or ("cpu" if sys.platform == "linux" else None)
    if build:
        print(f"Installing torch's {build} build.", file=sys.stderr)
        if _pip("install", f"{TORCH}+{build}", quiet=True):  # From the user's own mirror.
            return True
    indexes = [("--index-url", f"{TORCH_INDEX}/{build}"), ()] if build else [()]
    return any(_pip("install", wanted, *index) for index in indexes for wanted in (TORCH, allowed))


def run(command: list[str | Path], **options: Any) -> int:
    """Ctrl+C reaches the command too, which is left to save its work and end."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command, **options)


def _install_system(packages: list[str]) -> None:
    """Installs where that takes no password, and otherwise says what to install."""
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "--non-interactive", "apt-get"]
    if shutil.which("apt-get") and shutil.which(apt[0]):
        unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.call([*apt, "update", "-qq"], stdout=sys.stderr)
        if subprocess.call([*apt, "install", "-qq", "-y", *packages], stdout=sys.stderr, env=unattended) == 0:
            return
    print(install_advice(packages), file=sys.stderr)
