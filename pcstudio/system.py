"""What differs between systems. Standard library only: the set-up script asks before any install."""

import ctypes
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

PYTHON = re.sub(r"(?i)pythonw(?=\.exe$)", "python", sys.executable)
"""For child processes, which need the standard streams that Windows' windowed Python lacks."""
TORCH_INDEX = "https://download.pytorch.org/whl"
DEBIAN_PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1 libgl1-mesa-dri",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1 fonts-dejavu-core",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xinerama.so.0": "libxcb-xinerama0",
}


def missing_packages() -> list[str]:
    """Debian's and Ubuntu's names for the libraries that do not load."""
    missing: list[str] = []
    for library, packages in DEBIAN_PACKAGES.items() if sys.platform == "linux" else ():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing += packages.split()
    return missing


def install_advice(packages: list[str]) -> str:
    """The command that installs them."""
    return f"System packages are missing. On Debian or Ubuntu: sudo apt-get install {' '.join(packages)}"


def cuda_build() -> str | None:
    """The name of torch's build for the first NVIDIA card. None without a card that any build can use."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, errors="replace", timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not (card := re.match(r"(\d+\.\d+), *(\d+)", listed)):
        return None
    capability, driver = float(card[1]), int(card[2])
    # CUDA 13 dropped the cards before Turing, and CUDA 12.6 came before Blackwell.
    if capability >= 10 or (capability >= 7.5 and driver >= 580):
        return "cu132"
    return "cu126" if capability >= 5 and driver >= 525 else None


def shell_command(words: Sequence[str]) -> str:
    """As the user would type it: cmd knows no single quotes, and both it and PowerShell take double ones."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w\-+=:./\\]+", word) else _double_quoted(word) for word in words)


def shell_words(command: str) -> list[str]:
    """The reverse of `shell_command`."""
    if sys.platform != "win32":
        return shlex.split(command)
    words = re.findall(r'"((?:[^"]|"")*)"|(\S+)', command)
    return [bare or re.sub(r'(\\*)\1(?:"(")|\Z)', r"\1\2", quoted) for quoted, bare in words]


def _double_quoted(word: str) -> str:
    """A backslash counts as an escape only before a quote."""
    return '"' + re.sub(r'(\\*)("|\Z)', lambda found: 2 * found[1] + 2 * found[2], word) + '"'
