"""How a text file is written: its encoding, its separator and its padding."""

import codecs
import csv
import io
from itertools import islice

import webencodings

from verimeans.errors import InputError

_SEPARATORS = ",;\t| "


def as_utf8(data: bytes, encoding: str | None, file: str) -> bytes:
    """A file's bytes in UTF-8. A byte-order mark overrides `encoding`, and nothing is guessed.

    `encoding` is None for a file that must be UTF-8 because it has no option to say otherwise.
    """
    if encoding not in (None, "utf-8") or not data.isascii():
        try:
            text, used = webencodings.decode(data, encoding or "utf-8", errors="strict")
        except UnicodeDecodeError as error:
            line = len((error.object[: error.start] + b".").splitlines())
            name = "UTF-8" if error.encoding == "utf-8" else "in the encoding named for it"
            problem = f"is not {name}: see byte 0x{error.object[error.start]:02X} in line {line}"
            raise InputError(f"{file} {problem}. {_advice(encoding, 'windows-1252')}") from None
        data = data.removeprefix(codecs.BOM_UTF8) if used.name == "utf-8" else text.encode()
    if b"\0" in data[:2]:
        problem = "is not UTF-8: it has zero bytes between its letters"
        raise InputError(f"{file} {problem}. {_advice(encoding, 'utf-16le')}")
    return data


def _advice(encoding: str | None, example: str) -> str:
    option = f", or name its encoding, as in --encoding {example}" if encoding else ""
    return f"Save it as UTF-8 (in Excel, 'CSV UTF-8'){option}."


def lines(data: bytes) -> io.TextIOWrapper:
    """The lines of UTF-8 text, with their ends as they are."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def separator(data: bytes, file: str) -> str:
    """The separator that the top lines show."""
    top = [line.replace("\0", "") for line in islice(lines(data), 40) if line.strip()]
    while len(top) > 6 and sum(map(len, top)) > 20_000:
        top.pop()
    even = [sep for sep in _SEPARATORS if _cuts_evenly(top, sep)]
    if len(even) == 1 and even != [" "]:
        return even[0]
    import clevercsv  # Takes longer to import than a small file takes to read and cluster.

    dialect = clevercsv.Sniffer().sniff("".join(top) or ",", delimiters=list(_SEPARATORS))
    if dialect is None:
        raise InputError(f"{file}: the separator is not clear. Name it with --sep.")
    if dialect.delimiter == " " and " " not in top[-1].strip():
        return ","  # One column, with a space in its name.
    return dialect.delimiter or ","


def _cuts_evenly(top: list[str], sep: str) -> bool:
    rows = csv.reader((line.strip(" \r\n") for line in top), delimiter=sep, skipinitialspace=True)
    widths = set(map(len, rows))
    return len(widths) == 1 and min(widths) > 1


def without_padding(data: bytes, sep: str) -> bytes:
    """Remove the spaces that Arrow would misread: before a quote, or lining up columns."""
    if sep == " ":
        padded = (
            b"  " in data
            or data.startswith(b" ")
            or any(s in data for s in (b" \r", b" \n", b"\n "))
        )
    else:
        padded = b'"' in data and f'{sep} "'.encode() in data
    if not padded:
        return data
    rows = (line.strip(" \r\n") + "\n" for line in lines(data)) if sep == " " else lines(data)
    out = io.StringIO()
    csv.writer(out, delimiter=sep).writerows(csv.reader(rows, delimiter=sep, skipinitialspace=True))
    return out.getvalue().encode()
