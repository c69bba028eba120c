"""A table of thresholds as a phase diagram, with the reach that a sweep measured."""

import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from binperc.errors import InputError
from binperc.experiments.parameters import laid_along, spec_parameters, symbol, varying_parameters
from binperc.experiments.statistics import half_success, is_noisy
from binperc.experiments.task import COLLISION, ensemble_of_run
from binperc.figures.panels import GivenAxes
from binperc.figures.phases import phase_figure
from binperc.figures.style import drawing, require_format, save_figure
from binperc.figures.words import set_among, value_in_words
from binperc.files.paths import FileName
from binperc.model import spec
from binperc.reports.thresholds import AT_A_POINT, level_of

_NEEDED = ("key", "name", "value", "activation", "labels")
_MOST_NAMED = 3  # in a message


def plot_thresholds(
    table: pd.DataFrame,
    path: FileName | None = None,
    *,
    runs: pd.DataFrame | None = None,
    ax: GivenAxes = None,
) -> Figure:
    """A phase diagram of a table from `thresholds`, saved if `path` is given (.png, .pdf or .svg).

    Storage has a panel for each kind of labels in the table, and the planted problem has another. `runs` is a sweep
    over activations of the same family, whose `half_success` is drawn on top. With `ax` the first panel is drawn
    there, or as many panels as it has axes, and its figure is returned.

    >>> import binperc as bp
    >>> table = bp.thresholds("symmetric", over=[0.5, 1, 1.5], only="capacity")
    >>> bp.plot_thresholds(table, "diagram.pdf").axes[0].get_title()
    'Storage, all labels +1'
    """
    if path is not None:
        require_format(path)
    table = _checked(table)
    reach = None if runs is None else _placed(half_success(runs), table)
    with drawing(ax):
        figure = phase_figure(_worth_drawing(table), _title(table), reach, ax)
    if path is not None:
        save_figure(figure, path)
    return figure


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"expected the table that thresholds returns, not {type(table).__name__}")
    if absent := [name for name in _NEEDED if name not in table]:
        raise InputError(f"the table has no column {absent[0]!r}: give the one that thresholds returns")
    table = table[~table["key"].isin(AT_A_POINT)]
    options = _options(table)
    if any(_options_of(row) != options[row["labels"]] for row in table.dropna(subset="activation").to_dict("records")):
        raise InputError("the table mixes levels of noise, or other options of the problem: draw each on its own")
    if table["activation"].isna().all():
        raise InputError("the table has no thresholds to draw")
    one_activation: dict[str, float | str] = {"parameter": 0.0, "parameter_name": ""}
    table = table.assign(**{name: value for name, value in one_activation.items() if name not in table})
    known = table.dropna(subset="activation")
    if known.groupby("parameter")["activation"].nunique().max() > 1 or table["parameter_name"].nunique() > 1:
        raise InputError("the table mixes families or activations: draw each on its own, with ax to put them together")
    return table.drop_duplicates(["parameter", "labels", "key"])


def _worth_drawing(table: pd.DataFrame) -> pd.DataFrame:
    """Of the lifted gaps, the highest."""
    lower_levels = sorted(filter(level_of, set(table["key"])), key=lambda key: level_of(key) or 0)[:-1]
    return table[~table["key"].isin(lower_levels)]


def _options(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Those that the problem with each kind of labels sets."""
    return {row["labels"]: _options_of(row) for row in table.dropna(subset="activation").to_dict("records")}


def _options_of(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The same whether or not its table went through a CSV file. Planted sign takes every option."""
    return ensemble_of_run({"activation": "sign", "labels": "planted"} | set_among(row)).options


def _title(table: pd.DataFrame) -> str:
    """It has the spec, without what varies."""
    specs = table[["activation"]].dropna().drop_duplicates()
    if varying := varying_parameters(specs):
        specs = laid_along(specs, varying[0]).drop_duplicates("activation")
    names = specs["activation"] if len(specs) <= _MOST_NAMED else specs["activation"].str.partition(":")[0].unique()
    lines = [f"Phase diagram of {'; '.join(names)}, as N → ∞"]
    said = {"planting"}  # a panel's title names the planting
    for labels, options in sorted(_options(table).items(), key=lambda item: item[0] == "planted"):
        named = {name: value for name, value in options.items() if name not in said}
        said |= set(named)
        if words := " and ".join(f"{symbol(name)} {value_in_words(value)}" for name, value in named.items()):
            lines.append(f"{'The teacher has' if labels == 'planted' else 'The weights have'} {words}")
    return "\n".join(lines)


def _placed(halves: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """`half_success` with each activation's `parameter`. It warns of what can't be drawn."""
    if absent := [name for name in ("activation", "labels") if name not in halves]:
        raise InputError(f"the table of runs has no column {absent[0]!r}")
    halves = _comparable(halves, table)
    halves = halves.assign(parameter=[_place(one, table) for one in halves["activation"]])
    belongs = halves["parameter"].notna() & halves["labels"].isin(table["labels"])
    if not belongs.any():
        raise InputError(f"the runs are of {_problems(halves)}, but the table is of {_problems(table)}")
    if not belongs.all():
        warnings.warn(f"the runs of {_problems(halves[~belongs])} are not of this diagram", stacklevel=3)
    if not (unknown := halves[belongs & halves["alpha_half"].isna()]).empty:
        warnings.warn(f"no reach is drawn for {_problems(unknown)}: {unknown['note'].iloc[0]}", stacklevel=3)
    return halves[belongs]


def _comparable(halves: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """These thresholds say nothing of collisions, of meeting every noisy label, or of other options than theirs."""
    options = _options(table)
    differs = [_options_of(row) != options.get(row["labels"], _options_of(row)) for row in halves.to_dict("records")]
    is_other = pd.Series(differs, halves.index) | is_noisy(halves) | (halves.get("objective") == COLLISION)
    words = "a phase diagram can't show collisions, runs with noise, or runs whose options differ from its thresholds'"
    if is_other.all():
        raise InputError(f"{words}: use plot_runs")
    if is_other.any():
        warnings.warn(f"{words}, so those are left out", stacklevel=4)
    return halves[~is_other]


def _place(activation: str, table: pd.DataFrame) -> float:
    """At one of the table's points; or between them, if its parameter is one that the specs show. Else NaN."""
    points = table.dropna(subset="activation").drop_duplicates("activation").set_index("activation")["parameter"]
    if activation in points:
        return float(points[activation])
    name = str(table["parameter_name"].iloc[0])
    with suppress(InputError):  # it has no parameter of that name
        if all(str(spec.with_parameter(activation, name, value)) == one for one, value in points.items()):
            return spec_parameters(activation).get(name, math.nan)
    return math.nan


def _problems(table: pd.DataFrame) -> str:
    pairs = table[["activation", "labels"]].dropna().drop_duplicates()
    named = [f"{activation} with {labels} labels" for activation, labels in pairs.itertuples(index=False)]
    return ", ".join(named[:_MOST_NAMED] + (["…"] if len(named) > _MOST_NAMED else []))
