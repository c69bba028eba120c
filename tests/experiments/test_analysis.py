from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import binom, binomtest, ttest_1samp

import binperc as bp
from binperc.experiments import censored, protocol
from tests.experiments.made_up_runs import CROSSING, SCALE, SHAPES, diverging_times, sizes, table, transition

ALPHAS = np.linspace(0.5, 0.9, 9)


def nested(random, seeds=30, centre=0.7, spread=0.05, n=100, alphas=ALPHAS):
    """Each seed succeeds up to an edge of its own."""
    edges = random.normal(centre, spread, seeds)
    rows = [(n, alpha, seed, alpha < edge) for seed, edge in enumerate(edges) for alpha in alphas]
    return pd.DataFrame(rows, columns=["n", "alpha", "seed", "solved"])


def every_count(seeds, **options):
    counts = np.arange(seeds + 1)
    return bp.success_rates(table(100, counts, solved=np.arange(seeds)[:, None] < counts), **options)


def test_intervals_of_rates_against_scipy():
    for row in every_count(30, confidence=0.9).itertuples():
        test = binomtest(row.solved, row.samples)
        ends = [*test.proportion_ci(0.9, "wilson"), *test.proportion_ci(0.84, "exact")]
        assert (row.low, row.high) == pytest.approx((min(ends), max(ends)))


@pytest.mark.parametrize("seeds", [1, 4, 7, 20, 100])
def test_every_true_rate_is_covered(seeds):
    found, truth = every_count(seeds), np.linspace(0, 1, 2001)[:, None]
    is_held = (found["low"].to_numpy() <= truth) & (truth <= found["high"].to_numpy())
    assert (is_held * binom.pmf(found["solved"].to_numpy(), seeds, truth)).sum(axis=1).min() >= 0.92


def holds(found, truth):
    return ((found["low"] <= truth) & (truth <= found["high"])).mean()


@pytest.mark.parametrize(("seeds", "step"), [(5, 0.5), (8, 1), (30, 2), (100, 3), (100, 10)])
def test_half_success_covers_the_crossing_on_any_grid(seeds, step):
    random = np.random.default_rng(0)
    runs = pd.concat(
        transition(random, law, seeds=seeds, step=step, offset=offset, coupled=coupled, n=n)
        for n, (law, offset, coupled) in enumerate(product(SHAPES.values(), np.arange(8) / 8, (True, False)))
    )
    assert holds(bp.half_success(runs), CROSSING) >= 0.92


def test_on_a_fine_grid_the_interval_is_about_that_of_a_median():
    random = np.random.default_rng(0)
    runs = [transition(random, SHAPES["probit"], seeds=100, step=0.2, offset=0.3, coupled=True, n=n) for n in range(30)]
    found = bp.half_success(pd.concat(runs))
    of_a_median = 2 * 1.96 * np.sqrt(np.pi / 2 / 100) * SCALE
    assert 0.95 < (found["high"] - found["low"]).mean() / of_a_median < 1.15


def test_with_very_many_seeds_only_the_curve_between_two_points_is_in_doubt():
    """From 0.8 to 0.1. A rate that falls geometrically crosses first, and a failure rate that rises so, last."""
    solved = np.arange(20_000)[:, None] < [16_000, 2_000]
    (row,) = bp.half_success(table(100, np.array([1.0, 2.0]), solved=solved), confidence=0.5).itertuples()
    assert row.alpha_half == pytest.approx(1 + 3 / 7)
    assert (row.low, row.high) == pytest.approx((1 + np.log(1.6) / np.log(8), 1 + np.log(2.5) / np.log(4.5)), abs=0.004)


def test_two_coarse_grids_agree():
    grids = [0.6, 0.7, 0.8, 0.9], [0.65, 0.75, 0.85, 0.95]
    found = pd.concat(bp.half_success(nested(np.random.default_rng(0), 100, 0.78, 0.02, alphas=a)) for a in grids)
    assert holds(found, 0.78) == 1


def test_a_jump_between_two_points_is_not_taken_for_precision():
    (row,) = bp.half_success(nested(np.random.default_rng(0), centre=0.71, spread=1e-4)).itertuples()
    assert (row.low, row.high) == pytest.approx((0.7, 0.75))


@pytest.mark.parametrize(("last", "confidence", "advice"), [(2, 0.95, "widen the range"), (0, 0.999, "use more seeds")])
def test_an_open_interval_says_what_would_close_it(last, confidence, advice):
    runs = table(100, np.array([1.0, 2.0]), solved=np.arange(6)[:, None] < [6, last])
    (row,) = bp.half_success(runs, confidence=confidence).itertuples()
    assert (row.high, row.note.split(": ")[1]) == (np.inf, advice)


