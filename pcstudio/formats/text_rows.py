"""Parses the rows of a text table: a block at once where it is regular, else line by line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats.dialect import ANY, COMMENT, Dialect, spaced
from pcstudio.formats.numbers import parse_table, regular_table

LINE_BY_LINE = 2048
SUMMARY = re.compile(r"(?i)(grand |sub)?totals?|sum|summe|mean|average")
DECIMAL_COMMAS = "commas seem to mark both its decimals and its columns; save it with semicolons between columns"


def count_line(line: str) -> int | None:
    """The number on a line that holds nothing else."""
    found = re.fullmatch(r'\s*"?([0-9]{1,18})"?[\s,;]*', line)
    return int(found[1]) if found else None


@dataclass
class RowParser:
    """Turns the lines below a table's preamble into numbers, and keeps count of them."""

    dialect: Dialect
    pattern: str
    preamble: list[str]
    """The lines above the first row."""
    named: int
    """How many columns the header names."""
    claimed: int
    """The points that count lines have promised."""
    lines_read: int = 0
    held: int = 0
    footer: str = ""
    """The complaint about a line of text, to be made only if more points follow it."""

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns that hold numbers."""
        return [at for at, kind in enumerate(self.pattern) if kind == "n"]

    def parse(self, block: str) -> np.ndarray:
        """The numeric columns of the next whole lines."""
        if found := self._at_once(block):
            values, line_count = found
            self._count(len(values))
            self.lines_read += line_count
            return values
        lines = block.split("\n")
        if not lines[-1]:
            lines.pop()
        if len(lines) > LINE_BY_LINE:
            # Close in on the odd lines, so that a few of them do not slow the rest.
            step = len(lines) // 16 + 1
            parts = ("\n".join(lines[at : at + step]) + "\n" for at in range(0, len(lines), step))
            return np.concatenate([self.parse(part) for part in parts])
        first = len(self.preamble) + self.lines_read + 1
        rows = [row for number, line in enumerate(lines, first) if (row := self._row(line, number))]
        self.lines_read += len(lines)
        return np.array(rows, np.float64).reshape(-1, len(self.numeric))

    def cells(self, lines: Iterator[str]) -> Iterator[list[str]]:
        """The cells of each line that is a point, as text."""
        delimiter = re.escape(self.dialect.delimiter or " ")
        open_quote = re.compile(rf'(^|{delimiter})"([^"]|"")*+$')
        for line in lines:
            while '"' in line and open_quote.search(line) and (more := next(lines, "")):
                line = line.rstrip("\n") + " " + more  # a line break inside a cell
            if self._row(line := line.rstrip("\n"), 0):
                yield self.dialect.cells(line)

    def _at_once(self, block: str) -> tuple[np.ndarray, int] | None:
        """The values, and how many lines held them."""
        delimiter, plain = self.dialect.delimiter, block
        if delimiter == ANY:
            delimiter, plain = None, spaced(block)
        elif self.dialect.decimal == ",":
            if "." in block or delimiter == ",":
                return None
            plain = block.replace(",", ".")
        if delimiter and plain.find(delimiter + "\n", 0, 1000) >= 0:
            plain = plain.replace(delimiter + "\n", "\n")
        # Picking columns would hide rows that are too long, and comments that hold numbers.
        picked = None if len(self.numeric) == len(self.pattern) else self.numeric
        if (
            not plain
            or plain.isspace()
            or (picked and re.search(r"(?m)^\W*[#/%!]|^\W*(?i:total|sum|mean|average)", plain))
        ):
            return None
        if not picked and (values := regular_table(plain, delimiter)) is not None:
            line_count = len(values)
        else:
            try:
                values = parse_table(lines := plain.split("\n"), delimiter, picked, '"')
            except ValueError:
                return None
            line_count = len(lines) - block.endswith("\n")
        return (values, line_count) if values.shape[1] == len(self.numeric) else None

    def _row(self, line: str, number: int) -> list[float | None] | None:
        """None for a line that is not a point, and for a value that is text."""
        line = line.lstrip("\ufeff")  # where files were joined
        cells = [] if COMMENT.match(line) else self.dialect.cells(line)
        if not any(cell.strip(",;|\x1a") for cell in cells):
            return None
        if self.claimed and self.held == self.claimed and (count := count_line(line)) is not None:
            self.claimed += count  # the next scan of a PTS file
            return None
        values = [self.dialect.number(cell) for cell in cells]
        where = f"line {number} ({line.strip()[:60]!r})"
        if None in values:
            if line in self.preamble:
                return None
            numbers, wordy = len(values) - values.count(None), re.search(r"[^\W\d_]{3}|(\W)\1\1", line)
            if SUMMARY.fullmatch(cells[0]) or (
                wordy and numbers < 3 and (not numbers or len(cells) != len(self.pattern))
            ):
                self.footer = self.footer or f"{where} is not a point"
                return None
        self._check_width(values, line, where)
        row = [values[at] if at < len(values) else None for at in self.numeric]
        # Surveyors number most points and name the rest.
        for at in self.numeric[len(row) > 3 and bool(re.match(r"[^\W\d]\w*$", cells[0])) : 3]:
            if at < len(values) and values[at] is None:
                raise ReadError(f"{where} has {cells[at][:30]!r} where a number should be")
        self._count(1)
        return row

    def _check_width(self, values: list[float | None], line: str, where: str) -> None:
        width, delimiter = self.numeric[-1] + 1, self.dialect.delimiter or " "
        held = max(len(values), line.count(delimiter) + 1) if self.dialect.keeps_empty_cells else len(values)
        if held < width:
            raise ReadError(f"it is cut short or damaged: {where} has {held} of {width} values")
        if len(self.pattern) == width and any(value is not None for value in values[max(width, self.named) :]):
            cause = DECIMAL_COMMAS if delimiter == "," and "." not in line else "it is damaged"
            raise ReadError(f"{where} has {len(values)} values where others have {width}: {cause}")

    def _count(self, points: int) -> None:
        if self.footer:
            raise ReadError(self.footer)
        self.held += points
