import numpy as np
import pytest
from scipy.stats import norm

import binperc as bp
from tests.helpers import ACTIVATIONS


def online(instance, **options):
    return bp.solve(instance, solver="online", **options)


@pytest.mark.parametrize(("spec", "alpha"), [("sign", 0.34), ("square-wave:1", 0.09)])
def test_its_reach(spec, alpha):
    assert sum(online(bp.random_instance(spec, n=1000, alpha=alpha, seed=seed)).solved for seed in range(10)) >= 7


@pytest.mark.parametrize("spec", ACTIVATIONS)
def test_any_activation(spec):
    solution = online(bp.random_instance(spec, n=800, alpha=0.03))
    assert (solution.solved, solution.iterations) == (True, 1)


@pytest.mark.parametrize("spec", ["sign", "square-wave:1", "symmetric:1"])
@pytest.mark.parametrize("seen", [1, 37, 150])
def test_it_never_looks_at_a_later_column(spec, seen):
    instance = bp.random_instance(spec, n=200, alpha=0.4)
    patterns, random = instance.patterns.copy(), np.random.default_rng(0)
    patterns[:, seen:] = 30 * random.standard_cauchy((instance.p, instance.n - seen))
    other = bp.Instance(patterns=patterns, labels=instance.labels, activation=spec)
    first, second = online(instance).weights, online(other).weights
    assert first[:seen].tolist() == second[:seen].tolist()
    assert first[seen:].tolist() != second[seen:].tolist()


def test_each_weight_follows_the_formula_and_none_is_repaired():
    """For sign g = y·φ(z)/(σΦ(z)), with z = y·h/σ. The tables may only decide a near draw otherwise."""
    drawn = bp.random_instance("sign", n=300, alpha=0.6)
    offsets = np.random.default_rng(0).normal(0, 0.3, drawn.p)
    x, y = drawn.patterns, drawn.labels
    solution = online(bp.Instance(patterns=x, labels=y, activation="sign", offsets=offsets))
    steps = x * solution.weights / np.sqrt(300)
    z = y[:, None] * (steps.cumsum(axis=1) - steps - offsets[:, None]) / np.sqrt(np.arange(300, 0, -1) / 300)
    terms = x * y[:, None] * np.exp(norm.logpdf(z) - norm.logcdf(z))
    assert solution.violations > 0
    assert (solution.weights * terms.sum(axis=0) / np.linalg.norm(terms, axis=0)).min() > -0.02


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_sign_ignores_the_scale(scale):
    drawn = bp.random_instance("sign", n=400, alpha=0.2)
    patterns = scale * drawn.patterns
    patterns[:, :3] = 0
    assert online(bp.Instance(patterns=patterns, labels=drawn.labels, activation="sign")).solved


def test_a_redrawn_matrix_gives_the_run_of_a_stored_one(monkeypatch):
    stored = bp.random_instance("sign", n=300, alpha=0.5)
    monkeypatch.setattr("binperc.model.drawing._MOST_STORED_ENTRIES", 0)
    redrawn = bp.random_instance("sign", n=300, alpha=0.5)
    assert online(redrawn).weights.tolist() == online(stored).weights.tolist()


def test_a_time_limit_and_other_objectives():
    instance = bp.random_instance("sign", n=100, alpha=0.3)
    assert online(instance, time_limit=0).status is bp.Status.TIME_LIMIT
    with pytest.raises(bp.UnsupportedError, match="default solver"):
        online(instance, objective="margin")
