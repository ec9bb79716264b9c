"""Failures that the user can mend. Their text is shown as it stands, with no traceback."""


class PcstudioError(Exception):
    """Names the cause and, where there is one, the remedy."""


class ReadError(PcstudioError, ValueError):
    """A file is missing, damaged, ambiguous or past a limit."""


class ShapeError(PcstudioError, ValueError):
    """A cloud was read, but is too small or too degenerate to classify."""


class ModelError(PcstudioError, ValueError):
    """A model is missing, damaged, or cannot do what was asked."""


class UsageError(PcstudioError, ValueError):
    """The call itself is wrong; the command line exits with status 2."""


_OUT_OF_MEMORY = (
    "out of memory",
    "can't allocate memory",
    "not enough memory",
    "paging file is too small",
    "alloc_failed",
)


def is_out_of_memory(error: BaseException) -> bool:
    """torch has other words for it on each system and device."""
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _OUT_OF_MEMORY)
