"""Sets everything up if need be, then runs pytest with the given arguments; on Linux, on a virtual screen."""

import os
import subprocess
import sys

from environment import PYTHON, ROOT, run, set_up

set_up(for_tests=True)
# Compiling once here spares the tests' many processes from each starting to.
subprocess.run([PYTHON, "-m", "pcstudio.models.kernels"], cwd=ROOT, check=True)
screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24"] if sys.platform == "linux" else []
platform = {"QT_QPA_PLATFORM": "xcb"} if screen else {}
pytest = [PYTHON, "-m", "pytest", "--numprocesses=2", "--dist=loadgroup", *sys.argv[1:]]
sys.exit(run([*screen, *pytest], cwd=ROOT, env=os.environ | platform | {"OMP_WAIT_POLICY": "PASSIVE"}))
