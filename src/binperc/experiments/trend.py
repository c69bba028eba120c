"""How the point of half success, and the width of the transition, change with N."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from binperc.errors import ConvergenceError, InputError
from binperc.experiments.parameters import checked_parameter, symbol
from binperc.experiments.scaling import EXPONENT, LIMIT, WIDTH_EXPONENT, Fit, Scaling, Transition
from binperc.experiments.statistics import (
    METHOD,
    PROBLEM,
    SIGNIFICANCE,
    Mishaps,
    each_series,
    halves_with_their_runs,
    normal_quantile,
    series_columns,
)
from binperc.support import checks

FREE = "free"
USUAL_EXPONENT = 0.5
_EXPONENTS = 0.1, 3.0  # that may be assumed or found. Below these a power can't be told from a logarithm.
_OTHER_EXPONENTS = {"limit_if_third": 1 / 3, "limit_if_one": 1.0}
_WIDTH_EXPONENTS = -1.0, 2.0  # an interval that passes these says nothing
_FEWEST_SIZES = 3  # a line through two can't be tested
_FARTHEST_LIMIT = 1000  # widths of a transition from the best fit; an interval that goes on beyond is open
_SLACK = 1.5  # times the interval of half success, within which a centre that is fitted with F must lie


class _Trend(NamedTuple):
    exponent: float = math.nan
    exponent_low: float = math.nan
    exponent_high: float = math.nan
    limit: float = math.nan
    low: float = math.nan
    high: float = math.nan
    slope: float = math.nan
    limit_if_third: float = math.nan
    limit_if_one: float = math.nan
    width: float = math.nan
    width_exponent: float = math.nan
    width_exponent_low: float = math.nan
    width_exponent_high: float = math.nan
    width_note: str = ""


class _Objection(Exception):
    """Why the runs don't support a fit."""


def size_trend(
    runs: pd.DataFrame,
    *,
    along: str = "alpha",
    exponent: float | Iterable[float] | str = USUAL_EXPONENT,
    confidence: float = 0.95,
) -> pd.DataFrame:
    """Finite-size scaling: one fit to the runs at all N, in which half success is `limit` + `slope`·N^(−`exponent`).

    `low` to `high` is the limit's interval, if that form holds. `limit_if_third` and `limit_if_one` are the limits
    under the exponents ⅓ and 1, or NaN if the runs reject those. A list of exponents gives a row for each. "free" fits
    the exponent too, which takes four sizes and very many runs.

    The rate falls from ¾ to ¼ over `width`·N^(−`width_exponent`). If the runs don't resolve that, both are NaN and
    `width_note` says so.

    If under three sizes have a closed interval in `half_success`, or the runs reject the form, `supported` is false,
    the numbers are NaN, and `note` says why. `sizes` counts those that were fitted, and `note` names the others.
    `along` is as in `half_success`.

    >>> import binperc as bp
    >>> runs = bp.sweep("sign", n=[21, 41], alpha=[0.3, 1.5], samples=5, max_iterations=50, workers=0)
    >>> bp.size_trend(runs).loc[0, "note"]
    'it needs three sizes N with an interval each'
    """
    series_columns(runs)
    if (along := checked_parameter(runs, along)) == "n":
        raise InputError("the trend with N is that of another parameter's half success: leave along out, or name one")
    exponents, z = _checked_exponents(exponent), normal_quantile(confidence)
    halves, found = halves_with_their_runs(runs, along, confidence), []
    for series, all_rows in each_series(halves, [name for name in (*PROBLEM, *METHOD, "alpha") if name in halves]):
        for slope, rows in all_rows.groupby("crossing"):
            usable = rows[has_closed_interval(rows)]
            for assumed in exponents:
                try:
                    trend, objection = _trend(usable, along, assumed, z), ""
                except (_Objection, ConvergenceError) as error:
                    trend, objection = _Trend(math.nan if assumed is None else assumed), str(error)
                note = "; ".join(filter(None, [objection, _left_out(set(all_rows["n"]) - set(usable["n"]))]))
                numbers = {"crossing": slope, "sizes": len(usable), **trend._asdict(), "supported": not objection}
                found.append(series | numbers | Mishaps.summed(rows).columns(note))
    return pd.DataFrame(found).drop(columns=[] if None in exponents else ["exponent_low", "exponent_high"])


def _checked_exponents(exponent: object) -> Sequence[float | None]:
    """None for one that is fitted."""
    if isinstance(exponent, str):
        if exponent.strip().lower() != FREE:
            raise InputError(f"exponent must be a number, a list of numbers or {FREE!r}, not {exponent!r}")
        return [None]
    if not (exponents := checks.points("exponent", exponent, low=_EXPONENTS[0], high=_EXPONENTS[1]).tolist()):
        raise InputError("exponent is empty: give at least one")
    return list(dict.fromkeys(exponents))


