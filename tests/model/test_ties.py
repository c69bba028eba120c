"""A field within rounding of an edge is a tie, and so a violation, wherever weights are judged."""

import re
import warnings
from functools import partial

import numpy as np
import pytest

import binperc as bp
from binperc.files.export.linear_model import linear_model
from binperc.operators.rounding import most_sum_rounding, sum_rounding
from tests.helpers import all_weights, brute_force

FORMS = {
    "tenths": lambda x: x / 10,
    "times 0.1": lambda x: x * 0.1,
    "float32": lambda x: (x / 10).astype(np.float32),
    "float32, widened": lambda x: (x / 10).astype(np.float32).astype(np.float64),
}
# With N = 9 a field is a whole number over 30. Each spec comes with its rule for that number.
RULES = {
    "sign": lambda k, y: y * k > 0,
    "sign:0.1": lambda k, y: y * k > 3,
    "sign:-0.2": lambda k, y: y * k > -6,
    "symmetric:0.3": lambda k, y: y * (9 - abs(k)) > 0,
    "square-wave:0.2": lambda k, y: (k % 6 != 0) & (np.where(k % 12 > 6, 1, -1) == y),
}


@pytest.mark.parametrize("spec", RULES)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("has_offsets", [False, True])
def test_decimals_count_as_whole_numbers_do(spec, form, has_offsets):
    random, weights = np.random.default_rng(0), all_weights(9)
    for _ in range(3):
        whole, labels = random.integers(-6, 7, (3, 9)), random.choice([-1, 1], 3)
        tenths = random.integers(-3, 4, 3) if has_offsets else np.zeros(3, int)
        expected = RULES[spec](weights.astype(int) @ whole.T - 3 * tenths, labels).all(axis=1)
        forwards, backwards = (
            bp.Instance(patterns=FORMS[form](x), labels=labels, activation=spec, offsets=FORMS[form](tenths))
            for x in (whole, whole[:, ::-1])
        )
        assert np.array_equal(bp.list_solutions(forwards), weights[expected])
        assert bp.count_solutions(backwards) == expected.sum()
        if spec != "square-wave:0.2" and (model := linear_model(forwards, 6)).extras == {}:
            holds = [(weights + 1) / 2 @ row.coefficients >= row.least for row in model.constraints]
            assert np.array_equal(np.all(holds, axis=0), expected)
    assert np.array_equal(brute_force(forwards), weights[expected])


def test_no_solver_is_verified_on_a_decimal_tie():
    patterns = [[0.1, 0.2, -0.3], [-0.7, 0, 0.8], [0, 1, 0], [1, 0, 0]]
    instance = bp.Instance(patterns=patterns, labels=np.ones(4), activation="sign")
    assert bp.verify(instance, [1, 1, 1]).rows.tolist() == [0]
    assert bp.count_solutions(instance) == 0
    for solver in "cooling", "ramp", "sa", "sbpi":
        assert not bp.solve(instance, solver=solver, max_iterations=50)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("label", [1, -1])
def test_the_errors_of_equal_entries_add_up(dtype, label):
    row = np.repeat([0.1, -0.3], [30_000, 10_000]).astype(dtype)
    assert not bp.verify(bp.Instance(patterns=[row], labels=[label], activation="sign"), np.ones(40_000))


@pytest.mark.parametrize(
    ("row", "offset"),
    [
        ([1, -1], -1e-300),
        ([0.25, -0.25], -1e-300),
        ([2.0**50, 1 - 2.0**50], 0),
        ([0.1, 1e-12 - 0.1], 0),
        ([1e-99, 0], 0),
    ],
)
def test_a_small_field_beyond_rounding_is_no_tie(row, offset):
    assert bp.verify(bp.Instance(patterns=[row], labels=[1], activation="sign", offsets=[offset]), [1, 1])


def test_the_bounds_for_gaussian_rows():
    assert not sum_rounding(bp.random_instance("sign", n=30, alpha=10).patterns).any()
    rows = np.random.default_rng(0).normal(size=(5, 4000))
    for values, most_in_a_field in (rows, 1e-10), (rows.astype(np.float32).astype(np.float64), 3e-7):
        assert sum_rounding(values).max() < min(most_in_a_field * np.sqrt(4000), most_sum_rounding(4000, rows.max()))


