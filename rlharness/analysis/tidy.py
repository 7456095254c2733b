"""Runs as one tidy table: a row for each run, seed and episode."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from rlharness.analysis.run import Run

BATCH_ROWS = 250_000


def setting_columns(params: Mapping[str, Any]) -> dict[str, Any]:
    """The column `seed` numbers a run's repetitions, so the setting of that name gives way."""
    return {"master_seed" if key == "seed" else key: value for key, value in params.items()}


def batches(run: Run, constants: Mapping[str, pa.Scalar]) -> Iterator[pa.Table]:
    times, curves = run.times, run.curves
    total = run.seeds * len(times)
    for first in range(0, total, BATCH_ROWS):
        rows = slice(first, min(first + BATCH_ROWS, total))
        seed, point = np.divmod(np.arange(rows.start, rows.stop), len(times))
        columns = {key: pa.repeat(value, len(seed)) for key, value in constants.items()}
        columns |= {"seed": seed, run.budget.unit.removesuffix("s"): times[point]}
        yield pa.table(columns | {name: curve.ravel()[rows] for name, curve in curves.items()})
