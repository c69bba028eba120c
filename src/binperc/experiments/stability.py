"""How far a solver's weights move when the patterns are partly drawn anew.

The overlap gap bars the algorithms whose weights move little. This measures whether a solver is one of them.
"""

import dataclasses
import math
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from binperc.errors import InputError, TooLargeError
from binperc.experiments.pools import open_pool
from binperc.experiments.scores import Score, mean_and_interval
from binperc.experiments.statistics import SERIES, Mishaps, each_series
from binperc.experiments.sweep import MOST_RUNS, RaisedWarning, plan, several
from binperc.experiments.task import RETRIED, TIME_LIMIT, Outcome, Plan, Procedure, Task, unpacked_weights
from binperc.model.activations import Activation, allowed_set
from binperc.model.ensemble import Ensemble
from binperc.model.generalization import cosine
from binperc.model.instance import Instance
from binperc.model.own_patterns import PatternFunction
from binperc.model.resampling import checked_correlation, resample
from binperc.solvers.function import FunctionSolver
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status
from binperc.support import checks
from binperc.support.progress import Progress

CORRELATIONS = (1.0, 0.999999, 0.99999, 0.9999, 0.999, 0.99, 0.9, 0.0)
_DESCRIBING = ("activation", "labels", "patterns", "n", "alpha", "p", "solver", "settings", "revision")
_OVERLAP = Score("", "overlap", ("overlap",), least=-1.0, most=1.0)


