"""Phase diagrams: thresholds against a parameter, the regions between them, and measured reach."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from binperc.errors import InputError
from binperc.experiments.parameters import symbol
from binperc.experiments.statistics import SERIES, Mishaps, each_series
from binperc.experiments.task import UNSET
from binperc.figures.measured import Series, mark_off_the_scale
from binperc.figures.panels import GivenAxes
from binperc.figures.regions import Region, regions
from binperc.figures.style import (
    BLUE,
    GREY,
    INK,
    RED,
    THRESHOLD_LINES,
    given_axes,
    legend_below,
    look,
    new_figure,
    note,
)
from binperc.figures.words import patterns_in_words, theory_label
from binperc.support.arrays import Floats

_TITLES = {
    "random": "Storage, random ±1 labels",
    "positive": "Storage, all labels +1",
    "planted": "Planted, labels from a teacher",
}
_CONDITIONED = "Planted, patterns conditioned on a teacher"
_OTHER_DASHES: tuple[Any, ...] = (":", "-.", (0, (6, 2)), (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (1, 4)))
_REACH_COLOURS = (BLUE, "#CC79A7", "#E69F00", "#56B4E9")  # those that no threshold has

_HEADROOM = 1.18  # above the highest line, for the name of the region there
_FAR_ABOVE = 100  # times the top of the panel: where an infinite threshold is drawn
_SPAN_FOR_LOG = 12  # of the capacity; on a linear scale its low end would vanish
_RECOVERY_SHOWN = 4  # times the teacher threshold. The recovery threshold may diverge.
_ROOM_FOR_A_NAME, _LETTER_WIDTH = 0.045, 0.015  # of the panel's height and width
_PLACES = 101  # across the panel, at which a name is tried


def phase_figure(table: pd.DataFrame, title: str, reach: pd.DataFrame | None, ax: GivenAxes) -> Figure:
    """From `thresholds`, and from `half_success` with a column `parameter`."""
    has_values = table.groupby("labels")["value"].count() > 0
    kinds = [kind for kind in _TITLES if has_values.get(kind)] or [kind for kind in _TITLES if kind in has_values]
    if not kinds:
        raise InputError(f"the table's labels must be among {', '.join(_TITLES)}")
    figure, places = new_figure(1, len(kinds), title, width=6.8, height=5.6) if ax is None else given_axes(ax)
    for axes, kind in zip(places, kinds, strict=False):
        rows = table[table["labels"] == kind]
        # A value that the family refused has no labels, and must still break the lines.
        values = rows.pivot(index="parameter", columns="key", values="value").reindex(np.unique(table["parameter"]))
        measured = None if reach is None else reach[reach["labels"] == kind]
        is_conditioned = "planting" in rows and rows["planting"].notna().any()
        axes.set_title(_CONDITIONED if is_conditioned else _TITLES[kind], fontsize=11)
        _panel(axes, values, rows, measured, planted=kind == "planted")
        if kind == kinds[-1]:
            for absent in (other for other in _TITLES if other in has_values and other not in kinds):
                note(axes, f"No panel for {absent} labels: {_left_out(table[table['labels'] == absent])}")
        legend_below(axes)
    return figure


def _panel(axes: Axes, values: pd.DataFrame, rows: pd.DataFrame, reach: pd.DataFrame | None, *, planted: bool) -> None:
    parameter = str(rows["parameter_name"].iloc[0])
    axes.set_xlabel(symbol(parameter), parse_math=False)
    axes.set_ylabel("α = P/N, constraints per weight")
    bottom, top = _scale(axes, values, reach)
    is_one_point = len(values) == 1
    if is_one_point:  # drawn as bands
        axes.set_xticks(values.index if parameter else [])
        values = pd.concat([values.rename(lambda x: x - 0.5), values.rename(lambda x: x + 0.5)])
    x = values.index.to_numpy(float)
    floor, ceiling = np.full(len(x), bottom), np.full(len(x), _FAR_ABOVE * top)
    heights = {str(key): np.clip(values[key].to_numpy(), floor, ceiling) for key in values}
    axes.margins(x=0.02)
    axes.set_ylim(bottom, top)

    others = [key for key in values if key not in THRESHOLD_LINES]
    patterns = list(reach["patterns"]) if reach is not None and "patterns" in reach else []
    for key, named in rows.groupby("key", sort=False):
        if named["value"].isna().all():
            note(axes, _left_out(named))
            continue
        style = THRESHOLD_LINES.get(str(key)) or {"color": GREY, "lw": 1, "ls": _OTHER_DASHES[others.index(key) % 5]}
        label = theory_label(_threshold_in_words(named), patterns)
        axes.plot(x, heights[str(key)], marker="" if is_one_point else ".", ms=4, label=label, **style)
        mark_off_the_scale(axes, named["parameter"], named["value"], named["name"].iloc[0], style["color"])
    if (gaps := values.dropna(axis=1, how="all").isna().any(axis=1).to_numpy()).any():
        label = "a threshold is missing: the table says why"
        along_the_bottom: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        axes.plot(x[gaps], np.zeros(gaps.sum()), "x", color=RED, label=label, **along_the_bottom)
    if reach is not None:
        _draw_reach(axes, reach)

    for region in regions(heights, planted=planted):
        low, high = np.clip(region.low, floor, ceiling), np.clip(region.high, floor, ceiling)
        axes.fill_between(x, low, np.maximum(low, high), color=region.colour, lw=0, zorder=0)
        _name(axes, x, region, low, high, list(heights.values()))


def _threshold_in_words(rows: pd.DataFrame) -> str:
    """With its number of clones and its standing, where these are the same along the whole line."""
    known = rows.dropna(subset="value")
    words = str(max(known["name"], key=len))
    if known["name"].nunique() > 1:  # a capacity may be only an upper bound along a part of its line
        words = words.replace(")", " in part)")
    for column, form in ("clones", ", m = {:g}"), ("standing", " ({})"):
        if column in known and known[column].nunique(dropna=False) == known[column].nunique() == 1:
            words += form.format(known[column].iloc[0])
    return words.replace(") (", "; ")


def _left_out(rows: pd.DataFrame) -> str:
    reasons = rows["reason"].dropna() if "reason" in rows else pd.Series()
    return ": ".join([f"the {rows['name'].iloc[0]} is left out", *reasons.head(1)])


def _scale(axes: Axes, values: pd.DataFrame, reach: pd.DataFrame | None) -> tuple[float, float]:
    """The range of α to show."""
    finite = values.replace(math.inf, math.nan)
    if "teacher_threshold" in finite and finite["teacher_threshold"].notna().any():
        finite = values.clip(upper=_RECOVERY_SHOWN * finite["teacher_threshold"].max())
    shown = np.append(finite.to_numpy(float), [] if reach is None else reach["alpha_half"])
    if not (shown := shown[shown > 0]).size:
        return 0.0, 1.0
    if "capacity" in finite and finite["capacity"].max() > _SPAN_FOR_LOG * finite["capacity"].min():
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        return shown.min() / 2, shown.max() * 2
    return 0.0, _HEADROOM * shown.max()


def _name(axes: Axes, x: Floats, region: Region, lower: Floats, upper: Floats, lines: list[Floats]) -> None:
    """Where its box has the most room between lines. The name of a thin region stands below it, with a pointer."""
    places = np.linspace(x[0], x[-1], _PLACES)
    axes.get_xlim()  # settles the limits, on which the transform depends

    def in_panel(heights: Floats) -> Floats:
        points = np.column_stack([places, np.interp(places, x, heights)])
        shares: Floats = (axes.transScale + axes.transLimits).transform(points)[:, 1]
        return np.clip(shares, 0, 1)

    low, high = in_panel(lower), in_panel(upper)
    edges = np.sort([low, high, *(np.clip(np.nan_to_num(in_panel(line)), low, high) for line in lines)], axis=0)
    half_width = math.ceil(_PLACES * _LETTER_WIDTH * (len(region.name) + 2) / 2)
    under_box = sliding_window_view(edges, 2 * half_width + 1, axis=1)  # by [edge, place of the box, place within it]
    floors, ceilings = under_box[:-1].max(axis=2), under_box[1:].min(axis=2)
    room = np.nan_to_num(ceilings - floors)
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 11, "style": "italic", "color": INK}
    if room.max() >= _ROOM_FOR_A_NAME:
        band, box = np.unravel_index(np.argmax(room * _favouring_the_middle(room.shape[1])), room.shape)
        point = places[box + half_width], (floors[band, box] + ceilings[band, box]) / 2
    elif (thickness := np.nan_to_num(high - low) * _favouring_the_middle(_PLACES) ** 4).max() > 0:
        best = np.argmax(thickness)
        point = places[best], (low[best] + high[best]) / 2
        style |= {"xytext": (-25 if np.gradient(low)[best] < 0 else 25, -30), "textcoords": "offset points"}
        style |= {"bbox": {"boxstyle": "round", "facecolor": region.colour, "edgecolor": INK, "lw": 0.6}}
        style |= {"arrowprops": {"arrowstyle": "-", "color": INK, "lw": 0.8, "shrinkB": 0}}
    else:
        return
    axes.annotate(region.name, point, xycoords=("data", "axes fraction"), **style).set_in_layout(False)


def _favouring_the_middle(count: int) -> Floats:
    return 1 - 0.4 * np.linspace(-1, 1, count) ** 2


def _draw_reach(axes: Axes, halves: pd.DataFrame) -> None:
    """The legend says what sets a series apart from the others, and from the problem that the thresholds are of."""
    columns = [name for name in (*SERIES, "crossing") if name in halves and name not in ("activation", "labels")]
    all_series = list(each_series(halves, columns))
    for index, (series, rows) in enumerate(all_series):
        namesakes = halves[halves["solver"] == series["solver"]] if "solver" in series else halves
        words = [f"{series.get('solver', 'solver')} solves half".lstrip("_"), f"N = {series['n']}"]
        words.append(patterns_in_words(series.get("patterns", "gaussian")))
        if pd.notna(objective := series.get("objective")) and objective != UNSET["objective"]:
            words.append(f"objective {objective}")
        rest = [name for name in columns if name not in ("solver", "n", "patterns", "objective")]
        words += [f"{name} {str(series[name])[:30]}" for name in rest if namesakes[name].nunique() > 1]
        style = look(index) | {"color": _REACH_COLOURS[index % len(_REACH_COLOURS)], "zorder": 3}
        label = "\n".join(filter(None, [f"measured: {', '.join(filter(None, words))}", str(Mishaps.summed(rows))]))
        Series(axes, style, index, len(all_series)).draw(
            rows["parameter"], rows["alpha_half"], (rows["low"], rows["high"]), label=label, joined=False
        )
