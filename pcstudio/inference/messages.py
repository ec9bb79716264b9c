"""The kinds of thing that pass between the window and the inference process."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Literal, Self, dataclass_transform


class Priority(IntEnum):
    """A request that is running gives way to a more urgent one whenever it checks."""

    URGENT = 0
    """What the user is looking at."""
    PROMPT = 1
    """Slower details of that."""
    NORMAL = 2
    BULK = 3


@dataclass_transform(eq_default=False)
class Message:
    """Each subclass is a dataclass that `protocol` may send, and that equals only itself."""

    registered: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Message.registered[cls.__name__] = dataclass(eq=False, repr=False)(cls)


class Request[R](Message):
    """A question whose reply is an R. It names the module of `handlers` that answers, which loads on first use."""

    module: ClassVar[str] = ""
    threaded: ClassVar[bool] = False
    """It runs beside the queue, and so holds up no drop."""
    handle: ClassVar[Callable[[Any, Any], object]]

    def __init_subclass__(cls, module: str = "", threaded: bool = False) -> None:
        super().__init_subclass__()
        cls.module, cls.threaded = module or cls.module, threaded or cls.threaded

    @classmethod
    def handler(cls, function: Callable[[Self, Any], R | Generator[R, None, R]]) -> None:
        """Decorates the function that answers, given the request and a `Context`. A generator yields early parts."""
        cls.handle = function


class Call(Message):
    """To the process: run this."""

    number: int
    request: Request[Any]
    priority: int
    writes: bool
    """It writes the user's files, so the process lets it tidy up before it exits."""
    device: str = "auto"


class Cancel(Message):
    """To the process: nobody wants that call's reply any more."""

    number: int


class Report(Message):
    """From the process: news of a call, or with "ready" and "exit", of the process itself."""

    kind: Literal["ready", "started", "progress", "part", "done", "error", "exit"]
    number: int = -1
    value: Any = None
    """Done and total, a part of the reply, the reply, or the error's text."""
