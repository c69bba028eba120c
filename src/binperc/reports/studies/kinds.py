"""Which kind of study the options ask for."""

from collections.abc import Sequence

from binperc.errors import InputError
from binperc.experiments.task import COLLISION, TEACHER
from binperc.model.activations import Activation
from binperc.reports.studies.collisions import CollisionStudy
from binperc.reports.studies.learning import LearningStudy
from binperc.reports.studies.reach import ReachStudy
from binperc.reports.studies.scores import OBJECTIVES, ScoreStudy
from binperc.reports.studies.study import Settings, Study
from binperc.reports.thresholds import Question
from binperc.support import checks


def chosen_study(
    activation: Activation,
    settings: Settings,
    *,
    objective: str | None,
    collisions: bool,
    noise: float | None,
    field_noise: float | None,
    alphas: Sequence[float] | None,
    overlaps: Sequence[float] | None,
) -> Study:
    asked = set()
    if objective is not None:
        asked.add(checks.choice("objective", objective, ("satisfy", *OBJECTIVES, TEACHER, COLLISION)))
    if collisions:
        asked.add(COLLISION)
    if noise is not None or field_noise is not None:
        asked.add(TEACHER)
    if len(asked) > 1:
        raise InputError("a study asks one question: give only one of --objective, a noise and --collisions")
    kind = asked.pop() if asked else "satisfy"
    if overlaps is not None and kind != COLLISION:
        raise InputError("--overlap is that of a collision: give --collisions too")
    if alphas is not None and kind in ("satisfy", COLLISION):
        raise InputError("this study seeks its own α: leave --alpha out, or use binperc sweep")

    question = Question.checked(activation, settings.labels, noise=noise or 0.0, field_noise=field_noise or 0.0)
    if kind == "satisfy":
        return ReachStudy(question, settings)
    if kind == TEACHER:
        return LearningStudy(question, settings, alphas)
    if kind == COLLISION:
        return CollisionStudy(question, settings, overlaps)
    return ScoreStudy(question, settings, alphas, objective=kind)
