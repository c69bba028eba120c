"""The thresholds by their keys, and how each is computed."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from binperc.reports.question import Question, ask, require_options
from binperc.results.estimate import Estimate
from binperc.theory.collisions.barrier import collision_barrier
from binperc.theory.collisions.gap import collision_gap
from binperc.theory.collisions.threshold import collision_threshold
from binperc.theory.lifting.algorithmic_limit import algorithmic_limit
from binperc.theory.lifting.capacity import lifted_capacity
from binperc.theory.lifting.ladder import lifted_levels, lifting_ladder
from binperc.theory.overlap_gap.gap import overlap_gap
from binperc.theory.planted.generalization import generalization_error
from binperc.theory.planted.recovery import recovery_threshold
from binperc.theory.planted.teacher import teacher_threshold
from binperc.theory.replica.constraints import Constraints
from binperc.theory.storage.capacity import capacity
from binperc.theory.storage.minimum_errors import minimum_errors

_LIFTED_GAP = re.compile(r"lifted_gap_([0-9]{1,9})")

LIMIT = "algorithmic_limit"
GAPS = ("overlap_gap", "annealed_overlap_gap", "planted_overlap_gap")  # each takes about a second
# What pictures mark. In storage the limit joins them, where there is time for it.
OF_STORAGE = ("capacity", "overlap_gap")
OF_A_TEACHER = ("teacher_threshold", "planted_overlap_gap", "recovery_threshold")
MAIN = (*OF_STORAGE, *OF_A_TEACHER)


class Kind(NamedTuple):
    name: str
    compute: Callable[[Question], Estimate]
    planted: bool = False
    needs: str = ""  # "alpha" or "overlap", for a row that is there only when that is given


def _generalization(student: str, optimal: bool, q: Question) -> Estimate:
    return ask(generalization_error, q.planted, alpha=q.alpha, student=student, optimal=optimal)


def _collision_gap(q: Question) -> Estimate:
    clones = {} if q.clones is None else {"clones": q.clones}
    return ask(collision_gap, q.storage, overlap=q.overlap, **clones)


KINDS = {
    "capacity": Kind("capacity", lambda q: ask(capacity, q.storage)),
    "annealed_capacity": Kind("annealed capacity", lambda q: ask(capacity, q.storage, method="annealed")),
    "overlap_gap": Kind("overlap gap", lambda q: ask(overlap_gap, q.storage, clones=q.clones)),
    "annealed_overlap_gap": Kind(
        "annealed overlap gap", lambda q: ask(overlap_gap, q.storage, clones=q.clones, method="annealed")
    ),
    "teacher_threshold": Kind("teacher threshold", lambda q: ask(teacher_threshold, q.planted), planted=True),
    "annealed_teacher_threshold": Kind(
        "annealed teacher threshold", lambda q: ask(teacher_threshold, q.planted, method="annealed"), planted=True
    ),
    "planted_overlap_gap": Kind(
        "planted overlap gap", lambda q: ask(overlap_gap, q.planted, clones=q.clones, planted=True), planted=True
    ),
    "weak_recovery_threshold": Kind(
        "weak recovery threshold", lambda q: ask(recovery_threshold, q.planted, weak=True), planted=True
    ),
    "recovery_threshold": Kind("recovery threshold", lambda q: ask(recovery_threshold, q.planted), planted=True),
    "lifted_capacity_1": Kind("lifted capacity, level 1", lambda q: ask(lifted_capacity, q.storage, level=1)),
    "lifted_capacity_2_partial": Kind(
        "lifted capacity, level 2 partial", lambda q: ask(lifted_capacity, q.storage, partial=True)
    ),
    "lifted_capacity_2": Kind("lifted capacity, level 2", lambda q: ask(lifted_capacity, q.storage)),
    "minimum_errors": Kind(
        "least share of errors", lambda q: ask(minimum_errors, q.storage, alpha=q.alpha), needs="alpha"
    ),
    **{
        key: Kind(name, functools.partial(_generalization, student, optimal), planted=True, needs="alpha")
        for key, name, student, optimal in [
            ("generalization_error", "generalization error", "bayes", False),
            ("optimal_generalization_error", "optimal generalization error", "bayes", True),
            ("gibbs_generalization_error", "Gibbs generalization error", "gibbs", False),
            ("optimal_gibbs_generalization_error", "optimal Gibbs generalization error", "gibbs", True),
        ]
    },
    "collision_threshold": Kind(
        "collision threshold", lambda q: ask(collision_threshold, q.storage, overlap=q.overlap), needs="overlap"
    ),
    "collision_gap": Kind("collision gap", _collision_gap, needs="overlap"),
    "collision_barrier": Kind(
        "collision barrier", lambda q: ask(collision_barrier, q.storage, overlap=q.overlap), needs="overlap"
    ),
    LIMIT: Kind("algorithmic limit", lambda q: ask(algorithmic_limit, q.storage, progress=q.climbing)),
}
AT_A_POINT = tuple(key for key, kind in KINDS.items() if kind.needs)


def kind_of(key: str) -> Kind:
    """One of `KINDS`, or a lifted gap of any level."""
    if (level := level_of(key)) is None:
        return KINDS[key]
    return Kind(f"lifted gap, level {level}", lambda q: next(one for one in climb(q) if one.level == level))


def level_of(key: str) -> int | None:
    """Of a lifted gap. None for any other key."""
    return int(match[1]) if (match := _LIFTED_GAP.fullmatch(key)) else None


def is_slow(key: str) -> bool:
    """Whether it takes seconds."""
    return key == LIMIT or level_of(key) is not None


def climb(question: Question) -> Iterator[Estimate]:
    """The lifted gaps, each from the one below."""
    require_options(lifting_ladder, question.storage)  # the public call for these levels
    yield from lifted_levels(Constraints.of(question.storage))
