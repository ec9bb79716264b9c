"""What every group of settings has in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

# Python holds a file name's undecodable bytes as surrogates, which JSON cannot, so private characters stand for them.
_STORED = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_RESTORED = {stored: surrogate for surrogate, stored in _STORED.items()}

StoredPath = Annotated[
    str,
    PlainValidator(lambda text: str(text).translate(_RESTORED)),
    PlainSerializer(lambda text: text.translate(_STORED), when_used="json"),
]
"""A path that survives JSON whatever bytes its name holds."""


class Settings(BaseModel):
    """Immutable and strict about names; a field's docstring is its help in the forms and on the command line."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)


def legible(text: str) -> str:
    """A file's name need not be valid Unicode, but a card, a log and a report must be."""
    return text.encode(errors="replace").decode()
