import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binperc as bp
from tests.helpers import ACTIVATIONS, all_weights, brute_force, steps

ENTRIES = {
    "normal": lambda r, shape: r.normal(size=shape),
    "ties": lambda r, shape: r.choice([-1, 1], shape),
    "tenths": lambda r, shape: r.integers(-3, 4, shape) / 10,
    "uneven": lambda r, shape: r.normal(size=shape) * 10.0 ** r.integers(-2, 2, shape[1]) * r.integers(0, 2, shape),
}


@pytest.mark.filterwarnings("ignore:the patterns' scale")
@settings(max_examples=150)
@given(
    steps() | st.sampled_from([*ACTIVATIONS, "square-wave:0.05", "square-wave:0.5", "sign:-1"]),
    st.sampled_from(sorted(ENTRIES)),
    st.integers(1, 9),
    st.integers(0, 7),
    st.booleans(),
    st.integers(0, 999),
)
def test_counts_and_lists_equal_brute_force(activation, entries, n, p, has_offsets, seed):
    random = np.random.default_rng(seed)
    offsets = random.integers(-8, 9, p) / 4 if has_offsets else None
    patterns, labels = ENTRIES[entries](random, (p, n)), random.choice([-1, 1], p)
    instance = bp.Instance(patterns=patterns, labels=labels, activation=activation, offsets=offsets)
    expected = brute_force(instance)
    assert bp.count_solutions(instance) == len(expected)
    assert np.array_equal(bp.list_solutions(instance), expected)


@pytest.mark.parametrize("spec", ["sign", "square-wave:0.4", "symmetric:1"])
def test_a_size_with_all_three_parts(spec):
    instance = bp.random_instance(spec, n=26, alpha=0.3, seed=1)
    low, high = (all_weights(13) @ half.T for half in np.split(instance.patterns, 2, axis=1))
    listed = bp.list_solutions(instance)
    assert bp.count_solutions(instance) == len(listed)
    for code in 0, 4097, 8191:
        expected = instance.activation.allows((low + high[code]) / np.sqrt(26), instance.labels).all(axis=1).sum()
        assert (listed[:, 13:] == all_weights(13)[code]).all(axis=1).sum() == expected


def test_more_rows_than_the_sieve_holds():
    instance = bp.random_instance("sign:-3", n=10, alpha=70)
    assert bp.count_solutions(instance) == len(brute_force(instance)) > 0


def test_the_overlap_histogram():
    instance = bp.random_instance("sign", n=12, alpha=0.2, planted=True)
    solutions, table = brute_force(instance), bp.overlap_histogram(instance)
    assert len(solutions) > 256
    overlaps = (solutions @ solutions.T)[np.triu_indices(len(solutions), 1)]
    assert table["pairs"].tolist() == [np.sum(overlaps == value) for value in range(-12, 13, 2)]
    assert table["with_teacher"].tolist() == [np.sum(solutions @ instance.teacher == v) for v in range(-12, 13, 2)]


def test_a_limit_stops_the_search():
    assert bp.list_solutions(bp.random_instance("sign", n=40, alpha=0.3), limit=3).shape == (3, 40)


@pytest.mark.parametrize(("n", "words"), [(56, "days.*force"), (200, "years")])
def test_a_long_search_is_refused_with_an_estimate(n, words):
    with pytest.raises(bp.TooLargeError, match=words):
        bp.count_solutions(bp.random_instance("sign", n=n, alpha=0.7))
