"""What a coordinate system says of a file's units and its up axis."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.units import DEGREES, metres_in, unit_name
from pcstudio.settings.names import SignedAxis

# GeoTIFF keys.
MODEL_TYPE, GEOGRAPHIC_CRS, PROJECTED_CRS, LINEAR_UNIT, VERTICAL_CRS, VERTICAL_UNIT = 1024, 2048, 3072, 3076, 4096, 4099
GEOGRAPHIC, GEOCENTRIC = 2, 3
UNIT_CODES = {9001: "m", 9002: "ft", 9003: "us-ft", 9036: "km", 1025: "mm", 1033: "cm"}
EPSG_CODES = range(1024, 32767)
WKT_RECORD = 2112
LOCAL = "Local coordinates"
MAP_OFFSET = 10_000


class System(NamedTuple):
    """The parts of a Cloud that a coordinate system gives."""

    unit: str | None = None
    height_unit: str | None = None
    up: SignedAxis | None = None
    wkt: str = ""

    def applied_to(self, cloud: Cloud) -> Cloud:
        """The cloud with each part that this system states."""
        cloud = replace(cloud, **{name: value for name, value in self._asdict().items() if value})
        return replace(cloud, height_unit=None) if cloud.height_unit == cloud.unit else cloud


@lru_cache(maxsize=64)
def parse_system(definition: str) -> System:
    """From WKT or an EPSG code; nothing for a system that PROJ does not know."""
    if not (definition := definition.strip("\0'\" \r\n")):
        return System()
    import pyproj

    with suppress(pyproj.exceptions.CRSError):
        system = pyproj.CRS(definition)
        if axes := system.axis_info:
            units = [unit_name(axis.unit_conversion_factor) for axis in axes]
            up: SignedAxis | None = "-z" if axes[-1].direction == "down" else "z"
            if system.is_geocentric or (system.is_engineering and len(axes) == 2):
                up = None
            wkt = definition if "[" in definition else system.to_wkt("WKT1_GDAL") or system.to_wkt()
            if len(axes) == 1:
                return System(None, units[0], up)
            return System(DEGREES if system.is_geographic else units[0], units[2] if units[2:] else None, up, wkt)
    return System()


def las_system(records: Sequence[Any], point: Sequence[float]) -> System:
    """From WKT, with GeoTIFF keys for what that leaves open. `point` is any of the file's points."""
    texts = (record.string for record in records if record.record_id == WKT_RECORD and hasattr(record, "string"))
    keys = {key.id: key.value_offset for record in records for key in getattr(record, "geo_keys", ())}
    stated = parse_system(next(texts, ""))
    if not stated.unit:
        stated = _horizontal_from_keys(keys)
    vertical = _coded(keys, VERTICAL_CRS)
    height_unit = stated.height_unit or UNIT_CODES.get(keys.get(VERTICAL_UNIT, 0)) or vertical.height_unit
    # Scanners and phones write LAS in any pose, but map coordinates are upright even with no system named.
    on_a_map = min(abs(point[0]), abs(point[1])) > MAP_OFFSET > abs(point[2])
    return stated._replace(height_unit=height_unit, up=vertical.up or stated.up or ("z" if on_a_map else None))


def wkt_of(cloud: Cloud) -> str:
    """A definition that states the cloud's units, made up as a local system if it has no other; "" with no unit."""
    if cloud.unit is None:
        return cloud.wkt
    wkt = cloud.wkt or (parse_system("EPSG:4326").wkt if cloud.unit == DEGREES else "")
    if not wkt:
        wkt = f'LOCAL_CS["{LOCAL}",LOCAL_DATUM["{LOCAL}",32767],{_unit(cloud.unit)},AXIS["X",EAST],AXIS["Y",NORTH]]'
    if cloud.height_unit and not parse_system(wkt).height_unit:
        height = f'VERT_CS["height",VERT_DATUM["unknown",2005],{_unit(cloud.height_unit)},AXIS["Up",UP]]'
        if parse_system(compound := f'COMPD_CS["{cloud.crs or LOCAL}",{wkt},{height}]').unit:
            return compound
    return wkt


def _unit(name: str) -> str:
    return f'UNIT["{name}",{metres_in(name)!r}]'


def _horizontal_from_keys(keys: dict[int, int]) -> System:
    model = keys.get(MODEL_TYPE)
    if model == GEOCENTRIC:
        return System("m")
    if model == GEOGRAPHIC or (model is None and GEOGRAPHIC_CRS in keys and PROJECTED_CRS not in keys):
        return _coded(keys, GEOGRAPHIC_CRS)._replace(unit=DEGREES, up="z")
    system = _coded(keys, PROJECTED_CRS)
    if (unit := UNIT_CODES.get(keys.get(LINEAR_UNIT, 0), system.unit)) == system.unit:
        return system
    # The unit key overrides the system's own unit, so its definition no longer fits the coordinates.
    return System(unit, up="z" if PROJECTED_CRS in keys else None)


def _coded(keys: dict[int, int], key: int) -> System:
    return parse_system(f"EPSG:{keys[key]}") if keys.get(key, 0) in EPSG_CODES else System()
