"""The optional packages."""

from importlib.util import find_spec

from pcstudio.errors import UsageError


def has_tensorboard() -> bool:
    """Whether the extra is installed."""
    return find_spec("tensorboard") is not None


def require_tensorboard() -> None:
    """Raises UsageError, which says what to install."""
    if not has_tensorboard():
        raise UsageError("writing TensorBoard events needs that package: pip install tensorboard")
