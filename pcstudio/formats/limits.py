"""The stated limits, and the checks that come before any large allocation."""

from collections.abc import Iterator
from contextlib import contextmanager

from pcstudio.errors import ReadError

MAX_POINTS = 500_000_000
MAX_FILES = 250_000
BYTES_PER_POINT = 32


def check_count(count: int, what: str = "points") -> None:
    """Refuses a count that is past the limit, or past the free memory."""
    if count > MAX_POINTS:
        raise ReadError(f"it claims {count:,} {what}, and the limit is {MAX_POINTS:,} a file; split or thin it")
    if count > 20_000_000:
        import psutil

        # Refused here, since the system would grant the memory and then end the process.
        needed, free = count * BYTES_PER_POINT, psutil.virtual_memory().available + psutil.swap_memory().free
        if needed > free:
            raise ReadError(f"{count:,} {what} need {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free")


def check_held(claimed: int, held: int, what: str = "points") -> None:
    """Refuses a file that holds less than its header claims."""
    if claimed > held:
        raise ReadError(f"it is cut short: its header claims {claimed:,} {what} but it holds {max(held, 0):,}")


@contextmanager
def library_errors(format_name: str) -> Iterator[None]:
    """Libraries raise all sorts on a damaged file; one written in Rust raises a BaseException."""
    try:
        yield
    except (ReadError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise ReadError(f"it is damaged, cut short or not {format_name} ({cause})") from error
