"""What every call that gives one number returns."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from binperc.model.activations import Activation
from binperc.model.ensemble import Ensemble, options_in_words

ANY_LABELS = "any"  # of a number that doesn't depend on them


class Standing(StrEnum):
    """What kind of statement a number is, in the limit N → ∞. Later releases may add members."""

    PROVED = "proved"
    PROVED_BOUND = "proved bound"
    PROVED_UNDER_CONDITION = "proved under a numerical condition"
    REPLICA_PREDICTION = "replica prediction"
    CONJECTURE = "conjecture"


class _Number(float):
    """A float whose value is a dataclass's field."""

    def __new__(cls, *, value: float, **_: object) -> Self:
        return super().__new__(cls, value)

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, float]]:
        return (), {"value": float(self)}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimate(_Number):
    """A number from theory: a float that also knows its error and standing. Arithmetic on it gives plain floats.

    It equals a number that has its `value`, and another `Estimate` only if all fields agree.
    A field that the quantity doesn't have is None, or empty.

    Attributes:
        error: the numerical error of `value`, from a finer quadrature. It says nothing about `standing`.
        reason: one line on why the number has that standing.
        labels: "random", "positive" or "planted"; or "any", if the number doesn't depend on them.
        overlaps: between solutions at each level, innermost first: q, or (q₁, q₀), or Stojnic's (p₂, p₃, …).
        conjugates: the q̂ of each overlap.
        exponents: the Parisi exponent m of each overlap.
        norm: Q, the mean of w² of typical solutions. An overlap is w·w′/N as it stands, so it is at most Q.
        teacher_overlap: Benedetti et al.'s p, and `teacher_conjugate` is p̂.
        clones: their number m. `complexity` is Σ; where it is negative, a smaller real m gives a lower gap.
        level: of lifting. It has `collapsed` if it adds nothing to the level below. `dual_norm` is γ_sq.
        stability: the de Almeida–Thouless product. Below 1 the replica-symmetric solution is locally stable.
        notes: what a reader should know before quoting the number.
    """

    quantity: str
    activation: Activation
    labels: str
    value: float
    error: float
    standing: Standing
    reason: str
    overlaps: tuple[float, ...] = ()
    conjugates: tuple[float, ...] = ()
    exponents: tuple[float, ...] = ()
    norm: float | None = None
    teacher_overlap: float | None = None
    teacher_conjugate: float | None = None
    clones: float | None = None
    complexity: float | None = None
    stability: float | None = None
    level: int | None = None
    collapsed: bool | None = None
    dual_norm: float | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in "overlaps", "conjugates", "exponents":
            object.__setattr__(self, name, tuple(map(float, getattr(self, name))))
        for field in dataclasses.fields(self):
            if isinstance(value := getattr(self, field.name), float):
                object.__setattr__(self, field.name, float(value))  # not NumPy's

    @property
    def overlap(self) -> float | None:
        """The innermost overlap: between two typical solutions, or between two clones."""
        return self.overlaps[0] if self.overlaps else None

    @property
    def outer_overlap(self) -> float | None:
        """q₀: between solutions of different clusters."""
        return self.overlaps[-1] if len(self.overlaps) > 1 else None

    @property
    def stable(self) -> bool | None:
        return None if self.stability is None else self.stability < 1

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Estimate) else self.value == other

    def __ne__(self, other: object) -> bool:
        return vars(self) != vars(other) if isinstance(other, Estimate) else self.value != other

    def __hash__(self) -> int:
        return hash(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __str__(self) -> str:
        head = f"{self.quantity} of {self.activation}: {six_decimals(self.value)} ± {self.error:.0e}"
        norm = "" if self.norm in (None, 1) else f" at Q = {self.norm:.6g}"
        return "; ".join([f"{head}{norm}{for_labels(self.labels)} ({self.standing})", *self.notes])

    def __repr__(self) -> str:
        return f"<{self}>"


def estimated(quantity: str, ensemble: Ensemble, standing: tuple[Standing, str], **fields: Any) -> Estimate:
    """An `Estimate` about this problem. `standing` comes with its reason."""
    return Estimate(
        quantity=with_options(quantity, ensemble),
        activation=ensemble.activation,
        labels=ensemble.labels,
        standing=standing[0],
        reason=standing[1],
        **fields,
    )


def with_options(quantity: str, ensemble: Ensemble) -> str:
    """A printed number names all that it depends on, as in "teacher threshold with noise 0.05"."""
    options = " and ".join(options_in_words(ensemble.options))
    return f"{quantity} with {options}" if options else quantity


def for_labels(labels: str) -> str:
    """To follow a number. One allowed set has other thresholds with other labels, and the default varies."""
    return "" if labels == ANY_LABELS else f" for {labels} labels"


def six_decimals(value: float) -> str:
    return f"{value:.6f}" if value == 0 or 1e-4 <= abs(value) < 1e6 else f"{value:.6e}"
