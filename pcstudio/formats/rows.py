"""Lines of numbers, as the text forms of PLY, PCD, OFF, OBJ and STL hold them."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.limits import check_count, check_held
from pcstudio.formats.numbers import parse_table, regular_table

BLOCK_CHARACTERS = 1 << 19
LONGEST_LINE = 1 << 25
BLOCK_LINES = 1 << 14
# How C libraries on Windows print NaN and infinity.
WINDOWS_NAN = re.compile(r"1\.#(QNAN|SNAN|IND|INF)\d*|nan\(\w*\)", re.IGNORECASE)


def open_text(path: Path) -> TextIO:
    """As UTF-8, or as the UTF-16 or UTF-32 that its first bytes show."""
    file = path.open("rb")
    return io.TextIOWrapper(file, encoding=json.detect_encoding(file.peek(4)[:4]), errors="replace")


def text_blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, a few megabytes at a time."""
    while block := file.read(BLOCK_CHARACTERS):
        if "\0" in block:
            raise ReadError("it holds binary data where text should be")
        if len(rest := file.readline(LONGEST_LINE)) == LONGEST_LINE:
            raise ReadError("it is damaged or not a list of points: a line runs on for megabytes")
        yield block + rest


def tidied(block: str) -> str:
    """Without comments, and with decimal commas as points."""
    if "#" in block or "(" in block:
        block = re.sub("#.*", "", WINDOWS_NAN.sub("nan", block))
    return block.replace(",", ".")


def content_lines(file: TextIO) -> Iterator[str]:
    """The lines that are neither blank nor comments."""
    return chain.from_iterable(filter(str.strip, tidied(block).split("\n")) for block in text_blocks(file))


def tables(lines: Sequence[str]) -> list[tuple[slice | list[int], np.ndarray]]:
    """A table for each length of line, with the places of its lines."""
    if not lines:
        return []
    if (regular := regular_table("\n".join(lines) + "\n")) is not None:
        return [(slice(None), regular)]
    with suppress(ValueError):
        if lines[0].strip() and len(table := parse_table(lines)) == len(lines):
            return [(slice(None), table)]
    places = defaultdict(list)
    for at, line in enumerate(lines):
        places[len(line.split())].append(at)
    try:
        if 0 in places:
            raise ValueError("a line holds no numbers")
        return [(group, parse_table([lines[at] for at in group])) for group in places.values()]
    except ValueError as error:
        raise ReadError(f"it is damaged: {str(error).partition(' at row')[0][:160]}") from None


def leading(lines: Sequence[str], least: int, what: str) -> np.ndarray:
    """The columns that all the lines have, which must be `least` or more."""
    parts = tables(lines)
    width = min((table.shape[1] for _, table in parts), default=least)
    if width < least:
        raise ReadError(f"it is cut short or damaged: a line of its {what} has {width} of {least} numbers")
    if len(parts) == 1:
        return parts[0][1]
    joined = np.empty((len(lines), width))
    for places, table in parts:
        joined[places] = table[:, :width]
    return joined


def take(lines: Iterator[str], count: int, what: str) -> Iterator[list[str]]:
    """The next `count` lines, in batches."""
    check_count(count, what)
    for start in range(0, count, BLOCK_LINES):
        wanted = min(BLOCK_LINES, count - start)
        batch = list(islice(lines, wanted))
        if len(batch) < wanted:
            check_held(count, start + len(batch), what)
        yield batch


def take_table(lines: Iterator[str], count: int, least: int, what: str) -> np.ndarray:
    """The next `count` lines as one table of at least `least` columns."""
    return join([leading(batch, least, what) for batch in take(lines, count, what)], least)


def join(parts: list[np.ndarray], least: int) -> np.ndarray:
    """One table of the columns that all parts have. Empties the list as it goes, to spare memory."""
    if len(parts) == 1:
        return parts.pop()
    end, width = sum(map(len, parts)), min((part.shape[1] for part in parts), default=least)
    table = np.empty((end, width))
    while parts:
        part = parts.pop()
        table[end - len(part) : end] = part[:, :width]
        end -= len(part)
    return table


def whole_number(word: str) -> int:
    """A count from a header."""
    if not re.fullmatch(r"[0-9]{1,20}", word):
        raise ReadError(f"its header is damaged: {word[:40]!r} is not a count")
    return int(word)
