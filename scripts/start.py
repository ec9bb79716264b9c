"""Sets everything up if need be, then runs pcstudio with the given arguments."""

import os
import subprocess
import sys

from environment import PYTHON, run, set_up

set_up(for_tests=False)
arguments = ["-P", "-m", "pcstudio", *sys.argv[1:]]
if os.name != "nt":
    os.execv(PYTHON, [str(PYTHON), *arguments])
elif sys.argv[1:]:
    sys.exit(run([PYTHON, *arguments]))
else:  # The window needs no console, so one that a double click opened can close.
    subprocess.Popen([PYTHON.with_name("pythonw.exe"), *arguments])
