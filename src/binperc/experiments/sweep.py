"""Sweeps: every solver on the same instances, with only the missing runs done."""

import dataclasses
import itertools
import logging
import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from binperc.errors import InputError, TooLargeError
from binperc.experiments.edges import require_edges, to_the_edges
from binperc.experiments.execution import errors_in_words, execute
from binperc.experiments.identity.description import Description, describe, describe_function
from binperc.experiments.identity.rounding import grid_point, tidy_activation, tidy_solver
from binperc.experiments.pools import open_pool
from binperc.experiments.scores import is_scored
from binperc.experiments.store import open_store
from binperc.experiments.task import COLLISION, LISTED, TEACHER, Plan, Procedure, Task, as_json
from binperc.files.paths import FileName
from binperc.model import spec
from binperc.model.activations import Activation
from binperc.model.collisions import checked_overlap
from binperc.model.drawing import checked_size, warn_of_ties
from binperc.model.ensemble import NUMERIC_OPTIONS, OPTIONS, Ensemble
from binperc.model.own_patterns import PatternFunction, pattern_function
from binperc.solvers.collisions.objective import Collide
from binperc.solvers.objectives.named import OBJECTIVES, usual_objective
from binperc.solvers.run import Objective, Solver
from binperc.solvers.spec import as_solver
from binperc.support import checks
from binperc.support.progress import Progress
from binperc.support.streams import GENERATOR_VERSION

__all__ = [
    "EDGE",
    "MOST_RUNS",
    "Plan",
    "RaisedWarning",
    "choices",
    "errors_in_words",
    "execute",
    "plan",
    "several",
    "sweep",
]

_log = logging.getLogger(__name__)

EDGE = "edge"  # in place of α
MOST_RUNS = 2_000_000
_LARGEST_INTEGER = 2**62  # SQLite's have 64 bits


class RaisedWarning(UserWarning):
    """Some runs of a sweep ended in an exception."""


