"""Numbers as the window writes them."""


def counted(number: int, noun: str) -> str:
    """As in "1 file" and "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def rounded(number: int) -> str:
    """31,400,000 as 31M."""
    if number >= 1_000_000:
        return f"{number / 1e6:.{int(number < 9_950_000)}f}M"
    return f"{number / 1e3:.0f}k" if number >= 100_000 else f"{number:,}"
