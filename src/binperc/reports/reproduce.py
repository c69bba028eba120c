"""The figures and tables that `binperc reproduce` makes, by name."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from binperc.reports.figure_data import FigureData
from binperc.reports.papers import claims, curve_figures, lifting_tables, simulated_figures, threshold_figures
from binperc.reports.papers.grids import Grids
from binperc.reports.papers.phase_diagrams import PhaseDiagram, phase_diagram
from binperc.reports.papers.scaling_figure import Collapse, collapse
from binperc.reports.papers.simulator import Simulator
from binperc.support import checks


def _certified(grids: Grids, _: Simulator) -> FigureData:
    from binperc.reports.certified import certified_region  # it needs an extra

    return certified_region(grids)


FIGURES_AND_TABLES: dict[str, Callable[[Grids, Simulator], FigureData | PhaseDiagram | Collapse]] = {
    "fig2": lambda grids, _: threshold_figures.fig2(grids),
    "fig3": lambda grids, _: threshold_figures.fig3(grids),
    "fig4": lambda grids, _: threshold_figures.fig4(grids),
    "fig5": lambda _, simulator: simulated_figures.fig5(simulator),
    "fig6": lambda grids, _: threshold_figures.fig6(grids),
    "fig7": lambda grids, _: curve_figures.fig7(grids),
    "fig8": simulated_figures.fig8,
    "fig9": lambda grids, _: curve_figures.fig9(grids),
    "fig10": lambda grids, _: curve_figures.fig10(grids),
    "fig11": lambda grids, _: curve_figures.fig11(grids),
    "fig12": lambda grids, _: threshold_figures.fig12(grids),
    "fig13": lambda grids, _: threshold_figures.fig13(grids),
    "reach": simulated_figures.reach,
    "phases-square-wave": partial(phase_diagram, "square-wave"),
    "phases-symmetric": partial(phase_diagram, "symmetric"),
    "collapse": lambda _, simulator: collapse(simulator),
    "certified": _certified,
    "lifting": lambda grids, _: lifting_tables.lifting(grids),
    "claims": lambda _, simulator: claims.claims(simulator),
}


def checked_names(names: list[str] | None) -> list[str]:
    """By default all, but the certificates only if their extra is installed."""
    names = names or [name for name in FIGURES_AND_TABLES if name != "certified" or find_spec("flint")]
    return list(dict.fromkeys(checks.choice("name", name, FIGURES_AND_TABLES) for name in names))
