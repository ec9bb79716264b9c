"""An entry in the desktop's menu of programs, which opens the window from this installation."""

import plistlib
import re
import shlex
import shutil
import sys
from pathlib import Path

import platformdirs

from pcstudio.settings.paths import data_folder

ICON = Path(__file__).with_name("style") / "icon.svg"
ARGUMENTS = ("-P", "-m", "pcstudio")
SUMMARY = "Classify point clouds and split scans into objects"


def add_launcher() -> Path:
    """For this user only. Gives the file that it wrote."""
    if sys.platform == "darwin":
        return macos_bundle(Path.home() / "Applications")
    if sys.platform == "win32":
        return windows_shortcut(platformdirs.user_data_path(roaming=True) / "Microsoft/Windows/Start Menu/Programs")
    return desktop_entry(platformdirs.user_data_path() / "applications")


def desktop_entry(folder: Path) -> Path:
    """By freedesktop.org's specification, which escapes a program's path once as an argument and again as a value."""
    data_folder().mkdir(parents=True, exist_ok=True)
    icon = shutil.copyfile(ICON, data_folder() / "icon.svg")
    python = re.sub(r'(["`$\\])', r"\\\1", sys.executable).replace("\\", "\\\\").replace("%", "%%")
    entry = {
        "Type": "Application",
        "Name": "pcstudio",
        "Comment": SUMMARY,
        "Exec": f'"{python}" {" ".join(ARGUMENTS)} %F',
        "Icon": icon,
        "Categories": "Science;",
        "StartupWMClass": "pcstudio",
    }
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["[Desktop Entry]", *(f"{key}={value}" for key, value in entry.items()), ""]
    (path := folder / "pcstudio.desktop").write_text("\n".join(lines), "utf-8")
    return path


def macos_bundle(folder: Path) -> Path:
    """An application whose program is a shell script."""
    contents = folder / "pcstudio.app" / "Contents"
    _save_icon(contents / "Resources" / "pcstudio.icns")
    (program := contents / "MacOS" / "pcstudio").parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, *ARGUMENTS])} "$@"\n', "utf-8")
    program.chmod(0o755)
    names = ("CFBundleName", "CFBundleExecutable", "CFBundleIconFile", "CFBundleIdentifier")
    # A script has no architecture, and macOS would otherwise run it as Intel code.
    about = {"CFBundlePackageType": "APPL", "LSArchitecturePriority": ["arm64"], "NSHighResolutionCapable": True}
    (contents / "Info.plist").write_bytes(plistlib.dumps(dict.fromkeys(names, "pcstudio") | about))
    return contents.parent


def windows_shortcut(folder: Path) -> Path:
    """To the Python that opens no console."""
    from win32com.client import Dispatch

    _save_icon(icon := data_folder() / "icon.ico")
    folder.mkdir(parents=True, exist_ok=True)
    shortcut = Dispatch("WScript.Shell").CreateShortcut(str(path := folder / "pcstudio.lnk"))
    shortcut.TargetPath, shortcut.Arguments = str(Path(sys.executable).with_name("pythonw.exe")), " ".join(ARGUMENTS)
    shortcut.IconLocation, shortcut.WorkingDirectory = f"{icon},0", str(Path.home())
    shortcut.Save()
    return path


def _save_icon(path: Path) -> None:
    """At every size that the suffix's format holds."""
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    picture = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    picture.fill(0)
    with QPainter(picture) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.frombytes("RGBA", (1024, 1024), bytes(picture.constBits())).save(path)
