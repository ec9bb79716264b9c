"""Messages between the window and the inference process: a JSON header, then the raw bytes of its arrays."""

import json
import math
import struct
from enum import IntEnum
from typing import IO, Any

import numpy as np

from pcstudio.inference.source import Source

Message = dict[str, Any]

_LENGTH = struct.Struct("<Q")
# No file name or class name holds a NUL, so a mapping keyed by users' text cannot pass for a tagged value.
_TAG = "\0"


class Priority(IntEnum):
    URGENT = 0
    """What the user is looking at."""
    PROMPT = 1
    """Slower details of that."""
    NORMAL = 2
    BULK = 3


def encode(message: Message) -> list[bytes]:
    blobs: list[bytes] = []

    def tagged(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Source):
            return {_TAG: "source", "fields": [value.path, value.kind, value.item]}
        if isinstance(value, bytes):
            blobs.append(value)
            return {_TAG: "bytes", "size": len(value)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            blobs.append(value.tobytes())
            return {_TAG: "array", "dtype": value.dtype.str, "shape": value.shape}
        raise TypeError(f"a {type(value).__name__} cannot be sent to or from the inference process")

    header = json.dumps(message, default=tagged).encode()
    return [_LENGTH.pack(len(header)), header, *blobs]


def write(stream: IO[bytes], parts: list[bytes]) -> None:
    stream.writelines(parts)
    stream.flush()


def read(stream: IO[bytes]) -> Message:
    """Raises EOFError once the other side has gone, in the middle of a message too."""

    def take(size: int) -> np.ndarray:
        buffer = np.empty(size, np.uint8)
        if size and stream.readinto(buffer) != size:  # type: ignore[attr-defined]
            raise EOFError
        return buffer

    def untagged(value: dict[str, Any]) -> object:
        match value.get(_TAG):
            case "source":
                return Source(*value["fields"])
            case "bytes":
                return take(value["size"]).tobytes()
            case "array":
                dtype = np.dtype(value["dtype"])
                return take(math.prod(value["shape"]) * dtype.itemsize).view(dtype).reshape(value["shape"])
        return value

    (size,) = _LENGTH.unpack(take(_LENGTH.size).tobytes())
    return json.loads(take(size).tobytes(), object_hook=untagged)
