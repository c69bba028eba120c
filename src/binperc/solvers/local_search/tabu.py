"""Tabu search over the least certain weights: the one kernel behind every objective's repair.

A flip takes a weight from its value to its alternative, or back. The kernel sees the higher of the two as +1.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binperc.model.activations import allowed_set
from binperc.model.alphabet import Decision
from binperc.model.intervals import nearest_intervals
from binperc.operators.columns import TIE
from binperc.solvers.run import Run
from binperc.support.arrays import Floats, aligned
from binperc.support.compiled import compiled_sums, inlined
from binperc.support.streams import Singles

_CANDIDATES = 512  # more reach no further
_PENALTY_MEMORY = 0.99
_BARRED = 1e30  # the score of a weight that may not flip

# Between batches of flips the caller looks at the clock, and gives each row an interval anew.
_WORK_AT_A_TIME = 4e6  # flips × rows
_MOST_FLIPS_AT_A_TIME = 250
_NARROW_GAP, _FLIPS_AT_A_NARROW_GAP = 4.0, 20  # sums soon jump a gap of under four typical flips between intervals


class FlipRules(NamedTuple):
    """How flips are chosen. The defaults are for meeting every interval."""

    trust: float = 2.5  # what a flip against a certainty of 1 costs in the score
    cushion: float = 2.0  # the score pushes rows this many typical flips inside
    penalty_gain: float = 0.1  # a row that stays violated comes to weigh as much as eleven
    longest_ban: int = 3  # a flipped weight stays for 1 to this many steps; a fixed number would allow cycles
    horizon: float = 1.5  # a row further from its cushion than this many typical flips is not scored
    counts_distance: bool = False  # the cost is Σ price·(distance outside)², and not the number of rows outside


class Apart(NamedTuple):
    """One more row to meet: the weights must differ from `other` in one of these numbers of places."""

    other: Floats
    differences: range


class _ExtraRow(NamedTuple):
    entries: Floats  # half of what each candidate adds to the sum when it flips up
    start: float
    ends: tuple[float, float]
    flip_size: float


class _State(NamedTuple):
    """What flips change in place. Sums count in typical flips."""

    sums: Floats  # w·x, for each row
    penalties: Floats  # they multiply the rows' prices in the score
    weights: Singles  # the candidates', as ±1
    barred_until: NDArray[np.int64]  # the first step at which each may flip again; 0 if it never has
    best_weights: Singles  # of the last batch
    scores: Singles  # room for them


class _Rows(NamedTuple):
    """What stays the same through a batch of flips."""

    by_row: Singles  # the candidates' columns
    by_column: Singles  # the same, transposed; a column is only filled in at its weight's first flip
    low: Floats  # the ends of each row's interval
    high: Floats
    prices: Floats  # a row of price 0 is given up: it doesn't steer, but still counts as violated
    needs_the_last: bool  # whether a state that violates the last row is of no use


class Batch(NamedTuple):
    """The state of lowest cost in a batch of flips."""

    cost: float
    weights: Floats
    sums: Floats  # w·x, but only as exact as float32


class Tabu:
    """Starts from the decision's weights, which it has verified, and makes up to `flips` flips in batches.

    If it `minds_gaps`, batches are short where a row's nearest interval soon changes. That is slower.
    """

    def __init__(
        self,
        run: Run,
        decision: Decision,
        flips: int,
        rules: FlipRules,
        *,
        minds_gaps: bool = False,
        apart: Apart | None = None,
    ) -> None:
        self._run, self._rules, (self._start, certainties, alternatives) = run, rules, decision
        count = min(int(np.isfinite(certainties).sum()), _CANDIDATES)
        self._candidates = chosen = np.sort(np.argsort(certainties, kind="stable")[:count])
        own, other = self._start[chosen], -self._start[chosen] if alternatives is None else alternatives[chosen]
        self._lower, self._higher = np.minimum(own, other), np.maximum(own, other)
        (_, sums, _), columns = run.checkpoint_with_columns(self._start, chosen)
        if alternatives is not None:
            columns.stretch((self._higher - self._lower) / 2)
        self._by_row, self.flip_size = columns.by_row, columns.flip_size
        self._row_sizes, self._more_ends = self.flip_size, np.empty((2, 0))
        if (extra := self._norm_row() if apart is None else self._distance_row(apart)) is not None:
            self._by_row = np.vstack([self._by_row, 2 * extra.entries / extra.flip_size], dtype=np.float32)
            sums, self._row_sizes = np.append(sums, extra.start), np.append(self.flip_size, extra.flip_size)
            self._more_ends = np.array(extra.ends)[:, None]
        self._by_column = np.empty(self._by_row.shape[::-1], np.float32)
        weights = aligned(count, np.float32)
        weights[:] = np.sign(own - other)
        self._preferences = (rules.trust * (weights * certainties[chosen])).astype(np.float32)
        barred_until = np.zeros(len(weights), np.int64)
        self._state = _State(
            sums / self._row_sizes,
            np.ones(len(sums)),
            weights,
            barred_until,
            weights.copy(),
            aligned(count, np.float32),
        )
        self.step, self._flips = 0, flips
        self._gap = min(allowed_set(run.instance.activation, y).complement().narrowest_interval for y in (1, -1))
        self._gap *= math.sqrt(run.instance.n)  # the narrowest between two allowed intervals of w·x
        self._ends: tuple[float, Floats] | None = None  # the last margin, and the rows' intervals for it
        is_narrow = minds_gaps and self._gap < _NARROW_GAP * np.median(self.flip_size)
        most = _FLIPS_AT_A_NARROW_GAP if is_narrow else _MOST_FLIPS_AT_A_TIME
        self._at_a_time = int(min(max(_WORK_AT_A_TIME / run.instance.p, 1), most))

    def _distance_row(self, apart: Apart) -> _ExtraRow:
        """Its sum is w·other = N − 2·differences, which a flip moves by 2."""
        n, most, fewest = self._run.instance.n, apart.differences[-1], apart.differences[0]
        ends = n - 2 * (most + 0.5), n - 2 * (fewest - 0.5)
        return _ExtraRow(apart.other[self._candidates], float(apart.other @ self._start), ends, 2.0)

    def _norm_row(self) -> _ExtraRow | None:
        """Its sum is Σw². Unlike a pattern's, it may lie on an end."""
        if (alphabet := self._run.alphabet).norm is None:
            return None
        (low, high), size = alphabet.norm_range(len(self._start)), 2 * alphabet.norm_slack
        ends = low - 2 * TIE * size, high + 2 * TIE * size
        return _ExtraRow((self._higher**2 - self._lower**2) / 2, float(np.square(self._start).sum()), ends, size)

    def _nearest_ends(self, margin: float) -> Floats:
        """They stay until some sum is halfway across a gap."""
        if self._ends is not None and self._ends[0] == margin >= 0:
            (low, high), sums = self._ends[1], self._state.sums
            if (np.maximum(low - sums, sums - high) * self._row_sizes).max() < self._gap / 2:
                return self._ends[1]
        ends = np.hstack([np.array(nearest_intervals(self._run.instance, self.sums, margin)), self._more_ends])
        self._ends = margin, ends / self._row_sizes
        return self._ends[1]

    @property
    def may_go_on(self) -> bool:
        return self.step < self._flips and not self._run.clock.has_run_out

    def finish(self, best: Batch | None) -> None:
        """Hand the best weights to the run, before the clock can end it."""
        if best is not None:
            self._run.checkpoint(best.weights)
        self._run.clock.check()

    @property
    def sums(self) -> Floats:
        """w·x after the last flip."""
        return self._state.sums[: len(self.flip_size)] * self.flip_size

    @property
    def stuck_rows(self) -> NDArray[np.bool_]:
        """Those that no flip moves."""
        return np.asarray(~self._by_row[: len(self.flip_size)].any(axis=1))

    def batch(self, *, margin: float = 0.0, prices: Floats | None = None, enough: float = 0.0) -> Batch:
        """Flip until the cost is down to `enough`, but for a moment at most.

        Each row keeps to the interval that is now nearest, in its set shrunk by `margin`. Its price is 1 unless given.
        """
        run, rules, state = self._run, self._rules, self._state
        bans = run.random.integers(1, rules.longest_ban + 1, min(self._at_a_time, self._flips - self.step))
        low, high = self._nearest_ends(margin)
        all_prices = np.ones(len(low))
        if prices is not None:
            all_prices[: len(prices)] = prices
        rows = _Rows(self._by_row, self._by_column, low, high, all_prices, run.alphabet.norm is not None)
        cost, self.step = _flip(state, rules, rows, self._preferences, self.step, bans, float(enough))
        weights = self._start.copy()
        weights[self._candidates] = np.where(state.best_weights > 0, self._higher, self._lower)
        undone = np.flatnonzero(state.best_weights != state.weights)
        changes = np.einsum("k,kr->r", state.best_weights[undone], self._by_column[undone])
        return Batch(cost, weights, (state.sums + changes)[: len(self.flip_size)] * self.flip_size)


