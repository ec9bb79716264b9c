from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pcstudio.cli.options import Flag
from pcstudio.cli.per_file import Record, files_in, print_record
from pcstudio.errors import ReadError


def info(*paths: Path, as_json: Annotated[Flag, Parameter(name="--json")] = False) -> int:
    """Describe point cloud and mesh files, in their own coordinates.

    Parameters
    ----------
    paths
        Files, or folders to search.
    as_json
        Print a JSON object a line.
    """
    failed = False
    for path in files_in(paths):
        record = {"file": str(path)} | _facts(path)
        failed |= "error" in record
        print_record(record, as_json, _describe)
    return int(failed)


def _facts(path: Path) -> Record:
    from pcstudio.formats import read

    try:
        cloud = read(path)
    except ReadError as error:
        return {"error": str(error)}
    return {
        "kind": "points" if cloud.faces is None else "mesh",
        "points": len(cloud.points),
        "min": [float(column.min()) for column in cloud.points.T],
        "max": [float(column.max()) for column in cloud.points.T],
        "has_normals": cloud.normals is not None,
        "has_colors": cloud.colors is not None,
        "has_intensity": cloud.intensity is not None,
        "dropped": cloud.dropped,
        "invalid": cloud.invalid,
        "fields": list(cloud.fields),
        "unit": cloud.unit,
        "height_unit": cloud.height_unit,
        "crs": cloud.crs or None,
        "up": cloud.up,
    }


def _describe(record: Record) -> str:
    size = " x ".join(f"{high - low:.4g}" for low, high in zip(record["min"], record["max"], strict=True))
    parts = [f"{record['points']:,} {'points' if record['kind'] == 'points' else 'mesh vertices'}", size]
    parts[-1] += f" {record['unit']}" if record["unit"] else ""
    parts += [name for name in ("normals", "colors", "intensity") if record[f"has_{name}"]]
    phrases = {
        "height_unit": "heights in {}",
        "crs": "{}",
        "up": "{} up",
        "dropped": "{:,} not finite and dropped",
        "invalid": "{:,} marked invalid and left out",
    }
    parts += [phrase.format(record[key]) for key, phrase in phrases.items() if record[key]]
    return ", ".join(parts) + (f"; fields: {', '.join(record['fields'])}" if record["fields"] else "")
