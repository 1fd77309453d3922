"""The `--out` folder. An earlier run in it is never overwritten, and no result is half there."""

import errno
import os
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verimeans.errors import InputError

if TYPE_CHECKING:
    from verimeans.kmeans import KMeansSchedule
    from verimeans.session import Session
    from verimeans.tables import Table

CENTERS = "centers.csv"
LABELS = "labels.csv"
SESSION = "session.toml"
TRANSCRIPT = "run.transcript"
_RUN_FILES = (TRANSCRIPT, SESSION, CENTERS, LABELS, "labels-[0-9]*.csv")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class RunFolder:
    """Where one run's files go."""

    path: Path

    @property
    def transcript(self) -> Path:
        return self.path / TRANSCRIPT

    @property
    def session(self) -> Path:
        return self.path / SESSION

    @property
    def finished(self) -> bool:
        """Whether it holds a whole result. The centres are written last."""
        return (self.path / CENTERS).exists()

    def audit_command(self) -> str:
        """The command line that audits this run."""
        files = [str(self.transcript), "--session", str(self.session)]
        return shlex.join(["verimeans", "audit", *files])

    def write_result(
        self, schedule: "KMeansSchedule", tables: Sequence["Table"], labels: Sequence[Any]
    ) -> None:
        """`finish`, for tables whose labels are at hand."""
        from verimeans.tables import write_labels

        pairs = zip(tables, labels, strict=True)
        self.finish(schedule, [partial(write_labels, table=t, labels=found) for t, found in pairs])

    def finish(
        self, schedule: "KMeansSchedule", label_writers: Sequence[Callable[[Path], object]]
    ) -> None:
        """Write what is missing of the result, the centres last. Each file is whole or absent.

        One writer makes `labels.csv`, and several make `labels-1.csv` and so on.
        """
        from verimeans.tables import write_centers

        for number, write in enumerate(label_writers, 1):
            path = self.path / (LABELS if len(label_writers) == 1 else f"labels-{number}.csv")
            if not path.exists():
                write(path)
        if not self.finished:
            names = [column.name for column in schedule.settings.columns]
            write_centers(self.path / CENTERS, names, schedule.centers)


@contextmanager
def new_folder(path: str | os.PathLike[str], extras: Sequence[str] = ()) -> Iterator[RunFolder]:
    """For a run that cannot resume. Its files appear in `path` if the block ends without error.

    Enter it before the work: it refuses an earlier run's folder, or one that cannot be written.
    `extras` names the files that the block will write beside a run's usual ones.
    """
    target, names = _named(path), [*_RUN_FILES, *extras]
    _refuse_earlier_run(target, names)
    with _blaming(target, only=_NO_ROOM), _made(target), _staged(target) as stage:
        yield RunFolder(stage)
        _refuse_earlier_run(target, names)


@contextmanager
def party_folder(path: str | os.PathLike[str], session: "Session") -> Iterator[RunFolder]:
    """For a real party: a new folder with the session in it, or one that this session left.

    No other process can enter it meanwhile. If no run begins in a new one, it is left free for a
    corrected session.
    """
    from verimeans.runner.journal import exclusive

    folder = RunFolder(_named(path))
    with exclusive(folder.transcript):
        for name in () if folder.transcript.exists() else (CENTERS, LABELS):
            if (folder.path / name).exists():
                raise InputError(f"{path} holds a {name} of another run. Choose another --out.")
        new = not folder.session.exists()
        if new:
            _refuse_earlier_run(folder.path)
        elif session.load(folder.session).id != session.id:
            raise InputError(f"{path} holds a run of another session. Choose another --out.")
        with _made(folder.path), _staged(folder.path) as stage:
            if new:
                session.save(stage / SESSION)
        try:
            yield folder
        finally:
            if new and not folder.transcript.exists():
                folder.session.unlink(missing_ok=True)


def _named(path: str | os.PathLike[str]) -> Path:
    if not os.fspath(path):
        raise InputError("--out is empty. Name a folder.")
    return Path(path)


def _refuse_earlier_run(folder: Path, patterns: Sequence[str] = _RUN_FILES) -> None:
    for pattern in patterns:
        for file in folder.glob(pattern):
            raise InputError(
                f"{folder} already holds {file.name}, and an earlier run is never overwritten. "
                "Choose another --out, or move that run away."
            )


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make the folder and its parents, and remove them again if the block fails."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and --out takes a folder. Choose another name.")
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        with _blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in missing:
            with suppress(OSError):
                path.rmdir()
        raise


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files then all move into `folder`, the centres last."""
    with _blaming(folder):
        scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=folder)
    with scratch as stage, ExitStack() as undo:
        yield Path(stage)
        for file in sorted(Path(stage).iterdir(), key=lambda file: file.name == CENTERS):
            if not (folder / file.name).exists():
                undo.callback((folder / file.name).unlink, missing_ok=True)
            file.replace(folder / file.name)
        undo.pop_all()


@contextmanager
def _blaming(folder: Path, only: Sequence[int] = ()) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if only and error.errno not in only:
            raise
        reason = error.strerror or error
        raise InputError(f"cannot write in {folder}: {reason}. Choose another --out.") from None
