"""Messages on a pipe: a JSON header, then the raw bytes of its arrays. Only listed types are rebuilt: no pickle."""

import json
import math
import struct
from typing import IO, Any

import numpy as np

from pcstudio.inference.messages import Message
from pcstudio.inference.requests import VALUE_TYPES

_LENGTH = struct.Struct("<Q")
# No file name or class name holds a NUL, so a mapping keyed by users' text cannot pass for a tagged value.
_TAG = "\0"
_KINDS = Message.registered
_KINDS.update({kind.__name__: kind for kind in VALUE_TYPES})


def encode(message: Message) -> list[bytes]:
    """The pieces to write, in order. Raises TypeError for a value that cannot be sent."""
    blobs: list[bytes] = []

    def plain(value: Any) -> object:
        kind = type(value)
        if value is None or kind in (str, int, float, bool):
            return value
        if kind is list:
            return value if set(map(type, value)) == {str} else list(map(plain, value))
        if kind is dict:
            return {key: plain(item) for key, item in value.items()}
        if kind is tuple or _KINDS.get(kind.__name__) is kind:
            fields = value if isinstance(value, tuple) else (getattr(value, name) for name in kind.__match_args__)
            return {_TAG: kind.__name__, "fields": list(map(plain, fields))}
        if isinstance(value, np.generic):
            return value.item()
        if kind is bytes:
            blobs.append(value)
            return {_TAG: "bytes", "size": len(value)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            blobs.append(value.tobytes())
            return {_TAG: "array", "dtype": value.dtype.str, "shape": value.shape}
        raise TypeError(f"a {kind.__name__} cannot be sent to or from the inference process")

    header = json.dumps(plain(message)).encode()
    return [_LENGTH.pack(len(header)), header, *blobs]


def write(stream: IO[bytes], parts: list[bytes]) -> None:
    """Sends what `encode` gave."""
    stream.writelines(parts)
    stream.flush()


def read(stream: IO[bytes]) -> Any:
    """The next message. Raises EOFError once the other side has gone, in the middle of a message too."""

    def take(size: int) -> np.ndarray:
        buffer = np.empty(size, np.uint8)
        if size and stream.readinto(buffer) != size:  # type: ignore[attr-defined]
            raise EOFError
        return buffer

    def untagged(value: dict[str, Any]) -> object:
        match value.get(_TAG):
            case None:
                return value
            case "tuple":
                return tuple(value["fields"])
            case "bytes":
                return take(value["size"]).tobytes()
            case "array":
                dtype = np.dtype(value["dtype"])
                return take(math.prod(value["shape"]) * dtype.itemsize).view(dtype).reshape(value["shape"])
            case name:
                return _KINDS[name](*value["fields"])

    (size,) = _LENGTH.unpack(take(_LENGTH.size).tobytes())
    return json.loads(take(size).tobytes(), object_hook=untagged)
