"""Baselines: simulated annealing, and its replicated form (Baldassi et al. 2016, arXiv 1605.06444)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binperc.model.intervals import nearest_intervals
from binperc.operators.columns import TIE, transposed
from binperc.solvers.run import Run, Solver
from binperc.support import checks
from binperc.support.arrays import Floats, signs
from binperc.support.compiled import compiled_sums
from binperc.support.streams import Singles

_WORK_AT_A_TIME = 50_000_000  # proposals × rows between looks at the clock
_FRESH_SUMS_EVERY = 256  # sweeps; float32 sums drift


@dataclass(frozen=True, kw_only=True)
class SimulatedAnnealing(Solver):
    """Metropolis flips on the rows' total distance from their allowed sets, counted in typical flips.

    An iteration is a sweep over all weights. The inverse temperature rises geometrically from `first_beta` to
    `last_beta` over the budget.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.2), solver=bp.SimulatedAnnealing(first_beta=1)).solved
    True
    """

    first_beta: float = 0.3
    last_beta: float = 8.0

    def __post_init__(self) -> None:
        for name in "first_beta", "last_beta":
            object.__setattr__(self, name, checks.positive(name, getattr(self, name)))

    def search(self, run: Run) -> None:
        anneal(run, run.budget, (self.first_beta, self.last_beta))


@dataclass(frozen=True, kw_only=True)
class ReplicatedAnnealing(Solver):
    """`SimulatedAnnealing` of several replicas that attract each other, which favours dense clusters.

    An iteration is a sweep of every replica. A weight's replicas have the extra probability
    cosh(coupling·their sum), and the coupling rises linearly over the budget.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=bp.ReplicatedAnnealing(replicas=3)).solved
    True
    """

    replicas: int = 7
    first_beta: float = 0.2
    last_beta: float = 3.0
    first_coupling: float = 0.7
    last_coupling: float = 1.5

    def __post_init__(self) -> None:
        object.__setattr__(self, "replicas", checks.integer("replicas", self.replicas, low=1, high=1000))
        for name in "first_beta", "last_beta":
            object.__setattr__(self, name, checks.positive(name, getattr(self, name)))
        for name in "first_coupling", "last_coupling":
            object.__setattr__(self, name, checks.real(name, getattr(self, name), low=0))

    def search(self, run: Run) -> None:
        couplings = self.first_coupling, self.last_coupling
        anneal(run, run.budget, (self.first_beta, self.last_beta), self.replicas, couplings)


def anneal(
    run: Run, sweeps: int, betas: tuple[float, float], replicas: int = 1, couplings: tuple[float, float] = (0.0, 0.0)
) -> None:
    instance, n = run.instance, run.instance.n
    columns = run.operator.all_columns()
    by_column, flip_size = transposed(columns.by_row), columns.flip_size
    del columns
    start = signs(run.random.normal(size=n) if run.start is None else run.start)
    weights = np.tile(start, (replicas, 1))
    sums_by_replica = np.empty((replicas, instance.p), np.float32)  # w·x, in typical flips
    lowest_energy, lowest_weights = math.inf, start
    at_a_time = max(_WORK_AT_A_TIME // instance.p, 1)

    for sweep in range(sweeps):
        progress = sweep / max(sweeps - 1, 1)
        beta = betas[0] * (betas[1] / betas[0]) ** progress
        coupling = couplings[0] + (couplings[1] - couplings[0]) * progress
        for w, sums in zip(weights, sums_by_replica, strict=True):
            if sweep % _FRESH_SUMS_EVERY == 0:
                sums[:] = run.operator.exact_sums(w) / flip_size
            # Metropolis: a flip is accepted if β·ΔE, with the attraction that it loses, is below an exponential.
            allowances = (run.random.standard_exponential(n) - _attraction(w, weights, coupling)) / beta
            order = run.random.permutation(n)
            for first in range(0, n, at_a_time):
                run.clock.check()
                low, high = np.array(nearest_intervals(instance, sums * flip_size)) / flip_size
                low, high = (low + TIE).astype(np.float32), (high - TIE).astype(np.float32)
                energy = _sweep(by_column, sums, low, high, w, order[first : first + at_a_time], allowances)
                if energy == 0:
                    run.offer(w.copy())
            if energy < lowest_energy:
                lowest_energy, lowest_weights = energy, w.copy()
        run.count_iteration(weights.mean(axis=0), coupling)
        if (sweep + 1) % _FRESH_SUMS_EVERY == 0 or sweep + 1 == sweeps:
            run.checkpoint(lowest_weights)


def _attraction(own: Floats, all_replicas: Floats, coupling: float) -> Floats:
    """How much log cosh(coupling·Σ replicas) falls if a weight of one replica flips."""
    arguments = coupling * np.arange(len(all_replicas) + 1)
    log_cosh = np.logaddexp(arguments, -arguments)  # by the size of the sum, but for a constant
    total = all_replicas.sum(axis=0)
    loss: Floats = log_cosh[np.abs(total).astype(int)] - log_cosh[np.abs(total - 2 * own).astype(int)]
    return loss


@compiled_sums
def _sweep(
    by_column: Singles,
    sums: Singles,
    low: Singles,
    high: Singles,
    weights: Floats,
    order: NDArray[np.int64],
    allowances: Floats,
) -> float:
    """Flip each weight in `order` if the energy rises by less than its allowance. Returns the energy."""
    zero = np.float32(0)
    energy = zero
    for row in range(len(sums)):
        energy += max(max(low[row] - sums[row], sums[row] - high[row]), zero)
    for i in order:
        if energy == 0:
            break
        change, energy_after = np.float32(-weights[i]), zero
        for row in range(len(sums)):
            moved = sums[row] + change * by_column[i, row]
            energy_after += max(max(low[row] - moved, moved - high[row]), zero)
        if energy_after - energy < allowances[i]:
            energy, weights[i] = energy_after, change
            for row in range(len(sums)):
                sums[row] += change * by_column[i, row]
    return np.float64(energy)
