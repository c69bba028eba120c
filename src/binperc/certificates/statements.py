"""Each claim in words. They are the theorems of docs/certificates.md, with a certificate's numbers."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from binperc.model.activations import Activation

_SETTING = (
    "Take the activation {activation}, whose numbers are exact, N weights ±1, "
    "patterns of independent N(0, 1) entries, and {labels}."
)
_LABELS = {
    "random": "labels that are +1 or −1 by fair coins",
    "positive": "labels that are all +1",
    "planted": "the labels that a random teacher gives",
}
_FEW_ROWS = {"random": "any labels of which at most αN/2 have each sign", "positive": "at most αN rows"}

_PROVED = {
    "annealed_capacity": (
        "The annealed capacity given the labels, −log 2 over the rows' mean of log P(fixed weights satisfy the row), "
        "lies in [{low:f}, {high:f}]. So for every α > {high:f}, the probability that αN rows have a solution is "
        "exponentially small in N."
    ),
    "capacity": (
        "The replica-symmetric saddle-point and zero-entropy equations have a solution with α in [{low:f}, {high:f}] "
        "and q̂ in [{conjugate_low:f}, {conjugate_high:f}]."
    ),
    "solutions_exist": (
        "With a = {low:f}, for every α < a, every N and {few_rows}, a solution exists with probability at least "
        "(a − α)/(a + α). As N → ∞, the lower limit of the probability that αN rows have a solution is at least that "
        "too. The second-moment bound of this witness lies in [a, {high:f}]."
    ),
    "overlap_gap": (
        "For {clones} solutions, all of whose pair overlaps lie within {window:f} of {overlap:f}, the first-moment "
        "bound at q̂ = {conjugate:f} lies in [{low:f}, {high:f}]. So for every α > {high:f}, the probability that αN "
        "rows have {clones} such solutions is exponentially small in N: there is an overlap gap. The same holds for "
        "the ensemble, in which solution number a solves the patterns τ_a X_0 + √(1 − τ_a²) X_a, with the same labels, "
        "independent X_0, X_1, … and 0 ≤ τ_a ≤ 1; and at once for any exp(o(N)) choices of the τ_a, fixed in advance."
    ),
    "teacher_threshold": (
        "The supremum, over all overlaps 0 ≤ q < 1, of the α at which the replica-symmetric entropy at q vanishes "
        "lies in [{low:f}, {high:f}]."
    ),
}
_NOT_PROVED = {
    "annealed_capacity": "that solutions exist at any smaller α.",
    "capacity": (
        "that this solution is the only one or the lowest, or that its α is the true capacity. "
        "The claim is about the equations."
    ),
    "solutions_exist": "that the probability tends to 1, or that solutions end at a. It is a lower bound.",
    "overlap_gap": (
        "that there is no gap at a smaller α, that solutions exist at this α, or that any algorithm fails. "
        "Only the upper end bounds the threshold."
    ),
    "teacher_threshold": (
        "that this formula, which is Barbier et al.'s (2019), gives the α above which the teacher is the only "
        "solution, up to its sign. The claim is about the formula."
    ),
}


def statement_of(
    claim: str, activation: Activation, labels: str, low: Decimal, high: Decimal, witness: Mapping[str, Any]
) -> str:
    setting = _SETTING.format(activation=activation, labels=_LABELS[labels])
    proved = _PROVED[claim].format(low=low, high=high, few_rows=_FEW_ROWS.get(labels), **witness)
    return f"{setting} Proved: {proved} Not proved: {_NOT_PROVED[claim]}"
