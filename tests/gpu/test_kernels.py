"""Each kernel against NumPy, at the shapes where an index or a sum could go wrong."""

import numpy as np
import pytest

from binperc.operators.gpu import matrix as matrices
from binperc.operators.gpu.check import ready_card
from binperc.operators.gpu.drawn import DrawnOnCard
from binperc.operators.gpu.matrix import GpuMatrix
from binperc.operators.patterns import PATTERN_KINDS, DrawnPatterns, StoredPatterns
from binperc.support.threads import Threads
from tests.gpu.emulation import COMPILER

# Around a warp's 4 rows, a band's 32, a thread's 16 columns, a line's 128 and the 512 of a warp's round.
SHAPES = [(1, 1), (3, 15), (4, 16), (5, 17), (31, 127), (32, 128), (33, 129), (257, 513), (2, 4099)]


def drawn(p, n, kind="gaussian"):
    return DrawnPatterns(np.random.default_rng(p).integers(2**64, size=p, dtype=np.uint64), n, kind)


def in_steps(entries):
    """127 steps are four standard deviations."""
    return np.rint(entries * entries.dtype.type(127 / 4)).clip(-127, 127).astype(np.int64)


def sent(entries):
    matrix = GpuMatrix(entries.shape, 1.0, ready_card())
    with Threads(2, 10**9) as threads:
        matrix.fill(StoredPatterns(entries), threads, lambda: None)
    return matrix


def products(matrix, vectors, factors):
    card, n, padded = ready_card(), matrix.shape[1], matrix.new_vectors(len(vectors)).astype(np.int8)
    padded[:, :n] = vectors
    with card.at_work():
        by_row = matrix.row_products(card.copy_of(padded)).get()
        by_column = matrix.column_sums(card.copy_of(factors.astype(np.int16))).get()
    assert not by_column[:, n:].any()
    return by_row, by_column[:, :n]


def assert_holds(matrix, steps):
    random, (p, n) = np.random.default_rng(0), steps.shape
    vectors, factors = random.integers(-127, 128, (2, n)), random.integers(-32767, 32768, (2, p))
    by_row, by_column = products(matrix, vectors, factors)
    assert np.array_equal(by_row, vectors @ steps.T)
    assert np.array_equal(by_column, factors @ steps)


@pytest.mark.parametrize("kind", PATTERN_KINDS)
def test_a_drawn_matrix_and_its_copies(card, kind):
    for p, n in SHAPES:
        patterns, matrix = drawn(p, n, kind), GpuMatrix((p, n), 1.0, ready_card())
        matrix.draw(DrawnOnCard(ready_card(), patterns))
        steps, columns = in_steps(patterns.rows(slice(0, p))), np.arange(n)[::-3]
        assert_holds(matrix, steps)
        assert_holds(matrix.copy_of(columns), steps[:, columns])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_users_matrix_is_sent_in_blocks(card, monkeypatch, dtype):
    monkeypatch.setattr(matrices, "_ENTRIES_SENT_AT_A_TIME", 48 * 640)
    for shape in SHAPES:
        entries = (2 * np.random.default_rng(1).normal(size=shape)).astype(dtype)  # some are clipped
        assert_holds(sent(entries), in_steps(entries))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_terms_do_not_overflow(card, monkeypatch, sign):
    monkeypatch.setattr(matrices, "_THREADS_TO_FILL_A_CARD", 1)  # the longest bands, as in a large matrix
    by_row, by_column = products(
        sent(np.full((1100, 40), 9.0)), np.full((1, 40), 127), np.full((1, 1100), sign * 32767)
    )
    assert (by_row == 40 * 127 * 127).all()
    assert (by_column == sign * 1100 * 127 * 32767).all()


@pytest.mark.parametrize("kind", PATTERN_KINDS)
@pytest.mark.parametrize(
    ("n", "rows"), [(1, slice(0, 3)), (63, slice(5, 14)), (1030, slice(1, 40)), (300_001, slice(99_997, 100_000))]
)
def test_exact_sums_and_columns(card, kind, n, rows):
    """In the last case the generator's counter has passed 2³³."""
    patterns, random = drawn(rows.stop, n, kind), np.random.default_rng(2)
    on_card, entries = DrawnOnCard(ready_card(), patterns), patterns.rows(rows)
    weights, columns = random.integers(-(2**27) // n, 2**27 // n, n), random.integers(n, size=37)
    assert on_card.can_sum(weights.astype(float))
    in_units = np.ldexp(on_card.exact_sums(rows, weights.astype(float)), 21)
    assert in_units.tolist() == (np.ldexp(entries, 21).astype(np.int64) @ weights).tolist()
    assert np.array_equal(on_card.columns(rows, columns), entries[:, columns])


def test_a_card_from_before_dp4a(emulate, monkeypatch):
    emulate(8e9)
    monkeypatch.setenv("CXX", f"{COMPILER} -D__CUDA_ARCH__=600")
    entries = np.random.default_rng(3).normal(size=(33, 129))
    assert_holds(sent(entries), in_steps(entries))


@pytest.mark.slow
def test_a_matrix_of_more_than_2_to_the_31_entries(card):
    (p, n), last = (33_000, 66_001), slice(32_990, 33_000)
    patterns, matrix = drawn(p, n, "binary"), GpuMatrix((p, n), 1.0, ready_card())
    matrix.draw(DrawnOnCard(ready_card(), patterns))
    steps, columns, random = in_steps(patterns.rows(last)), np.arange(0, n, 1000), np.random.default_rng(4)
    vectors, factors = random.integers(-127, 128, (1, n)), np.zeros((1, p), np.int64)
    factors[0, last] = random.integers(-32767, 32768, 10)
    for each, some in (matrix, np.arange(n)), (matrix.copy_of(columns), columns):
        by_row, by_column = products(each, vectors[:, some], factors)
        assert np.array_equal(by_row[:, last], vectors[:, some] @ steps[:, some].T)
        assert np.array_equal(by_column, factors[:, last] @ steps[:, some])
