"""Success rates and the point of half success. An error or a time-out counts as a failure."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri

from binperc.errors import InputError
from binperc.experiments.crossing import crossing, crossing_interval
from binperc.experiments.parameters import checked_parameter, laid_along, symbol, with_parameter_only
from binperc.experiments.task import ERROR, LISTED, TIME_LIMIT, UNSET
from binperc.model.ensemble import OPTIONS, PLANTED
from binperc.support import checks
from binperc.support.arrays import Floats, Indices

# Runs are pooled only if they agree in all of these: the problem, the method, and the size.
PROBLEM = ["activation", "labels", "patterns", *OPTIONS, "overlap"]
METHOD = ["objective", "solver", "settings", "revision", "max_iterations"]
SERIES = [*PROBLEM, *METHOD, "n"]

_FEWEST_SEEDS = 5  # for a bootstrap interval
_MOST_MISSES = 1.6  # times the stated share, at any true rate: so 95% is never less than 92%
_CLEAR = 0.25  # a rate this far from ½ is on one side of a crossing; a nearer one may be there by chance
SIGNIFICANCE = 0.01  # a fitted form is rejected if the data are less likely than this


def series_columns(runs: pd.DataFrame, *needed: str) -> list[str]:
    """Those of `SERIES` that the table has. One that a run may leave unset counts only if some run sets it."""
    if not isinstance(runs, pd.DataFrame):
        raise InputError(f"expected the table that sweep or load_runs returns, not {type(runs).__name__}")
    if absent := [name for name in ("n", "alpha", "seed", "solved", *needed) if name not in runs]:
        raise InputError(f"the table of runs has no column {absent[0]!r}")
    if runs.empty:
        raise InputError("there are no runs")
    if not runs["solved"].isin([0, 1]).all():
        raise InputError("the column 'solved' must hold only true and false")
    columns = [name for name in SERIES if name in runs and (name not in UNSET or is_set(runs[name]).any())]
    if runs.duplicated([*columns, "alpha", "seed"]).any():
        raise InputError("some runs occur twice, which would narrow the intervals falsely: drop the duplicates")
    return columns


def is_set(column: pd.Series) -> pd.Series:
    return column.notna() & ~column.isin([UNSET[str(column.name)]])


def is_noisy(table: pd.DataFrame) -> pd.Series:
    """Whether each row sets either kind of noise."""
    return (table.reindex(columns=["noise", "field_noise"]) > 0).any(axis="columns")


def each_series(table: pd.DataFrame, columns: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for values, rows in grouped(table, columns) if columns else [((), table)]:
        yield dict(zip(columns, values, strict=True)) | {name: rows[name].iloc[0] for name in _lists(columns)}, rows


def grouped(table: pd.DataFrame, columns: list[str]) -> Any:
    """An empty cell is a value like any other. Tuples are grouped as text, since pandas can't sort them among those."""
    texts = {name: table[name].map(str, na_action="ignore").to_numpy(object) for name in _lists(columns)}
    return table.groupby([texts.get(name, name) for name in columns], dropna=False)


def summed(table: pd.DataFrame, columns: list[str], counts: list[str]) -> pd.DataFrame:
    """A row for each series, with its `columns` and the sums of `counts`."""
    numbers = grouped(table, columns).ngroup().to_numpy()
    firsts = table[columns].iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)
    return firsts.join(table[counts].groupby(numbers).sum())


def _lists(columns: list[str]) -> list[str]:
    return [name for name in LISTED if name in columns]


def _checked_confidence(confidence: float) -> float:
    return checks.real("confidence", confidence, low=0.5, high=0.9999)


def normal_quantile(confidence: float) -> float:
    return float(ndtri((1 + _checked_confidence(confidence)) / 2))


