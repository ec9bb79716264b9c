"""What `classify` and `info` share: finding files, and printing a line for each."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pcstudio.errors import UsageError

Record = dict[str, Any]


def files_in(paths: Sequence[Path]) -> list[Any]:
    """With folders searched, and a note of what was skipped."""
    from pcstudio.tasks.inputs import find_inputs
    from pcstudio.tasks.progress import monitoring

    if not paths:
        raise UsageError("give at least one file or folder")
    with monitoring(True) as monitor:
        return find_inputs(paths, monitor)


def print_record(record: Record, as_json: bool, describe: Callable[[Record], str]) -> None:
    """`describe` gives the text after the file's name."""
    if as_json:
        print(json.dumps(record))
    else:
        print_line(f"{record['file']}: {'error: ' + record['error'] if 'error' in record else describe(record)}")


def print_line(line: str) -> None:
    """A name must not be able to break the line or steer the terminal."""
    print("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line))
