"""Choosing the reader for a file."""

import csv
import os
from pathlib import Path
from typing import Any

import pyarrow as pa
import webencodings
from isal.igzip_lib import IsalError
from python_calamine import CalamineError

from verimeans.errors import InputError
from verimeans.tables.binary import read_npy, read_parquet
from verimeans.tables.delimited import read_delimited
from verimeans.tables.grid import Grid, shown
from verimeans.tables.header import Expected
from verimeans.tables.workbook import read_workbook
from verimeans.text import printable

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DAMAGE: Any = (
    OSError,
    EOFError,
    UnicodeError,
    csv.Error,
    IsalError,
    CalamineError,
    pa.ArrowException,
)
_UNREAD = {".npz", ".pkl", ".pickle", ".json", ".jsonl", ".zip", ".bz2", ".xz", ".feather", ".h5"}


def read_grid(
    path: str | os.PathLike[str],
    expected: Expected,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Grid:
    """Read a file, by its extension. An option that its format has no use for is ignored."""
    file = printable(os.fspath(path))
    if sep is not None:
        sep = _SEPARATORS.get(sep.lower(), sep)
        if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0' or sep.isalnum():
            raise InputError(f"--sep takes one character, such as ';' or tab, not {shown(sep)}.")
    if decimal not in (None, ".", ","):
        raise InputError("--decimal takes '.' or ','.")
    if encoding is not None and not (encoding.isascii() and webencodings.lookup(encoding)):
        raise InputError(
            f"--encoding takes a name such as windows-1252 or shift_jis, not {shown(encoding)}."
        )
    try:
        grid = _by_extension(Path(path), file, expected, sep, decimal, sheet, encoding)
    except FileNotFoundError as error:
        raise InputError(f"{file} does not exist. Check the path.") from error
    except _DAMAGE as error:
        cause = printable(getattr(error, "strerror", None) or str(error))[:200]
        raise InputError(
            f"{file} cannot be read ({cause}). Check that it is whole, readable, and in the "
            "format that its name says."
        ) from error
    if not grid.columns or not len(grid.origin.places):
        raise InputError(f"{file} has no rows of data.")
    return grid


def _by_extension(
    path: Path,
    file: str,
    expected: Expected,
    sep: str | None,
    decimal: str | None,
    sheet: str | int | None,
    encoding: str | None,
) -> Grid:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".parq", ".pq") or path.is_dir():
        return read_parquet(path, file, decimal)
    if suffix == ".npy":
        return read_npy(path, file)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return read_workbook(path, file, expected, sheet, decimal)
    if suffix in _UNREAD:
        raise InputError(f"{file}: {suffix} is not read. Save it as CSV, Parquet, .npy or Excel.")
    return read_delimited(path, file, expected, sep, decimal, encoding)