@compiled_sums
def _flip(
    state: _State,
    rules: FlipRules,
    rows: _Rows,
    preferences: Singles,
    first_step: int,
    bans: NDArray[np.int64],
    enough: float,
) -> tuple[float, int]:
    """One flip for each ban. Returns the lowest cost, whose weights are left in `best_weights`, and the next step.

    The flip is the one of lowest score: weight·preference + Σ price·penalty·(the row's way to its cushion)².
    A row that stays violated gains penalty, so the search can't settle around it.
    """
    sums, penalties, weights, barred_until, best_weights, scores = state
    by_row, by_column, low, high, prices, needs_the_last = rows
    count, near = len(weights), rules.cushion + rules.horizon
    near_rows = np.empty(len(sums) + 1, np.uint32)
    is_near = (np.maximum(low - sums, sums - high) > -near) & (prices > 0)
    least_cost = np.inf
    for step in range(first_step, first_step + len(bans)):
        near_count = np.uint64(0)
        for row in range(len(sums)):  # without a branch, which would be mispredicted
            near_rows[near_count] = row
            near_count += np.uint64(is_near[row])
        for k in range(count):
            scores[k] = weights[k] * preferences[k] if barred_until[k] <= step else np.float32(_BARRED)
        _add_scores(state, rules, rows, near_rows, np.int64(near_count).item(), scores)

        choice, lowest = (step - first_step) % count, np.float32(_BARRED)  # if all are barred, they take turns
        for k in range(count):
            if scores[k] < lowest:
                choice, lowest = k, scores[k]
        if barred_until[choice] == 0:
            for row in range(len(sums)):
                by_column[choice, row] = by_row[row, choice]
        barred_until[choice] = step + 1 + bans[step - first_step]
        weights[choice] = -weights[choice]

        violations, squares, change, column = 0, 0.0, weights[choice], by_column[choice]
        for row in range(len(sums)):
            sums[row] += change * column[row]
            beyond = max(low[row] - sums[row], sums[row] - high[row])
            is_violated, has_a_price = beyond > -TIE, prices[row] > 0
            gain = rules.penalty_gain if is_violated & has_a_price else 0.0
            penalties[row] = 1 + _PENALTY_MEMORY * (penalties[row] - 1) + gain
            is_near[row] = (beyond > -near) & has_a_price
            violations += is_violated
            squares += prices[row] * max(beyond + TIE, 0.0) ** 2
        cost = squares if rules.counts_distance else violations
        if cost < least_cost and not (needs_the_last and max(low[-1] - sums[-1], sums[-1] - high[-1]) > -TIE):
            least_cost = cost
            for k in range(count):
                best_weights[k] = weights[k]
            if cost <= enough:
                return least_cost, step + 1
    return least_cost, first_step + len(bans)


