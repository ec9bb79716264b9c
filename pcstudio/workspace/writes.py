"""Files that the inference process is writing for the user. The window shows them, and does not close on them."""

from collections.abc import Callable

from pcstudio.inference.client import Client
from pcstudio.inference.messages import Request
from pcstudio.workspace.signal import Signal


class Write:
    """One export, sort or save, from the user's asking until it has ended in whatever way."""

    def __init__(self, title: str, client: Client, complain: Callable[[str], object]) -> None:
        self.title = title
        self.active = True
        self.progressed: Signal[[int, int]] = Signal()
        self.ended: Signal[[]] = Signal()
        self.failed = False
        self._client = client
        self._complain = complain
        self._calls: list[int] = []

    def send[R](self, request: Request[R], done: Callable[[R], object]) -> None:
        """Does nothing if the write has been cancelled meanwhile."""

        def finish(reply: R) -> None:
            done(reply)
            self.end()

        if self.active:
            self._calls = [self._client.send(request, finish, self.fail, on_progress=self.progressed.emit, writes=True)]

    def fail(self, text: str) -> None:
        """Ends it with this message."""
        self.failed = True
        self._complain(text)
        self.end()

    def end(self) -> None:
        """Cancels it, if it is still under way. Files that are whole stay."""
        self._client.withdraw(*self._calls)
        if self.active:
            self.active = False
            self.ended.emit()


class Writes:
    """The writes under way."""

    def __init__(self, client: Client, complain: Callable[[str], object]) -> None:
        self.active: list[Write] = []
        self.begun: Signal[[Write]] = Signal()
        self._client = client
        self._complain = complain

    def begin(self, title: str) -> Write:
        """`title` is what the status bar shows, such as "Writing room.las"."""
        self.active.append(write := Write(title, self._client, self._complain))
        write.ended.connect(lambda: self.active.remove(write))
        self.begun.emit(write)
        return write
