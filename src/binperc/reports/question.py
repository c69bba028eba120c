"""What thresholds are asked of, and how a problem's options reach the theory."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from binperc.errors import UnsupportedError
from binperc.model import spec
from binperc.model.activations import Activation, Sign, storage_labels
from binperc.model.collisions import checked_overlap
from binperc.model.ensemble import Ensemble
from binperc.support import checks
from binperc.support.progress import Progress
from binperc.theory.overlap_gap.clones import checked_clones

_Answer = TypeVar("_Answer")

_OF_A_TEACHER = ("noise", "field_noise", "prior", "planting")  # the options that the storage problem doesn't have


class Question(NamedTuple):
    """An activation's two problems, and the numbers that only some thresholds take."""

    storage: Ensemble
    planted: Ensemble
    clones: float | None = None
    alpha: float | None = None  # at which the errors are predicted
    overlap: float | None = None  # of a collision
    climbing: Progress | None = None  # of the algorithmic limit

    @classmethod
    def checked(
        cls,
        activation: Activation | str,
        *,
        labels: str | None = None,
        clones: float | None = None,
        alpha: float | None = None,
        overlap: float | None = None,
        **options: Any,
    ) -> "Question":
        """`labels` are those of storage, and `options` those of an `Ensemble`."""
        shared = {name: value for name, value in options.items() if name not in _OF_A_TEACHER}
        activation = spec.activation(activation)
        # Sign has both problems. Where an activation has no teacher, or w = 0 stores every row, each threshold of
        # that problem refuses by itself, so that the other rows stand.
        storage = Ensemble.checked(Sign(), labels=storage_labels(activation, labels), **shared)
        planted = Ensemble.checked(Sign(), planted=True, **options)
        return cls(
            dataclasses.replace(storage, activation=activation),
            dataclasses.replace(planted, activation=activation),
            None if clones is None else checked_clones(clones),
            None if alpha is None else checks.real("alpha", alpha, low=0),
            None if overlap is None else checked_overlap(activation, overlap),
        )

    @classmethod
    def about(cls, ensemble: Ensemble, *, overlap: float | None = None) -> "Question":
        labels = None if ensemble.planted else ensemble.labels
        return cls.checked(ensemble.activation, labels=labels, overlap=overlap, **ensemble.options)

    @property
    def activation(self) -> Activation:
        return self.storage.activation

    @property
    def conditions(self) -> dict[str, Any]:
        """Those of the options, α and the overlap that are set."""
        point = {name: value for name in ("alpha", "overlap") if (value := getattr(self, name)) is not None}
        return self.storage.options | self.planted.options | point

    def record(self) -> dict[str, Any]:
        return {"activation": str(self.activation), "labels": self.storage.labels} | self.conditions


def ask(theory: Callable[..., _Answer], ensemble: Ensemble, **arguments: Any) -> _Answer:
    """Calls a theory with the ensemble's activation, labels and options."""
    require_options(theory, ensemble)
    if "labels" in inspect.signature(theory).parameters and not ensemble.planted:
        arguments["labels"] = ensemble.labels
    return theory(ensemble.activation, **ensemble.options, **arguments)


def require_options(theory: Callable[..., object], ensemble: Ensemble) -> None:
    """An option for which the theory has no keyword is refused, and never dropped."""
    keywords = inspect.signature(theory).parameters
    if "norm" not in keywords:
        ensemble.weights.require_binary("this theory")
    if untaken := [name.replace("_", " ") for name in ensemble.options if name not in keywords]:
        raise UnsupportedError(f"it is not computed with {' or '.join(untaken)}")