def tie_warnings(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return [str(warning.message) for warning in caught]


def binary(spec, n, alpha=0.4, **options):
    return bp.random_instance(spec, n=n, alpha=alpha, patterns="binary", **options)


@pytest.mark.parametrize(
    ("spec", "sizes"),
    [
        ("sign", range(2, 31, 2)),
        ("symmetric:1", [1, 4, 9, 16, 25]),
        ("symmetric:0.6", [25]),
        ("symmetric:0.5", [16]),
        ("symmetric:1.4142135623730951", [2, 8, 18]),
        ("symmetric:3", [9, 16, 25]),
        ("symmetric:5", []),  # at N = 25 two sums in 2²⁵ tie
        ("square-wave:1", [1, 9, 25, *range(2, 31, 2)]),
    ],
)
def test_the_warning_comes_exactly_where_ties_are_common(spec, sizes):
    assert [n for n in range(1, 31) if tie_warnings(partial(binary, spec, n))] == sorted(sizes)


@pytest.mark.parametrize(
    ("spec", "n", "options", "closed_rule"),
    [
        ("symmetric:1", 9, {}, lambda k, y: abs(k) <= 3),
        ("symmetric:1", 16, {}, lambda k, y: abs(k) <= 4),
        ("symmetric:1", 9, {"labels": "random"}, lambda k, y: y * (3 - abs(k)) >= 0),
        ("u-function:1", 9, {}, lambda k, y: abs(k) >= 3),
        ("sign", 10, {}, lambda k, y: y * k >= 0),
        ("sign:1", 9, {}, lambda k, y: y * k >= 3),
        ("square-wave:1", 9, {}, lambda k, y: (k % 3 == 0) | (np.where(k % 6 > 3, 1, -1) == y)),
        ("steps:0.5,margin=0.5", 9, {}, lambda k, y: np.where(y > 0, k >= 3, k <= 0)),
        ("symmetric:1", 9, {"planted": True}, lambda k, y: (abs(k) <= 3) == (y > 0)),
        ("sign", 10, {"planted": True}, lambda k, y: (k >= 0) == (y > 0)),
    ],
)
def test_both_pieces_of_advice_on_ties_work(spec, n, options, closed_rule):
    (message,) = tie_warnings(partial(binary, spec, n, **options))
    closed, other_size = re.search(r'activation "(.+)".*such as (\d+)', message).groups()
    instance, weights = binary(closed, n, **options), all_weights(n)
    expected = closed_rule(weights @ instance.patterns.T, instance.labels).all(axis=1)
    assert expected.any()
    assert np.array_equal(bp.list_solutions(instance), weights[expected])
    assert bp.solve(instance).solved
    without_ties = binary(spec, int(other_size), alpha=20, **options)
    assert bp.margins(without_ties, np.ones(without_ties.n)).all()


def test_the_advice_gives_the_capacity_of_the_closed_window():
    capacity = partial(bp.finite_size_capacity, n=[9, 16], samples=4, patterns="binary")
    messages = tie_warnings(partial(capacity, "symmetric:1"))
    assert [message.split('"')[1] for message in messages] == ["symmetric:kappa=1.0001"] * 2
    for row in capacity("symmetric:1.0001").itertuples():
        most_rows, weights = [], all_weights(row.n)
        for seed in range(4):
            sums = weights @ binary("symmetric:1.0001", row.n, alpha=10, seed=seed).patterns.T
            most_rows.append(np.logical_and.accumulate(sums**2 <= row.n, axis=1).sum(axis=1).max())
        assert row.capacity == pytest.approx((np.mean(most_rows) + 0.5) / row.n)
        assert row.predicted == pytest.approx(bp.capacity("symmetric:1").value, abs=5e-4)


def test_a_finite_size_capacity_judges_a_rounded_edge_as_the_verifier_does():
    capacity = partial(bp.finite_size_capacity, n=8, samples=4, patterns="binary")
    with pytest.warns(UserWarning, match="tie"):
        on_the_edge = capacity(bp.Symmetric(2**0.5))
    assert on_the_edge["capacity"].item() == capacity("symmetric:1.4")["capacity"].item()


@pytest.mark.parametrize(
    ("spec", "n", "options"),
    [("symmetric:1", 25, {}), ("symmetric:1", 9, {"labels": "random"}), ("sign", 10, {"planted": True})],
)
def test_a_sweep_warns_of_ties_until_it_follows_the_advice(spec, n, options):
    sweep = partial(bp.sweep, n=n, alpha=0.2, samples=1, patterns="binary", workers=0, **options)
    (message,) = tie_warnings(partial(sweep, spec))
    assert [message] == tie_warnings(partial(binary, spec, n, **options))
    assert sweep(message.split('"')[1])["solved"].all()
