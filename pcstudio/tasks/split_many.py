"""Many scenes, or the tiles of a survey, with one inventory: on every core or on a cluster, and resumable."""

import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from pcstudio.errors import PcstudioError, UsageError
from pcstudio.formats import find_files
from pcstudio.formats.output import atomic_write, move_into_place, named_write_errors
from pcstudio.geometry.cloud import Cloud
from pcstudio.geometry.rotation import Up, up_vector
from pcstudio.models.card import model_stamp
from pcstudio.monitor import Monitor
from pcstudio.scenes import export
from pcstudio.scenes.controls import USUAL, Controls
from pcstudio.scenes.inventory import Inventory, Measured
from pcstudio.scenes.outdoors.borders import adjoining, border_of, save_strip
from pcstudio.settings.names import Unit
from pcstudio.tasks.inputs import CloudInput, ModelInput, PathLike, find_inputs, stored
from pcstudio.tasks.progress import ShowProgress, monitoring
from pcstudio.tasks.split import Splitter

SMALL_FILE = 8 << 20
"""Files up to this many bytes are split side by side. A larger one shares the cores out among its own tiles."""
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


@dataclass(frozen=True)
class SavedSplit:
    """What became of one of several scenes."""

    scene: str
    """Its name in the inventory."""
    folder: Path
    counts: dict[str, int] = field(default_factory=dict)
    """The number of objects of each class."""
    error: str | None = None


@dataclass(frozen=True)
class _Options:
    model: str | None
    up: tuple[float, ...] | None
    units: Unit | None
    controls: Controls
    device: str
    without: tuple[str, ...]
    use_labels: bool
    like: tuple[Path, ...]
    labelled: str | None
    object_files: bool | None
    reclassify: bool


@dataclass(frozen=True)
class _Piece:
    """One scene's work, for any process that sees the same disk."""

    source: Path | Cloud | np.ndarray
    folder: Path
    work: Path
    neighbours: list[str]
    options: _Options

    @property
    def record(self) -> Path:
        return self.work / f"{self.folder.name}.json"

    @property
    def done(self) -> bool:
        return self.folder.is_dir() and self.record.is_file()


def split_many(
    scenes: CloudInput | Iterable[CloudInput],
    out: str | Path,
    model: ModelInput | None = None,
    *,
    up: Up | None = None,
    units: Unit | None = None,
    separation: int = USUAL,
    smallest: int = USUAL,
    without: Iterable[str] = (),
    use_labels: bool = False,
    like: PathLike | Iterable[PathLike] = (),
    labelled: str | Path | None = None,
    object_files: bool | None = None,
    reclassify: bool = False,
    scheduler: str | None = None,
    device: str = "auto",
    progress: ShowProgress = True,
) -> list[SavedSplit]:
    """Saves each scene's `split` in a subfolder of `out`, and in `out` itself one inventory of them all.

    Folders are searched, and an object on the border of two survey tiles counts once. A scene that fails has an
    `error`, and stops no other. After an interruption the same call carries on. `labelled` names a file to write in
    each subfolder. `scheduler` is the address of a Dask cluster whose workers see the same files.
    """
    out, vector = Path(out).absolute(), None if up is None else tuple(up_vector(up).tolist())
    if labelled:
        export.check_labelled_suffix(labelled := Path(labelled))
    with stored([model] if model else []) as models, monitoring(progress) as monitor:
        saving = Path(labelled).name if labelled else None, object_files, reclassify
        off = (without,) if isinstance(without, str) else tuple(sorted(without))
        controls = Controls(separation, smallest)
        checked = tuple(
            file.absolute() for file in find_files([like] if isinstance(like, str | os.PathLike) else like)[0]
        )
        chosen = next(iter(models), None)
        options = _Options(chosen, vector, units, controls, device, off, use_labels, checked, *saving)
        _splitter.cache_clear()
        _splitter(options)
        pieces = _plan(find_inputs(scenes, monitor), out, options)
        pending = [piece for piece in pieces if not piece.done]
        if finished := len(pieces) - len(pending):
            monitor.note(f"Carrying on: {finished:,} of {len(pieces):,} scenes are split already.")
        wanted = {name for piece in pending for name in piece.neighbours}
        with _mapper(scheduler, pending) as mapper:
            _each(mapper, _cut_strip, [one for one in pieces if one.folder.name in wanted], "Reading borders", monitor)
            errors = _each(mapper, _split_piece, pending, "Splitting", monitor)
    return _gather(pieces, {piece.folder: error for piece, error in zip(pending, errors, strict=True)}, out)


