import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from pcstudio.cli.options import Device, Flag
from pcstudio.cli.per_file import Record, files_in, print_record
from pcstudio.errors import PcstudioError, UsageError
from pcstudio.settings.names import DEFAULT_MODEL, Axis

if TYPE_CHECKING:
    from pcstudio.geometry.prepare import PreparedCloud
    from pcstudio.models.model import Model

FILES_A_ROUND = 64
COLUMNS = ("file", "label", "confidence", "unsure", "scene", "error")


def classify(
    *paths: Path,
    model: str = DEFAULT_MODEL,
    up: Axis | None = None,
    csv: Path | None = None,
    as_json: Annotated[Flag, Parameter(name="--json")] = False,
    device: Device = "auto",
) -> int:
    """Print each file's class.

    Parameters
    ----------
    paths
        Files, or folders to search.
    model
        moment, riae, dagcn, a model folder or a run folder.
    up
        The axis that points up, where that is known.
    csv
        Also write the results to this file.
    as_json
        Print a JSON object a line.
    """
    files = files_in(paths)
    if csv and csv.exists() and (csv.is_dir() or any(file.exists() and csv.samefile(file) for file in files)):
        raise UsageError(f"--csv {csv} is a folder or one of the files to classify: choose another name")

    from pcstudio.formats.table import write_csv
    from pcstudio.models.folder import load_model
    from pcstudio.models.memory import reuse_freed_memory

    reuse_freed_memory()
    records: list[Record] = []
    counting = sys.stderr.isatty() and not sys.stdout.isatty()
    for record in _classified(files, load_model(model, device), up):
        records.append(record)
        print_record(record, as_json, _describe)
        if counting:
            print(f"\r{len(records):,} of {len(files):,}", end="\n" * (len(records) == len(files)), file=sys.stderr)
    if csv:
        write_csv(csv, COLUMNS, ([record.get(column) for column in COLUMNS] for record in records))
    return int(any("error" in record for record in records))


def _classified(files: list[Path], model: "Model", up: Axis | None) -> Iterator[Record]:
    from pcstudio.formats import read
    from pcstudio.models import kernels
    from pcstudio.models.parallel import parallel_map
    from pcstudio.scenes import looks_like_scene

    def load(path: Path) -> "tuple[PreparedCloud | None, Record]":
        try:
            cloud = read(path)
            return model.prepare(cloud), {"scene": True, "unsure": True} if looks_like_scene(cloud) else {}
        except PcstudioError as error:
            return None, {"error": str(error)}

    if len(files) >= kernels.WORTH_LOADING:
        kernels.expect(len(files))
    for start in range(0, len(files), FILES_A_ROUND):
        paths = files[start : start + FILES_A_ROUND]
        loaded = parallel_map(load, paths)
        predictions = iter(model.predict([shape for shape, _ in loaded if shape], up))
        for path, (shape, notes) in zip(paths, loaded, strict=True):
            yield {"file": str(path)} | (asdict(next(predictions)) if shape else {}) | notes
        sys.stdout.flush()


def _describe(record: Record) -> str:
    if record.get("scene"):
        return "looks like a scene, not one object; `pcstudio split` finds the objects in it"
    answer = f"{record['label']} {min(record['confidence'], 0.99):.0%}"
    return f"unsure (best guess: {answer})" if record["unsure"] else answer
