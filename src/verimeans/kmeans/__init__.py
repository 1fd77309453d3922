"""k-means as a sequence of sums: a public schedule, and each party's answers to it.

There is no cryptography and no I/O here. Numba is loaded only when rows are first read, so an
auditor, who needs the schedule alone, never loads it.
"""

from verimeans.kmeans.arithmetic import Assignment
from verimeans.kmeans.checks import DataError, Profiled
from verimeans.kmeans.grid import Grid
from verimeans.kmeans.inference import infer_columns, infer_max_rows
from verimeans.kmeans.labelling import distances_to, nearest
from verimeans.kmeans.local import LocalRows, RowSums, answer, check_row_count
from verimeans.kmeans.schedule import KMeansSchedule, Revealed
from verimeans.kmeans.settings import (
    MAX_CLUSTERS,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_STATISTICS,
    Column,
    Settings,
)

__all__ = [
    "MAX_CLUSTERS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_STATISTICS",
    "Assignment",
    "Column",
    "DataError",
    "Grid",
    "KMeansSchedule",
    "LocalRows",
    "Profiled",
    "Revealed",
    "RowSums",
    "Settings",
    "answer",
    "check_row_count",
    "distances_to",
    "infer_columns",
    "infer_max_rows",
    "nearest",
]
