import time

import numpy as np
import pandas as pd
import pytest

import binperc as bp
from binperc.experiments.stability import mean_overlaps
from binperc.experiments.sweep import RaisedWarning
from binperc.model import resampling


def hebb(instance, *, seed, max_iterations):
    return np.where(instance.labels @ instance.patterns > 0, 1, -1)


def stability(activation="sign", **options):
    return bp.stability(activation, **{"n": 100, "alpha": 0.2, "samples": 2, "workers": 0} | options)


def test_hebbs_rule_follows_the_arcsine_law():
    """Each weight is the sign of a Gaussian, and two with the correlation ρ have the overlap 2 asin(ρ)/π."""
    means = mean_overlaps(stability(n=1000, alpha=0.1, correlation=[0.999, 0.9, 0.5, 0], samples=8, solvers=hebb))
    assert means["mean"].tolist() == pytest.approx(2 * np.arcsin(means["correlation"]) / np.pi, abs=4 / np.sqrt(8000))
    assert means["samples"].tolist() == [8] * 4
    assert means["solved"].max() < 1


def test_a_pair_can_be_run_again_by_hand():
    (pair,) = stability(correlation=0.7, samples=1, seed=5, solvers=hebb).itertuples()
    instance = bp.random_instance("sign", n=100, alpha=0.2, seed=5)
    first, second = (bp.solve(one, solver=hebb) for one in (instance, bp.resample(instance, correlation=0.7, seed=5)))
    assert (pair.overlap, pair.changed) == (
        first.weights @ second.weights / 100,
        np.mean(first.weights != second.weights),
    )
    assert (pair.first_violations, pair.second_violations) == (first.violations, second.violations)


@pytest.mark.slow
def test_ramp_agrees_with_a_separate_prototype():
    means = mean_overlaps(stability(n=1000, alpha=0.3, correlation=[0, 0.9, 0.99, 0.9999], samples=4, solvers="ramp"))
    assert means["mean"].tolist() == pytest.approx([0.0, 0.67, 0.89, 0.98], abs=0.05)


def test_only_a_solver_that_ignores_its_seed_moves_at_a_correlation_of_1():
    random = np.random.default_rng(0)
    solvers = {"default": None, "ramp": "ramp", "online": "online", "focusing": "focusing"}
    solvers["unseeded"] = lambda instance, **_: random.choice([-1, 1], instance.n)
    pairs = stability("square-wave:1", correlation=1, solvers=solvers, max_iterations=50)
    assert ((pairs["overlap"] == 1) == (pairs["solver"] != "unseeded")).all()


@pytest.mark.parametrize("solver", ["cooling", "ramp", "online", "focusing"])
def test_how_the_copy_is_held_adds_no_instability(solver, monkeypatch):
    """These runs are chaotic, so they would show any difference between a drawn matrix and the same one as mixed."""
    mixed = resampling.resampled_matrix
    monkeypatch.setattr(resampling, "resampled_matrix", lambda instance, _, seed: mixed(instance, 1.0, seed))
    pairs = stability("square-wave:1", n=200, alpha=0.5, correlation=0.5, solvers=solver, max_iterations=200)
    assert pairs["overlap"].tolist() == [1, 1]


@pytest.mark.parametrize(("spec", "overlap"), [("symmetric:1", 1), ("sign", -1), ("square-wave:1", -1)])
def test_the_sign_counts_unless_the_activation_is_even(spec, overlap):
    signs = iter([1, -1])
    pairs = stability(spec, correlation=1, samples=1, solvers=lambda instance, **_: [next(signs)] * instance.n)
    assert pairs[["overlap", "changed"]].to_numpy().tolist() == [[overlap, (1 - overlap) / 2]]


def test_another_alphabet():
    answers = iter([[3, 0, -1, 0], [3, 3, -1, -1]])
    options = {"n": 4, "alphabet": [-1, 0, 3], "correlation": 0.5, "samples": 1}
    (pair,) = stability(solvers=lambda _, **__: next(answers), **options).itertuples()
    assert (pair.overlap, pair.changed, pair.alphabet) == (pytest.approx(10 / np.sqrt(10 * 20)), 0.5, (-1, 0, 3))


def test_workers_give_the_same_table():
    options = {"correlation": [0.99, 0.5], "solvers": [None, hebb]}
    pd.testing.assert_frame_equal(stability(**options, workers=1), stability(**options))


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (lambda instance, **_: None, "gave no weights"),
        (lambda instance, **_: 1 / 0, "ZeroDivisionError"),
        (lambda instance, **_: [time.sleep(0.01) for _ in range(1000)], "time ran out"),
    ],
)
def test_a_run_without_weights_has_no_overlap(solver, words):
    with pytest.warns(RaisedWarning, match=f"1 of 2 pairs of runs have no overlap: broken: .*{words}"):
        pairs = stability(correlation=0.5, samples=1, solvers={"broken": solver, "hebb": hebb}, time_limit=0.5)
    assert pairs["overlap"].isna().tolist() == [True, False]
    assert mean_overlaps(pairs)["samples"].tolist() == [0, 1]


@pytest.mark.parametrize("correlation", [1.01, [0.5, -0.1], [], "0.5", float("nan")])
def test_bad_correlations(correlation):
    with pytest.raises(bp.InputError, match="correlation"):
        stability(correlation=correlation)


def test_only_a_sweep_seeks_the_edge():
    with pytest.raises(bp.InputError, match="a sweep finds"):
        stability(alpha="edge")


def test_too_many_runs_are_refused_at_once():
    with pytest.raises(bp.TooLargeError, match="split them"):
        stability(correlation=np.linspace(0, 1, 5000), samples=500)
