"""A table of polygons as a GeoPackage, for GIS programs."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.raw import write

from pcstudio.formats.output import atomic_write


class Layer(NamedTuple):
    """A row a polygon."""

    polygons: Sequence[bytes]
    """As WKB."""
    columns: Mapping[str, np.ndarray]
    wkt: str
    """The coordinate system, if any."""


def write_geopackage(path: Path, name: str, layers: Sequence[Layer]) -> None:
    """The layers after the first have a number behind their name."""
    with atomic_write(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        for number, (polygons, columns, wkt) in enumerate(layers, 1):
            rows = np.array(polygons, object), list(columns.values()), list(columns)
            options = {"layer": f"{name}_{number}" if number > 1 else name, "crs": wkt or None}
            try:
                write(str(draft), *rows, geometry_type="Polygon", dataset_options={"VERSION": "1.2"}, **options)
            except (DataSourceError, DataLayerError) as error:
                raise OSError(str(error)) from None