@inlined
def _term(
    state: _State, rules: FlipRules, rows: _Rows, row: int, counts: bool
) -> tuple[Singles, np.float32, np.float32]:
    """(x, a, b): after a flip of weight k, the row adds max(a − b·w_k·x_k, 0)² to the score."""
    below, above = rows.low[row] - state.sums[row], state.sums[row] - rows.high[row]
    root = math.sqrt(rows.prices[row] * state.penalties[row]) if counts else 0.0
    excess = max(below, above) + rules.cushion
    return rows.by_row[row], np.float32(root * excess), np.float32(root if above > below else -root)


@inlined
def _add_scores(
    state: _State, rules: FlipRules, rows: _Rows, near_rows: NDArray[np.uint32], near_count: int, scores: Singles
) -> None:
    """Four rows at a time, so that the scores are read and written less often."""
    weights, zero, last = state.weights, np.float32(0), near_count - 1
    for first in range(0, near_count, 4):
        x0, a0, b0 = _term(state, rules, rows, near_rows[first], True)
        x1, a1, b1 = _term(state, rules, rows, near_rows[min(first + 1, last)], first + 1 <= last)
        x2, a2, b2 = _term(state, rules, rows, near_rows[min(first + 2, last)], first + 2 <= last)
        x3, a3, b3 = _term(state, rules, rows, near_rows[min(first + 3, last)], first + 3 <= last)
        for k in range(len(scores)):
            w = weights[k]
            t0, t1 = max(a0 - b0 * (w * x0[k]), zero), max(a1 - b1 * (w * x1[k]), zero)
            t2, t3 = max(a2 - b2 * (w * x2[k]), zero), max(a3 - b3 * (w * x3[k]), zero)
            scores[k] += t0 * t0 + t1 * t1 + t2 * t2 + t3 * t3
