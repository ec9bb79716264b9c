"""A cloud's unit, up axis and coordinate system as comments, since PLY has no other place for them."""

import re
from typing import cast

from pcstudio.formats.columns import UNIT_NAMES
from pcstudio.formats.crs import System, parse_system
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.units import METRES
from pcstudio.settings.names import SignedAxis

LONGEST_COMMENT = 200  # other programs' readers have buffers of as little as 1,024 bytes a line
SPELLED = {"meter": "m", "metre": "m", "foot": "ft", "inch": "in", "inches": "in"}
SPELLED |= {f"{prefix}{end}": f"{prefix[0]}m" for prefix in ("centi", "milli") for end in ("meter", "metre")}
SPELLED |= {f"{word}s": unit for word, unit in SPELLED.items()} | UNIT_NAMES | {name: name for name in METRES}


def system_comments(cloud: Cloud) -> list[str]:
    """The comments from which `stated_system` gives the cloud's own again."""
    stated = {"unit": cloud.unit, "height_unit": cloud.height_unit, "up": cloud.up}
    wkt = " ".join(cloud.wkt.split())
    pieces = [f"crs {wkt[at : at + LONGEST_COMMENT]}" for at in range(0, len(wkt), LONGEST_COMMENT)]
    return [*(f"{name} {value}" for name, value in stated.items() if value), *pieces]


def stated_system(header: str) -> System:
    """What a header's comments state, in our spelling or as in "Units: millimeters" and "Vertical Axis: z"."""

    if "comment" not in header and "obj_info" not in header:
        return System()

    def stated(key: str, value: str) -> str:
        found = re.search(rf"(?im)^(?:comment|obj_info) +(?:{key}) *[:= ] *({value})[ \t\r]*$", header)
        return found[1].lower() if found else ""

    def unit(key: str) -> str | None:
        word = stated(key, r"[a-z-]+|(?=0*\.?0*[1-9])\d{1,9}\.\d{1,20} m")
        return word if " " in word else SPELLED.get(word)

    system = parse_system("".join(re.findall(r"(?m)^comment crs:? ([^\r\n]*)", header)))
    up = cast("SignedAxis", stated("up|up[ _]axis|vertical[ _]axis", "[-+]?[xyz]").lstrip("+"))
    return System(unit("units?") or system.unit, unit("height_unit") or system.height_unit, up or system.up, system.wkt)
