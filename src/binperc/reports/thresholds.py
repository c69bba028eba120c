"""The thresholds by their keys, and how each is computed for one activation."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from binperc.errors import BinpercError, InputError, UnsupportedError
from binperc.model.activations import Activation, storage_labels
from binperc.model.channel import noisy_labels
from binperc.model.collisions import checked_overlap
from binperc.results.estimate import ANY_LABELS, Estimate
from binperc.support import checks
from binperc.support.progress import Progress
from binperc.theory.collisions.barrier import collision_barrier
from binperc.theory.collisions.gap import collision_gap
from binperc.theory.collisions.threshold import collision_threshold
from binperc.theory.lifting.algorithmic_limit import algorithmic_limit
from binperc.theory.lifting.capacity import lifted_capacity
from binperc.theory.lifting.ladder import checked_top_level, lifted_levels
from binperc.theory.overlap_gap.clones import checked_clones
from binperc.theory.overlap_gap.gap import overlap_gap
from binperc.theory.planted.generalization import generalization_error
from binperc.theory.planted.recovery import recovery_threshold
from binperc.theory.planted.teacher import teacher_threshold
from binperc.theory.replica.constraints import storage
from binperc.theory.storage.capacity import capacity
from binperc.theory.storage.minimum_errors import minimum_errors

_ORDER_PARAMETERS = [field.name for field in dataclasses.fields(Estimate)][7:-1]
_LIFTED_GAP = re.compile(r"lifted_gap_([0-9]{1,9})")
_FIRST_LEVEL = 3  # of the lifted gaps
USUAL_LEVEL = 5

MAIN = ("capacity", "overlap_gap", "teacher_threshold", "planted_overlap_gap", "recovery_threshold")
GAPS = ("overlap_gap", "annealed_overlap_gap", "planted_overlap_gap")  # each takes about a second
LIMIT = "algorithmic_limit"
LIMITS = ("lifted_gap_limit", LIMIT)  # one number under two keys. The first comes with the lifted gaps.


class Question(NamedTuple):
    """What the thresholds are asked of. `labels` are those of storage."""

    activation: Activation
    labels: str
    clones: float | None = None
    climbing: Progress | None = None  # of the algorithmic limit
    noise: float = 0.0  # this and the next are a teacher's
    field_noise: float = 0.0
    alpha: float | None = None  # at which the errors are predicted
    overlap: float | None = None  # of a collision

    @classmethod
    def checked(
        cls,
        activation: Activation,
        labels: str | None,
        clones: float | None = None,
        *,
        noise: float = 0.0,
        field_noise: float = 0.0,
        alpha: float | None = None,
        overlap: float | None = None,
    ) -> "Question":
        noisy_labels(noise, field_noise)
        return cls(
            activation,
            storage_labels(activation, labels),
            None if clones is None else checked_clones(clones),
            noise=float(noise),
            field_noise=float(field_noise),
            alpha=None if alpha is None else checks.real("alpha", alpha, low=0),
            overlap=None if overlap is None else checked_overlap(activation, overlap),
        )

    @property
    def noises(self) -> dict[str, Any]:
        return {"noise": self.noise, "field_noise": self.field_noise}

    @property
    def conditions(self) -> dict[str, float]:
        """Those of the noises, α and the overlap that are set."""
        point = {"alpha": self.alpha, "overlap": self.overlap}
        noises = {name: size for name, size in self.noises.items() if size}
        return noises | {name: value for name, value in point.items() if value is not None}

    def conditions_of(self, key: str) -> dict[str, float]:
        """Those that bear on this row."""
        bearing = [*(self.noises if is_planted(key) else ()), _KINDS[key].needs if key in _KINDS else ""]
        return {name: value for name, value in self.conditions.items() if name in bearing}

    @property
    def added_keys(self) -> list[str]:
        """The rows that its α and its overlap add to the usual ones."""
        return [key for key in AT_A_POINT if _KINDS[key].needs in self.conditions]


def _gap(q: Question, **options: Any) -> Estimate:
    if options.get("planted") and any(q.noises.values()):
        raise UnsupportedError("it is a gap among exact solutions, and is not computed with noise")
    return overlap_gap(q.activation, clones=q.clones, **options)


def _limit(q: Question) -> Estimate:
    return algorithmic_limit(q.activation, labels=q.labels, progress=q.climbing)


def _generalization(student: str, optimal: bool, q: Question) -> Estimate:
    alpha = q.conditions["alpha"]
    return generalization_error(q.activation, alpha=alpha, student=student, optimal=optimal, **q.noises)


def _collision_gap(q: Question) -> Estimate:
    clones: dict[str, Any] = {} if q.clones is None else {"clones": q.clones}
    return collision_gap(q.activation, overlap=q.conditions["overlap"], **clones)


class _Kind(NamedTuple):
    name: str
    compute: Callable[[Question], Estimate]
    planted: bool = False
    needs: str = ""  # "alpha" or "overlap", for a row that is there only when that is given


_KINDS = {
    "capacity": _Kind("capacity", lambda q: capacity(q.activation, labels=q.labels)),
    "annealed_capacity": _Kind(
        "annealed capacity", lambda q: capacity(q.activation, method="annealed", labels=q.labels)
    ),
    "overlap_gap": _Kind("overlap gap", lambda q: _gap(q, labels=q.labels)),
    "annealed_overlap_gap": _Kind("annealed overlap gap", lambda q: _gap(q, method="annealed", labels=q.labels)),
    "teacher_threshold": _Kind(
        "teacher threshold", lambda q: teacher_threshold(q.activation, **q.noises), planted=True
    ),
    "annealed_teacher_threshold": _Kind(
        "annealed teacher threshold",
        lambda q: teacher_threshold(q.activation, method="annealed", **q.noises),
        planted=True,
    ),
    "planted_overlap_gap": _Kind("planted overlap gap", lambda q: _gap(q, planted=True), planted=True),
    "weak_recovery_threshold": _Kind(
        "weak recovery threshold", lambda q: recovery_threshold(q.activation, weak=True, **q.noises), planted=True
    ),
    "recovery_threshold": _Kind(
        "recovery threshold", lambda q: recovery_threshold(q.activation, **q.noises), planted=True
    ),
    "lifted_capacity_1": _Kind(
        "lifted capacity, level 1", lambda q: lifted_capacity(q.activation, level=1, labels=q.labels)
    ),
    "lifted_capacity_2_partial": _Kind(
        "lifted capacity, level 2 partial", lambda q: lifted_capacity(q.activation, partial=True, labels=q.labels)
    ),
    "lifted_capacity_2": _Kind("lifted capacity, level 2", lambda q: lifted_capacity(q.activation, labels=q.labels)),
    "minimum_errors": _Kind(
        "least share of errors",
        lambda q: minimum_errors(q.activation, alpha=q.conditions["alpha"], labels=q.labels),
        needs="alpha",
    ),
    **{
        key: _Kind(name, functools.partial(_generalization, student, optimal), planted=True, needs="alpha")
        for key, name, student, optimal in [
            ("generalization_error", "generalization error", "bayes", False),
            ("optimal_generalization_error", "optimal generalization error", "bayes", True),
            ("gibbs_generalization_error", "Gibbs generalization error", "gibbs", False),
            ("optimal_gibbs_generalization_error", "optimal Gibbs generalization error", "gibbs", True),
        ]
    },
    "collision_threshold": _Kind(
        "collision threshold",
        lambda q: collision_threshold(q.activation, overlap=q.conditions["overlap"]),
        needs="overlap",
    ),
    "collision_gap": _Kind("collision gap", _collision_gap, needs="overlap"),
    "collision_barrier": _Kind(
        "collision barrier", lambda q: collision_barrier(q.activation, overlap=q.conditions["overlap"]), needs="overlap"
    ),
    "lifted_gap_limit": _Kind("lifted gap, limit", _limit),
    LIMIT: _Kind("algorithmic limit", _limit),
}
AT_A_POINT = tuple(key for key, kind in _KINDS.items() if kind.needs)


def level_of(key: str) -> int | None:
    """Of a lifted gap. None for any other key."""
    return int(match[1]) if (match := _LIFTED_GAP.fullmatch(key)) else None


def name_of(key: str) -> str:
    return _KINDS[key].name if key in _KINDS else f"lifted gap, level {level_of(key)}"


def is_planted(key: str) -> bool:
    return key in _KINDS and _KINDS[key].planted


def fixed_labels(key: str) -> str | None:
    """None for a threshold of storage, whose labels are the question's."""
    if is_planted(key):
        return "planted"
    return ANY_LABELS if key in _KINDS and _KINDS[key].needs == "overlap" else None


