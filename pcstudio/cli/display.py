"""Showing a job in the terminal: bars and notes on standard error, tables on standard output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bars
from rich.table import Column, Table
from rich.text import Text

from pcstudio.evaluation import tables
from pcstudio.settings.events import Begun, Event, Progress, State, Step, describe, duration


def _console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


@contextmanager
def show_events(quiet: bool) -> Iterator[Callable[[Event], None]]:
    if quiet:
        yield lambda event: None
        return
    console = _console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(24), TaskProgressColumn()
    bars = Bars(
        *columns,
        TextColumn("{task.fields[detail]}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=2,
        redirect_stdout=False,
    )
    training, stage = (bars.add_task("", detail="", visible=False) for _ in range(2))

    def show(event: Event) -> None:
        match event:
            case Progress():
                going = event.done < event.total
                bars.reset(
                    stage, description=event.stage, completed=event.done, total=event.total, visible=going, detail=""
                )
            case Begun():
                bars.reset(training, description="Training", completed=int(event.epoch), total=event.epochs, detail="")
                bars.update(training, visible=True)
            case Step():
                detail = f"loss {event.losses['total']:.3f}  {event.objects_per_second:.0f} objects/s"
                bars.update(training, completed=event.epoch, detail=f"{detail}  {duration(event.seconds_left)} left")
        # How the job ended is the command's own last word.
        if (line := describe(event)) and not (isinstance(event, State) and event.status != "queued"):
            console.print(line, soft_wrap=True)

    with bars:
        yield show


def print_table(table: tables.Table) -> None:
    columns = (Column(Text(title), justify="right" if at else "left") for at, title in enumerate(table.header))
    shown = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for row in table.rows:
        shown.add_row(*map(Text, row))
    console = _console(stderr=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(shown)
