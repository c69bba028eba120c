"""The time to a solution for every solver: in seconds, and in iterations where it counts them."""

import math

import pandas as pd

from binperc.experiments.protocol import time_to_solution
from binperc.experiments.statistics import Mishaps, each_series, series_columns


def median_times(runs: pd.DataFrame) -> pd.DataFrame:
    """`time_to_solution` with the median `seconds`, and with rows for the solvers that count no iterations too.

    `counts_iterations` tells those apart. An unsolved run is slower than any other, in seconds as in iterations.
    """
    columns = [*series_columns(runs, "seconds" if "seconds" in runs else "iterations"), "alpha"]
    found = []
    for point, rows in each_series(runs, columns):
        solved = rows["solved"].astype(bool)
        numbers: dict[str, float] = {"samples": len(rows), "censored": int((~solved).sum())}
        if "seconds" in rows:
            median = rows["seconds"].astype(float).where(solved, math.inf).median()
            numbers["seconds"] = median if math.isfinite(median) else math.nan
        found.append(point | numbers | Mishaps.among(rows).columns())
    times = pd.DataFrame(found)
    if "seconds" in runs and not counts_iterations(runs):
        return times.assign(cost=math.nan, counts_iterations=False)
    counted = time_to_solution(runs).assign(counts_iterations=True)
    own = [name for name in counted if name not in times]
    times = times.merge(counted[[*columns, *own]], on=columns, how="left")
    times["counts_iterations"] = times["counts_iterations"].notna()
    return times[list(dict.fromkeys([*counted.columns, *times.columns]))]


def counts_iterations(runs: pd.DataFrame) -> bool:
    """Whether any of these runs does."""
    return "iterations" in runs and bool(runs["iterations"].notna().any())
