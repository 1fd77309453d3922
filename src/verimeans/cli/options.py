"""Options that several commands share."""

import argparse
import csv
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verimeans.kmeans import Column, Settings

# Spelled out, since importing their homes would slow `--help`. A test holds them equal.
LEVELS = ("semi-honest", "verified", "malicious")
DEFAULTS = {"min_group": 3, "seed": 0, "tol": 1e-4, "max_iter": 300, "local_iterations": 1}


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how to read a table."""
    add = parser.add_argument_group("reading tables").add_argument
    add(
        "--columns",
        type=_names,
        action="extend",
        metavar="A,B,...",
        help='the columns to cluster; write "a, b" in quotes for a name with a comma',
    )
    add("--sep", metavar="CHAR", help="the separator, such as ';' or tab (default: detected)")
    add("--decimal", choices=".,", metavar="CHAR", help="'.' or ',' (default: detected)")
    add(
        "--missing",
        choices=("error", "drop"),
        default="error",
        help="stop at a missing value (the default), or drop its row",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or by number from 1")
    add(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="the encoding of text files, such as windows-1252 (default: %(default)s)",
    )


def table_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `read_table` and `read_tables`."""
    names = ("columns", "sep", "decimal", "missing", "sheet", "encoding")
    return {name: getattr(args, name) for name in names}


def add_clustering_options(parser: argparse.ArgumentParser) -> None:
    """Add what parties agree on. `settings_from` reads all but `security` and `code_based`."""
    add = parser.add_argument_group("clustering").add_argument
    add("-k", "--clusters", dest="k", type=int, required=True, help="the number of clusters")
    add("--standardize", action="store_true", help="measure columns in standard deviations")
    add("--seed", type=int, metavar="S", help="picks the starting centres (default: %(default)s)")
    add("--init", metavar="FILE", help="starting centres instead, laid out like centers.csv")
    add("--tol", type=float, help="stop when centres move less than this (default: %(default)s)")
    add("--max-iter", type=int, metavar="N", help="the most iterations (default: %(default)s)")
    add(
        "--local-iterations",
        type=_iterations,
        metavar="N",
        help="iterations that each party runs alone in a round, or 'converge' (default: 1)",
    )
    add = parser.add_argument_group("security").add_argument
    add(
        "--security",
        choices=LEVELS,
        default=LEVELS[-1],
        metavar="LEVEL",
        help="semi-honest (privacy only), verified (messages are checked) "
        "or malicious (inputs are too; the default)",
    )
    add(
        "--min-group",
        type=int,
        metavar="G",
        help="rows move only in groups of at least G; 1 can expose rows (default: %(default)s)",
    )
    add(
        "--code-based",
        action="store_true",
        help="require code-based identification beside Schnorr's",
    )
    parser.set_defaults(**DEFAULTS)


def settings_from(args: argparse.Namespace, columns: Sequence["Column"]) -> "Settings":
    """The settings that the clustering options give for these columns."""
    from verimeans.cli.inputs import read_centers_of
    from verimeans.kmeans import Settings

    init = None
    if args.init is not None:
        init = tuple(map(tuple, read_centers_of(args.init, [c.name for c in columns]).tolist()))
    chosen = {name: getattr(args, name) for name in DEFAULTS}
    return Settings(args.k, tuple(columns), standardize=args.standardize, init=init, **chosen)


def _names(text: str) -> list[str]:
    try:
        return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error:
        raise argparse.ArgumentTypeError("write the names on one line, with commas") from None


def _iterations(text: str) -> int | str:
    if text != "converge" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number or 'converge', not {text!r}")
    return text if text == "converge" else int(text)
