"""The course of every search: its arguments are checked, the solver runs, and the verifier's verdict is reported."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from binperc.errors import UnsupportedError
from binperc.model.instance import Instance, alphabet_of, operator_of
from binperc.model.verifier import Verdict
from binperc.operators.devices import checked_device
from binperc.solvers.advice import warn_of_the_scale
from binperc.solvers.message_passing.choice import needs_float
from binperc.solvers.run import Checked, Clock, Objective, Run, Solver, Stop
from binperc.solvers.solution import Status
from binperc.support import checks
from binperc.support.arrays import Floats, read_only
from binperc.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_TRACE_COLUMNS = ["iteration", "self_overlap", "teacher_overlap", "reinforcement"]


@contextmanager
def open_run(
    instance: Instance,
    objective: Objective,
    solver: Solver,
    *,
    seed: int,
    max_iterations: int | None,
    time_limit: float | None,
    threads: int | None,
    device: str,
    start: Floats | None = None,
    trace: bool = False,
    progress: Progress | None = None,
) -> Iterator[Run]:
    """For a public call, with its arguments as the user gave them."""
    solver.check(objective, instance.activation)
    solver.check_alphabet(alphabet_of(instance))
    budget = checks.integer("max_iterations", solver.usual_budget() if max_iterations is None else max_iterations)
    seed, trace = checks.integer("seed", seed), checks.flag("trace", trace)
    clock = Clock(math.inf if time_limit is None else checks.real("time_limit", time_limit, low=0))
    with operator_of(instance, threads, solver.device_for(device), clock.check) as operator:
        warn_of_the_scale(instance, operator.properties, stacklevel=5)
        run = Run(
            instance, operator, objective, clock, seed=seed, budget=budget, start=start, trace=trace, progress=progress
        )
        if checked_device(device) == "gpu" and instance.p and needs_float(run, solver.message_precision):
            raise UnsupportedError(
                "uneven or correlated patterns, and a very fine alphabet, need iterations in float, which only the CPU "
                "runs: use the device 'auto', or force a solver's precision 'int8'"
            )
        yield run


def checked_start(start: object, instance: Instance) -> Floats:
    values = checks.vector("start", start, instance.n, "column of the instance")
    alphabet_of(instance).require_within("start", values)
    return values


def search(run: Run, solver: Solver) -> tuple[Verdict, dict[str, Any]]:
    """The verdict on the best weights, and the fields of a `SearchResult`."""
    stop = Stop(Status.MAX_ITERATIONS)
    try:
        run.objective.rule_out(run)
        if run.start is not None:
            run.checkpoint(run.alphabet.nearest(run.start))
        if run.instance.p == 0:
            run.checkpoint(next(run.objective.stand_ins(run)))
        elif run.budget:
            with np.errstate(all="ignore"):  # solvers notice, and report DIVERGED
                solver.search(run)
    except Stop as early:
        stop = early.with_traceback(None)  # whose frames would keep the solver's copies of the matrix
    with suppress(Stop):
        run.check_the_last_iteration()
    weights, _, verdict = run.best or _stand_in(run)
    status = Status.SOLVED if run.best is not None and verdict.solved else stop.status
    return verdict, {
        "status": status,
        "explanation": status.explanation,
        "weights": read_only(weights),
        "violations": verdict.violations,
        "conflict": stop.conflict,
        "timed_out": stop.status is Status.TIME_LIMIT,
        "optimal": stop.status is Status.OPTIMAL or (status is Status.SOLVED and run.objective.ends_when_solved),
        "iterations": run.iterations,
        "seconds": run.clock.seconds,
        "precision": run.precision,
        "device": "cpu" if run.precision == "float" else run.operator.device,
        "measures": run.measures | solver.measures(run),
        "trace": _trace_table(run),
    }


def _stand_in(run: Run) -> Checked:
    """Luck is no success, so random weights that pass give way to some that don't."""

    def checked(weights: Floats) -> Checked:
        sums = run.operator.exact_sums(weights)
        return Checked(weights, sums, run.objective.judge(run.instance, weights, sums))

    trials = map(checked, run.objective.stand_ins(run))
    random = next(trials)
    return next((trial for trial in chain([random], trials) if not trial.verdict.solved), random)


def _trace_table(run: Run) -> "pd.DataFrame | None":
    if run.trace is None:
        return None
    import pandas as pd

    return pd.DataFrame(run.trace, columns=_TRACE_COLUMNS)
