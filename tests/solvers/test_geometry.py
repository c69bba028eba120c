"""Many solutions, flatness and local entropy, against real flips, enumeration and the theory."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

import binperc as bp
from binperc.operators import operator
from tests.helpers import ACTIVATIONS, steps


def random_weights(n, seed=5):
    return np.random.default_rng(seed).choice([-1.0, 1.0], n)


def bound(distances):
    return entropy([distances, 1 - np.array(distances)])


def own_instance(n, p, activation="sign", mean=0.0):
    """Rows of many sizes, with offsets, and labels from a teacher."""
    random, teacher = np.random.default_rng(1), random_weights(n, seed=2)
    sizes = np.exp(random.normal(size=p) / 2)
    patterns, offsets = (mean + random.normal(size=(p, n))) * sizes[:, None], random.normal(size=p) * sizes / 2
    labels = np.where(bp.activation(activation).allows(patterns @ teacher / np.sqrt(n) - offsets), 1, -1)
    return bp.Instance(patterns=patterns, labels=labels, activation=activation, offsets=offsets, teacher=teacher)


def assert_different_solutions(instance, solutions, count):
    assert np.unique(solutions, axis=0).shape == solutions.shape == (count, instance.n)
    assert all(bp.verify(instance, weights) for weights in solutions)


def test_eight_solutions_lie_far_apart_and_share_one_matrix(monkeypatch):
    calls, quantize = [], operator.CpuMatrix
    monkeypatch.setattr(operator, "CpuMatrix", lambda *arguments: calls.append(1) or quantize(*arguments))
    instance = bp.random_instance("sign", n=2000, alpha=0.5)
    solutions = bp.sample_solutions(instance, count=8)
    assert_different_solutions(instance, solutions, 8)
    assert np.triu(solutions @ solutions.T / 2000, 1).max() < 0.85
    assert len(calls) == 1


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_sample_for_any_activation(activation):
    instance = bp.random_instance(activation, n=151, alpha=0.15)
    assert_different_solutions(instance, bp.sample_solutions(instance, count=3), 3)


def test_a_sample_of_ones_own_matrix_follows_the_seed():
    instance = own_instance(151, 45, mean=1)
    first, again, other = (bp.sample_solutions(instance, count=3, seed=seed) for seed in (1, 1, 2))
    assert_different_solutions(instance, np.concatenate([first, other]), 6)
    assert np.array_equal(first, again)


@pytest.mark.parametrize(("n", "alpha"), [(9, 0.7), (3, 0)])
def test_a_short_sample_warns_and_keeps_all_that_there_are(n, alpha):
    instance = bp.random_instance("sign", n=n, alpha=alpha, planted=True)
    total = bp.count_solutions(instance)
    with pytest.warns(UserWarning, match=f"found {total} of the 100"):
        assert_different_solutions(instance, bp.sample_solutions(instance, count=100, max_iterations=500), total)


def test_a_lone_teacher_is_the_whole_sample():
    instance = bp.random_instance("sign", n=201, alpha=3, planted=True)
    with pytest.warns(UserWarning, match="found 1 of the 2"):
        assert bp.sample_solutions(instance, count=2, max_iterations=60).tolist() == [instance.teacher.tolist()]


def test_rows_in_conflict_leave_no_solutions():
    instance = bp.Instance(patterns=[[1, 2, 4], [1, 2, 4]], labels=[1, -1], activation="sign")
    with pytest.warns(UserWarning, match="found 0 .* contradict"):
        assert bp.sample_solutions(instance).shape == (0, 3)
    assert bp.local_entropy(instance, [1, 1, 1], distance=0.4)[0] == -np.inf


def test_the_time_limit_keeps_what_was_found(monkeypatch):
    def run_out_of_time(found, _):
        if found == 2:
            monkeypatch.setattr("binperc.solvers.run.Clock.has_run_out", True)

    instance = bp.random_instance("sign", n=101, alpha=0.3)
    with pytest.warns(UserWarning, match="found 2 .* time"):
        assert_different_solutions(instance, bp.sample_solutions(instance, progress=run_out_of_time), 2)


def violated_after_flips(instance, weights, distance):
    random, n = np.random.default_rng(3), instance.n
    flipped = weights * random.permuted(np.tile(np.where(np.arange(n) < round(distance * n), -1, 1), (400, 1)), axis=1)
    return np.mean([bp.verify(instance, one).violations for one in flipped]) / instance.p


@pytest.mark.parametrize(
    "instance",
    [
        *(
            bp.random_instance(one, n=200, alpha=0.6, planted=True)
            for one in ("sign", "symmetric:1", "square-wave:1.5")
        ),
        own_instance(200, 120, "reversed-wedge:1"),
        own_instance(200, 120, mean=1),
    ],
    ids=str,
)
def test_flatness_agrees_with_flips(instance):
    for weights in instance.teacher, np.ones(instance.n):
        curve = bp.flatness(instance, weights, distance=[0.05, 0.3])
        sampled = [violated_after_flips(instance, weights, distance) for distance in curve.x]
        assert curve.values == pytest.approx(sampled, abs=0.01)


def test_flatness_owns_up_where_the_fields_are_not_gaussian():
    instance = bp.Instance(patterns=np.eye(400), labels=np.ones(400), activation="sign")
    curve = bp.flatness(instance, np.ones(400), distance=0.1)
    assert 0.005 < abs(curve[0] - 0.1) <= curve.errors[0] < 0.02
    assert "real flips differ" in curve.notes[0]


def test_an_empty_row_holds_or_fails_whatever_is_flipped():
    instance = bp.Instance(patterns=np.zeros((3, 10)), labels=[1, 1, 1], offsets=[-0.01, 0, 1], activation="sign")
    assert bp.flatness(instance, np.ones(10), distance=0.3)[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("activation", "n"), [("sign", 4000), ("square-wave:1.5", 1500)])
def test_local_entropy_around_a_teacher_agrees_with_the_theory(activation, n):
    instance, distances = bp.random_instance(activation, n=n, alpha=0.4, planted=True), [0.01, 0.03, 0.1]
    curve = bp.local_entropy(instance, instance.teacher, distance=distances)
    assert curve.values == pytest.approx(bp.franz_parisi(activation, alpha=0.4, distance=distances).values, abs=0.01)
    assert curve.notes == ()


@pytest.mark.parametrize("mean", [0, 1])
def test_local_entropy_agrees_with_enumeration(mean):
    instance, flips = own_instance(22, 7, mean=mean), np.array([4, 7, 11])
    solutions = bp.list_solutions(instance)
    for weights in instance.teacher, solutions[0]:
        exact = np.log(np.bincount((solutions != weights).sum(axis=1), minlength=22)[flips]) / 22
        curve = bp.local_entropy(instance, weights, distance=flips / 22)
        assert np.abs(curve - curve.errors / 2 - exact).max() < 0.04  # half the error is Stirling's term


def test_scaling_the_rows_of_sign_changes_nothing():
    instance = bp.random_instance("sign", n=300, alpha=0.5, planted=True)
    patterns = instance.patterns * np.geomspace(1e-4, 1e4, instance.p)[:, None]
    scaled = bp.Instance(patterns=patterns, labels=instance.labels, activation="sign")
    for measure in bp.flatness, bp.local_entropy:
        first, second = (measure(one, instance.teacher, distance=[0.05, 0.2]).values for one in (instance, scaled))
        assert first == pytest.approx(second, abs=2e-3)


def test_a_solvers_solution_is_wide_and_the_teacher_isolated():
    instance = bp.random_instance("sign", n=2000, alpha=0.7, planted=True)
    wide, isolated = (
        bp.local_entropy(instance, w, distance=0.002)[0] for w in (bp.solve(instance).weights, instance.teacher)
    )
    assert isolated < 0 < 0.7 * bound([0.002])[0] < wide


def test_no_convergence_is_nan_with_a_note():
    instance = bp.random_instance("sign", n=300, alpha=0.5)
    curve = bp.local_entropy(instance, random_weights(300), distance=[0.001, 0.01, 0.02, 0.5])
    assert np.isnan([curve.values, curve.errors, curve.overlaps]).tolist() == [[True, True, True, False]] * 3
    assert "0.001, which is less than one" in curve.notes[0]
    assert "0.01, 0.02: the iteration did not converge" in curve.notes[1]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(steps(), st.sampled_from([0, 0.05, 0.3]), st.floats(0.01, 0.5))
def test_the_bounds_hold_around_any_weights(activation, alpha, distance):
    instance, weights = bp.random_instance(activation, n=100, alpha=alpha), random_weights(100)
    curve = bp.local_entropy(instance, weights, distance=distance)
    assert curve.notes if np.isnan(curve[0]) else curve[0] <= bound([distance])[0] + 1e-15
    assert 0 <= bp.flatness(instance, weights, distance=distance)[0] <= 1


@pytest.mark.parametrize("measure", [bp.flatness, bp.local_entropy])
@pytest.mark.parametrize(
    ("length", "distance", "words"),
    [
        (11, 0, "above 0"),
        (11, [0.1, 0.6], "at most 0.5"),
        (11, np.nan, "finite"),
        (11, [], "empty"),
        (10, 0.1, "11 values"),
    ],
)
def test_bad_input(measure, length, distance, words):
    with pytest.raises(bp.InputError, match=words):
        measure(bp.random_instance("sign", n=11, alpha=0.5), np.ones(length), distance=distance)
