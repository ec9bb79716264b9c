"""Every architecture, by the name that cards and commands use."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from pcstudio.models.architecture import Architecture
from pcstudio.models.dagcn.architecture import DagcnSettings
from pcstudio.models.indoor.architecture import IndoorSettings
from pcstudio.models.moment.architecture import MomentSettings
from pcstudio.models.outdoor.architecture import OutdoorSettings
from pcstudio.models.riae.architecture import RiaeSettings

ARCHITECTURES: dict[str, Architecture] = {
    "moment": MomentSettings(),
    "riae": RiaeSettings(),
    "dagcn": DagcnSettings(),
    "indoor": IndoorSettings(),
    "outdoor": OutdoorSettings(),
}
"""Each with its default settings."""


def _registered(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if (kind := str(value.get("kind"))) not in ARCHITECTURES:
        raise ValueError(f"it is {kind!r}, and this pcstudio knows {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[kind].model_validate(value)


AnyArchitecture = Annotated[SerializeAsAny[Architecture], BeforeValidator(_registered)]
"""The type of a stored field that holds a registered architecture."""
