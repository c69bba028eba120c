"""The paper's two solvers: AMP, and AMP with a reinforcement that grows in proportion to time."""

import math
from dataclasses import dataclass

import numpy as np

from binperc.model.support import checks
from binperc.model.support.arrays import Floats, signs
from binperc.solvers.message_passing.iteration import LARGEST_FIELD, PRECISIONS, Iteration, Iterations, Precision
from binperc.solvers.run import Run, Solver, Stop
from binperc.solvers.solution import Status

_SETTLED = 1e-3  # AMP has converged when m changes by less than this part of its size
_SEED_FIELD = 0.01  # m = 0 is a fixed point for an even activation, so the start can't be 0
_FAINTEST = 1e-8  # and h may not fade below this, or it could not grow back before the reinforcement is too strong
_SOFTENED_WEIGHT = 0.9  # the magnetization for a starting weight ±1
_LARGEST_MAGNETIZATION = 1 - 1e-9  # its field is finite
# A full check costs about ten iterations, and the best weights come when m is nearly ±1.
_CHECK_EVERY, _CHECK_EVERY_WHEN_FROZEN = 512, 32  # iterations
_FROZEN = 0.95  # the mean of m²


@dataclass(frozen=True, kw_only=True)
class AMP(Solver):
    """Approximate message passing. It estimates marginals, and finds a teacher above the recovery threshold.

    `precision` is "float", the paper's algorithm; "int8", which is about ten times faster and a little weaker; or
    "auto": int8 where that is safe, and else float with the default solver's remedies for awkward matrices.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=201, alpha=3, planted=True)
    >>> bp.solve(instance, solver=bp.AMP()).weights.tolist() == instance.teacher.tolist()
    True
    """

    precision: Precision = "float"

    def __post_init__(self) -> None:
        object.__setattr__(self, "precision", checks.choice("precision", self.precision, PRECISIONS))

    def usual_budget(self) -> int:
        return 1000

    def search(self, run: Run) -> None:
        raise Stop(pass_messages(run, Iterations(run, self.precision).first_choice, 0.0, run.budget))


@dataclass(frozen=True, kw_only=True)
class RAMP(Solver):
    """Reinforced AMP (Benedetti et al. 2025, appendix I): iteration t keeps rate·t of the last field.

    A smaller `rate` reaches a little further, and takes about 1/rate iterations. `precision` is as for `AMP`.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=bp.RAMP(rate=0.01)).solved
    True
    """

    rate: float = 1e-3
    precision: Precision = "float"

    def __post_init__(self) -> None:
        rate = checks.real("rate", checks.positive("rate", self.rate), low=1e-9, high=10)
        object.__setattr__(self, "rate", rate)
        object.__setattr__(self, "precision", checks.choice("precision", self.precision, PRECISIONS))

    def usual_budget(self) -> int:
        return _iterations_for(self.rate)

    def search(self, run: Run) -> None:
        pass_messages(run, Iterations(run, self.precision).first_choice, self.rate, run.budget)


@dataclass(frozen=True, kw_only=True)
class RateSearch(Solver):
    """The paper's protocol (section 3.3): `RAMP` afresh at ever smaller rates, until one finds a solution.

    The rate that does is r_opt. A solution's `iterations` count the whole search.

    >>> import binperc as bp
    >>> search = bp.RateSearch()
    >>> solution = bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=search)
    >>> rate, iterations = search.last_stage(solution.iterations)
    >>> solution.solved, rate
    (True, 0.064)
    """

    first_rate: float = 0.064
    last_rate: float = 1.25e-4
    factor: float = 2.0
    precision: Precision = "float"

    def __post_init__(self) -> None:
        first = RAMP(rate=checks.positive("first_rate", self.first_rate), precision=self.precision)
        object.__setattr__(self, "first_rate", first.rate)
        object.__setattr__(self, "precision", first.precision)
        object.__setattr__(self, "last_rate", checks.real("last_rate", self.last_rate, low=1e-9, high=first.rate))
        object.__setattr__(self, "factor", checks.real("factor", self.factor, low=1.05))

    @property
    def _rates(self) -> list[float]:
        count = 1 + math.floor(math.log(self.first_rate / self.last_rate, self.factor) + 1e-9)
        return [self.first_rate / self.factor**step for step in range(count)]

    def usual_budget(self) -> int:
        return sum(map(_iterations_for, self._rates))

    def search(self, run: Run) -> None:
        iteration = Iterations(run, self.precision).first_choice
        for rate in self._rates:
            iteration.reset()
            pass_messages(run, iteration, rate, min(_iterations_for(rate), run.budget - run.iterations))

    def last_stage(self, iterations: int) -> tuple[float, int]:
        """The rate at which a run of this length ended, and how long it had run at that rate."""
        for rate in self._rates[:-1]:
            if iterations <= _iterations_for(rate):
                return rate, iterations
            iterations -= _iterations_for(rate)
        return self._rates[-1], iterations


def _iterations_for(rate: float) -> int:
    """For a fine square wave nothing moves until rate·t passes 1; then h grows like exp(rate·t²/2)."""
    return math.ceil(1 / rate + 8 / math.sqrt(rate))


def faint_random_fields(run: Run) -> Floats:
    return _SEED_FIELD * run.random.normal(size=run.instance.n)


def starting_fields(run: Run) -> Floats:
    """The warm start, or else faint random ones. Weights ±1 are softened, so that they can change."""
    if run.start is None or not run.start.any():
        return faint_random_fields(run)
    return fields_for(_SOFTENED_WEIGHT * run.start if (np.abs(run.start) == 1).all() else run.start)


def fields_for(magnetizations: Floats) -> Floats:
    fields: Floats = np.arctanh(magnetizations.clip(-_LARGEST_MAGNETIZATION, _LARGEST_MAGNETIZATION))
    return fields


def pass_messages(
    run: Run,
    iteration: Iteration,
    rate: float,
    iterations: int,
    *,
    fields: Floats | None = None,
    settled: float = _SETTLED,
) -> Status:
    """Eq. 156 and 157, corrected. Returns CONVERGED, which happens only at rate 0, or else MAX_ITERATIONS."""
    h, run.precision = starting_fields(run) if fields is None else fields, iteration.precision
    m = np.tanh(h)
    for t in range(1, iterations + 1):
        run.check_time()
        h = iteration.cavity_fields(m) + rate * t * h
        largest = float(np.abs(h).max())
        if not math.isfinite(largest):
            raise Stop(Status.DIVERGED)
        if largest > LARGEST_FIELD:
            h = h.clip(-LARGEST_FIELD, LARGEST_FIELD)
        elif largest < _FAINTEST and rate > 0:
            h = _FAINTEST * (h / largest if largest else run.random.normal(size=len(h)))
        previous, m = m, np.tanh(h)
        run.count_iteration(m, rate * t)
        if t % _CHECK_EVERY == 0 or (t % _CHECK_EVERY_WHEN_FROZEN == 0 and np.square(m).mean() > _FROZEN):
            run.checkpoint(signs(h))
        else:
            run.offer(signs(h))
        if rate == 0 and (largest < _FAINTEST or np.square(m - previous).sum() <= settled**2 * np.square(m).sum()):
            return Status.CONVERGED
    return Status.MAX_ITERATIONS