def sweep(
    activation: Activation | str | Iterable[Activation | str],
    *,
    n: int | Iterable[int],
    alpha: float | Iterable[float] | str,
    samples: int = 20,
    objective: str | None = None,
    solvers: Any = None,
    store: FileName | None = None,
    planted: bool = False,
    noise: float | Iterable[float] = 0.0,
    field_noise: float | Iterable[float] = 0.0,
    overlap: float | Iterable[float] | None = None,
    alphabet: ArrayLike | None = None,
    norm: float | Iterable[float] | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
    labels: str | None = None,
    patterns: str | PatternFunction = "gaussian",
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    retry_failed: bool = False,
    workers: int | None = None,
    client: Any = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Run each solver on `random_instance(..., seed=seed + k)` for k below `samples`. Returns a row a run.

    Args:
        alpha: a number, a list, or "edge", which seeks for each solver and N the α at which half the runs succeed,
            and returns the runs of that search. It raises if a solver has no such α.
        objective: as in `solve`, so by default "teacher" where there is noise and the solver can learn, and else
            "satisfy". The verifier's scores are the columns `violations`, `margin` and `distance`. Your function is
            called in the same way under each. "teacher" adds `learned_noise` and `generalization_error`.
            "collision" runs `find_collision` instead, and your function is then an attack, as it is there.
        noise, field_noise: as in `random_instance`, for a planted problem. Each is a number or a list.
        overlap: the most that a collision may have; a number or a list.
        alphabet, norm, prior, planting: as in `random_instance`. For each of the first three a list of several will do.
        solvers: a list of solver objects and functions `f(instance, *, seed, max_iterations)`, or a dict that names
            them. By default, the default solver. A function may return a dict such as
            {"weights": w, "iterations": 12, "energy": 0.3}, whose other entries become columns.
        store: an SQLite file. The runs that it holds are not done again, but for one or two at each point,
            which check that your function still gives them. Without one, nothing is saved.
        patterns: "gaussian", "binary", or a function `f(n, p, *, seed)` that returns a matrix of p rows.
        time_limit: seconds a run. Stored runs that finished stay; those that timed out with less time are redone.
        retry_failed: do again all runs that timed out or raised an exception.
        workers: local processes; by default one a core. With 0 the runs are done in this process.
        client: a Dask client, or the address of a scheduler, to use instead.
        device: as in `solve`. The workers share the GPUs. It changes no result, so stored runs serve for any device.
        progress: called with (runs done, runs to do).

    >>> import binperc as bp
    >>> runs = bp.sweep("sign", n=51, alpha=[0.3, 1.5], samples=3, max_iterations=50, workers=0)
    >>> runs.groupby("alpha")["solved"].mean().to_dict()
    {0.3: 1.0, 1.5: 0.0}
    """
    runs = plan(
        activation,
        n=n,
        alpha=alpha,
        samples=samples,
        objective=objective,
        solvers=solvers,
        planted=planted,
        noise=noise,
        field_noise=field_noise,
        overlap=overlap,
        alphabet=alphabet,
        norm=norm,
        prior=prior,
        planting=planting,
        labels=labels,
        patterns=patterns,
        seed=seed,
        max_iterations=max_iterations,
        device=device,
    )
    time_limit = None if time_limit is None else checks.positive("time_limit", time_limit)
    retry_failed = checks.flag("retry_failed", retry_failed)
    with open_pool(workers, client) as pool, open_store(store, create=True) as opened:
        how: dict[str, Any] = {"time_limit": time_limit, "retry_failed": retry_failed, "progress": progress}
        table = to_the_edges(runs, opened, pool, **how).runs if _is_edge(alpha) else execute(runs, opened, pool, **how)
    if errors := errors_in_words(table):
        effect = "They have no score" if is_scored(table).any() else "They count as failures"
        warnings.warn(f"{errors}. {effect}, and retry_failed=True redoes them", RaisedWarning, stacklevel=2)
    return table


def plan(
    activation: Activation | str | Iterable[Activation | str],
    *,
    n: int | Iterable[int],
    alpha: float | Iterable[float] | str,
    samples: int,
    objective: str | None = None,
    solvers: Any = None,
    planted: bool = False,
    overlap: float | Iterable[float] | None = None,
    patterns: str | PatternFunction = "gaussian",
    seed: int = 0,
    max_iterations: int | None = None,
    device: str = "auto",
    **problem: Any,
) -> Plan:
    """The runs, seed by seed, so that a sweep that is cut short has sampled every point alike.

    `problem` has any other keywords of `Ensemble.checked`. For one that has numbers, it may have several.
    With the α "edge" the runs are for `to_the_edges`, and have no rows yet.
    """
    activations = [tidy_activation(spec.activation(one)) for one in several("activation", activation)]
    alphas = [0.0] if _is_edge(alpha) else _numbers("alpha", alpha, low=0)
    chosen = {name: choices(name, given) for name, given in problem.items()}
    sizes, samples = several("n", n), checks.integer("samples", samples, low=1)
    seed = checks.integer("seed", seed, high=_LARGEST_INTEGER)
    if objective is not None:
        objective = checks.choice("objective", objective, (*OBJECTIVES, COLLISION))
    has_a_teacher = checks.flag("planted", planted) or problem.get("planting") is not None
    _require_a_fitting_problem(objective, has_a_teacher, overlap)
    overlaps = choices("overlap", overlap)
    described = _described(solvers)
    axes = activations, sizes, alphas, *chosen.values(), overlaps, described
    if (count := math.prod(map(len, axes)) * samples) > MOST_RUNS:
        raise TooLargeError(f"that is {count:,} runs, and a sweep can have {MOST_RUNS:,}: split it by seed")
    if max_iterations is not None:
        max_iterations = checks.integer("max_iterations", max_iterations, low=1, high=_LARGEST_INTEGER)
    function = pattern_function(patterns)
    own = None if function is None else describe_function(function)
    are_described = own is None or own.is_complete
    procedures = {
        one: Procedure(solver, function, one.is_complete and are_described, solver.device_for(device))
        for one, solver in described.items()
    }

    points: dict[Task, Procedure] = {}
    cant_learn: set[str] = set()
    kind = str(patterns) if own is None else "gaussian"
    problems = [dict(zip(chosen, values, strict=True)) for values in itertools.product(*chosen.values())]
    for act, size, keywords, bound in itertools.product(activations, sizes, problems, overlaps):
        ensemble = Ensemble.checked(act, planted=planted, patterns=kind, **keywords)
        if ensemble.planting and own is not None:
            raise InputError("conditioned planting draws Gaussian patterns of its own: leave patterns out")
        if bound is not None:
            ensemble.weights.require_binary("the search for a collision")
        warn_of_ties(ensemble, checked_size(size, 0)[0])
        for density, (one, procedure) in itertools.product(alphas, procedures.items()):
            sought = _objective(objective, bound, procedure.solver, ensemble.is_noisy)
            procedure.solver.check(sought, act)
            procedure.solver.check_alphabet(ensemble.weights)
            if objective is None and ensemble.is_noisy and sought.name != TEACHER:
                cant_learn.add(one.name)
            columns, rows = checked_size(size, density, procedure.device)
            task = Task(
                activation=str(act),
                labels=ensemble.labels,
                patterns=ensemble.patterns if own is None else own.as_patterns,
                generator=GENERATOR_VERSION,
                n=columns,
                alpha=density,
                p=rows,
                seed=seed,
                solver=one.name,
                settings=one.settings,
                revision=one.revision,
                max_iterations=max_iterations or procedure.solver.usual_budget(),
                objective=sought.name,
                overlap=None if bound is None else checked_overlap(act, bound),
                options=as_json(ensemble.options),
            )
            points[task] = procedure
    if _is_edge(alpha):
        require_edges(points)
    for name in sorted(cant_learn):
        _log.info("%s can't learn noisy labels, so it seeks weights that satisfy every row", name)
    return [(dataclasses.replace(task, seed=seed + k), one) for k in range(samples) for task, one in points.items()]


def _is_edge(alpha: object) -> bool:
    if isinstance(alpha, str) and alpha.strip().lower() != EDGE:
        raise InputError(f"alpha must be a number, a list of numbers or {EDGE!r}, not {alpha!r}")
    return isinstance(alpha, str)


def choices(name: str, given: Any) -> list[Any]:
    """The values of an option, from one or several."""
    if given is None and OPTIONS.get(name) is None:
        return [None]
    if name in (*NUMERIC_OPTIONS, "overlap"):
        return _numbers(name, given)
    if name not in LISTED or not _is_list(given):
        return [given]
    entries = list(itertools.islice(given, MOST_RUNS))
    return [list(one) if _is_list(one) else one for one in entries] if any(map(_is_list, entries)) else [entries]


def _require_a_fitting_problem(objective: str | None, planted: bool, overlap: object) -> None:
    if objective == TEACHER and not planted:
        raise InputError("the objective 'teacher' needs a teacher to learn: ask for planted instances")
    if objective == COLLISION and planted:
        raise InputError("a collision ignores the labels, so it has no use for a teacher: leave planted out")
    if objective == COLLISION and overlap is None:
        raise InputError("the objective 'collision' needs an overlap, the most that a pair may have, such as 0.8")
    if objective != COLLISION and overlap is not None:
        raise InputError("an overlap is that of a collision: give the objective 'collision' too")


def _objective(name: str | None, overlap: float | None, solver: Solver, is_noisy: bool) -> Objective:
    if overlap is not None:
        return Collide(overlap)
    return usual_objective(solver, is_noisy=is_noisy) if name is None else OBJECTIVES[name]


def _described(solvers: Any) -> dict[Description, Solver]:
    """From one solver, a list, or a dict that names them. One that is given twice runs once."""
    named = solvers.items() if isinstance(solvers, Mapping) else [(None, one) for one in several("solvers", solvers)]
    described: dict[Description, Solver] = {}
    fingerprints: dict[tuple[str, str, str], str] = {}
    for name, given in several("solvers", named):
        solver = tidy_solver(as_solver(given))
        one = describe(solver, None if name is None else str(name))
        if fingerprints.setdefault((one.name, one.settings, one.revision), one.fingerprint) != one.fingerprint:
            raise InputError(
                f"two different solvers are both {one.name}, revision {one.revision}: "
                "give a dict that names them, or a revision to each"
            )
        described[one] = solver
    return described


def _numbers(name: str, values: Any, *, low: float = -math.inf) -> list[float]:
    return [checks.real(name, grid_point(one), low=low) for one in several(name, values)]


def _is_list(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str) and getattr(values, "ndim", 1) != 0


def several(name: str, values: Any) -> list[Any]:
    if not (found := list(itertools.islice(values, MOST_RUNS + 1)) if _is_list(values) else [values]):
        raise InputError(f"{name} is empty: give at least one")
    return found
