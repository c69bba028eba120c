"""Which kind of study the options ask for."""

from collections.abc import Iterable
from typing import Any

from binperc.errors import InputError
from binperc.experiments.sweep import choices, several
from binperc.experiments.task import COLLISION, TEACHER
from binperc.model.activations import Activation, require_teacher
from binperc.reports.question import Question
from binperc.reports.studies.alphabets import AlphabetStudy
from binperc.reports.studies.base import Settings, Study
from binperc.reports.studies.collisions import CollisionStudy
from binperc.reports.studies.learning import LearningStudy
from binperc.reports.studies.reach import ReachStudy
from binperc.reports.studies.scores import ScoreStudy
from binperc.solvers.objectives.named import OBJECTIVES
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.support import checks

_NOISES = {"noise", "field_noise"}  # either asks for learning curves, even at 0
_OF_A_TEACHER = ("prior", "planting")


def chosen_study(
    activation: Activation | str,
    settings: Settings,
    *,
    objective: str | None,
    collisions: bool = False,
    labels: str | None,
    alphas: float | Iterable[float] | None,
    overlaps: float | Iterable[float] | None,
    alphabet: Any,
    **options: Any,
) -> Study:
    """`options` are those of an `Ensemble`, or None where they weren't given. `alphabet` may be several."""
    options = {name: value for name, value in options.items() if value is not None}
    question, *others = (
        Question.checked(activation, labels=labels, alphabet=one, **options) for one in choices("alphabet", alphabet)
    )
    checks.integer("n", settings.n, low=1)  # a sweep would take a list
    kind = _kind(objective, collisions, has_noise=bool(options.keys() & _NOISES))
    if overlaps is not None and kind != COLLISION:
        raise InputError("--overlap is that of a collision: give --collisions too, or the objective 'collision'")
    if alphas is not None and kind in (Satisfy.name, COLLISION):
        raise InputError("this study seeks its own α: leave --alpha out, or use binperc sweep")
    if others and kind != Satisfy.name:
        raise InputError("only the usual study compares alphabets: give one, or use binperc sweep")
    if (others or kind not in (Satisfy.name, TEACHER)) and (unused := [n for n in _OF_A_TEACHER if n in options]):
        raise InputError(f"this study has no teacher: leave the {unused[0]} out")
    points = None if alphas is None else several("alpha", alphas)

    if kind == Satisfy.name:
        return AlphabetStudy([question, *others], settings) if others else ReachStudy(question, settings)
    if kind == TEACHER:
        if not question.planted.planting:
            require_teacher(question.activation, labels)
        return LearningStudy(question, settings, points, kind)
    if kind == COLLISION:
        return CollisionStudy(question, settings, None if overlaps is None else choices("overlap", overlaps))
    return ScoreStudy(question, settings, points, kind)


def _kind(objective: str | None, collisions: bool, *, has_noise: bool) -> str:
    asked = set()
    if objective is not None:
        asked.add(checks.choice("objective", objective, (*OBJECTIVES, COLLISION)))
    if collisions:
        asked.add(COLLISION)
    if has_noise:
        asked.add(TEACHER)
    if len(asked) > 1:
        raise InputError("a study asks one question: give only one of --objective, a noise and --collisions")
    return asked.pop() if asked else Satisfy.name
