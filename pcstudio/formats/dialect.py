"""How a text table separates its cells and spells its numbers."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass

from pcstudio.formats.rows import WINDOWS_NAN

SHEET_ERROR = r"#(?:N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)"
COMMENT = re.compile(rf'\s*"?(?!{SHEET_ERROR})(#|//|%|!)')
TRAILING_COMMENT = re.compile(rf"\s(?!{SHEET_ERROR})(#|//).*")
MISSING = re.compile(rf"(?i)|na|n/a|null|none|--?|{SHEET_ERROR}")
BRACKETED = re.compile(r"(?m)^[ \t]*[(\[{]+([^()\[\]{}\n]*)[)\]}]+[,;]?[ \t]*$")
SIGNED_LATE = re.compile(r"\((.+)\)|(.+)-")
SPELLING = str.maketrans({"−": "-", "–": "-", "D": "e", "d": "e"})
GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{group}'’ \xa0\u202f]\d{{3}})+([{decimal}]\d*)?")
    for decimal, group in (".,", ",.")
}
DECIMAL_POINT = re.compile(r"(?<![\d.])\d+\.\d+(?![\d.]|,\d+(?:[\s;\"]|$))")
ANY = "any"
"""A delimiter that stands for any run of spaces, commas and semicolons, on lines that may be in brackets."""


@dataclass(frozen=True)
class Dialect:
    """One way of writing a table."""

    delimiter: str | None
    """None for white space."""
    decimal: str = "."
    grouping: bool = False
    """Whether "1,234" may be a thousand; "1,234.5" always is."""

    @property
    def keeps_empty_cells(self) -> bool:
        """Whether two delimiters in a row leave a cell empty."""
        return self.delimiter not in (None, ANY)

    def cells(self, line: str) -> list[str]:
        """Without a trailing comment, or empty cells at the end."""
        line = TRAILING_COMMENT.sub("", line) if "#" in line or "/" in line else line
        if self.delimiter == ANY:
            return spaced(line).split()
        cells = [cell.strip() for cell in (self._quoted(line) if '"' in line else line.split(self.delimiter))]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def _quoted(self, line: str) -> list[str]:
        try:
            line = line if self.delimiter else " ".join(line.split())
            return next(csv.reader([line], delimiter=self.delimiter or " ", skipinitialspace=True))
        except csv.Error:
            return [line]

    def number(self, cell: str) -> float | None:
        """NaN for a missing value, None for text."""
        if self.decimal == "." and (value := _float(cell)) is not None:
            return value
        if MISSING.fullmatch(cell) or WINDOWS_NAN.fullmatch(cell.lstrip("-")):
            return math.nan
        cell = cell.translate(SPELLING).removeprefix("'")
        if negative := SIGNED_LATE.fullmatch(cell):
            cell = f"-{negative[1] or negative[2]}"
        if (grouped := GROUPED[self.decimal].fullmatch(cell)) and (self.grouping or grouped[2]):
            cell = re.sub(rf"[^\d+\-{self.decimal}]", "", cell)
        elif cell.endswith(",") or (self.decimal == "," and "." in cell):
            return None
        return _float(cell.replace(self.decimal, "."))

    def pattern(self, line: str) -> str:
        """A letter a cell: "n" for a number, "-" for a missing one, "t" for text."""
        cells = [(cell, self.number(cell)) for cell in self.cells(line)]
        return "".join(
            "t" if value is None else "-" if value != value and MISSING.fullmatch(cell) else "n"
            for cell, value in cells
        )


def _float(text: str) -> float | None:
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def spaced(text: str) -> str:
    """Text in the ANY dialect, with white space alone between its cells."""
    if any(bracket in text for bracket in "([{"):
        text = BRACKETED.sub(r"\1", text)
    return text.replace(",", " ").replace(";", " ")


def sniff(lines: list[str]) -> tuple[Dialect, str] | None:
    """The dialect that reads most of these lines as rows of numbers, and the pattern of such a row."""
    text = "".join(lines)
    # "1,234" among numbers that have no decimal point has a decimal comma.
    points = 2 * sum(bool(DECIMAL_POINT.search(line)) for line in lines) >= len(lines)
    best, best_score = None, (0, 0)
    for mark in [*(mark for mark in ";\t|," if mark in text), None, ANY]:
        commas = "," in text and mark != ANY and (mark != "," or '"' in text)
        for decimal in "." if not commas else ".," if points else ",.":
            dialect = Dialect(mark, decimal, grouping=commas)
            patterns = Counter(pattern for line in lines if (pattern := dialect.pattern(line)).count("n") >= 3)
            score = (patterns.total(), -sum(each.count("t") * times for each, times in patterns.items()))
            if patterns and score > best_score:
                best, best_score = (dialect, _usual(patterns)), score
            if score == (len(lines), 0):
                return best
    return best


def _usual(patterns: Counter[str]) -> str:
    usual = max(patterns, key=lambda pattern: (patterns[pattern], pattern.count("n")))
    # A surveyor's last column holds a word, a numeric code or nothing.
    for other in patterns:
        at = other.find("t", 3)
        if at >= min(len(usual), 4) and at >= len(usual) - 1 and other[:at] == usual[:at]:
            usual = usual[:at] + "t"
    return usual
