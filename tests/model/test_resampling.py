import numpy as np
import pytest
from scipy.stats import kstest

import binperc as bp
from tests.helpers import assert_same

INSTANCE = bp.random_instance("sign", n=500, alpha=0.4, seed=3)
CHANCE = 4 / np.sqrt(500 * 200)  # of a mean over all entries


def fresh_part(instance, correlation, seed=0):
    mixed = bp.resample(instance, correlation=correlation, seed=seed).patterns
    return (mixed - correlation * instance.patterns) / np.sqrt(1 - correlation**2)


def test_one_independent_gaussian_matrix_serves_every_correlation():
    fresh = fresh_part(INSTANCE, 0, seed=3)
    assert kstest(fresh.ravel(), "norm").pvalue > 0.001
    for other in INSTANCE.patterns, fresh_part(INSTANCE, 0, seed=4):
        assert abs((fresh * other).mean()) < CHANCE
    for correlation, rounding in (0.5, 1e-6), (1 - 1e-8, 3e-3):
        assert np.abs(fresh_part(INSTANCE, correlation, seed=3) - fresh).max() < rounding


@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
def test_twice_with_one_seed_multiplies_the_correlations(patterns):
    instance = bp.random_instance("sign", n=501, alpha=0.4, patterns=patterns)
    twice = bp.resample(bp.resample(instance, correlation=0.8), correlation=0.8).patterns
    assert (twice * instance.patterns).mean() == pytest.approx(0.64, abs=CHANCE)
    assert (twice**2).mean() == pytest.approx(1, abs=2 * CHANCE)


def test_binary_entries_are_drawn_anew_and_more_of_them_includes_fewer():
    instance = bp.random_instance("sign", n=501, alpha=0.4, patterns="binary")
    few, many = (bp.resample(instance, correlation=one).patterns for one in (0.9, 0.2))
    assert np.unique(many).tolist() == [-1, 1]
    assert (few * instance.patterns).mean() == pytest.approx(0.9, abs=CHANCE)
    assert (few == many)[few != instance.patterns].all()


def test_a_users_rows_keep_their_sizes_and_all_else_stays():
    sizes = np.array([1e-3, 0, 1, 1e3])
    instance = bp.Instance(
        patterns=sizes[:, None] * np.random.default_rng(0).normal(size=(4, 5000)),
        labels=[1, -1, -1, 1],
        activation="symmetric:1",
        offsets=[0.1, 0.2, 0.3, 0.4],
        alphabet=[-1, 0, 1],
        norm=0.5,
    )
    other = bp.resample(instance, correlation=0.3)
    assert other.patterns.std(axis=1) == pytest.approx(sizes, rel=0.05)
    for name in "labels", "offsets", "activation", "alphabet", "norm":
        assert np.array_equal(getattr(other, name), getattr(instance, name))


def test_a_teacher_stays_only_where_it_gives_the_labels():
    planted = bp.random_instance("sign", n=100, alpha=1, planted=True, alphabet=[0, 1], prior=[0.8, 0.2])
    same, other = (bp.resample(planted, correlation=one) for one in (1, 0.9))
    assert_same(same, planted)
    assert bp.verify(same, same.teacher)
    assert other.teacher is None
    assert other.labels.tolist() == planted.labels.tolist()


def test_how_the_matrix_is_held_changes_nothing(monkeypatch):
    expected = bp.resample(INSTANCE, correlation=0.7)
    copy = bp.Instance(patterns=INSTANCE.patterns, labels=INSTANCE.labels, activation="sign")
    assert np.abs(bp.resample(copy, correlation=0.7).patterns - expected.patterns).max() < 1e-6
    monkeypatch.setattr("binperc.model.drawing._MOST_STORED_ENTRIES", 0)
    assert_same(bp.resample(bp.random_instance("sign", n=500, alpha=0.4, seed=3), correlation=0.7), expected)
    bp.save_instance(expected, "a.npz")
    assert_same(bp.load_instance("a.npz"), expected)


def test_no_rows():
    assert bp.resample(bp.random_instance("sign", n=5, alpha=0), correlation=0.5).patterns.shape == (0, 5)


@pytest.mark.parametrize("correlation", [-0.1, 1 + 1e-9, float("nan"), "high", [0.5]])
def test_bad_correlations(correlation):
    with pytest.raises(bp.InputError, match="correlation must be"):
        bp.resample(INSTANCE, correlation=correlation)
