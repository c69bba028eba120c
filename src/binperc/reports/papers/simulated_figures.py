"""Benedetti et al. 2025, figures 5 and 8, with the paper's algorithm; and our own figure of the solvers' reach."""

import math
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from binperc.errors import ConvergenceError
from binperc.experiments.censored import censored_regression
from binperc.experiments.protocol import fit_divergence, time_to_solution
from binperc.experiments.statistics import SIGNIFICANCE, half_success, success_rates
from binperc.figures.charts import Panel
from binperc.figures.style import BLACK, GREEN, GREY, look, measured_look
from binperc.model.activations import ReversedWedge, SquareWave
from binperc.reports.figure_data import FigureData
from binperc.reports.papers.grids import Grids, steps
from binperc.reports.papers.simulator import Simulator
from binperc.reports.papers.wave_and_wedge import GAMMA_STAR, at_deltas, wave_gap
from binperc.reports.threshold_table import thresholds
from binperc.reports.thresholds import LIMIT
from binperc.solvers.default import Cooling
from binperc.solvers.reinforced import AMP, RAMP, RateSearch
from binperc.solvers.run import Solver
from binperc.theory.planted.recovery import recovery_threshold
from binperc.theory.storage.capacity import capacity

_FIG5_DELTAS = (1.5, 1.2, 1.1, 1.0, 0.6)
_STEPS_TO_THE_GAP = 24
_FITTED_POINTS = 5  # the last α at which anything was solved
_AMP_ITERATIONS = 200


class RateSearches(NamedTuple):
    runs: pd.DataFrame
    times: pd.DataFrame
    # A row a δ: the paper's fit, whether the times have `rejected` it, the least RS `gap`, and the α `reached` by most.
    fits: pd.DataFrame


@lru_cache(maxsize=1)
def rate_searches(simulator: Simulator) -> RateSearches:
    """What figure 5 and its claims share."""
    gaps = {delta: wave_gap(delta, None, "rs").value for delta in _FIG5_DELTAS}
    runs = _run_until_half_fail(simulator, gaps)
    fits = fit_divergence(runs, points=_FITTED_POINTS, charge_search=False)
    fits = fits.set_index("activation").loc[[str(SquareWave(delta)) for delta in gaps]]
    fits["rejected"] = [_reject(runs[runs["activation"] == one], fits["best_fit"][one]) for one in fits.index]
    rates = success_rates(runs)
    reached = rates[rates["rate"] > 0.5].groupby("activation")["alpha"].max()
    fits = fits.assign(delta=list(gaps), gap=list(gaps.values()), reached=reached).reset_index()
    return RateSearches(runs, time_to_solution(runs), fits)


def _reject(runs: pd.DataFrame, alpha_alg: float) -> bool:
    """Whether a mean of its own at each α fits log T_sol significantly better than a/(α_alg − α) does."""
    if math.isnan(alpha_alg):
        return False
    reached = np.unique(runs["alpha"][runs["solved"]])[-_FITTED_POINTS:]
    runs = runs[runs["alpha"].isin(reached)]
    alpha, log_time = runs[["alpha"]].to_numpy(float), np.log(runs["rate_iterations"].to_numpy(float).clip(1))
    curve, free = (
        censored_regression(design, log_time, runs["solved"].to_numpy(bool)).deviance
        for design in (1 / (alpha_alg - alpha), (alpha == reached).astype(float))
    )
    return bool(chdtrc(len(reached) - 2, max(curve - free, 0)) < SIGNIFICANCE)


def _run_until_half_fail(simulator: Simulator, gaps: dict[float, float]) -> pd.DataFrame:
    """For each δ, α rises in even steps towards its gap."""
    solver = RateSearch(last_rate=simulator.size("fig5").least_rate)
    mostly_solved, tables = list(gaps), []
    for step in count(2):
        alphas = {delta: round(step * gaps[delta] / _STEPS_TO_THE_GAP, 3) for delta in mostly_solved}
        plans = [simulator.plan("fig5", SquareWave(d), alpha=alpha, solvers=solver) for d, alpha in alphas.items()]
        tables.append(simulator.run("fig5", [run for one in plans for run in one]))
        rates = tables[-1].groupby("activation")["solved"].mean()
        mostly_solved = [delta for delta in mostly_solved if rates[str(SquareWave(delta))] > 0.5]
        if not mostly_solved:
            break
    return pd.concat(tables, ignore_index=True)