def has_closed_interval(halves: pd.DataFrame) -> pd.Series:
    """For each row of `half_success`: whether `size_trend` fits it."""
    return (halves["high"] - halves["low"]).between(0, math.inf, inclusive="neither")


def _left_out(sizes: set[int]) -> str:
    if not sizes:
        return ""
    listed = ", ".join(str(int(size)) for size in sorted(sizes))
    return f"N = {listed} {'is' if len(sizes) == 1 else 'are'} left out, for want of a closed interval"


def power_of_n(exponent: float) -> str:
    return {0.5: "1/√N", 1.0: "1/N"}.get(exponent, f"N^{-exponent:z.3g}".replace("-", "−"))


def _trend(halves: pd.DataFrame, along: str, exponent: float | None, z: float) -> _Trend:
    if halves["n"].nunique() < _FEWEST_SIZES:
        raise _Objection("it needs three sizes N with an interval each")
    if exponent is None and halves["n"].nunique() == _FEWEST_SIZES:
        raise _Objection("a free exponent needs four sizes N with an interval each")
    if halves["n"].duplicated().any():
        raise _Objection("success passes ½ this way more than once at one N: keep the runs around one crossing")
    columns = (halves[name] for name in ("n", "axis", "solved", f"{along}_half"))
    scaling = Scaling(list(map(Transition, *columns)))
    fit = scaling.fit(exponent or USUAL_EXPONENT)
    own_centres = scaling.with_own_centres(fit)
    _require_one_shape(scaling, own_centres, halves, along)
    trend = _Trend(exponent or math.nan)
    if exponent is None:
        fit, trend = _with_a_free_exponent(scaling, z)
    if not scaling.chance_of(fit, own_centres) > SIGNIFICANCE:
        raise _Objection(f"the points don't lie on a line in {power_of_n(trend.exponent)}")
    limit, reach = float(fit.values[LIMIT]), _FARTHEST_LIMIT * scaling.unit
    low, high = scaling.interval(fit, LIMIT, z, (limit - reach, limit + reach))
    if math.isinf(high - low):
        raise _Objection("the runs don't bound the limit: add larger N, or more seeds")
    others = {name: scaling.fit(other) for name, other in _OTHER_EXPONENTS.items()}
    limits = {
        name: one.values[LIMIT] for name, one in others.items() if scaling.chance_of(one, own_centres) > SIGNIFICANCE
    }
    return _with_the_width(trend, scaling, fit, along, z)._replace(
        limit=limit, low=low, high=high, slope=scaling.slope(fit), **limits
    )


def _require_one_shape(scaling: Scaling, own_centres: Fit, halves: pd.DataFrame, along: str) -> None:
    """Half success assumes no shape. So a centre that lies far from it shows that F doesn't fit."""
    if not scaling.chance_of(own_centres, scaling.with_own_widths(own_centres)) > SIGNIFICANCE:
        raise _Objection("the transitions' widths follow no power of N: leave the smallest N out")
    half, centres = halves[f"{along}_half"], scaling.centres(own_centres)
    reach = _SLACK * np.maximum(halves["high"] - half, half - halves["low"])
    if (np.abs(centres - half) > reach).any():
        raise _Objection(f"the curves at different N have no common shape: keep the {symbol(along)} near half success")


def _with_a_free_exponent(scaling: Scaling, z: float) -> tuple[Fit, _Trend]:
    objection = _Objection("the runs can't tell the exponent and the limit apart: assume an exponent")
    try:
        fit = scaling.fit(USUAL_EXPONENT, is_free=True)
        low, high = scaling.interval(fit, EXPONENT, z, _EXPONENTS)
    except ConvergenceError:  # the limit ran away as the exponent went to 0
        raise objection from None
    if math.isinf(high - low):
        raise objection
    return fit, _Trend(float(fit.values[EXPONENT]), low, high)


def _with_the_width(trend: _Trend, scaling: Scaling, fit: Fit, along: str, z: float) -> _Trend:
    low, high = scaling.interval(fit, WIDTH_EXPONENT, z, _WIDTH_EXPONENTS)
    if math.isinf(high - low):
        return trend._replace(
            width_note=f"the widths are not resolved: add {symbol(along)} on the slopes, or more seeds"
        )
    exponent = float(fit.values[WIDTH_EXPONENT])
    return trend._replace(
        width=scaling.width(fit, 1), width_exponent=exponent, width_exponent_low=low, width_exponent_high=high
    )
