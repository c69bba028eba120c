"""A witness for each claim."""

from binperc.certificates.certificate import Witness
from binperc.certificates.guesses import capacity, existence, gap, teacher
from binperc.certificates.sets import labels_of
from binperc.model.ensemble import Ensemble


def witness_for(claim: str, ensemble: Ensemble, clones: int | None) -> Witness:
    labels = labels_of(ensemble.activation, ensemble.labels)
    match claim:
        case "capacity":
            return capacity.witness(ensemble, labels)
        case "solutions_exist":
            return existence.witness(labels)
        case "overlap_gap":
            return gap.witness(ensemble, clones)
        case "teacher_threshold":
            return teacher.witness(ensemble, labels)
    return {}
