"""Writing results out: JSON for the window, CSV for a spreadsheet, and one HTML page that needs no other file."""

from collections.abc import Iterable
from html import escape
from pathlib import Path, PurePosixPath

from pcstudio.evaluation import tables
from pcstudio.evaluation.charts import confusion_chart, line_chart, study_chart
from pcstudio.evaluation.figures import (
    GalleryFigure,
    StudyFigure,
    confusion_figures,
    curve_figures,
    gallery_figures,
    robustness_figures,
)
from pcstudio.evaluation.history import History, read_history, study_histories
from pcstudio.evaluation.results import REPORT_FILE, RESULT_FILE, Evaluation, StudyResult
from pcstudio.formats.output import atomic_write
from pcstudio.formats.table import write_csv
from pcstudio.settings.base import Settings
from pcstudio.settings.names import SHIPPED_MODELS

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --muted: #78808c; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; } h2 { font-size: 1.15rem; margin-top: 2.2rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--line); text-align: right; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
li, figcaption, code { color: var(--muted); } code { overflow-wrap: anywhere; }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; } figure { margin: 0; }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(9rem, 1fr)); gap: 1.2rem 1rem; }
.gallery figure { text-align: center; font-size: .85rem; overflow-wrap: anywhere; } .gallery img { width: 7.5rem; }
svg { max-width: 100%; height: auto; font-size: 11px; fill: currentColor; }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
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
    body += _curves(
        [
            (model.name, read_history(Path(model.model)))
            for model in evaluation.models
            if model.model not in SHIPPED_MODELS
        ]
    )
    if curves := evaluation.models[0].curves:
        sheets["robustness"] = tables.robustness_table(evaluation)
        body += [
            _heading(f"Accuracy on damaged objects ({curves[0].protocol}, {curves[0].count} objects)"),
            _figures([(figure.y_label, line_chart(figure)) for figure in robustness_figures(evaluation)]),
        ]
    matrices = [(one.title.partition(", ")[2], confusion_chart(one)) for one in confusion_figures(evaluation)]
    body += [_heading("Confusion: a row a true class, a column an answer"), _figures(matrices)]
    for gallery in gallery_figures(evaluation):
        body += [_heading(f"{gallery.title}: true class → answer"), _gallery(gallery)]
    body += [_heading("By class"), _table(classes)]
    if "modelnet40" in evaluation.name.lower():
        body += [
            _heading("Published on the official ModelNet40 files (Liu et al. 2023; Zhou et al. 2024)"),
            _table(PUBLISHED),
        ]
    _write(folder, evaluation, sheets, _page(_title(evaluation), body, evaluation.command))


def write_study(study: StudyResult, folder: Path) -> None:
    """The report, summary.csv and result.json."""
    table = tables.study_table(study)
    body = [_table(table), _notes((study.caption, *study.notes))]
    if (figure := StudyFigure("Study", study)).bars():
        body += [study_chart(figure), *_curves(study_histories(study, folder))]
    _write(folder, study, {"summary": table}, _page(study.title, body, study.command))


def _title(evaluation: Evaluation) -> str:
    """The window names a run after its data set, which the title then need not repeat."""
    names = " and ".join(model.name for model in evaluation.models)
    if len(evaluation.models) == 1 and f" on {evaluation.name} " in f"{names} ":
        return names
    return f"{names}{', scored' * (' on ' in names)} on {evaluation.name}"


def _curves(runs: list[tuple[str, History]]) -> list[str]:
    """Of those that are runs."""
    figures = curve_figures([(name, run) for name, run in runs if run.steps])
    charts = [(figure.y_label, line_chart(figure)) for figure in figures if figure.series]
    return [_heading("Training"), _figures(charts)] if charts else []


def _gallery(gallery: GalleryFigure) -> str:
    figures = (
        f'<figure><img alt="" src="data:image/png;base64,{escape(one.picture)}">'
        f"{_each('div', [f'{one.label} → {one.answer}, {one.confidence:.0%}'])}"
        f"{_each('figcaption', [PurePosixPath(one.key).name])}</figure>"
        for one in gallery.mistakes
    )
    return f'<div class="gallery">{"".join(figures)}</div>'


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
            f"""<meta http-equiv="Content-Security-Policy" content="{_POLICY}">""",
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
