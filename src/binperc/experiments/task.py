"""One run of a sweep: what describes it, what comes of it, and how a worker does it."""

import dataclasses
import functools
import hashlib
import json
import math
import pickle
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from binperc import __version__
from binperc.errors import BinpercError, DeviceError, InputError
from binperc.experiments.identity.revision import built_in_revision
from binperc.model.alphabet import BINARY, Alphabet
from binperc.model.drawing import draw, random_instance
from binperc.model.ensemble import OPTIONS, Ensemble, Recipe
from binperc.model.generalization import measured_generalization_error, teacher_overlap
from binperc.model.instance import Instance, alphabet_of
from binperc.model.own_patterns import PatternFunction, draw_own
from binperc.operators.devices import Device, wants_a_card
from binperc.operators.gpu.check import ready_card
from binperc.operators.patterns import PATTERN_KINDS
from binperc.solvers.collisions.find import find_collision
from binperc.solvers.collisions.objective import Collide
from binperc.solvers.collisions.result import Collision
from binperc.solvers.exact.finish import MOST_SIEVED_WEIGHTS
from binperc.solvers.function import ITERATIONS, FunctionSolver, OverrunWarning
from binperc.solvers.objectives.errors import FewestErrors
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.solvers.objectives.teacher import Teacher
from binperc.solvers.run import Solver
from binperc.solvers.solution import Solution, Status
from binperc.solvers.solve import solve
from binperc.solvers.spec import as_solver
from binperc.support.arrays import Floats, Indices, read_only
from binperc.support.compiled import seconds_of_compiling
from binperc.support.interrupts import surely_interruptible
from binperc.support.streams import stream_key
from binperc.support.users_code import what_and_where

if TYPE_CHECKING:
    import pandas as pd

ERROR = "error"
TIME_LIMIT = Status.TIME_LIMIT.value
RETRIED = (ERROR, TIME_LIMIT)
TEACHER, COLLISION = Teacher.name, Collide.name  # the objectives whose runs have outcomes of their own
_ORDINARY_SIZE, _TINY_SIZE = 40, 12  # of rehearsals: only at the second does the default solver search all weights
_NEGLIGIBLE_SHARE = 0.01  # of a run's seconds: less than they vary by


