"""From lines of numbers to a table. Arrow's parser is two to four times as fast as NumPy's, and far stricter."""

from collections.abc import Sequence

import numpy as np

WORTH_ARROW = 1 << 16
"""Characters. Less does not repay its import."""
BYTES_A_THREAD = 1 << 17


def regular_table(text: str, delimiter: str | None = None, keyword: str = "") -> np.ndarray | None:
    """A row a line, if the text is long and each line is as many numbers with one delimiter between them.

    Integers if all are, else float64. With no `delimiter` it is a space or a tab. Each line starts with the `keyword`.
    """
    if len(text) < WORTH_ARROW or (keyword and not text.startswith(f"{keyword} ")):
        return None
    import pyarrow as pa
    from pyarrow import csv

    first = text[: text.find("\n")]
    delimiter = delimiter or (" " if " " in first else "\t")
    if first.endswith(delimiter):
        first, text = first[:-1], text.replace(delimiter + "\n", "\n")
    if "" in (cells := first.split(delimiter)) or text[0] == "\ufeff":
        return None
    names = list(map(str, range(len(cells))))
    kind = pa.float64() if any(letter in text for letter in ".eEnNxX") else pa.int64()  # It reads 0x10 as 16.
    kinds = dict.fromkeys(names, kind) | ({"0": pa.null()} if keyword else {})
    # In Arrow's own memory, which its threads can free without Python's lock.
    (stream := pa.BufferOutputStream()).write(text.encode(errors="replace"))
    try:
        table = csv.read_csv(
            stream.getvalue(),
            csv.ReadOptions(block_size=BYTES_A_THREAD, column_names=names),
            csv.ParseOptions(delimiter=delimiter, quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=kinds, null_values=keyword.split()),
        )
    except ValueError:
        return None
    numbers = table.combine_chunks().to_batches()[0].select(names[bool(keyword) :])
    return None if any(column.null_count for column in numbers.columns) else np.asarray(numbers.to_tensor())


def parse_table(
    lines: Sequence[str], delimiter: str | None = None, usecols: Sequence[int] | None = None, quote: str | None = None
) -> np.ndarray:
    """In float64. Raises ValueError unless the lines make a table."""
    return np.loadtxt(lines, delimiter=delimiter, usecols=usecols, quotechar=quote, comments=None, ndmin=2)
