"""The paper's two solvers: AMP, and AMP with a reinforcement that grows in proportion to time."""

import math
from dataclasses import dataclass

from binperc.solvers.message_passing.amp import pass_messages
from binperc.solvers.message_passing.choice import PRECISIONS, Precision, first_choice
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.own_labels import OwnLabels
from binperc.solvers.run import Run, Solver, Stop
from binperc.support import checks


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
    any_alphabet = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "precision", checks.choice("precision", self.precision, PRECISIONS))

    def usual_budget(self) -> int:
        return 1000

    def search(self, run: Run) -> None:
        raise Stop(pass_messages(run, _iteration(run, self.precision), 0.0, run.budget))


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
    any_alphabet = True

    def __post_init__(self) -> None:
        rate = checks.real("rate", checks.positive("rate", self.rate), low=1e-9, high=10)
        object.__setattr__(self, "rate", rate)
        object.__setattr__(self, "precision", checks.choice("precision", self.precision, PRECISIONS))

    def usual_budget(self) -> int:
        return _iterations_for(self.rate)

    def search(self, run: Run) -> None:
        pass_messages(run, _iteration(run, self.precision), self.rate, run.budget)

    def measures(self, run: Run) -> dict[str, float]:
        return {"rate": self.rate, "rate_iterations": run.iterations}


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
    any_alphabet = True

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
        iteration = _iteration(run, self.precision)
        for rate in self._rates:
            iteration.reset()
            pass_messages(run, iteration, rate, min(_iterations_for(rate), run.left))

    def measures(self, run: Run) -> dict[str, float]:
        rate, iterations = self.last_stage(run.iterations)
        return {"rate": rate, "rate_iterations": iterations}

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


def _iteration(run: Run, precision: Precision) -> Iteration:
    return first_choice(run, precision, OwnLabels(run.instance, run.operator.properties))