def test_no_crossing_no_number():
    (row,) = bp.half_success(nested(np.random.default_rng(0), centre=2)).itertuples()
    assert np.isnan(row.alpha_half)
    assert "larger α" in row.note


def test_a_planted_problem_crosses_twice():
    runs = nested(np.random.default_rng(0), centre=0.57, spread=0.01).assign(labels="planted")
    found = bp.half_success(runs.assign(solved=runs["solved"] | (runs["alpha"] > 0.82)))
    assert found.set_index("crossing")["alpha_half"].to_dict() == pytest.approx(
        {"falling": 0.575, "rising": 0.825}, abs=0.005
    )


def test_the_trend_with_size():
    random = np.random.default_rng(0)
    runs = pd.concat(nested(random, 200, 0.65 + n**-0.5, n=n) for n in (50, 100, 400, 1600))
    (fit,) = bp.size_trend(runs).itertuples()
    assert fit.low < 0.65 < fit.high
    assert not bp.size_trend(runs[runs["n"] < 200])["supported"].item()
    assert bp.plot_runs(runs, "size.svg", kind="size").axes[0].get_xlabel() == "1/√N"


@pytest.mark.parametrize("step", [2, 8])
def test_the_trend_covers_the_limit_on_any_grid(step):
    random = np.random.default_rng(0)
    runs = pd.concat(
        sizes(random, SHAPES["probit"], seeds=100, step=step, offset=offset, coupled=True).assign(solver=str(offset))
        for offset in np.arange(10) / 10
    )
    assert holds(bp.size_trend(runs), CROSSING) >= 0.9


@pytest.mark.parametrize(("seeds", "centre"), [(12, 0.88), (12, 2), (3, 0.7)], ids=["open", "no crossing", "few seeds"])
def test_a_size_that_the_trend_leaves_out_is_named(seeds, centre):
    random = np.random.default_rng(0)
    runs = pd.concat(nested(random, 200, 0.65 + n**-0.5, n=n) for n in (100, 400, 1600))
    (without,) = bp.size_trend(runs).itertuples()
    (fit,) = bp.size_trend(pd.concat([runs, nested(random, seeds, centre, n=20)])).itertuples()
    assert (fit.sizes, fit.limit, without.note) == (3, without.limit, "")
    assert "N = 20 is left out" in fit.note


def test_a_size_that_lacks_one_of_two_crossings_is_named_there():
    runs = pd.concat(nested(np.random.default_rng(n), 30, 0.57, 0.01, n=n) for n in (50, 100, 200, 400))
    runs = runs.assign(labels="planted", solved=runs["solved"] | ((runs["alpha"] > 0.82) & (runs["n"] > 50)))
    falling, rising = bp.size_trend(runs).itertuples()
    assert (falling.sizes, falling.note, rising.sizes) == (4, "", 3)
    assert "N = 50 is left out" in rising.note


def timed(law, budget):
    random = np.random.default_rng(1)
    runs = nested(random, seeds=60)
    times = np.exp(np.minimum(law(runs["alpha"]) + 0.4 * random.normal(size=len(runs)), 30))
    return runs.assign(solved=times < budget, iterations=times.clip(upper=budget))


def test_the_divergence_is_recovered_from_censored_times():
    runs = timed(lambda alpha: 1.5 / (1 - alpha), budget=2000)
    assert 0 < runs["solved"][np.isclose(runs["alpha"], 0.8)].mean() < 1
    (fit,) = bp.fit_divergence(runs).itertuples()
    assert fit.supported
    assert fit.low < 1 < fit.high < 1.03
    times = bp.time_to_solution(runs).set_index("alpha")
    assert times["cost"].iloc[0] == pytest.approx(np.exp(3), rel=0.2)
    assert times["cost"].isna().tolist() == (times["censored"] >= 30).tolist()


def test_copies_of_a_seeds_luck_do_not_narrow_the_divergence():
    """Nine more runs of each seed, at all but the same α and with the same times, say nothing new."""
    runs = diverging_times(np.random.default_rng(0), seeds=20, shared=0).query("alpha < 0.82")
    copies = pd.concat(runs.assign(alpha=runs["alpha"] - 1e-9 * k) for k in range(10))
    design = np.column_stack([1 / (1 - copies["alpha"]), 1 / (1 - copies["alpha"]) ** 2])
    residuals = (np.log(copies["iterations"].to_numpy()) - 1.5 * design[:, 0]) / 0.4
    parts = design, residuals, copies["solved"].to_numpy(), copies["seed"].to_numpy()
    once = censored.variance_inflation(*(part[: len(runs)] for part in parts))
    assert 0.5 < once < 2
    assert censored.variance_inflation(*parts) == pytest.approx(10 * once, rel=1e-3)


