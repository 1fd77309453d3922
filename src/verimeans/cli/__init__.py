"""The `verimeans` command.

Each command is a module with `HELP`, `configure(parser)`, `run(args)` and, optionally, `EXAMPLES`.
It imports what is heavy inside its functions, so that `--help` is instant.
"""

import gc
import sys
from collections.abc import Sequence

from verimeans.cli.frame import dispatch
from verimeans.cli.startup import skip_packages

COMMANDS = [
    "demo",
    "cluster",
    "audit",
    "attack",
    "keygen",
    "session",
    "party",
]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit code."""
    if argv is not None:
        return dispatch(COMMANDS, argv)
    # The process is ours. Searching the libraries' objects for garbage, as they load and again at
    # exit, would be a fifth of a short run.
    gc.set_threshold(1_000_000)
    # So would SciPy and pandas, which Numba and Arrow load for features that no command uses.
    skip_packages("scipy")
    if sys.argv[1:2] != ["party"]:  # Dask warns if its client lacks what its workers have.
        skip_packages("pandas")
    code = dispatch(COMMANDS, sys.argv[1:])
    gc.freeze()
    return code
