"""The demo's patients, and scikit-learn's clustering of them all in one place.

scikit-learn takes as long to load as all else that the demo needs, so it gets its own process.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from verimeans.cli.startup import skip_packages


@contextmanager
def started() -> Iterator[Callable[[], dict[str, Any]]]:
    """Start the process, and yield a function that waits for what `describe` returns there."""
    with subprocess.Popen(
        [sys.executable, "-Pm", __name__],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
    ) as process:

        def result() -> dict[str, Any]:
            out, errors = process.communicate()
            if process.returncode:
                raise RuntimeError(f"scikit-learn failed: {errors.decode(errors='replace')}")
            return dict(json.loads(out))

        try:
            yield result
        finally:
            process.kill()


def describe() -> dict[str, Any]:
    """The column names, the rows, the diagnoses, and two clusters of the standardised rows."""
    from sklearn.cluster import KMeans
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    mean, deviation = data.data.mean(axis=0), data.data.std(axis=0)
    model = KMeans(2, n_init=3, random_state=0).fit((data.data - mean) / deviation)
    return {
        "names": data.feature_names.tolist(),
        "rows": data.data.tolist(),
        "malignant": (data.target == 0).tolist(),
        "labels": model.labels_.tolist(),
        "centers": (model.cluster_centers_ * deviation + mean).tolist(),
    }


if __name__ == "__main__":
    skip_packages("pandas")
    print(json.dumps(describe()))