def wedge_recoveries(simulator: Simulator, alphas_by_gamma: dict[float, list[float]]) -> pd.DataFrame:
    """AMP's runs on the planted reversed wedge. Here `solved` means that it found the teacher itself."""
    options = {"planted": True, "solvers": AMP(precision="float"), "max_iterations": _AMP_ITERATIONS}
    plans = [simulator.plan("fig8", ReversedWedge(g), alpha=alphas, **options) for g, alphas in alphas_by_gamma.items()]
    runs = simulator.run("fig8", sorted((run for one in plans for run in one), key=lambda run: run[0].seed))
    return runs.assign(solved=runs["teacher_overlap"] == 1)


def fig5(simulator: Simulator) -> FigureData:
    figure = FigureData(
        f"Figure 5: RAMP's time to solution at the best rate\n{simulator.caption('fig5')}",
        Panel(
            "a", "α", "T_sol", "(a) mean; hollow: median, where some runs failed", {"yscale": "log"}, legend_columns=5
        ),
        Panel("b", "δ", "Δα", "(b) least RS gap minus α_alg", {"ylim": (-0.3, 1.15)}, legend_columns=2),
        Panel("inset", "α", "1/log T_sol", axes={"ylim": (0, 0.45)}, inset=(0.13, 0.67, 0.83, 0.31)),
    )
    _, times, fits = rate_searches(simulator)
    for index, fit in enumerate(fits.to_dict("records")):
        rows, name = times[times["activation"] == fit["activation"]], f"δ = {fit['delta']:g}"
        shown, censored = rows["mean_t_sol"].fillna(rows["t_sol"]), rows["censored"] > 0
        figure.add("a", name, rows["alpha"], shown, **look(index))
        hollow = look(index) | {"ls": "", "markerfacecolor": "white", "label": None}
        figure.add("a", f"{name}, median", rows["alpha"][censored], shown[censored], **hollow)
        figure.add(
            "inset", name, rows["alpha"], 1 / np.log(shown.clip(lower=2)), ls="", **look(index) | {"markersize": 2.5}
        )
        if math.isfinite(fit["best_fit"]):
            ends = np.array([rows["alpha"].tail(6).min(), fit["best_fit"]])
            line = {"color": look(index)["color"], "ls": "--", "lw": 1}
            figure.add("inset", f"{name}, fit", ends, (fit["best_fit"] - ends) / fit["a"], **line)
    good, doubtful = fits[fits["supported"]], fits[~fits["supported"]]
    figure.add("b", "zero", [0.5, 1.6], [0, 0], color=GREY, lw=1, label=None)
    interval = good["gap"] - good["high"], good["gap"] - good["low"]
    figure.add(
        "b", "fit, with 95% interval", good["delta"], good["gap"] - good["alpha_alg"], interval, ls="", **look(0)
    )
    hollow = look(0) | {"ls": "", "markerfacecolor": "white"}
    figure.add(
        "b", "fit that the data don't support", doubtful["delta"], doubtful["gap"] - doubtful["best_fit"], **hollow
    )
    figure.add("b", "gap minus the largest α reached", fits["delta"], fits["gap"] - fits["reached"], ls=":", **look(1))
    figure.further_tables |= {"times": times, "fits": fits}
    return figure


