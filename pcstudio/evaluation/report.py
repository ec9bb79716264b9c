"""Writing results out: JSON for the window, CSV for a spreadsheet, and one HTML page that needs no other file."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from pcstudio.evaluation import tables
from pcstudio.evaluation.charts import confusion_chart, curve_chart
from pcstudio.evaluation.results import DAMAGE_TITLES, REPORT_FILE, RESULT_FILE, Evaluation, StudyResult
from pcstudio.formats.output import atomic_write
from pcstudio.formats.table import write_csv
from pcstudio.settings.base import Settings

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --muted: #78808c; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.15rem; margin-top: 2.2rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--line); text-align: right; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
li, figcaption, code { color: var(--muted); } code { overflow-wrap: anywhere; }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; } figure { margin: 0; }
svg { max-width: 100%; height: auto; font-size: 11px; fill: currentColor; }
"""
PUBLISHED = tables.Table(
    ["Method", "z/z %", "z/SO3 %", "SO3/SO3 %"],
    [
        ["riae", "90.84", "90.84", "90.84"],
        ["ELGANet-U", "88.70", "88.70", "88.70"],
        ["PPF-FoldNet", "54.66", "54.66", "54.66"],
        ["PointGLR", "92.14", "14.34", "65.32"],
        ["FoldingNet", "88.40", "14.18", "41.13"],
        ["DGCNN, supervised", "92.2", "20.6", "81.1"],
        ["dagcn", "93.3", "", ""],
    ],
)


def write_evaluation(evaluation: Evaluation, folder: Path) -> None:
    """The report, a CSV file a table, and result.json."""
    summary, classes = tables.summary_table(evaluation), tables.class_table(evaluation)
    sheets = {"summary": summary, "classes": classes, "objects": tables.object_table(evaluation)}
    body = [_table(summary), _notes(evaluation.notes)]
    if curves := evaluation.models[0].curves:
        sheets["robustness"] = tables.robustness_table(evaluation)
        charts = [(DAMAGE_TITLES[curve.damage], curve_chart(evaluation, curve.damage)) for curve in curves]
        body += [
            _heading(f"Accuracy on damaged objects ({curves[0].protocol}, {curves[0].count} objects)"),
            _figures(charts),
        ]
    matrices = [
        (f"{model.name}, {protocol}", confusion_chart(evaluation, outcome))
        for model in evaluation.models
        for protocol, outcome in model.outcomes.items()
        if protocol != "SO3/SO3" or "z/SO3" not in model.outcomes
    ]
    body += [_heading("Confusion: a row a true class, a column an answer"), _figures(matrices)]
    body += [_heading("By class"), _table(classes)]
    if "modelnet40" in evaluation.name.lower():
        body += [
            _heading("Published on the official ModelNet40 files (Liu et al. 2023; Zhou et al. 2024)"),
            _table(PUBLISHED),
        ]
    title = f"{' and '.join(model.name for model in evaluation.models)} on {evaluation.name}"
    _write(folder, evaluation, sheets, _page(title, body, evaluation.command))


def write_study(study: StudyResult, folder: Path) -> None:
    """The report, summary.csv and result.json."""
    table = tables.study_table(study)
    notes = (study.caption, *study.notes)
    _write(folder, study, {"summary": table}, _page(study.title, [_table(table), _notes(notes)], study.command))


def _write(folder: Path, result: Settings, sheets: dict[str, tables.Table], page: str) -> None:
    for name, table in sheets.items():
        write_csv(folder / f"{name}.csv", *table)
    for name, text in ((REPORT_FILE, page), (RESULT_FILE, result.model_dump_json())):
        with atomic_write(folder / name) as draft:
            draft.write_text(text, "utf-8")


def _page(title: str, body: list[str], command: str) -> str:
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
            *body,
            f"{_heading('Made by')}<p><code>{escape(command)}</code></p></html>",
        ]
    )


def _heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _table(table: tables.Table) -> str:
    rows = [_each("th", table.header), *(_each("td", row) for row in table.rows)]
    return "<table>" + "\n".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _notes(notes: Iterable[str]) -> str:
    return f"<ul>{_each('li', notes)}</ul>"


def _figures(charts: list[tuple[str, str]]) -> str:
    figures = (f"<figure>{_each('figcaption', [caption])}{svg}</figure>" for caption, svg in charts)
    return f'<div class="figures">{"".join(figures)}</div>'
