"""Which kind of study the options ask for."""

from collections.abc import Sequence
from typing import Any

from binperc.errors import InputError
from binperc.experiments.task import COLLISION, TEACHER
from binperc.model.activations import Activation, require_teacher
from binperc.reports.question import Question
from binperc.reports.studies.collisions import CollisionStudy
from binperc.reports.studies.learning import LearningStudy
from binperc.reports.studies.reach import ReachStudy
from binperc.reports.studies.scores import ScoreStudy
from binperc.reports.studies.study import Settings, Study
from binperc.solvers.objectives.named import OBJECTIVES
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.support import checks

_NOISES = {"noise", "field_noise"}  # either asks for learning curves, even at 0


def chosen_study(
    activation: Activation | str,
    settings: Settings,
    *,
    objective: str | None,
    collisions: bool,
    labels: str | None,
    alphas: Sequence[float] | None,
    overlaps: Sequence[float] | None,
    **options: Any,
) -> Study:
    """`options` are those of an `Ensemble`, or None where they weren't given."""
    options = {name: value for name, value in options.items() if value is not None}
    question = Question.checked(activation, labels=labels, **options)
    asked = set()
    if objective is not None:
        asked.add(checks.choice("objective", objective, (*OBJECTIVES, COLLISION)))
    if collisions:
        asked.add(COLLISION)
    if options.keys() & _NOISES:
        asked.add(TEACHER)
    if len(asked) > 1:
        raise InputError("a study asks one question: give only one of --objective, a noise and --collisions")
    kind = asked.pop() if asked else Satisfy.name
    if overlaps is not None and kind != COLLISION:
        raise InputError("--overlap is that of a collision: give --collisions too")
    if alphas is not None and kind in (Satisfy.name, COLLISION):
        raise InputError("this study seeks its own α: leave --alpha out, or use binperc sweep")

    if kind == Satisfy.name:
        return ReachStudy(question, settings)
    if kind == TEACHER:
        require_teacher(question.activation, labels)
        return LearningStudy(question, settings, alphas, kind)
    if kind == COLLISION:
        return CollisionStudy(question, settings, overlaps)
    return ScoreStudy(question, settings, alphas, kind)
