"""Benedetti et al. 2025 on algorithms: section 3.3, figures 5 and 8, and appendix I."""

import math
from typing import Any

import numpy as np
from scipy.special import erfcx

from binperc.model.activations import ReversedWedge, SquareWave
from binperc.model.drawing import random_instance
from binperc.model.instance import Instance
from binperc.reports.papers.claim import Claims, Finding, decided, undecided, with_commas
from binperc.reports.papers.simulated_figures import rate_searches, wedge_recoveries
from binperc.reports.papers.simulator import Simulator
from binperc.reports.question import Question
from binperc.reports.thresholds import KINDS, LIMIT
from binperc.solvers.default import Cooling
from binperc.solvers.reinforced import AMP
from binperc.solvers.solve import solve
from binperc.support.arrays import Floats, signs
from binperc.theory.planted.recovery import recovery_threshold

CLAIMS = Claims("Benedetti et al., ")


def _fit_in_words(fit: Any) -> str:
    if fit["rejected"]:
        return "the times reject that form"
    return f"α_alg = {fit['low']:.3f} to {fit['high']:.3f}" if fit["supported"] else "the times don't settle α_alg"


@CLAIMS.about("fig. 5a", "T_sol is compatible with exp(a/(α_alg − α))", "for all five δ", runs_of="fig5")
def _divergence(simulator: Simulator) -> Finding:
    fits = rate_searches(simulator).fits
    text = "; ".join(f"δ = {fit['delta']:g}: {_fit_in_words(fit)}" for fit in fits.to_dict("records"))
    if fits["rejected"].any():
        return decided(text, holds=False)
    return decided(text, holds=True) if fits["supported"].all() else undecided(text)


@CLAIMS.about("sec. 3.3", "at δ = 1.5, α_alg is compatible with the RS gap", "α_alg ≈ 0.90", runs_of="fig5")
def _no_shift(simulator: Simulator) -> Finding:
    fit, wave = rate_searches(simulator).fits.query("delta == 1.5").iloc[0], SquareWave(1.5)
    runs = simulator.run("fig5", simulator.plan("fig5", wave, alpha=round(fit["gap"], 3), solvers=Cooling()))
    limit = KINDS[LIMIT].compute(Question.checked(wave))
    extrapolated = (
        f"{fit['low']:.3f} to {fit['high']:.3f}" if fit["supported"] else f"{fit['best_fit']:.3f}, unsupported"
    )
    text = (
        f"The paper's fit gives {extrapolated}, from runs that succeed up to {fit['reached']:.3f}. "
        f"At the gap, {fit['gap']:.3f}, the default solver solves {np.count_nonzero(runs['solved'])} of {len(runs)} "
        f"(median violations: {runs['violations'].median():g}). The algorithmic limit is {limit.value:.3f}"
    )
    return decided(text, holds=fit["low"] <= fit["gap"] <= fit["high"]) if fit["supported"] else undecided(text)


@CLAIMS.about("fig. 5b", "for δ < 1.5, α_alg lies below the RS gap", "Δα > 0", runs_of="fig5")
def _positive_shift(simulator: Simulator) -> Finding:
    fits = rate_searches(simulator).fits.query("delta < 1.5")
    supported = fits[fits["supported"]]
    text = (
        f"At δ = {with_commas(fits['delta'], 'g')}, Δα = {with_commas(fits['gap'] - fits['best_fit'], '.3f')} "
        f"({len(supported)} of these fits are supported), and the gap exceeds the last α solved by "
        f"{with_commas(fits['gap'] - fits['reached'], '.3f')}"
    )
    if (supported["low"] > supported["gap"]).any():
        return decided(text, holds=False)
    if fits["supported"].all() and (fits["high"] < fits["gap"]).all():
        return decided(text, holds=True)
    return undecided(text)


@CLAIMS.about("app. I", "a smaller rate r reaches further, and takes about 1/r iterations", "T ∝ 1/r", runs_of="fig5")
def _cost_of_a_rate(simulator: Simulator) -> Finding:
    times = rate_searches(simulator).times.dropna(subset="r_opt")
    if times["r_opt"].nunique() < 2:
        return undecided("A slope needs runs that were solved at two rates or more")
    slope = np.polyfit(-np.log(times["r_opt"]), np.log(times["t_sol"]), 1)[0]
    rates = times.groupby("activation")["r_opt"].agg(["first", "last"])
    factors = with_commas(rates["first"] / rates["last"], ".0f")
    text = f"T_sol ∝ r_opt^−{slope:.2f}; as α grows, r_opt falls by factors of {factors}"
    return decided(text, holds=abs(slope - 1) < 0.25 and (rates["first"] > rates["last"]).all())


@CLAIMS.about("fig. 8", "AMP finds the teacher above the recovery threshold, and not below", "it does", runs_of="fig8")
def _recovery(simulator: Simulator) -> Finding:
    recovery = recovery_threshold(ReversedWedge(0.7)).value
    alphas = [round(factor * recovery, 2) for factor in (0.8, 1.35)]
    below, above = wedge_recoveries(simulator, {0.7: alphas}).groupby("alpha")["solved"].mean()
    text = f"At γ = 0.7: {below:.0%} of runs at α = {alphas[0]}, and {above:.0%} at {alphas[1]}"
    return decided(text, holds=below < 0.25 and above > 0.75)


@CLAIMS.about("eq. 156", "the update of the fields, as printed, recovers the teacher", "h = m + Σ·Aᵀg")
def _printed_update() -> Finding:
    """A formula against its correction, on the same instances. The paper has no such runs, so there is no full size."""
    instances = [random_instance("sign", n=1000, alpha=1.8, seed=seed, planted=True) for seed in range(5)]
    printed, corrected = (
        np.count_nonzero([solve(one, solver=solver, max_iterations=100).solved for one in instances])
        for solver in (_amp_as_printed, AMP(precision="float"))
    )
    text = f"sign, N = 1000, α = 1.8: {printed} of 5 runs; with h divided by Σ, {corrected} of 5"
    return undecided(text) if printed == corrected == 0 else decided(text, holds=printed >= corrected)


def _amp_as_printed(instance: Instance, *, seed: int, max_iterations: int) -> Floats:
    """Eq. 152 to 157 at r = 0, for sign. Only the missing 1/√N is put in."""
    a = instance.patterns * instance.labels[:, None] / math.sqrt(instance.n)
    squares, m, g = a * a, 0.01 * np.random.default_rng(seed).normal(size=instance.n), np.zeros(instance.p)
    for _ in range(max_iterations):
        variance = np.maximum(squares @ (1 - m * m), 1 / instance.n)
        omega = a @ m - variance * g
        g = np.sqrt(2 / np.pi / variance) / erfcx(-omega / np.sqrt(2 * variance))
        m = np.tanh(m + g @ a / ((g * (g + omega / variance)) @ squares))
    return signs(m)