class Mishaps(NamedTuple):
    """The failures that say nothing of how far a solver can reach."""

    errors: int
    time_outs: int

    @classmethod
    def among(cls, runs: pd.DataFrame) -> "Mishaps":
        statuses = runs["status"].value_counts().to_dict() if "status" in runs else {}
        return cls(statuses.get(ERROR, 0), statuses.get(TIME_LIMIT, 0))

    @classmethod
    def summed(cls, table: pd.DataFrame) -> "Mishaps":
        """Over the rows of a table of statistics."""
        return cls(int(table["errors"].sum()), int(table["time_outs"].sum()))

    def __str__(self) -> str:
        counts = {"error": self.errors, "time-out": self.time_outs}
        words = [f"{count} {kind}{'' if count == 1 else 's'}" for kind, count in counts.items() if count]
        return f"the failures include {' and '.join(words)}" if words else ""

    def columns(self, note: str = "") -> dict[str, Any]:
        """The last columns of a row of statistics: its `note` with these added, and the counts."""
        return {"note": "; ".join(filter(None, [note, str(self)])), **self._asdict()}


def success_rates(runs: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """For each solver, N and α: `samples`, `solved`, the `rate`, and its Wilson interval from `low` to `high`.

    Where runs are few, the interval is widened so that 95% is at least 92% whatever the true rate. `errors` and
    `time_outs` count the failures of those kinds.

    >>> import binperc as bp
    >>> runs = bp.sweep("sign", n=51, alpha=[0.3, 1.5], samples=3, max_iterations=50, workers=0)
    >>> bp.success_rates(runs)[["alpha", "rate", "low", "high"]].round(2)
       alpha  rate   low  high
    0    0.3   1.0  0.34  1.00
    1    1.5   0.0  0.00  0.66
    """
    columns, confidence = series_columns(runs), _checked_confidence(confidence)
    status = runs["status"] if "status" in runs else pd.Series("", runs.index)
    counts = runs[[*columns, "alpha"]].assign(
        samples=1, solved=runs["solved"].astype(int), errors=status == ERROR, time_outs=status == TIME_LIMIT
    )
    table = summed(counts, [*columns, "alpha"], ["samples", "solved", "errors", "time_outs"])
    count, solved = table["samples"].to_numpy(float), table["solved"].to_numpy(float)
    low, high = _least_rate(solved, count, confidence), 1 - _least_rate(count - solved, count, confidence)
    return table.assign(rate=solved / count, low=low, high=high)


def _least_rate(events: Floats, count: Floats, confidence: float) -> Floats:
    """Wilson's bound is right on average, but misses some rates far too often. Clopper and Pearson's caps that."""
    z = normal_quantile(confidence)
    wilson = (events + z * z / 2 - z * np.sqrt(events * (1 - events / count) + z * z / 4)) / (count + z * z)
    exact = betaincinv(np.maximum(events, 1), count - events + 1, _MOST_MISSES * (1 - confidence) / 2)
    return np.where(events > 0, np.minimum(wilson, exact), 0.0)


class _Half(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    note: str = ""


def half_success(runs: pd.DataFrame, *, along: str = "alpha", confidence: float = 0.95, seed: int = 0) -> pd.DataFrame:
    """`alpha_half`, where a monotone fit to the success rate passes ½, with an interval from `low` to `high`.

    The interval covers both the chance in the seeds and the unknown shape of the curve between two α, so it narrows
    with more seeds and with a finer grid. With a teacher, success returns above the recovery threshold, so there is
    a "rising" `crossing` beside the "falling" one. Where the runs don't bracket a crossing the value is NaN, and
    `note` says why. It also says how many failures were errors or time-outs.

    `along` may name another parameter: one in the specs ("kappa", "delta", "gamma", "margin", "edge2"), or "n". The
    column is then `kappa_half` and so on, there is a row for each α and crossing, and `activation` is the family.

    >>> import binperc as bp
    >>> runs = bp.sweep(["symmetric:0.1", "symmetric:1.1"], n=51, alpha=0.5, samples=3, max_iterations=50, workers=0)
    >>> bp.half_success(runs, along="kappa")[["activation", "alpha", "crossing", "kappa_half"]]
      activation  alpha crossing  kappa_half
    0  symmetric    0.5   rising         0.6
    """
    return halves_with_their_runs(runs, along, confidence, seed).drop(columns=["axis", "solved"])


def halves_with_their_runs(runs: pd.DataFrame, along: str, confidence: float, seed: int = 0) -> pd.DataFrame:
    """`half_success` with two columns of arrays: the `axis` of a crossing's slope, and `solved` by [seed, point]."""
    confidence, seed = _checked_confidence(confidence), checks.integer("seed", seed)
    columns = [*series_columns(runs), "alpha"]
    along = checked_parameter(runs, along)
    runs = laid_along(with_parameter_only(runs, along), along)
    found = []
    for series, rows in each_series(runs, [name for name in columns if name != along]):
        table = rows.astype({"solved": float}).pivot(index="seed", columns=along, values="solved")
        axis, solved = table.columns.to_numpy(float), table.to_numpy(float)
        rates = np.nanmean(solved, axis=0)
        slopes = _slopes(rates, series.get("labels") == PLANTED).items() if along == "alpha" else _any_slopes(rates)
        for slope, points in slopes:
            here = solved[:, points][
                ~np.isnan(solved[:, points]).all(axis=1)
            ]  # a seed may have run on another slope only
            if slope:
                half = _half(axis[points], here, symbol(along), confidence, np.random.default_rng(seed))
            else:
                half = _Half(note=f"the runs don't bracket half success: widen the range of {symbol(along)}")
            numbers = {"samples": len(solved), f"{along}_half": half.value, "low": half.low, "high": half.high}
            its_runs = {"axis": axis[points], "solved": here}
            found.append(series | {"crossing": slope} | numbers | its_runs | Mishaps.among(rows).columns(half.note))
    return pd.DataFrame(found)


def _any_slopes(rates: Floats) -> list[tuple[str, Indices]]:
    """As `_slopes`, where success may go either way, and more than once. If it is level, the crossing has no name."""
    points = np.arange(len(rates))
    is_clear = np.abs(rates - 0.5) >= _CLEAR
    is_clear[[0, -1, int(rates.argmin()), int(rates.argmax())]] = True
    sides = [list(side) for _, side in itertools.groupby(points[is_clear & (rates != 0.5)], lambda at: rates[at] > 0.5)]
    # The slopes meet at the top of each hill and at the bottom of each valley.
    turns = [max(side, key=lambda at: abs(rates[at] - 0.5)) for side in sides[1:-1]]
    slopes = []
    for first, last in itertools.pairwise([0, *turns, len(rates) - 1]):
        if rates[first] < rates[last]:
            slopes.append(("rising", points[first : last + 1][::-1]))
        else:
            slopes.append(("falling" if rates[first] > rates[last] else "", points[first : last + 1]))
    return slopes


def _slopes(rates: Floats, may_rise: bool) -> dict[str, Indices]:
    """The points on which each crossing is sought, ordered from success towards failure."""
    points = np.arange(len(rates))
    bottom = points[rates == rates.min()]
    if not (may_rise and rates.min() <= 0.5 < rates[bottom[0] :].max()):
        return {"falling": points}
    rising = {"rising": points[bottom[0] :][::-1]}
    falls_first = rates[: bottom[0] + 1].max() > 0.5
    return {"falling": points[: bottom[-1] + 1]} | rising if falls_first else rising


def _half(axis: Floats, solved: Floats, name: str, confidence: float, random: np.random.Generator) -> _Half:
    """`solved` is by [seed, point of the axis], and NaN where there is no run. Success falls along the axis."""
    if math.isinf(value := crossing(axis, solved)):
        return _Half(note=f"the runs don't bracket half success: add {'larger' if value > 0 else 'smaller'} {name}")
    if len(solved) < _FEWEST_SEEDS:
        return _Half(value, note=f"too few seeds for an interval: use {_FEWEST_SEEDS} or more")
    ends = crossing_interval(axis, solved, confidence, random)
    # More points can't close a side on which all runs agree already.
    is_unanimous = np.nanmin(solved[:, 0]) == 1, np.nanmax(solved[:, -1]) == 0
    remedies = {
        "use more seeds" if agree else "widen the range"
        for end, agree in zip(ends, is_unanimous, strict=True)
        if math.isinf(end)
    }
    note = f"the interval runs past the last {name}: {' and '.join(sorted(remedies))}" if remedies else ""
    return _Half(value, min(value, *ends), max(value, *ends), note)