def fig8(grids: Grids, simulator: Simulator) -> FigureData:
    figure = FigureData(
        f"Figure 8: AMP on the planted reversed wedge\n{simulator.caption('fig8')}",
        Panel("a", "γ", "share of runs that find the teacher", "(a) with 95% intervals", legend_columns=4),
        Panel("b", "γ", "α_r", "(b) the recovery threshold", {"ylim": (1, 6)}),
    )

    def by_gamma(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(gamma=table["activation"].str.split("=").str[1].astype(float)).sort_values("gamma")

    at_fixed_alphas = {gamma: [2.0, 2.7, 3.5] for gamma in grids.steps(0.1, 1.9, 0.15)}
    rates = by_gamma(success_rates(wedge_recoveries(simulator, at_fixed_alphas)))
    for index, (alpha, rows) in enumerate(rates.groupby("alpha")):
        figure.add(
            "a", f"α = {alpha}", rows["gamma"], rows["rate"], (rows["low"], rows["high"]), **measured_look(index)
        )
    near_the_threshold = {}
    for gamma in grids.of((0.2, 0.5, 0.7, 0.85, 1.45, 1.6, 1.9, 2.3)):
        threshold = recovery_threshold(ReversedWedge(gamma)).value
        near_the_threshold[gamma] = [round(factor * threshold, 2) for factor in (0.8, 0.94, 1.02, 1.1, 1.35)]
    halves = by_gamma(half_success(wedge_recoveries(simulator, near_the_threshold)))
    gammas = sorted([*grids.steps(0.05, 1.1, 0.025), GAMMA_STAR, *grids.steps(1.25, 2.5, 0.025)])
    figure.add(
        "b", "state evolution", gammas, [recovery_threshold(ReversedWedge(g)).value for g in gammas], color=BLACK
    )
    figure.add(
        "b",
        "AMP, half success",
        halves["gamma"],
        halves["alpha_half"],
        (halves["low"], halves["high"]),
        ls="",
        **look(1),
    )
    for panel, ends in ("a", [0, 1]), ("b", [1, 6]):
        figure.add(panel, "γ*", [GAMMA_STAR] * 2, ends, color=GREY, ls=":")
    figure.further_tables |= {"rates": rates, "halves": halves}
    return figure


def reach(grids: Grids, simulator: Simulator) -> FigureData:
    figure = FigureData(
        f"What solvers reach on the square wave, beside the theory\n{simulator.caption('reach')}",
        Panel("main", "δ", "α", "points: half success, with 95% intervals", {"ylim": (0, 1.05)}, legend_columns=2),
    )
    deltas = grids.of([0.6, 0.8, 1.0, 1.2, 1.5, 2.0, 3.0])
    dense = sorted({*deltas, *grids.of([*steps(0.6, 1.6, 0.1), 1.8, 2.0, 2.5, 3.0])})
    progress = simulator.progress("reach thresholds")
    found = thresholds("square-wave", over=dense, only=LIMIT, workers=simulator.workers, progress=progress)
    if not (missing := found[found["value"].isna()]).empty:
        raise ConvergenceError(f"the algorithmic limit would place the runs, but {missing['reason'].iloc[0]}")
    limits = dict(zip(dense, found["value"], strict=True))
    figure.add("main", "capacity", dense, at_deltas(dense, capacity), color=BLACK)
    figure.add(
        "main", "RS overlap gap, best m", dense, [wave_gap(d, None, "rs").value for d in dense], color=GREY, ls="--"
    )
    figure.add("main", "algorithmic limit (conjecture)", dense, found["value"], color=GREEN)

    def half_success_of(
        delta: float, solver: Solver, span: tuple[float, float], rounds: int, budget: int | None = None
    ) -> pd.DataFrame:
        alphas = limits[delta] * np.array(span)
        runs = simulator.run_to_the_edge(
            "reach", SquareWave(delta), alphas, rounds, solvers=solver, max_iterations=budget
        )
        return half_success(runs).assign(delta=delta, algorithmic_limit=limits[delta])

    ramp = RAMP(rate=simulator.size("reach").least_rate, precision="float")
    budget = round(1 / ramp.rate)
    tables = {
        f"default solver, {budget} iterations": pd.concat(
            half_success_of(delta, Cooling(), (0.86, 1.04), 3, budget) for delta in deltas
        ),
        f"the paper's RAMP, r = {ramp.rate:g}": pd.concat(
            half_success_of(delta, ramp, (0.25, 1.0), 5) for delta in deltas
        ),
    }
    for index, (name, table) in enumerate(tables.items()):
        figure.add("main", name, deltas, table["alpha_half"], (table["low"], table["high"]), ls="", **look(index))
    figure.further_tables["halves"] = pd.concat(tables.values())
    return figure
