import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import binperc as bp
from tests.helpers import ACTIVATIONS, all_weights

METHODS = "detour", "straight", "random"


def places(first, path):
    weights = np.tile(first, (len(path.flips) + 1, 1))
    for step, flip in enumerate(path.flips, 1):
        weights[step:, flip] *= -1
    return weights


def assert_is_true(path, instance, first, second):
    weights = places(first, path)
    assert weights[-1].tolist() == list(second)
    assert len(np.unique(weights, axis=0)) == len(weights)
    assert path.violations.tolist() == [bp.verify(instance, one).violations for one in weights]
    assert path.barrier == max(path.violations)


@pytest.mark.parametrize("spec", ACTIVATIONS)
def test_the_verifier_agrees_at_every_place(spec):
    drawn, random = bp.random_instance(spec, n=40, alpha=0.5), np.random.default_rng(1)
    offsets = random.normal(size=drawn.p)
    instance = bp.Instance(patterns=drawn.patterns, labels=drawn.labels, activation=spec, offsets=offsets)
    ends = [bp.solve(instance, max_iterations=30).weights, random.choice([-1.0, 1.0], 40)]
    paths = [bp.find_path(instance, *ends, method=method) for method in METHODS]
    for path in paths:
        assert_is_true(path, instance, *ends)
    assert paths[0].barrier <= paths[1].barrier
    assert sorted(paths[1].flips) == sorted(paths[2].flips) == np.flatnonzero(ends[0] != ends[1]).tolist()


def test_a_tie_on_the_way_is_a_violation():
    instance = bp.Instance(patterns=[[0.1, 0.2, -0.3], [0.1, -0.2, -0.3]], labels=[1, 1], activation="sign")
    first, second = np.array([1.0, 1, -1]), np.array([1.0, -1, 1])
    for method in METHODS:
        assert_is_true(bp.find_path(instance, first, second, method=method), instance, first, second)


@pytest.mark.parametrize(("spec", "alpha", "most"), [("sign", 0.5, 1), ("square-wave:1", 0.2, 25)])
def test_mean_barriers(spec, alpha, most):
    instances = [bp.random_instance(spec, n=1000, alpha=alpha, seed=seed) for seed in range(2)]
    assert np.mean([bp.find_path(one, *bp.sample_solutions(one, count=2)).barrier for one in instances]) <= most


@pytest.mark.parametrize(("spec", "alpha", "least_exact"), [("sign", 0.4, 0.7), ("square-wave:1", 0.4, 0.1)])
def test_no_barrier_is_below_the_exact_one(spec, alpha, least_exact):
    """The exact one is the lowest level at which the ends lie in one component of the cube."""
    corners, gaps = all_weights(16), []
    here = np.repeat(np.arange(2**16), 16)
    there = here ^ np.tile(1 << np.arange(16), 2**16)
    for seed in range(3):
        instance = bp.random_instance(spec, n=16, alpha=alpha, seed=seed)
        fields = corners @ instance.patterns.T / 4
        heights = (~instance.activation.allows(fields, np.broadcast_to(instance.labels, fields.shape))).sum(axis=1)
        edges = [np.maximum(heights[here], heights[there]) <= level for level in range(4)]
        graphs = [coo_array((kept[kept], (here[kept], there[kept])), shape=(2**16, 2**16)) for kept in edges]
        components = np.array([connected_components(graph, directed=False)[1] for graph in graphs])
        ends = np.random.default_rng(0).choice(np.flatnonzero(heights == 0), 5, replace=False)
        for a, b in itertools.combinations(ends, 2):
            exact = np.flatnonzero(components[:, a] == components[:, b])[0]
            gaps.append(bp.find_path(instance, corners[a], corners[b]).barrier - exact)
    assert min(gaps) == 0
    assert np.mean(np.equal(gaps, 0)) >= least_exact


@pytest.mark.parametrize("spec", ["sign", "square-wave:1.5"])
def test_the_formula_is_the_mean_of_random_paths(spec):
    instance = bp.random_instance(spec, n=400, alpha=0.3)
    first = bp.solve(instance).weights
    second = first * np.where(np.arange(400) < 100, -1, 1)
    paths = [bp.find_path(instance, first, second, method="random", seed=seed) for seed in range(20)]
    counts = np.array([path.violations for path in paths])
    gaps = np.abs(counts.mean(axis=0) - paths[0].random_violations)
    assert gaps.max() < 4 * counts.std(axis=0).max() / np.sqrt(20)


def test_only_a_barrier_of_0_is_a_verdict():
    instance = bp.random_instance("square-wave:1", n=100, alpha=0.3)
    first, second = bp.sample_solutions(instance, count=2)
    assert "upper bound, and a lower path may exist" in str(bp.find_path(instance, first, second))
    assert "connects" in str(same := bp.find_path(instance, first, first))
    assert (same.flips.tolist(), same.violations.tolist()) == ([], [0])


def test_an_instance_without_rows():
    path = bp.find_path(bp.random_instance("sign", n=3, alpha=0), [1, 1, 1], [-1, 1, -1])
    assert (sorted(path.flips), path.barrier, path.random_violations.max()) == ([0, 2], 0, 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"first": [1, 1]}, "first must be 3 values"),
        ({"second": [0, 1, 1]}, r"second must be \+1 or -1"),
        ({"second": None}, "second must hold real numbers"),
        ({"method": "greedy"}, "detour, straight, random"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(bp.InputError, match=words):
        bp.find_path(bp.random_instance("sign", n=3, alpha=1), **{"first": [1, 1, 1], "second": [1, 1, -1]} | arguments)


def test_other_alphabets_are_refused():
    with pytest.raises(bp.UnsupportedError, match="±1"):
        bp.find_path(bp.random_instance("sign", n=3, alpha=1, alphabet=[-1, 0, 1]), [1, 1, 1], [1, 1, -1])
