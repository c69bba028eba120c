"""A run, and the two things that decide it: the objective that is sought, and the solver that seeks it."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from binperc.errors import UnsupportedError
from binperc.model.activations import Activation
from binperc.model.alphabet import BINARY, Alphabet
from binperc.model.instance import Instance, alphabet_of
from binperc.model.verifier import Verdict
from binperc.operators.columns import ScaledColumns
from binperc.operators.devices import Device, checked_device
from binperc.operators.operator import Operator
from binperc.solvers.screen import Screen
from binperc.solvers.sites.beliefs import WeightSites
from binperc.solvers.sites.levels import LevelSites
from binperc.solvers.sites.signs import SignSites
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats, Indices
from binperc.support.progress import Progress
from binperc.support.streams import stream_key


class Stop(Exception):
    """Ends a run from any depth."""

    def __init__(self, status: Status, conflict: tuple[int, ...] = ()) -> None:
        self.status, self.conflict = status, conflict


class Objective(ABC):
    """What a search seeks, how weights are judged by it, and how the default solver goes about it."""

    name: ClassVar[str]
    vectors: ClassVar[int] = 1  # of weights; several are the lines of one array
    ends_when_solved: ClassVar[bool] = True
    needs_every_row: ClassVar[bool] = False  # so that weights which violate one are of no use

    @abstractmethod
    def judge(self, instance: Instance, weights: Floats, sums: Floats) -> Verdict:
        """The verifier's verdict, given the exact sums."""

    @abstractmethod
    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        """The lowest is the best; later entries break ties."""

    @abstractmethod
    def rule_out(self, run: "Run") -> None:
        """Stop the run as infeasible if it plainly is."""

    @abstractmethod
    def pursue(self, run: "Run", precision: str) -> None:
        """The default solver's search."""

    @abstractmethod
    def finish_exactly(self, run: "Run") -> None:
        """End the run by a search of all weights. If that would take long, it returns and the run goes on."""

    @abstractmethod
    def stand_ins(self, run: "Run") -> Iterator[Floats]:
        """Weights to report if the solver gives none: random ones, and then some that can hardly be a solution."""

    @abstractmethod
    def checked_answer(self, answer: object, instance: Instance) -> Floats:
        """The weights that a user's function has returned."""

    @property
    def arguments(self) -> dict[str, float]:
        """What a user's function is told of it."""
        return {}


class Solver(ABC):
    """A frozen dataclass of settings."""

    is_default: ClassVar[bool] = False
    any_alphabet: ClassVar[bool] = False  # or else only ±1

    def serves(self, objective: Objective) -> bool:
        """Most seek one vector that satisfies every row, and nothing else."""
        return objective.needs_every_row and objective.vectors == 1

    def check(self, objective: Objective, activation: Activation | None = None) -> None:
        """Refuse what it can't do."""
        if not self.serves(objective):
            raise UnsupportedError(
                f"{type(self).__name__} only seeks one vector of weights that satisfies every row: "
                f"for the objective {objective.name!r} use the default solver, or a function of your own"
            )

    def check_alphabet(self, alphabet: Alphabet) -> None:
        if not self.any_alphabet:
            alphabet.require_binary(f"the solver {type(self).__name__}")

    @property
    def message_precision(self) -> str:
        """Its setting `precision`, if it passes messages. Only passes in int8 can run on a GPU."""
        return str(getattr(self, "precision", "float"))

    def device_for(self, device: str) -> Device:
        """The one to ask for, if the user asks for this one."""
        if self.message_precision != "float":
            return checked_device(device)
        if checked_device(device) == "gpu":
            raise UnsupportedError(
                "only message passing in int8 runs on a GPU: use the device 'auto', the default solver, "
                "or the paper's solvers with the precision 'int8'"
            )
        return "cpu"

    def usual_budget(self) -> int:
        """The most iterations, if the caller names none."""
        return 2000

    @abstractmethod
    def search(self, run: "Run") -> None:
        """Search until `run` raises `Stop`, or until the schedule ends."""

    def measures(self, run: "Run") -> dict[str, float]:
        """What it can tell of a run that has ended, by name."""
        return {}


class Clock:
    def __init__(self, time_limit: float = math.inf) -> None:
        self._began = time.perf_counter()
        self.deadline = self._began + time_limit

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    @property
    def has_run_out(self) -> bool:
        return time.perf_counter() > self.deadline

    def check(self) -> None:
        if self.has_run_out:
            raise Stop(Status.TIME_LIMIT)


class Checked(NamedTuple):
    weights: Floats
    sums: Floats  # w·x
    verdict: Verdict


