import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_breast_cancer, load_digits

import binperc as bp
from binperc.operators import operator
from tests.helpers import planted_on

DIGITS, CANCER = load_digits().data, load_breast_cancer().data
KINDS = {
    "large": lambda r, shape: 250 * r.normal(size=shape),
    "small": lambda r, shape: 0.004 * r.normal(size=shape),
    "duplicates": lambda r, shape: np.repeat(r.normal(size=(shape[0] // 2, shape[1])), 2, axis=0),
    "uneven rows": lambda r, shape: r.normal(size=shape) * 10 ** r.uniform(-3, 3, (shape[0], 1)),
    "uneven columns": lambda r, shape: r.normal(size=shape) * np.exp(r.normal(size=shape[1])),
    "sparse": lambda r, shape: r.normal(size=shape) * (r.random(shape) < 0.02),
    "Cauchy": lambda r, shape: r.standard_cauchy(shape),
    "0/1": lambda r, shape: r.integers(0, 2, shape),
    "mean 3": lambda r, shape: 3 + r.normal(size=shape),
    "correlated": lambda r, shape: lfilter([1], [1, -0.99], r.normal(size=shape)),
    "ReLU": lambda r, shape: np.maximum(r.permutation(DIGITS)[: shape[0]] @ r.normal(size=(64, shape[1])), 0),
    "digits": lambda r, shape: r.permutation(DIGITS)[:38],
    "cancer": lambda r, shape: r.permutation(CANCER)[:18],
}


@pytest.mark.parametrize(("kind", "n"), [*((kind, 501) for kind in KINDS), ("0/1", 2001)])
def test_awkward_matrices_are_solved(kind, n):
    random = np.random.default_rng(1)
    runs = [bp.solve(planted_on(KINDS[kind](random, (round(0.6 * n), n)), random)) for _ in range(10)]
    assert sum(run.solved for run in runs) >= 9
    assert runs[0].precision == ("int8" if kind in ("large", "small") else "float")


def test_scaling_a_row_keeps_its_allowed_set():
    random = np.random.default_rng(2)
    patterns = random.normal(size=(150, 501)) * 10 ** random.uniform(-1, 0.3, (150, 1))
    assert bp.solve(planted_on(patterns, random, "square-wave:1.5"))


@pytest.mark.parametrize(
    ("spec", "factor", "labels", "offsets", "conflict"),
    [
        ("sign", 1, (1, -1), (0, 0), (2, 7)),
        ("sign", -2, (1, 1), (0, 0), (2, 7)),
        ("sign", 1, (1, 1), (0, 0), ()),
        ("sign", 1, (1, -1), (-0.5, 0.5), ()),
        ("sign", 1, (1, -1), (0.5, -0.5), (2, 7)),
        ("sign", 0, (1, 1), (0, 0), (7,)),
        ("sign", 0, (1, 1), (0, -1), ()),
        ("sign", 1, (1, 1), (0, 100), (7,)),
        ("symmetric:1", -1, (1, -1), (0, 0), (2, 7)),
        ("symmetric:1", 2, (1, -1), (0, 0), ()),
        ("symmetric:1", 0, (1, 1), (0, 0), ()),
        ("square-wave:1", -1, (1, 1), (0, 0), (2, 7)),
        ("square-wave:1", 1, (1, -1), (0, 0.5), ()),
    ],
)
def test_conflicts_are_named(spec, factor, labels, offsets, conflict):
    patterns, y, b = np.random.default_rng(0).normal(size=(10, 101)), np.ones(10), np.zeros(10)
    patterns[7], y[[2, 7]], b[[2, 7]] = factor * patterns[2], labels, offsets
    solution = bp.solve(bp.Instance(patterns=patterns, labels=y, activation=spec, offsets=b))
    assert solution.conflict == conflict
    assert solution.status is (bp.Status.INFEASIBLE if conflict else bp.Status.SOLVED)
    assert all(f" {row} " in str(solution) for row in conflict)


@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
@pytest.mark.parametrize(("n", "alpha"), [(31, 0.6), (301, 0.7), (301, 1.2)])
def test_a_drawn_matrix_and_its_copy_give_one_run(patterns, n, alpha):
    drawn = bp.random_instance("sign", n=n, alpha=alpha, seed=1, patterns=patterns)
    copy = bp.Instance(patterns=drawn.patterns, labels=drawn.labels, activation="sign")
    first, second = (bp.solve(instance, max_iterations=630) for instance in (drawn, copy))
    assert (first.precision, first.iterations) == (second.precision, second.iterations)
    assert np.array_equal(first.weights, second.weights)


def test_conflicts_are_named_in_drawn_matrices_too():
    instance = bp.random_instance("sign", n=5, alpha=6, patterns="binary")
    first, second = (instance.labels[row] * instance.patterns[row] for row in bp.solve(instance).conflict)
    assert np.array_equal(first, -second)
    assert bp.solve(bp.random_instance("sign:20", n=200, alpha=0.1)).conflict == (0,)


def test_a_second_try_that_does_not_fit_in_memory_is_reported(monkeypatch):
    def too_large(*_):
        raise bp.TooLargeError("no room")

    monkeypatch.setattr(operator, "split_directions", too_large)
    orthogonal = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 200))).Q
    instance = bp.Instance(patterns=orthogonal * np.sqrt(200), labels=np.ones(200), activation="sign:1")
    with pytest.warns(UserWarning, match="without a second try in float: no room"):
        assert bp.solve(instance, max_iterations=8).precision == "int8"
