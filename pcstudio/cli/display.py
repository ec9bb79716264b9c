"""Showing a task in the terminal: bars and notes on standard error, results on standard output."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pcstudio.evaluation import tables
from pcstudio.evaluation.results import REPORT_FILE, Evaluation, StudyResult
from pcstudio.jobs.folder import JobFolder
from pcstudio.jobs.worker import pause_on_interrupt
from pcstudio.models.memory import reuse_freed_memory
from pcstudio.monitor import Monitor
from pcstudio.settings.job import MODEL_FOLDER
from pcstudio.tasks.progress import ProgressBars
from pcstudio.tasks.running import leads


@contextmanager
def job_monitor(quiet: bool, pausable: bool = True) -> Iterator[Monitor]:
    """Gives this process over to a job: freed memory is kept for it, and Ctrl+C asks it to pause."""
    reuse_freed_memory()
    with (
        closing(ProgressBars()) as bars,
        pause_on_interrupt() if pausable else nullcontext(lambda: None) as interrupted,
    ):
        yield Monitor(*([] if quiet else [bars]), request=interrupted)


def print_results(folder: JobFolder) -> None:
    """Of a job that has ended."""
    if not leads():
        return
    if (kind := folder.job().kind) == "train":
        print(folder.path / MODEL_FOLDER)
    elif kind == "study" and (study := folder.result(StudyResult)):
        print_table(tables.study_table(study))
        print(study.caption)
    elif evaluation := folder.result(Evaluation):
        print_evaluation(evaluation, as_json=False)
    print_report_path(folder)


def print_report_path(folder: JobFolder) -> None:
    """If the job wrote a report."""
    if (folder.path / REPORT_FILE).is_file():
        print(f"Report: {folder.path / REPORT_FILE}", file=sys.stderr)


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    """As tables, or as a JSON line a model."""
    if as_json:
        for model in evaluation.models:
            scores = {p: o.model_dump(exclude={"predictions", "confidences"}) for p, o in model.outcomes.items()}
            print(json.dumps({p: score | {"trained_with": model.trained_with} for p, score in scores.items()}))
        return
    for table in (tables.class_table(evaluation), tables.robustness_table(evaluation)):
        if table.rows:
            print_table(table)
            print()
    print_table(tables.summary_table(evaluation))


def print_table(table: tables.Table) -> None:
    """The cells as plain text, never as markup."""
    columns = (Column(Text(title), justify="right" if at else "left") for at, title in enumerate(table.header))
    shown = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for row in table.rows:
        shown.add_row(*map(Text, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(shown)