def is_slow(key: str) -> bool:
    """Whether it takes seconds."""
    return key in LIMITS or level_of(key) is not None


def checked_key(typed: object, added: Sequence[str] = ()) -> str:
    """`added` are the keys that a question's α and overlap allow."""
    if isinstance(typed, str):
        typed = re.sub(r"[\s-]", "_", typed.strip().lower())
        if (level := level_of(typed)) is not None:
            return f"lifted_gap_{checked_top_level(level)}"
    key = checks.choice("threshold", typed, [*_KINDS, *_lifted_gaps(USUAL_LEVEL)])
    if key in AT_A_POINT and key not in added:
        raise InputError(
            f"{key} is a row only of one activation's thresholds, and only if {_KINDS[key].needs} is given"
        )
    return key


def chosen_keys(
    only: str | Iterable[str] | None, level: int | None, usual: Sequence[str] | None = None, added: Sequence[str] = ()
) -> list[str]:
    """Those in `only`, with the lifted gaps up to `level`. The slow ones come last.

    Without `only` they are the `usual` ones, or all, with the `added` ones and the algorithmic limit.
    """
    if level is not None and (level := checks.integer("level", level, low=1)) >= _FIRST_LEVEL:
        checked_top_level(level)
    if only is None:
        keys = [
            key for key in usual or _KINDS if key not in (*LIMITS, *AT_A_POINT) and not (level == 1 and "_2" in key)
        ]
        keys += added
        keys += LIMITS if (level or 0) >= USUAL_LEVEL else [LIMIT]
    else:
        typed = only.split(",") if isinstance(only, str) else only if isinstance(only, Iterable) else [only]
        if not (keys := [checked_key(key, added) for key in typed]):
            raise InputError("only is empty: name a threshold, such as 'capacity', or leave it out")
    gaps = sorted({*filter(level_of, keys), *_lifted_gaps(level or 0)}, key=lambda key: level_of(key) or 0)
    named = [key for key in _KINDS if key in keys]
    return [*itertools.filterfalse(is_slow, named), *gaps, *filter(is_slow, named)]


