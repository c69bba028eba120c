"""Conditioned planting: the labels come first, and each pattern is drawn given that the teacher satisfies it."""

import numpy as np
import pytest
from scipy import stats

import binperc as bp


@pytest.mark.parametrize(
    ("spec", "low", "high"), [("symmetric:1", -1, 1), ("sign:0.5", 0.5, np.inf), ("sign:4", 4, np.inf)]
)
def test_the_teachers_fields_are_a_truncated_gaussian(spec, low, high):
    instance = bp.random_instance(spec, n=30, alpha=100, planting="conditioned", seed=1)
    assert bp.verify(instance, instance.teacher)
    fields = instance.fields(instance.teacher) * instance.labels
    assert stats.kstest(fields, stats.truncnorm(low, high).cdf).pvalue > 0.01
    across = instance.teacher * np.resize([1, -1], 30)
    assert stats.kstest(instance.fields(across), "norm").pvalue > 0.01


def test_a_seed_gives_one_instance():
    first, second, other = (
        bp.random_instance("symmetric:1", n=20, alpha=2, planting="conditioned", seed=s) for s in (1, 1, 2)
    )
    assert np.array_equal(first.patterns, second.patterns)
    assert not np.array_equal(first.patterns, other.patterns)


@pytest.mark.parametrize(
    "options", [{"patterns": "binary"}, {"noise": 0.1}, {"alphabet": [0, 1]}, {"labels": "random"}]
)
def test_what_it_cannot_do_is_refused(options):
    with pytest.raises(bp.UnsupportedError, match="conditioned planting"):
        bp.random_instance("symmetric:1", n=20, alpha=1, planting="conditioned", **options)


def test_the_default_solver_finds_the_teacher_above_the_recovery_threshold_only():
    threshold = bp.recovery_threshold("symmetric:1", planting="conditioned").value
    for factor, is_found in (1.3, True), (0.85, False):
        instance = bp.random_instance("symmetric:1", n=600, alpha=factor * threshold, planting="conditioned")
        assert (abs(bp.solve(instance, max_iterations=400).weights @ instance.teacher) == 600) == is_found
