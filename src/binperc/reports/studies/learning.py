"""The study of learning from noisy labels: overlap and generalization error against α, beside their theory."""

import dataclasses

from binperc.model.ensemble import Ensemble
from binperc.reports.question import Question
from binperc.reports.rows import Row, each_row
from binperc.reports.studies.scores import ScoreStudy, placed

_PLACES = 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.1, 1.3, 1.6  # in units of the recovery threshold
_STRETCH_UNDER_FIELD_NOISE = 1.5  # the overlap then nears 1 slowly


class LearningStudy(ScoreStudy):
    needed_keys = ()

    @property
    def ensemble(self) -> Ensemble:
        return self.question.planted

    def usual_keys(self) -> list[str]:
        """Field noise leaves neither."""
        return [] if self.ensemble.field_noise else ["teacher_threshold", "recovery_threshold"]

    def usual_alphas(self, rows: dict[str, Row]) -> list[float]:
        without_field_noise = Question.about(dataclasses.replace(self.ensemble, field_noise=0.0))
        (recovery,) = each_row(without_field_noise, ["recovery_threshold"])
        stretch = _STRETCH_UNDER_FIELD_NOISE if self.ensemble.field_noise else 1.0
        return placed(recovery, [stretch * place for place in _PLACES])
