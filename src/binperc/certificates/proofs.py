"""From a claim and its witness to a ball. All that a certificate rests on is imported from here."""

from binperc.certificates.balls import arb
from binperc.certificates.certificate import Witness
from binperc.certificates.claims import annealed, capacity, existence, gap, teacher
from binperc.certificates.sets import labels_of
from binperc.model.activations import Activation


def enclosure(claim: str, activation: Activation, labels: str, witness: Witness) -> arb:
    """Holds the claim's number, if the witness meets the hypotheses of its theorem. Else it raises."""
    module = {
        "annealed_capacity": annealed,
        "capacity": capacity,
        "solutions_exist": existence,
        "overlap_gap": gap,
        "teacher_threshold": teacher,
    }[claim]
    found: arb = module.enclosure(labels_of(activation, labels), **witness)
    return found
