import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import binperc as bp
from binperc.model import drawing
from binperc.model.instance import patterns_of, properties_of


@pytest.mark.parametrize(
    ("options", "digest"),
    [({}, "a3694a594e3eb62a"), ({"planted": True}, "c78dfa96f22ea189"), ({"patterns": "binary"}, "6caa0f38c2cb2537")],
)
def test_a_seed_gives_this_instance_for_ever(options, digest):
    instance = bp.random_instance("square-wave:1.5", n=1201, alpha=0.5, seed=7, **options)
    arrays = [instance.patterns, instance.labels] + [instance.teacher] * (instance.teacher is not None)
    assert hashlib.sha256(b"".join(array.astype("<f8").tobytes() for array in arrays)).hexdigest()[:16] == digest


def test_patterns_are_independent_normals():
    patterns = bp.random_instance("sign", n=1000, alpha=0.5, seed=3).patterns
    assert stats.kstest(patterns.ravel(), "norm").pvalue > 0.01
    assert np.linalg.norm(patterns, 2) < 1.02 * (np.sqrt(1000) + np.sqrt(500))


@pytest.mark.parametrize("planted", [False, True])
def test_a_larger_alpha_extends_a_smaller_one(planted):
    small, large = (bp.random_instance("sign", n=51, alpha=alpha, seed=2, planted=planted) for alpha in (0.4, 0.9))
    assert np.array_equal(small.patterns, large.rows(0, small.p))
    assert np.array_equal(small.labels, large.labels[: small.p])


def test_redrawn_rows_are_the_stored_ones(monkeypatch):
    stored = bp.random_instance("sign", n=1301, alpha=0.5, seed=1)
    monkeypatch.setattr(drawing, "_MOST_STORED_ENTRIES", 0)
    redrawn = bp.random_instance("sign", n=1301, alpha=0.5, seed=1)
    assert np.array_equal(stored.patterns, redrawn.patterns)
    assert np.array_equal(bp.solve(stored).weights, bp.solve(redrawn).weights)


def test_a_teacher_never_ties():
    with pytest.warns(UserWarning, match="tie"):
        instance = bp.random_instance("sign", n=10, alpha=20, planted=True, patterns="binary")
    assert bp.verify(instance, instance.teacher)


def test_integer_ties_are_violations():
    random = np.random.default_rng(0)
    patterns, weights = random.choice([-1, 1], (500, 50)), random.choice([-1, 1], 50)
    verdict = bp.verify(bp.Instance(patterns=patterns, labels=np.ones(500), activation="sign"), weights)
    assert np.array_equal(verdict.rows, np.flatnonzero(patterns @ weights <= 0))


def test_offsets_pose_any_system_of_inequalities():
    random = np.random.default_rng(1)
    g, b = random.normal(size=(60, 101)), random.normal(size=60) * 4 - 3
    solution = bp.solve(bp.Instance(patterns=g, labels=np.ones(60), activation="sign", offsets=b / np.sqrt(101)))
    assert (g @ solution.weights > b).all()


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(">f2"),
        lambda x: x.astype(bool),
        lambda x: x.astype(np.longdouble),
        np.ndarray.tolist,
        sparse.csr_array,
        sparse.coo_matrix,
        lambda x: pd.DataFrame(x).astype({0: bool, 1: "Int64", 2: "category"}),
    ],
)
def test_any_kind_of_matrix(convert):
    matrix = np.random.default_rng(0).integers(0, 2, (6, 5)).astype(float)
    instance = bp.Instance(patterns=convert(matrix), labels=pd.Series([1, -1] * 3), activation="sign")
    assert np.array_equal(instance.patterns, matrix)
    assert instance.patterns.dtype == instance.labels.dtype == np.float64


def test_the_users_arrays_stay_theirs():
    matrix = np.ones((2, 3))
    instance = bp.Instance(patterns=matrix, labels=[1, 1], activation="sign")
    matrix[0, 0] = 5
    assert instance.patterns[0, 0] == 1
    assert not instance.labels.flags.writeable


@pytest.mark.parametrize(
    ("patterns", "labels", "words"),
    [
        ([[1, np.nan]], [1], r"patterns\[0, 1\] is nan"),
        ([[1, 2]], [1, 1], "one for each row"),
        ([[1, 2], [3]], [1, 1], "rectangular"),
        ([[1, 2], [3, 4]], [0, 1], "2\\*x - 1"),
        (pd.DataFrame({"a": [1.0], "name": ["x"]}), [1], "'name'"),
        ([[1j]], [1], "real numbers"),
    ],
)
def test_bad_arrays(patterns, labels, words):
    with pytest.raises(bp.InputError, match=words):
        bp.Instance(patterns=patterns, labels=labels, activation="sign")


def test_refusals():
    with pytest.raises(bp.TooLargeError, match="GB"):
        bp.random_instance("sign", n=5_000_000, alpha=1)
    with pytest.raises(bp.UnsupportedError, match="margin"):
        bp.random_instance("sign:0.5", n=10, alpha=1, planted=True)


@pytest.mark.parametrize("rows", [1, 2, 7])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_copy_measures_what_a_later_reading_would(rows, kind):
    matrix = np.random.default_rng(rows).normal(size=(rows, 37)).astype(kind)
    copied, converted = (
        bp.Instance(patterns=each, labels=np.ones(rows), activation="sign")
        for each in (matrix, np.repeat(matrix, 2, axis=1)[:, ::2])
    )
    assert patterns_of(converted).known_moments is None
    assert np.array_equal(copied.patterns, matrix)
    found, squares = patterns_of(copied).known_moments, matrix.astype(float) ** 2
    assert found.row_squares == pytest.approx(squares.mean(axis=1))
    assert found.column_squares == pytest.approx(squares.mean(axis=0))
    assert found.fourth_powers == pytest.approx((squares**2).mean(axis=1))
    assert np.array_equal(found.largest, np.abs(matrix).max(axis=1))
    assert properties_of(copied).fingerprints == pytest.approx(properties_of(converted).fingerprints)


@pytest.mark.parametrize("bad", [np.nan, -np.nan, -np.inf, 1e200])
@pytest.mark.parametrize("row", range(3))
def test_a_bad_entry_is_found_in_any_row(row, bad):
    matrix = np.ones((3, 70))
    matrix[row, 33] = bad
    with pytest.raises(bp.InputError, match=rf"patterns\[{row}, 33\]"):
        bp.Instance(patterns=matrix, labels=[1, 1, 1], activation="sign")