def stability(
    activation: Activation | str | Iterable[Activation | str],
    *,
    n: int | Iterable[int],
    alpha: float | Iterable[float],
    correlation: float | Iterable[float] = CORRELATIONS,
    samples: int = 10,
    solvers: Any = None,
    labels: str | None = None,
    patterns: str | PatternFunction = "gaussian",
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Run each solver on a storage instance, and with the same seed on its `resample`. Returns a row a pair of runs.

    `overlap` is w·w′/(|w||w′|), or its size where −w is as good as w, and `changed` the share of weights that differ.
    A run that fails still gives its best weights; `solved` says whether both runs succeeded. If one raises, gives no
    weights or times out, the overlap is NaN and `error` says why. The other arguments are those of `sweep`.

    >>> import binperc as bp
    >>> pairs = bp.stability("sign", n=200, alpha=0.3, correlation=[1, 0.99], samples=3, workers=0)
    >>> pairs.groupby("correlation")["overlap"].mean().round(1).to_dict()
    {0.99: 0.9, 1.0: 1.0}
    """
    if isinstance(alpha, str):
        raise InputError(f"alpha must be a number or a list, not {alpha!r}: a sweep finds a solver's edge")
    correlations = list(dict.fromkeys(map(checked_correlation, several("correlation", correlation))))
    time_limit = None if time_limit is None else checks.positive("time_limit", time_limit)
    problem: dict[str, Any] = {"labels": labels, "patterns": patterns, "alphabet": alphabet, "norm": norm}
    firsts = plan(
        activation,
        n=n,
        alpha=alpha,
        samples=samples,
        solvers=solvers,
        seed=seed,
        max_iterations=max_iterations,
        **problem,
    )
    runs, outcomes = _with_second_runs(firsts, correlations), dict[Task, Outcome]()
    with open_pool(workers, client) as pool:
        for ended in pool.run(runs, time_limit):
            outcomes.update(ended)
            if progress is not None:
                progress(len(outcomes), len(runs))
    pairs = pd.DataFrame(
        _pair(task, rho, outcomes[task], outcomes[_Resampled.of(task, rho)])
        for task, _ in firsts
        for rho in correlations
    )
    if missing := missing_in_words(pairs):
        warnings.warn(missing, RaisedWarning, stacklevel=2)
    return pairs


@dataclasses.dataclass(frozen=True)
class _Resampled(Task):
    """A second run. It is done at a correlation of 1 too, where it shows whether the solver obeys its seed."""

    correlation: float = 1.0

    @classmethod
    def of(cls, task: Task, correlation: float) -> Task:
        return cls(**dataclasses.asdict(task), correlation=correlation)

    @property
    def key(self) -> str:
        return f"{super().key} {self.correlation}"

    def instance(self, own_patterns: PatternFunction | None, device: str = "cpu") -> Instance:
        return resample(super().instance(own_patterns, device), correlation=self.correlation, seed=self.seed)


class _MustAnswer(FunctionSolver):
    """The weights that stand in for none come from the seed alone, and so would look perfectly stable."""

    def search(self, run: Run) -> None:
        try:
            super().search(run)
        except Stop as stop:
            if stop.status is Status.UNSOLVED and run.best is None:
                raise InputError("it gave no weights to compare: return the best ones, even if they fail") from None
            raise


def _with_second_runs(firsts: Plan, correlations: list[float]) -> Plan:
    if (count := len(firsts) * (1 + len(correlations))) > MOST_RUNS:
        raise TooLargeError(f"that is {count:,} runs, and there can be {MOST_RUNS:,}: split them by seed")
    strict = {procedure: _strict(procedure) for procedure in {procedure for _, procedure in firsts}}
    return [
        (task, strict[procedure])
        for first, procedure in firsts
        for task in (first, *(_Resampled.of(first, rho) for rho in correlations))
    ]


def _strict(procedure: Procedure) -> Procedure:
    if isinstance(procedure.solver, FunctionSolver):
        return dataclasses.replace(procedure, solver=_MustAnswer(procedure.solver.function))
    return procedure


def _pair(task: Task, correlation: float, first: Outcome, second: Outcome) -> dict[str, Any]:
    ensemble, overlap, changed = task.ensemble, math.nan, math.nan
    mishap = next((run for run in (first, second) if run.status in RETRIED), None)
    if mishap is None and first.weights is not None and second.weights is not None:
        before, after = (unpacked_weights(bits, task.n, ensemble.weights) for bits in (first.weights, second.weights))
        if is_blind_to_sign(ensemble) and before @ after < 0:
            after = -after
        overlap, changed = cosine(before, after), float((before != after).mean())
    return {
        **{name: getattr(task, name) for name in _DESCRIBING},
        **ensemble.options,
        "max_iterations": task.max_iterations,
        "correlation": correlation,
        "seed": task.seed,
        "overlap": overlap,
        "changed": changed,
        "solved": first.solved and second.solved,
        "first_violations": first.violations,
        "second_violations": second.violations,
        "status": (mishap or (second if first.solved else first)).status,
        "error": mishap and ("the time ran out" if mishap.status == TIME_LIMIT else mishap.error),
    }


def is_blind_to_sign(ensemble: Ensemble) -> bool:
    """Whether −w is a solution whenever w is."""
    levels = ensemble.weights.levels
    return allowed_set(ensemble.activation, 1).is_even and np.array_equal(levels, -levels[::-1])


def missing_in_words(pairs: pd.DataFrame) -> str:
    """How many pairs have no overlap, and each solver's first reason. Empty if all have one."""
    missing = pairs[pairs["overlap"].isna()]
    reasons = [f"{solver}: {error}" for solver, error in missing.groupby("solver")["error"].first().items()]
    return f"{len(missing)} of {len(pairs)} pairs of runs have no overlap: {'; '.join(reasons)}" if reasons else ""


def curve_columns(pairs: pd.DataFrame) -> list[str]:
    """Pairs are pooled only if they agree in these, and in the correlation."""
    if not isinstance(pairs, pd.DataFrame):
        raise InputError(f"expected the table that stability returns, not {type(pairs).__name__}")
    needed = "activation", "n", "alpha", "solver", "correlation", "overlap", "solved"
    if absent := [name for name in needed if name not in pairs]:
        raise InputError(f"expected the table that stability returns, but this one has no column {absent[0]!r}")
    if pairs.empty:
        raise InputError("there are no pairs of runs")
    return [name for name in (*SERIES, "alpha") if name in pairs and name != "overlap"]  # a collision's is a setting


def mean_overlaps(pairs: pd.DataFrame) -> pd.DataFrame:
    """The `mean` over `samples` pairs, failed ones too, with Student's 95% interval; and the share that is `solved`."""
    return pd.DataFrame(
        point
        | mean_and_interval(rows["overlap"].dropna().to_numpy(float), _OVERLAP)
        | {"solved": rows["solved"].mean()}
        | Mishaps.among(rows)._asdict()
        for point, rows in each_series(pairs, [*curve_columns(pairs), "correlation"])
    )
