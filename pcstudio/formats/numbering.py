"""Fields made fit for PLY and LAS, which hold only numbers, under plain names."""

import re
from collections.abc import Iterable

import numpy as np

from pcstudio.geometry.fields import Fields


def as_numbers(fields: Fields, taken: Iterable[str], longest: int = 200) -> tuple[dict[str, np.ndarray], list[str]]:
    """The fields under names that are not taken, with text as numbers from 1, and a legend of those numbers."""
    columns, legend, used = {}, [], {name.lower() for name in taken}
    for given, values in fields.items():
        plain = re.sub(r"[^!-~]", "_", given) or "_"
        name, run = plain[:longest], 0
        while name.lower() in used:
            run += 1
            name = f"source{run if run > 1 else ''}_{plain}"[:longest]
        used.add(name.lower())
        if values.dtype.kind in "SUO":
            words, codes = np.unique(values, return_inverse=True)
            texts = (word.decode(errors="replace") if isinstance(word, bytes) else word for word in words.tolist())
            legend += [f"{name} {number} {' '.join(text.split())}" for number, text in enumerate(texts, 1)]
            values = codes.astype(np.int32) + 1
        columns[name] = values
    return columns, legend