@dataclasses.dataclass(frozen=True, slots=True)
class Task:
    """Everything that decides a run's result. Its hash is the run's key, so the fields are part of the format."""

    activation: str
    labels: str
    patterns: str  # a built-in kind, or the name and digest of a user's function
    generator: int
    n: int
    alpha: float
    p: int
    seed: int
    solver: str
    settings: str
    revision: str
    max_iterations: int
    objective: str = Satisfy.name
    overlap: float | None = None  # that a collision may have; 0 is a value like any other
    options: str = "{}"  # `Ensemble.options` as JSON

    @property
    def key(self) -> str:
        """The hash of a JSON list: the fields without a default, then a dict of all else that is set, if any is.

        So a new option leaves the keys of stored runs as they are.
        """
        listed: list[Any] = [getattr(self, name) for name in _ALWAYS_IN_THE_KEY]
        asked = {name: value for name, unset in _ASKED.items() if (value := getattr(self, name)) != unset}
        if is_set := asked | json.loads(self.options):
            listed.append(is_set)
        return hashlib.sha256(json.dumps(listed, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def ensemble(self) -> Ensemble:
        problem = {"activation": self.activation, "labels": self.labels, "patterns": self.patterns}
        return ensemble_of_run(problem | options_from_json(self.options))

    def instance(self, own_patterns: PatternFunction | None, device: str = "cpu") -> Instance:
        recipe, n, p = Recipe(self.ensemble, self.seed), self.n, self.p
        return draw(recipe, n, p, 1, device) if own_patterns is None else draw_own(own_patterns, recipe, n, p)


TASK_FIELDS = tuple(field.name for field in dataclasses.fields(Task))
_ALWAYS_IN_THE_KEY = [field.name for field in dataclasses.fields(Task) if field.default is dataclasses.MISSING]
_ASKED = {"objective": Satisfy.name, "overlap": None}
LISTED = ("alphabet", "prior")  # the options that are lists of numbers; a table has them as tuples
UNSET = _ASKED | OPTIONS  # the columns that a run need not set, each with the value that it then has


def ensemble_of_run(run: "Mapping[str, Any] | pd.Series") -> Ensemble:
    """From a row of a table of runs or of their statistics. A column that is absent or empty is not set.

    A user's own patterns stand as "gaussian", since their labels and teachers are drawn as those are.
    """
    given = {name: _as_given(run[name]) for name in ("labels", "patterns", *OPTIONS) if not _is_empty(run.get(name))}
    if given.get("patterns") not in PATTERN_KINDS:
        given["patterns"] = "gaussian"
    if "labels" in given:
        return Ensemble.stored(run["activation"], **given)
    return Ensemble.checked(run["activation"], **given)


def _as_given(cell: Any) -> Any:
    """A table that was read from CSV has an alphabet or a prior as text, such as "(-1.0, 0.0, 1.0)"."""
    if isinstance(cell, str) and re.fullmatch(r"\(.*\)", cell):
        with suppress(ValueError):
            return tuple(map(float, cell[1:-1].split(",")))
    return cell


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def as_json(values: Mapping[str, Any]) -> str:
    """Options or measures, as the store has them. Equal ones give equal text, and floats come back exactly."""
    known = {name: value for name, value in values.items() if not _is_empty(value)}
    return json.dumps(known, sort_keys=True, default=float)


def options_from_json(text: str) -> dict[str, Any]:
    options = json.loads(text)
    if unknown := sorted(options.keys() - OPTIONS.keys()):  # without it, such runs would be pooled with others
        raise InputError(f"a newer binperc stored runs with the option {unknown[0]!r}: upgrade")
    return {name: tuple(value) if isinstance(value, list) else value for name, value in options.items()}


class Outcome(NamedTuple):
    status: str
    solved: bool = False
    violations: int | None = None
    iterations: int | None = None
    seconds: float | None = None
    time_limit: float | None = None
    precision: str | None = None
    teacher_overlap: float | None = None
    margin: float | None = None
    distance: float | None = None
    generalization_error: float | None = None
    pair_overlap: float | None = None
    measures: str = "{}"  # `SearchResult.measures` as JSON
    error: str | None = None
    version: str = __version__
    weights: bytes | None = None
    second_weights: bytes | None = None  # of a pair


@dataclasses.dataclass(frozen=True, eq=False)
class Procedure:
    """The code behind the names in a task."""

    solver: Solver
    patterns: PatternFunction | None  # None for a built-in kind
    is_fully_described: bool  # false if a user's function states no revision
    device: Device  # it changes no result, so it is no part of a task

    @property
    def functions(self) -> list[object]:
        """Those that may be a user's."""
        return [self.solver.function if isinstance(self.solver, FunctionSolver) else self.solver, self.patterns]


Plan = list[tuple[Task, Procedure]]


class Job(NamedTuple):
    task: Task
    procedure: Procedure | bytes  # pickled for workers; unpickling for each run leaves no state between runs
    time_limit: float | None
    library: str  # the caller's `built_in_revision`
    device: Device


def perform(job: Job) -> Outcome:
    """Raises only if the run could not be begun, if its device failed, or on Ctrl-C.

    A solver's own exception is an outcome.
    """
    task = job.task
    with surely_interruptible():
        procedure = _received(job)
        solver, instance = procedure.solver, task.instance(procedure.patterns, job.device)
        warm_up(solver, task.objective, task.n)
        if wants_a_card((task.p, task.n), job.device):
            with suppress(BinpercError):  # the search then says what is wrong
                ready_card()  # so that the first run isn't charged for starting it
        began = time.perf_counter()
        try:
            found = _search_without_compiling(
                instance,
                task.objective,
                task.overlap,
                solver=solver,
                seed=stream_key(task.seed, "sweep", task.p) % 2**31,  # it doesn't show the instance's seed
                max_iterations=task.max_iterations,
                time_limit=job.time_limit,
                threads=1,
                device=job.device,
            )
        except OverrunWarning:  # the caller has made warnings errors
            return timed_out(job)
        except (Exception, SystemExit) as error:
            if isinstance(error, DeviceError) or (job.device == "gpu" and isinstance(error, BinpercError)):
                raise  # stored, it would stand for the same run on the CPU too
            seconds = time.perf_counter() - began
            return Outcome(ERROR, seconds=seconds, time_limit=job.time_limit, error=what_and_where(error))
    if isinstance(solver, FunctionSolver) and found.status is Status.TIME_LIMIT:
        return timed_out(job)
    return _outcome(task, instance, procedure, found)._replace(time_limit=job.time_limit)


def _search_without_compiling(
    instance: Instance, objective: str, overlap: float | None, *, solver: Solver, **options: Any
) -> Solution | Collision:
    """An awkward matrix may need loops that no rehearsal did. A built-in solver's run is then done again."""
    before = seconds_of_compiling()
    found = _search(instance, objective, overlap, solver=solver, **options)
    if isinstance(solver, FunctionSolver) or seconds_of_compiling() - before <= _NEGLIGIBLE_SHARE * found.seconds:
        return found
    return _search_without_compiling(instance, objective, overlap, solver=solver, **options)


def _search(instance: Instance, objective: str, overlap: float | None, **options: Any) -> Solution | Collision:
    if objective == COLLISION:
        return find_collision(instance, overlap=cast("float", overlap), **options)
    return solve(instance, objective=objective, **options)


def _received(job: Job) -> Procedure:
    if job.library != built_in_revision():
        raise BinpercError("a worker has another version of binperc than the caller: install the same on all")
    try:
        return pickle.loads(job.procedure) if isinstance(job.procedure, bytes) else job.procedure
    except Exception as error:
        raise BinpercError(f"a worker can't load the code for {job.task.solver}: {error!r}") from None


def timed_out(job: Job) -> Outcome:
    """Of a user's function, which leaves no weights."""
    return Outcome(TIME_LIMIT, seconds=job.time_limit, time_limit=job.time_limit)


def warm_up(solver: Solver, objective: str, n: int) -> None:
    """Compile a solver's loops for runs of n weights, or load them, so that no run is charged for it."""
    if isinstance(solver, FunctionSolver):  # it needs the loops that check weights, which any search has
        solver, objective, n = as_solver(None), Satisfy.name, _ORDINARY_SIZE
    _rehearse(solver, objective, _ORDINARY_SIZE)
    if solver.is_default and n <= MOST_SIEVED_WEIGHTS:
        # A solution is sought by the sieve, or where that can't serve, by the scan that seeks the fewest errors.
        _rehearse(solver, FewestErrors.name if objective == Satisfy.name else objective, _TINY_SIZE)


@functools.lru_cache(maxsize=64)
def _rehearse(solver: Solver, objective: str, n: int) -> None:
    instance = random_instance("sign", n=n, alpha=3, threads=1)
    _search(instance, objective, 0.0, solver=solver, max_iterations=4, device="cpu")


def _outcome(task: Task, instance: Instance, procedure: Procedure, found: Solution | Collision) -> Outcome:
    measures = dict(found.measures)
    is_reported = measures.pop(ITERATIONS, None) is not None
    is_counted = is_reported or found.iterations or not isinstance(procedure.solver, FunctionSolver)
    outcome = Outcome(
        status=found.status.value,
        solved=found.solved,
        violations=found.violations,
        iterations=found.iterations if is_counted else None,
        seconds=found.seconds,
        precision=found.precision,
        measures=as_json(measures),
    )
    if isinstance(found, Collision):
        first, second = _packed(found.first, BINARY), _packed(found.second, BINARY)
        return outcome._replace(weights=first, second_weights=second, pair_overlap=found.overlap)
    outcome = _with_solution(outcome, instance, found)
    # The error is that on a Gaussian pattern. A user's fresh one, or a conditioned one, may behave otherwise.
    if found.objective == TEACHER and procedure.patterns is None and not task.ensemble.planting:
        return outcome._replace(generalization_error=measured_generalization_error(instance, found.magnetizations))
    return outcome


def _with_solution(outcome: Outcome, instance: Instance, solution: Solution) -> Outcome:
    # A solution doesn't end every search, and one that the clock ended must stay open to a retry.
    is_cut_short = solution.timed_out and not solution.optimal
    return outcome._replace(
        status=TIME_LIMIT if is_cut_short else outcome.status,
        teacher_overlap=teacher_overlap(instance, solution.weights),
        weights=_packed(solution.weights, alphabet_of(instance)),
        margin=solution.margin,
        distance=solution.distance,
    )


def _packed(weights: Floats, alphabet: Alphabet) -> bytes:
    """Each weight's place among its alphabet's sorted values, in as few bits as the alphabet needs: one for ±1."""
    return np.packbits(alphabet.levels.searchsorted(weights)[:, None] & _bit_values(alphabet) != 0).tobytes()


def unpacked_weights(packed: bytes, n: int, alphabet: Alphabet = BINARY) -> Floats:
    values = _bit_values(alphabet)
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=n * len(values))
    weights: Floats = alphabet.levels[bits.reshape(n, -1) @ values]
    return read_only(weights)


def _bit_values(alphabet: Alphabet) -> Indices:
    return 2 ** np.arange((len(alphabet.values) - 1).bit_length())[::-1]