def _plan(sources: Sequence[Path | Cloud | np.ndarray], out: Path, options: _Options) -> list[_Piece]:
    """The work folder is named after the files and the options, so that only the same call finds it again."""
    files = [source.absolute() if isinstance(source, Path) else None for source in sources]
    read = [file for file in (*files, *options.like) if file and file.exists()]
    stamps = [(file, (status := file.stat()).st_size, status.st_mtime_ns) for file in read]
    call = (
        stamps,
        replace(options, model=options.model and model_stamp(options.model), device=""),
        all(files) or id(sources),
    )
    work = out / f".splitting-{hashlib.sha256(ascii(call).encode()).hexdigest()[:16]}"
    names = export.scene_names([file or Path("scene") for file in files])
    pieces = [
        _Piece(file or source, out / name, work, [names[other] for other in others], options)
        for source, file, name, others in zip(sources, files, names, adjoining(files), strict=True)
    ]
    if not work.is_dir():
        export.check_folder(out)
    for piece in pieces:
        if not piece.done and piece.folder.exists() and (piece.folder.is_file() or any(piece.folder.iterdir())):
            raise UsageError(
                f"{out} already holds {piece.folder.name}, which would be overwritten; choose another folder"
            )
    with named_write_errors(out):
        work.mkdir(parents=True, exist_ok=True)
    return pieces


@contextmanager
def _mapper(scheduler: str | None, pieces: list[_Piece]) -> Iterator[Mapper]:
    if scheduler is None:
        from pcstudio.models.parallel import parallel_imap

        files = [piece.source for piece in pieces if isinstance(piece.source, Path) and piece.source.is_file()]
        yield map if any(file.stat().st_size > SMALL_FILE for file in files) else parallel_imap
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError("a scheduler needs Dask: pip install 'pcstudio[cluster]'") from None

    def on_cluster(work: Callable[[_Piece], Any], some: Sequence[_Piece]) -> Iterator[Any]:
        for piece, future in zip(some, client.map(work, list(some), pure=False), strict=True):
            try:
                yield future.result()
            except KilledWorker:
                yield f"{piece.folder.name}: every worker that tried it died, perhaps for lack of memory"

    with Client(scheduler) as client:
        yield on_cluster


def _each(mapper: Mapper, work: Callable[[_Piece], Any], pieces: list[_Piece], stage: str, monitor: Monitor) -> list:
    return [result for _, result in zip(monitor.track(stage, pieces), mapper(work, pieces), strict=True)]


@lru_cache(maxsize=1)
def _splitter(options: _Options) -> Splitter:
    labels = options.use_labels, options.like
    return Splitter(
        options.model, options.up, options.units, options.controls, options.device, options.without, *labels
    )


def _strip(work: Path, name: str) -> Path:
    return work / f"{name}.safetensors"


def _cut_strip(piece: _Piece) -> None:
    if isinstance(piece.source, Path) and not (strip := _strip(piece.work, piece.folder.name)).is_file():
        with suppress(PcstudioError):  # Its own split says what is wrong with it.
            save_strip(piece.source, strip)


def _split_piece(piece: _Piece) -> str | None:
    """Its error, if any. The subfolder appears whole or not at all, and after its record."""
    options, strips = piece.options, list(map(partial(_strip, piece.work), piece.neighbours))
    if piece.done:  # A worker died between finishing it and saying so.
        return None
    draft = piece.work / os.urandom(6).hex() / piece.folder.name
    try:
        border = border_of(piece.source, strips) if strips and isinstance(piece.source, Path) else None
        whole = replace(_splitter(options).split(piece.source, Monitor(), border).whole, name=piece.folder.name)
        labelled = draft / options.labelled if options.labelled else None
        measured = export.save(whole, draft, labelled, object_files=options.object_files, reclassify=options.reclassify)
        with named_write_errors(piece.folder):
            with atomic_write(piece.record) as record:
                record.write_text(measured.model_dump_json(), "utf-8")
            with suppress(FileNotFoundError):
                piece.folder.rmdir()
            move_into_place(draft, piece.folder)
    except PcstudioError as error:
        return str(error).replace(str(draft), str(piece.folder))
    return None


def _gather(pieces: list[_Piece], errors: dict[Path, str | None], out: Path) -> list[SavedSplit]:
    inventory, saved = Inventory(), []
    for piece in pieces:
        if error := errors.get(piece.folder):
            saved.append(SavedSplit(piece.folder.name, piece.folder, error=error))
            continue
        inventory.add(measured := Measured.model_validate_json(piece.record.read_bytes()))
        counts = Counter(sorted(str(row[1]) for row in measured.rows))
        saved.append(SavedSplit(piece.folder.name, piece.folder, dict(counts.most_common())))
    if not all(one.error for one in saved):
        export.save_tables(inventory, out)
    for work in {piece.work for piece in pieces}:
        shutil.rmtree(work)
    return saved
