"""The compiled kernels of the local searches against plain NumPy twins."""

import numpy as np
import pytest

from binperc.operators.columns import TIE, transposed
from binperc.solvers.local_search import annealing, sbpi, tabu


def problem(seed, p, n):
    """Rows in eighths, so that float32 sums are exact; weights; and half-lines and windows, some with ties."""
    random = np.random.default_rng(seed)
    rows = (np.rint(8 * random.normal(size=(p, n))) / 8).astype(np.float32)
    centres = np.rint(8 * random.normal(size=p)) / 8
    low, high = centres - random.choice([2, 6, np.inf], p), centres + 1
    high[np.isfinite(low) & (random.random(p) < 0.5)] = np.inf
    return random, rows, random.choice([-1.0, 1.0], n), low, high


def outside(sums, low, high):
    return np.maximum(low - sums, sums - high)


def tabu_twin(rules, rows, w, low, high, prices, preferences, bans):
    w, penalties, barred_until = w.copy(), np.ones(len(rows)), np.zeros(len(w))
    least, best = np.inf, None
    for step, ban in enumerate(bans):
        sums = rows @ w / 2
        near = outside(sums, low, high) > -rules.horizon - rules.cushion
        after = sums[:, None] - rows * w  # a column for each flip
        beyond = np.where((sums - high > low - sums)[:, None], after - high[:, None], low[:, None] - after)
        scores = w * preferences + (prices * penalties)[near] @ np.maximum(beyond[near] + rules.cushion, 0) ** 2
        choice = np.where(barred_until <= step, scores, np.inf).argmin()
        w[choice], barred_until[choice] = -w[choice], step + 1 + ban
        distances = np.maximum(outside(rows @ w / 2, low, high) + TIE, 0)
        penalties = 1 + 0.99 * (penalties - 1) + np.where(prices * distances > 0, rules.penalty_gain, 0)
        cost = prices @ distances**2 if rules.counts_distance else np.count_nonzero(distances)
        if cost < least:
            least, best = cost, w.copy()
        if cost == 0:
            break
    return w, penalties, least, best, step + 1


@pytest.mark.parametrize(("seed", "p"), [(0, 4), (1, 30), (2, 30), (3, 60)])
@pytest.mark.parametrize(
    "rules", [tabu.FlipRules(), tabu.FlipRules(cushion=0.0, penalty_gain=0.0, counts_distance=True)]
)
def test_the_tabu_search_is_its_twin(seed, p, rules):
    random, rows, w, low, high = problem(seed, p, 40)
    preferences, bans = random.normal(size=40).astype(np.float32), random.integers(1, 4, 60)
    prices = random.choice([0.0, 0.5, 1.0, 1.0], p)
    last, penalties, least, best, steps = tabu_twin(rules, rows, w, low, high, prices, preferences, bans)

    search = tabu._State(
        rows @ w / 2, np.ones(p), w.astype("f4"), np.zeros(40, np.int64), w.astype("f4"), np.empty(40, "f4")
    )
    fixed = tabu._Rows(rows, np.full((40, p), np.nan, np.float32), low, high, prices, False)
    found, step = np.inf, 0
    while step < 60 and found > 0:  # the state carries over between batches
        batch = bans[step : step + 30]
        cost, step = tabu._flip(search, rules, fixed, preferences, step, batch, 0.0)
        if cost < found:
            found, found_weights = cost, search.best_weights.copy()
    assert (found, step) == (pytest.approx(least), steps)
    assert np.array_equal(search.weights, last)
    assert np.array_equal(found_weights, best)
    assert np.array_equal(search.sums, rows @ last / 2)
    assert search.penalties == pytest.approx(penalties)


@pytest.mark.parametrize(("seed", "p"), [(0, 2), (1, 30), (2, 60)])
def test_a_sweep_of_annealing_is_its_twin(seed, p):
    random, rows, w, low, high = problem(seed, p, 40)
    order, allowances = random.permutation(40), 2 * random.standard_exponential(40) - 0.5

    def energy(weights):
        return np.maximum(outside(rows @ weights / 2, low, high), 0).sum()

    expected = w.copy()
    for i in order:
        flipped = np.where(np.arange(40) == i, -expected, expected)
        if energy(expected) > 0 and energy(flipped) - energy(expected) < allowances[i]:
            expected = flipped

    sums = (rows @ w / 2).astype(np.float32)
    found = annealing._sweep(transposed(rows), sums, low.astype("f4"), high.astype("f4"), w, order, allowances)
    assert np.array_equal(w, expected)
    assert np.array_equal(sums, rows @ expected / 2)
    assert found == energy(expected)


def test_the_attraction_between_replicas():
    replicas = np.random.default_rng(0).choice([-1.0, 1.0], (5, 40))
    others = replicas[1:].sum(axis=0)
    expected = np.log(np.cosh(0.7 * (others + replicas[0])) / np.cosh(0.7 * (others - replicas[0])))
    assert annealing._attraction(replicas[0], replicas, 0.7) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_pass_of_sbpi_is_its_twin(seed):
    random, rows, w, _, _ = problem(seed, 300, 20)
    needed, margins, order = random.integers(-8, 9, 300) / 8, random.choice([0.0, 2.0], 300), random.permutation(300)
    expected, mistakes = w.copy(), 0
    for row in order:
        stability = rows[row] @ np.where(expected >= 0, 1, -1) - needed[row]
        if stability <= 0:
            expected, mistakes = expected + rows[row], mistakes + 1
        elif stability <= margins[row]:
            expected = np.where(rows[row] * expected > 0, expected + rows[row], expected)

    states = w.astype(np.float32)
    assert sbpi._show(rows, needed, margins, order, states) == mistakes
    assert np.array_equal(states, expected)
