import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pcstudio.cli.options import Device, Flag, Units, UpAxis, Without, names_in
from pcstudio.cli.per_file import Record, files_in, print_record
from pcstudio.settings.names import DEFAULT_MODEL


def classify(
    *paths: Path,
    model: str = DEFAULT_MODEL,
    up: UpAxis = None,
    units: Units = None,
    without: Without = "",
    csv: Path | None = None,
    embeddings: Path | None = None,
    sort_into: Path | None = None,
    as_json: Annotated[Flag, Parameter(name="--json")] = False,
    device: Device = "auto",
) -> int:
    """Print each file's class.

    Parameters
    ----------
    paths
        Files, or folders to search.
    model
        A shipped model's name, a model folder or a run folder.
    up
        The axis that points up, where that is known.
    csv
        Also write the results to this file.
    embeddings
        Also write the embeddings to this NPZ file.
    sort_into
        Also copy each file into a subfolder of this folder, named after its class.
    as_json
        Print a JSON object a line.
    """
    from pcstudio.tasks.results import Classifications, require_csv_replaceable, require_embeddings_replaceable

    if csv:
        require_csv_replaceable(csv)
    if embeddings:
        require_embeddings_replaceable(embeddings)
    files = files_in(paths)

    from pcstudio.models.folder import load_model
    from pcstudio.models.memory import reuse_freed_memory
    from pcstudio.tasks.classify import classify_each, device_for
    from pcstudio.tasks.progress import monitoring

    reuse_freed_memory()
    results, failures = Classifications(model=model), []
    # On a terminal the lines are their own progress.
    with monitoring(not sys.stdout.isatty()) as monitor:
        loaded = load_model(model, device_for(len(files), device)).without(names_in(without))
        for result in classify_each(files, loaded, up, units, monitor):
            print_record(result.as_dict(), as_json, _describe)
            sys.stdout.flush()
            result.embedding = result.embedding if embeddings else None
            results.append(result)
        if csv:
            results.save_csv(csv)
        if embeddings:
            results.save_embeddings(embeddings)
        if sort_into:
            failures = results.sort_into(sort_into, monitor).failures
    for failure in failures:
        print(f"Not copied: {failure}", file=sys.stderr)
    return int(bool(failures) or any(result.error for result in results))


def _describe(record: Record) -> str:
    if record.get("scene"):
        return "looks like a scene, not one object; `pcstudio split` finds the objects in it"
    answer = f"{record['label']} {min(record['confidence'], 0.99):.0%}"
    answer = f"unsure (best guess: {answer})" if record["unsure"] else answer
    answer += ", without the floor under it" * record.get("support", False)
    if up := record.get("predicted_up"):
        answer += f", stood on its predicted up ({', '.join(f'{part + 0:.2g}' for part in up)})"
    return answer + (f"; try --model {record['suggestion']}" if "suggestion" in record else "")
