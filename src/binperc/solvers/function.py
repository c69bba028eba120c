"""A user's function as a solver."""

import contextvars
import ctypes
import functools
import inspect
import math
import threading
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from numbers import Real
from typing import Any

from binperc.errors import InputError
from binperc.model.activations import Activation
from binperc.model.instance import without_secrets
from binperc.solvers.run import Objective, Run, Solver, Stop
from binperc.solvers.solution import SearchResult, Status
from binperc.support import checks
from binperc.support.interrupts import surely_interruptible

SolverFunction = Callable[..., Any]
ITERATIONS = "iterations"

_COUNTS = (ITERATIONS, "rate_iterations")  # the measures that are whole numbers
_MOST_COUNTED = 2**53  # a float holds every whole number up to it
_SECONDS_TO_STOP = 0.25  # Python code stops within milliseconds of being told to, even on a busy machine
_SECONDS_HELD = 1.0  # if the waiting thread wakes this late, compiled code held the interpreter


class OverrunWarning(UserWarning):
    """A user's function could not be stopped at its time limit."""


@dataclass(frozen=True)
class FunctionSolver(Solver):
    """The function returns weights, the result of a search, or None if it gives up. The verifier judges them.

    To report more, it returns a dict such as {"weights": w, "iterations": 12, "energy": 0.3}.
    """

    function: SolverFunction
    any_alphabet = True

    def serves(self, objective: Objective) -> bool:
        return True

    def check(self, objective: Objective, activation: Activation | None = None) -> None:
        keywords = [*objective.arguments, "seed", "max_iterations"]
        try:
            inspect.signature(self.function).bind(None, **dict.fromkeys(keywords))
        except (TypeError, ValueError) as error:
            raise InputError(f"a solver function must take (instance, *, {', '.join(keywords)}): {error}") from None

    def search(self, run: Run) -> None:
        options = {"seed": run.seed, "max_iterations": run.budget, **run.objective.arguments}
        call, deadline = functools.partial(self.function, without_secrets(run.instance), **options), run.clock.deadline
        run.clock.check()
        with surely_interruptible():
            found = call() if math.isinf(deadline) else _call_until(deadline, call)
        if isinstance(found, SearchResult):
            run.measures |= found.measures
            run.iterations, run.precision, found = found.iterations, found.precision, found.weights
        elif isinstance(found, Mapping):
            run.measures |= _measures(found)
            run.iterations, found = int(run.measures.get(ITERATIONS, 0)), found["weights"]
        if found is not None:
            run.checkpoint(run.objective.checked_answer(found, run.instance))
        raise Stop(Status.UNSOLVED)


def _measures(report: Mapping[Any, Any]) -> dict[str, float]:
    """All but the weights. One that is None or NaN was not measured."""
    if "weights" not in report:
        raise InputError('the dict that a solver function returns needs the key "weights", with None to give up')
    measures: dict[str, float] = {}
    for name, value in report.items():
        if not (isinstance(name, str) and name.strip()):
            raise InputError(f"the name of a solver's measure must be text, not {name!r}")
        if name == "weights" or value is None:
            continue
        number = value.item() if getattr(value, "ndim", None) == 0 else value  # of NumPy's, or another library's
        if not isinstance(number, Real):
            raise InputError(f"the solver's measure {name!r} must be one number, not {type(value).__name__}")
        if name in _COUNTS:
            measures[name] = checks.integer(f"the solver's {name}", number, high=_MOST_COUNTED)
        elif not math.isnan(number):
            measures[name] = float(number)
    return measures


def _call_until(deadline: float, call: Callable[[], Any]) -> Any:
    """The call's result, if it comes by `deadline` on the performance counter. A late one doesn't count.

    A user's function doesn't watch the clock, so it runs in a thread, in which an exception is raised at the deadline.
    That takes effect at its next line of Python.
    """
    result: Future[tuple[Any, float]] = Future()

    def work() -> None:
        try:
            result.set_result((call(), time.perf_counter()))
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    try:
        thread.start()
        thread.join(min(deadline - time.perf_counter(), threading.TIMEOUT_MAX))
        overrun = time.perf_counter() - deadline
        if result.done():
            found, ended = result.result()
            if ended <= deadline:
                return found
    finally:  # after Ctrl-C too
        if thread.ident is not None and not result.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit))
    thread.join(_SECONDS_TO_STOP)
    if thread.is_alive() or overrun > _SECONDS_HELD:
        warnings.warn(
            "the solver function can't be stopped at the time limit while it waits or runs compiled code, so it "
            "goes on until that call returns; its result doesn't count",
            OverrunWarning,
            stacklevel=5,
        )
    raise Stop(Status.TIME_LIMIT)