def _lifted_gaps(top: int) -> list[str]:
    return [f"lifted_gap_{level}" for level in range(_FIRST_LEVEL, top + 1)]


class Row(NamedTuple):
    """An estimate, or the reason why there is none."""

    key: str
    name: str
    estimate: Estimate | None
    reason: str = ""

    @classmethod
    def failed(cls, key: str, reason: str) -> "Row":
        return cls(key, name_of(key), None, reason)

    @property
    def value(self) -> float:
        return math.nan if self.estimate is None else self.estimate.value

    def record(self) -> dict[str, Any]:
        """For JSON, which has no infinity."""
        found = self.estimate
        if found is None:
            return {"key": self.key, "name": self.name, "value": None, "reason": self.reason}
        is_finite = math.isfinite(found.value)
        details = {name: value for name in _ORDER_PARAMETERS if (value := getattr(found, name)) not in (None, ())}
        if math.inf in found.exponents:
            details["exponents"] = [None if math.isinf(exponent) else exponent for exponent in found.exponents]
        return {
            "key": self.key,
            "name": self.name,
            "value": found.value if is_finite else None,
            "error": found.error,
            "standing": found.standing.value,
            "reason": found.reason if is_finite else f"infinite: {'; '.join(found.notes)}",
            "labels": found.labels,
            "notes": list(found.notes),
        } | details


def threshold(question: Question, key: str) -> Estimate:
    if (level := level_of(key)) is None:
        return _KINDS[key].compute(question)
    return next(one for one in _levels(question) if one.level == level)


def _levels(question: Question) -> Iterator[Estimate]:
    yield from lifted_levels(storage(question.activation, question.labels))


def each_row(question: Question, keys: Sequence[str]) -> Iterator[Row]:
    """One by one, for `chosen_keys`. The lifted gaps share one climb, and the two keys of the limit another."""
    levels, stopped_by = _levels(question), ""

    def estimate(key: str) -> Estimate:
        if (level := level_of(key)) is None:
            return threshold(question, key)
        return next(one for one in levels if one.level == level)

    @functools.cache
    def row(key: str) -> Row:
        try:
            return Row(key, name_of(key), estimate(key))
        except Exception as error:  # whatever it is, it must not lose the other rows
            return Row.failed(key, in_words(error))

    for key in keys:
        if level_of(key) is None:
            yield row(LIMIT if key in LIMITS else key)._replace(key=key, name=name_of(key))
        elif stopped_by:
            yield Row.failed(key, stopped_by)
        else:
            stopped_by = row(key).reason
            yield row(key)


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, BinpercError) else f"{type(error).__name__}: {error}"


def threshold_rows(
    activation: Activation, *, labels: str | None = None, level: int | None = None, only: Iterable[str] | None = None
) -> list[Row]:
    return list(each_row(Question.checked(activation, labels), chosen_keys(only, level)))


def marked_rows(rows: Sequence[Row], *, planted: bool) -> list[Row]:
    """The thresholds to draw beside a solver's success. In storage the last is the limit, or the highest level."""
    known = [row for row in rows if math.isfinite(row.value)]
    lifted = [row for row in known if row.key == LIMIT] or [row for row in known if level_of(row.key)]
    keys = MAIN[2:] if planted else MAIN[:2]
    return [row for row in known if row.key in keys] + ([] if planted else lifted[-1:])


def marks(rows: Sequence[Row], *, planted: bool) -> list[tuple[str, float]]:
    """The names and values of the `marked_rows`."""
    return [
        (row.name + (f", m = {m:g}" if (m := row.estimate and row.estimate.clones) else ""), row.value)
        for row in marked_rows(rows, planted=planted)
    ]
