"""Options that several commands take."""

from typing import Annotated, Any

from cyclopts import Parameter

from pcstudio.settings.names import DataUp, SignedAxis, Unit

Flag = Annotated[bool, Parameter(negative="")]
Dataset = Annotated[str, Parameter(help="A data set's folder or file, or demo for a small generated one.")]
Device = Annotated[str, Parameter(help="auto, cpu, cuda, cuda:1 or mps.")]
Up = Annotated[
    DataUp | None, Parameter(help="The data set's up axis, where its own is wrong.", allow_leading_hyphen=True)
]
UpAxis = Annotated[SignedAxis | None, Parameter(allow_leading_hyphen=True)]
Units = Annotated[Unit | None, Parameter(help="The unit of files that state none.")]
Classes = Annotated[str, Parameter(help="Only these classes, as in chair,table.", show_default=False)]
PerClass = Annotated[
    int | None, Parameter(help="At most so many objects of a class in each split; always the same ones.")
]
Recipe = Annotated[
    str | None, Parameter(help="tuned (the default), paper, long, fine-tune, or a JSON file of settings.")
]
Without = Annotated[
    str, Parameter(help="Classes that cannot occur, and so are never answered: a,b,c.", show_default=False)
]
Epochs = Annotated[int | None, Parameter(help="Passes over the training objects.")]
Assignments = Annotated[
    tuple[str, ...],
    Parameter(name="--set", negative="", help="name=value, for any setting of the recipe or the model; repeatable."),
]
TensorBoard = Annotated[Flag, Parameter(help="Also write the curves as TensorBoard events.")]
Queue = Annotated[bool, Parameter(help="Wait for other jobs on the same device.")]
Quiet = Annotated[Flag, Parameter(help="Show no progress.")]


def names_in(listed: str) -> list[str]:
    """Of an option such as `--without a,b`."""
    return [name.strip() for name in listed.split(",") if name.strip()]


def changes_of(assignments: tuple[str, ...], epochs: int | None) -> dict[str, Any]:
    """The settings that --set and --epochs change."""
    from pcstudio.settings.recipe import parse_changes

    return parse_changes(assignments) | ({} if epochs is None else {"epochs": epochs})
