"""Makes the checkout's .venv and installs what is missing, for start.py and test.py."""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

if sys.version_info < (3, 11):  # noqa: UP036 (runs before anything checks the version)
    sys.exit(f"Setting pcstudio up needs Python 3.11 or newer; this is {platform.python_version()}")

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from pcstudio.system import TORCH_INDEX, cuda_build, install_advice, missing_packages  # noqa: E402

VENV = ROOT / ".venv"
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
PYTHON = VENV / INTERPRETER
VERSION = (ROOT / ".python-version").read_text().strip()
"""The newest Python for which every dependency has a build."""


def set_up(for_tests: bool) -> None:
    tools = {"xvfb-run": "xvfb", "xauth": "xauth", "xdotool": "xdotool"} if for_tests else {}
    absent = [package for tool, package in tools.items() if sys.platform == "linux" and not shutil.which(tool)]
    if packages := missing_packages() + absent:
        _install_system(packages)

    stamp = VENV / ("installed-dev" if for_tests else "installed")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT) + VERSION.encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv; the first time takes a few minutes.", file=sys.stderr)
    if not (_is_wanted(PYTHON) and _pip("--version", quiet=True)):
        _make_venv()
    has_torch = _pip("show", "torch", quiet=True) or _install_torch()
    if not (has_torch and _pip("install", "--editable", ".[dev]" if for_tests else ".")):
        sys.exit("The installation failed; pip's messages above say why. docs/platforms.md lists what can install it.")
    stamp.write_text(wanted)


def _is_wanted(python: Path) -> bool:
    check = f"import sysconfig; raise SystemExit(sysconfig.get_python_version() != {VERSION!r})"
    return python.exists() and subprocess.call([python, "-c", check]) == 0


def _make_venv() -> None:
    """Under another Python, uv finds the wanted one or downloads it."""
    if _is_wanted(Path(sys.executable)):
        _own_venv(VENV)
        return
    with tempfile.TemporaryDirectory() as folder:
        _own_venv(Path(folder))
        steps = [["pip", "install", "--quiet", "uv"], ["uv", "venv", "--clear", "--seed", "--python", VERSION, VENV]]
        if any(subprocess.call([Path(folder, INTERPRETER), "-m", *step], stdout=sys.stderr) for step in steps):
            sys.exit(f"Python {VERSION} could not be fetched. Install it, and run this again.")


def _own_venv(folder: Path) -> None:
    try:
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        _install_system(["python3-venv"])
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")


def _pip(*arguments: str, quiet: bool = False) -> bool:
    output = subprocess.DEVNULL if quiet else sys.stderr
    return subprocess.call([PYTHON, "-m", "pip", *arguments], cwd=ROOT, stdout=output, stderr=output) == 0


def _install_torch() -> bool:
    """PyPI's build carries gigabytes of CUDA on Linux, though not for older cards, and none on Windows."""
    if build := cuda_build() or ("cpu" if sys.platform == "linux" else None):
        print(f"Installing torch's {build} build.", file=sys.stderr)
        if _pip("install", "torch", "--index-url", f"{TORCH_INDEX}/{build}"):
            return True
    return _pip("install", "torch")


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
