"""Stojnic 2023: the capacity by lifting level and margin, with the order parameters."""

from typing import Any

import pandas as pd

from binperc.figures.charts import Panel
from binperc.figures.style import look
from binperc.model.activations import Sign
from binperc.reports.figure_data import FigureData
from binperc.reports.papers.grids import Grids
from binperc.results.estimate import Estimate
from binperc.theory.lifting.algorithmic_limit import algorithmic_limit
from binperc.theory.lifting.capacity import lifted_capacity
from binperc.theory.lifting.ladder import lifting_ladder

_MARGINS = (-1.0, -0.5, 0.0, 0.3, 0.5, 1.0, 1.5, 2.0)
_SPHERICAL_MARGINS = (-2.0, -1.5, -1.0, -0.5, 0.0)
_LEVELS = {"1": (1, False), "2 partial": (2, True), "2 full": (2, False), "3": (3, False)}


def lifting(grids: Grids) -> FigureData:
    figure = FigureData(
        "Fully lifted random duality",
        Panel("binary", "κ", "capacity", "weights ±1: level 3 adds nothing", {"yscale": "log"}, legend_columns=2),
        Panel("spherical", "κ", "capacity", "spherical weights", {"yscale": "log"}, legend_columns=2),
        Panel("ladder", "level", "lifted gap", "parametric levels of sign: not capacities", legend_columns=1),
    )
    records = []
    for weights, margins in ("binary", grids.of(_MARGINS)), ("spherical", grids.of(_SPHERICAL_MARGINS)):
        for index, (name, (level, partial)) in enumerate(_LEVELS.items()):
            found = [lifted_capacity(Sign(k), level=level, partial=partial, weights=weights) for k in margins]
            style = look(index) | ({"ls": "", "marker": "+", "markersize": 10} if level == 3 else {"lw": 1})
            figure.add(weights, f"level {name}", margins, [one.value for one in found], **style)
            records += [_record(weights, k, name, one) for k, one in zip(margins, found, strict=True)]
    levels = grids.parametric_levels(10)
    ladder = lifting_ladder("sign", level=levels[-1])
    figure.add("ladder", "lifted gap", levels, [one.value for one in ladder.levels], **look(0))
    records += [_record("binary", 0.0, f"{one.level} parametric", one) for one in ladder.levels]
    limit = algorithmic_limit("sign")
    name = f"conjectured limit, {limit.value:.5f} ± {limit.error:.5f}"
    figure.add("ladder", name, [levels[0], levels[-1]], [limit.value] * 2, color=look(1)["color"], ls="--")
    figure.table = pd.DataFrame(records)
    return figure


def _record(weights: str, kappa: float, level: str, found: Estimate) -> dict[str, Any]:
    orders = {"p": found.overlaps, "q_hat": found.conjugates, "exponents": found.exponents}
    return (
        {"weights": weights, "kappa": kappa, "level": level, "alpha": found.value, "error": found.error}
        | {name: " ".join(f"{value:.8g}" for value in values) for name, values in orders.items()}
        | {"collapsed": found.collapsed, "standing": found.standing.value}
    )
