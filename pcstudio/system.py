"""The Linux libraries that the window needs. Standard library only: the set-up script asks before any install."""

import ctypes
import sys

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
