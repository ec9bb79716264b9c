"""Tables of points as people save them: XYZ, TXT, CSV, ASC and PTS."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from pcstudio.errors import ReadError
from pcstudio.formats import rows
from pcstudio.formats.columns import XYZ, coordinate_roles, find_roles, plain_name, to_cloud
from pcstudio.formats.dialect import COMMENT, Dialect, sniff
from pcstudio.formats.limits import check_count, check_held
from pcstudio.formats.text_rows import DECIMAL_COMMAS, RowParser, count_line
from pcstudio.formats.unnamed import NAME_THEM, starts_with_id, table_cloud
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.fields import LazyFields

SEARCHED = 1 << 13
HEAD_LINES = 1000
SNIFFED_LINES = 24
TITLE_LINES = 8
LONGEST_LINE = 1 << 18
THREE_NUMBERS = re.compile(r'(?:^|[\s,;|"(\[])(?:(?:[-+−]?\.?\d[\d.eE+-]*+|-?nan|NaN)(?:[ \t,;|")\]]++|$)){3}')
NO_CONTENT = re.compile(rf"(?![-\d])(?:[\s,;|]*$|{COMMENT.pattern})")
POLAR = {"azimuth", "theta", "phi", "bearing"}


def looks_like(path: Path) -> bool:
    """Whether the file starts like a list of points rather than notes or labels."""
    with rows.open_text(path) as file:
        return starts_like_points(file.read(SEARCHED))


def starts_like_points(head: str) -> bool:
    """`looks_like`, for the first characters of a file."""
    last = _content(head.split("\n")[-200:])[-8:]
    return 2 * sum(bool(THREE_NUMBERS.search(line)) for line in last) >= max(len(last), 1)


def read(path: Path) -> Cloud:
    """The rows of a table, whatever its delimiter, decimal mark and preamble."""
    with rows.open_text(path) as file:
        blocks = rows.text_blocks(file)
        first = next(blocks, "")
        head = first.split("\n", HEAD_LINES)[:HEAD_LINES]
        content = _content(head)
        dialect, pattern = _dialect(content)
        preamble = head[: head.index(_first_row(content, dialect, pattern))]
        if len(first) >= rows.BLOCK_CHARACTERS:
            # A low estimate of the lines, to refuse a file past the limit without reading it.
            check_count(int(0.8 * path.stat().st_size * first.count("\n") / len(first.encode(file.encoding))))
        names = _header(preamble, dialect)
        counts = [count for line in preamble if (count := count_line(line))]
        parser = RowParser(dialect, pattern, preamble, len(names), claimed=counts[-1] if counts else 0)
        body = first[sum(map(len, preamble)) + len(preamble) :]
        unread = replace(parser)
        values = rows.join([parser.parse(block) for block in chain([body], blocks)], len(parser.numeric))
    check_held(parser.claimed, len(values))
    cloud_of, names = _naming(names, parser, values, head[len(preamble)])
    places = {at: f"column_{at + 1}" for at in range(max(len(pattern), len(names))) if at not in parser.numeric}
    places |= {at: name for at, name in enumerate(names) if name and at in places and names.count(name) == 1}
    return cloud_of(later=LazyFields(places.values(), partial(_text_columns, path, unread, places, len(values))))


def _text_columns(path: Path, parser: RowParser, places: dict[int, str], count: int) -> dict[str, np.ndarray]:
    """The columns that are not all numbers: as numbers with NaN for gaps if they can be, else as text."""
    with rows.open_text(path) as file:
        table = list(replace(parser).cells(islice(file, len(parser.preamble), None)))
    if len(table) != count:
        raise ReadError(
            f"its text in {', '.join(places.values())[:100]} cannot be matched to its points; check its quotes"
        )
    columns, last = {}, max(len(parser.pattern) - 1, *places)
    for at, name in places.items():
        cells = [" ".join(row[at : None if at == last else at + 1]) for row in table]
        numbers = [parser.dialect.number(cell) for cell in cells]
        columns[name] = np.array(cells if None in numbers else numbers)
    return columns


def _content(lines: list[str]) -> list[str]:
    return [line for line in lines if (line and line[0] in "-0123456789") or not NO_CONTENT.match(line)]


def _dialect(content: list[str]) -> tuple[Dialect, str]:
    if max(map(len, content), default=0) > LONGEST_LINE:
        raise ReadError("it is not a list of points: its lines are too long; save it with one point a line")
    sample = content[len(content) // 8 :: len(content) // SNIFFED_LINES + 1]
    if not (found := sniff(sample)):
        raise ReadError("it holds no points: no line has three numbers")
    if found[0].delimiter == "," and len(found[1]) >= 6 and _has_split_decimals(content[len(content) // 8 :]):
        raise ReadError(DECIMAL_COMMAS)
    return found


def _has_split_decimals(lines: list[str]) -> bool:
    """In "1,25,-3,05,0,75" every second cell is the digits after a decimal comma: some start with 0, or all are one."""
    whole = [line for line in lines if re.fullmatch(r"[-\d, ]+", line)]
    tenths = all(re.match(r"(\d+,)?(-?\d+,\d\b[, ]*){3}", line) for line in whole)
    return 2 * len(whole) > len(lines) and (tenths or any(re.search(r",0\d", line) for line in whole))


def _first_row(content: list[str], dialect: Dialect, pattern: str) -> str:
    """Errs on the early side: a damaged first row must be reported, not taken for a title."""
    # A title may hold numbers, such as the station's position.
    worded = ((at, line) for at, line in enumerate(content[:TITLE_LINES]) if re.search(r"[^\W\d_eE]", line))
    headers = (at for at, line in worded if coordinate_roles(find_roles(dialect.cells(line))))
    for line in content[next(headers, 0) :]:
        own, start = dialect.pattern(line), pattern.index("n")
        if own.count("n") >= 3 and "t" not in own[start : start + 3]:
            # pandas numbers the columns of a table that has no names.
            cells = list(filter(None, dialect.cells(line)))
            numbered = line is content[0] and dialect.delimiter == "," and cells == list(map(str, range(len(cells))))
            if not (numbered and len(content) > 2 and "." in content[1] and "." in content[2]):
                return line
        elif len(own) == len(pattern) and (own[0] != "t" or dialect.keeps_empty_cells):
            missing = "t" not in own and re.search(r"\w", line)
            if missing or own.count("n") >= 2:
                return line
    return content[0]


def _header(preamble: list[str], dialect: Dialect) -> list[str]:
    """The nearest line above the points that names coordinates; failing that, the nearest that has words."""
    nearest: list[str] = []
    for line in reversed(preamble):
        bare = re.sub(r"(?i)^[\s#/%!]*((columns|fields|format)\s*[:=]?\s)?", "", line) if COMMENT.match(line) else line
        bare = re.sub(r"\s+(?=[(\[])", "", bare)
        own = dialect.cells(bare)
        words = re.split(r"[\s,;|]+", bare.strip(" \t,;|"))
        # A header may have another delimiter than the rows. If it has theirs, its names may hold spaces.
        for names in (own,) if len(own) >= 3 and dialect.keeps_empty_cells else (own, words):
            if coordinate_roles(find_roles(names)):
                return names
        if not nearest and not COMMENT.match(line) and re.search(r"[^\W\d]", line):
            nearest = own
    return nearest


def _naming(
    names: list[str], parser: RowParser, values: np.ndarray, first_row: str
) -> tuple[partial[Cloud], list[str]]:
    """What makes the cloud, and the header if it fits the rows."""
    roles, width, dialect = find_roles(names), len(parser.pattern), parser.dialect
    if axes := coordinate_roles(roles):
        if any(list(map(plain_name, names)).count(axis) > 1 for axis in XYZ):
            raise ReadError("its header names x, y or z twice")
        if len(names) == width - 1 and "" not in names and (parser.pattern[0] == "t" or starts_with_id(values)):
            names = ["", *names]  # R gives its row names no heading
        if len(names) == width or (len(names) > width and (dialect.keeps_empty_cells or parser.pattern[-1] == "t")):
            own = [name if name and name not in names[:at] else f"column_{at + 1}" for at, name in enumerate(names)]
            columns = {own[at]: column for at, column in zip(parser.numeric, values.T, strict=True)}
            if lacking := [roles[axis] for axis in axes if roles[axis] not in columns]:
                raise ReadError(f"its column {lacking[0]!r} does not hold numbers")
            return partial(to_cloud, columns), names
        if dialect.delimiter == "," and "." not in first_row and width > len(names):
            raise ReadError(f"its header names {len(names)} columns but its rows have {width}: {DECIMAL_COMMAS}")
        # Names with spaces, or too few: usable if they agree with the usual order.
        places = [names.index(roles[axis]) for axis in axes]
        if axes != XYZ or places != list(range(places[0], places[0] + 3)):
            raise ReadError(f"its header names {len(names)} columns but its rows have {width}")
    elif len(names) == width and _names_other_things(names, dialect):
        raise ReadError(f"its columns are {', '.join(names)[:120]}; if they are coordinates, {NAME_THEM}")
    for cell in dialect.cells(first_row)[: parser.numeric[0]]:
        if re.fullmatch(r"\W?\d+[.,]\d+ ?\D+", cell):
            raise ReadError(f"it has {cell[:30]!r} where a number should be")
    return partial(table_cloud, values, places=parser.numeric), []


def _names_other_things(names: list[str], dialect: Dialect) -> bool:
    """Three words above three columns may be a title, or x, y and z in any language."""
    plain = set(map(plain_name, names))
    if plain & POLAR or len(plain & set(XYZ)) == 2 or {"longitude", "latitude"} <= set(find_roles(names)):
        return True
    return len(names) > 3 and dialect.keeps_empty_cells and not all(re.search(r"\d$|^$", name) for name in names)