def test_the_divergence_allows_for_seeds_that_diverge_at_different_places():
    """However many α were run, α_alg is then known no better than the mean of eight numbers."""
    edges, alphas = np.random.default_rng(0).normal(1, 0.02, (8, 1)), np.linspace(0.55, 0.85, 25)
    runs = table(100, alphas, solved=edges > alphas, iterations=np.exp(1.5 / (edges - alphas)))
    (fit,) = bp.fit_divergence(runs, points=25).itertuples()
    assert fit.low < 1 < fit.high
    assert fit.high - fit.low > 0.6 * np.ptp(ttest_1samp(edges.ravel(), 1).confidence_interval())


def test_a_divergence_above_the_capacity_is_not_supported():
    (fit,) = bp.fit_divergence(timed(lambda alpha: 1.5 / (1 - alpha), 2000).assign(activation="sign")).itertuples()
    assert not fit.supported
    assert "above the capacity, 0.8331" in fit.note


@pytest.mark.parametrize(
    "law", [lambda alpha: 5 + 0 * alpha, lambda alpha: 9 * alpha, lambda alpha: 3 + 4 * (alpha > 0.72)]
)
def test_times_that_dont_diverge_support_no_fit(law):
    (fit,) = bp.fit_divergence(timed(law, budget=1e9)).itertuples()
    assert not fit.supported
    assert np.isnan(fit.alpha_alg)


def test_the_search_for_a_rate_is_charged():
    runs = bp.sweep(
        "square-wave:1", n=201, alpha=[0.15, 0.9], samples=5, solvers=bp.RateSearch(last_rate=2e-3), workers=0
    )
    for run in runs.itertuples():
        failed = [rate for rate in 0.064 / 2 ** np.arange(6) if rate > run.rate]
        assert run.iterations == run.rate_iterations + sum(np.ceil(1 / r + 8 / np.sqrt(r)) for r in failed)
    easy, hard = bp.time_to_solution(runs).itertuples()
    assert easy.cost > easy.t_sol
    assert (hard.censored, np.isnan(hard.t_sol)) == (5, True)


def test_duplicate_runs_are_refused():
    with pytest.raises(bp.InputError, match="twice"):
        bp.success_rates(pd.concat([nested(np.random.default_rng(0))] * 2))


def test_finite_size_capacity_against_counting():
    def most_rows(seed):
        counts = (bp.count_solutions(bp.random_instance("sign", n=12, alpha=p / 12, seed=seed)) for p in range(1, 99))
        return next(p for p, count in enumerate(counts) if not count)

    (row,) = bp.finite_size_capacity("sign", n=12, samples=10).itertuples()
    assert row.capacity == pytest.approx((np.mean([most_rows(seed) for seed in range(10)]) + 0.5) / 12)
    assert row.predicted == bp.capacity("sign").value


@pytest.mark.parametrize(("n", "samples"), [(45, 10**6), (36, 10**6), (11, 10**8), ([11, 60], 2)])
def test_a_finite_size_capacity_that_would_take_days_is_refused(n, samples):
    with pytest.raises(bp.TooLargeError, match="days on one core"):
        bp.finite_size_capacity("sign", n=n, samples=samples, progress=pytest.fail)


def fails_to_converge(*_, **__):
    raise bp.ConvergenceError("it did not converge")


def test_a_fit_that_cant_be_checked_against_the_capacity_is_not_supported(monkeypatch):
    monkeypatch.setattr(protocol, "capacity", fails_to_converge)
    runs = timed(lambda alpha: 1.5 / (1 - alpha), 2000).assign(activation="sign")
    fits = bp.fit_divergence(pd.concat([runs.assign(labels="planted"), runs.assign(labels="random")]))
    assert fits["supported"].tolist() == [True, False]
    assert "did not converge" in fits["note"][1]


def test_a_regression_that_stops_early_gives_no_fit(monkeypatch):
    monkeypatch.setattr(censored, "minimize", lambda *args, **kw: minimize(*args, **kw | {"options": {"maxiter": 1}}))
    (fit,) = bp.fit_divergence(timed(lambda alpha: 1.5 / (1 - alpha), 2000)).itertuples()
    assert not fit.supported
    assert np.isnan(fit.best_fit)
    assert "the fit failed" in fit.note