class Run:
    """The budget, the clock, the random stream and the best weights. A solver only offers weights: the verifier ends
    a run as solved.
    """

    def __init__(
        self,
        instance: Instance,
        operator: Operator,
        objective: Objective,
        clock: Clock,
        *,
        seed: int,
        budget: int,
        start: Floats | None = None,
        trace: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.instance, self.operator, self.objective, self.clock = instance, operator, objective, clock
        self.alphabet, self.seed, self.budget, self.start = alphabet_of(instance), seed, budget, start
        self.random = np.random.default_rng(stream_key(seed, "solver", 0))
        self.iterations = self._skipped = 0
        self.magnetizations = start  # those of the last iteration
        self.sites: WeightSites = SignSites() if self.alphabet == BINARY else LevelSites(self.alphabet)
        self.fields: Floats | None = None  # the sites', in the last iteration of AMP
        self.precision: str | None = None
        self.measures: dict[str, float] = {}
        self.best: Checked | None = None
        self.trace: list[tuple[int, float, float, float]] | None = [] if trace else None
        self._progress = progress
        self._screen = Screen(instance, operator)
        self._last_checked: Floats | None = None
        self._is_concluded = False

    def side_run(self, instance: Instance, objective: Objective, seed: int | None = None, budget: int = 0) -> "Run":
        """A run on the same matrix and clock. Without a seed it shares the random stream too."""
        side = Run(instance, self.operator, objective, self.clock, seed=seed or 0, budget=budget)
        if seed is None:
            side.random = self.random
        return side

    @property
    def left(self) -> int:
        """Iterations."""
        return self.budget - self.iterations - self._skipped

    @property
    def typical_field(self) -> float:
        """That of random weights."""
        return self.operator.properties.scale * math.sqrt(self.alphabet.mean_square)

    def skip(self, iterations: int) -> None:
        """Those of a schedule that would change nothing. They aren't counted, but use the budget up all the same."""
        self._skipped += iterations

    def count_iteration(self, magnetizations: Floats, reinforcement: float | Floats = math.nan) -> None:
        """Record an iteration that is done."""
        n, teacher = self.instance.n, self.instance.teacher
        self.iterations += 1
        self.magnetizations = magnetizations
        if self.trace is not None:
            overlap = math.nan if teacher is None else float(np.sum(magnetizations * teacher)) / n
            self_overlap = float(np.sum(magnetizations**2)) / n
            self.trace.append((self.iterations, self_overlap, overlap, float(np.mean(reinforcement))))
        if self._progress is not None:
            self._progress(self.iterations, self.budget)

    def offer(self, weights: Floats) -> None:
        """As `checkpoint` if one vector is a solution. It costs little when it isn't."""
        if (sums := self._screen.sums_if_all_hold(weights)) is not None:
            self._record(weights, sums)

    def checkpoint(self, weights: Floats) -> Checked:
        """Verify the weights on all rows, and keep them if they are the best. Stop if that is all that is sought."""
        return self._record(weights, self.operator.exact_sums(weights))

    def checkpoint_with_columns(self, weights: Floats, indices: Indices) -> tuple[Checked, ScaledColumns]:
        sums, columns = self.operator.sums_and_columns(weights, indices)
        return self._record(weights, sums), columns

    def conclude(self, weights: Floats, magnetizations: Floats) -> None:
        """Make these the answer, whatever their rank: under noise, fewer violations are no sign of better weights."""
        self.best, self.magnetizations, self._is_concluded = None, magnetizations, True
        self.checkpoint(weights)

    def check_the_last_iteration(self) -> None:
        """A run that was cut short may have come to better weights than it has offered."""
        if self.magnetizations is not None and self.objective.vectors == 1 and not self._is_concluded:
            weights = self.alphabet.nearest(self.magnetizations)
            if self._last_checked is None or not np.array_equal(weights, self._last_checked):
                self.checkpoint(weights)

    def _record(self, weights: Floats, sums: Floats) -> Checked:
        def rank(verdict: Verdict) -> tuple[float, ...]:
            return not verdict.keeps_norm, *self.objective.rank(verdict)

        checked = Checked(weights.copy(), sums, self.objective.judge(self.instance, weights, sums))
        self._last_checked = checked.weights
        self._screen.suspect(checked.verdict.rows)
        if self.best is None or rank(checked.verdict) < rank(self.best.verdict):
            self.best = checked
        if self.objective.ends_when_solved and self.best.verdict.solved:
            self._is_concluded = True
            raise Stop(Status.SOLVED)
        return checked
