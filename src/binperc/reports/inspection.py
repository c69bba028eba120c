"""What lies around some weights, beside the same for the teacher, the upper bound and the theory."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError, UnsupportedError
from binperc.model.alphabet import binary_entropy
from binperc.model.instance import Instance, alphabet_of, properties_of
from binperc.model.verifier import Verdict, margins, verify
from binperc.results.curve import Curve
from binperc.solvers.geometry.distances import checked_distances, listed
from binperc.solvers.geometry.flatness import flatness
from binperc.solvers.geometry.local_entropy import local_entropy
from binperc.support import checks
from binperc.support.arrays import Floats
from binperc.support.progress import ProgressByName, no_progress
from binperc.theory.planted.franz_parisi import franz_parisi

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Weights are isolated or not at the small distances, so the steps are geometric.
_DISTANCES = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5])


@dataclass(frozen=True)
class Surroundings:
    """Of one vector of weights."""

    verdict: Verdict
    margins: Floats
    flatness: Curve
    local_entropy: Curve


@dataclass(frozen=True)
class Inspection:
    instance: Instance
    around: dict[str, Surroundings]  # "weights", and "teacher" if there is one
    teacher_overlap: float | None
    theory_margin: float
    table: pd.DataFrame  # a row a distance
    notes: list[str]

    def figure(self) -> "Figure":
        from binperc.figures.inspection import inspection_figure
        from binperc.figures.style import drawing

        instance = self.instance
        title = f"{instance.activation}, N = {instance.n}, α = {instance.alpha:.3g}"
        depths = {name: one.margins for name, one in self.around.items()}
        with drawing():
            return inspection_figure(title, depths, self.table.replace(-math.inf, math.nan), self.theory_margin)


def inspect(
    instance: Instance,
    weights: ArrayLike,
    *,
    distance: ArrayLike | None = None,
    margin: float = 0.0,
    progress: ProgressByName = lambda _: no_progress,
) -> Inspection:
    """`margin` is that of the planted weights in the theory."""
    alphabet_of(instance).require_binary("inspecting weights")
    margin = checks.real("margin", margin, low=0)
    vectors = {"weights": checks.sign_vector("weights", weights, instance.n, "column of the instance")}
    if instance.teacher is not None:
        vectors["teacher"] = instance.teacher
    usual = _DISTANCES[min(0.5, 1 / instance.n) <= _DISTANCES]
    distances = np.unique(checked_distances(usual if distance is None else distance))
    around, notes = {}, []
    columns = {"distance": distances, "upper_bound": binary_entropy(distances)}
    for name, vector in vectors.items():
        around[name] = one = Surroundings(
            verify(instance, vector),
            margins(instance, vector),
            flatness(instance, vector, distance=distances),
            local_entropy(instance, vector, distance=distances, progress=progress(f"around the {name}")),
        )
        for key, curve in ("flatness", one.flatness), ("entropy", one.local_entropy):
            columns |= {f"{name}_{key}": curve.values, f"{name}_{key}_error": curve.errors}
            notes += [f"{curve.quantity} around the {name}: {note}" for note in curve.notes]
    columns["theory"], columns["theory_error"], remarks = _theory(instance, distances, margin)
    overlap = None if instance.teacher is None else float((instance.teacher * vectors["weights"]).mean())
    notes += [f"theory: {remark}" for remark in remarks]
    return Inspection(instance, around, overlap, margin, pd.DataFrame(columns), notes)


def _theory(instance: Instance, distances: Floats, margin: float) -> tuple[Floats, Floats, list[str]]:
    """The Franz–Parisi entropy, its errors, and notes. It is NaN where it doesn't apply, or has no value."""
    values, errors = np.full((2, len(distances)), math.nan)
    if not instance.p:
        return values, errors, ["left out, as there are no patterns"]
    properties, has_offsets = properties_of(instance), instance.offsets is not None and instance.offsets.any()
    if has_offsets or not properties.is_homogeneous or properties.scale != 1:
        return values, errors, ["left out, as it is for patterns of mean square 1 and light tails, without offsets"]
    if instance.teacher is not None and not verify(instance, instance.teacher):
        return values, errors, ["left out, as it is for a teacher that satisfies every row"]
    notes, unsolved = [], []
    for index, distance in enumerate(distances.tolist()):
        try:
            found = franz_parisi(instance.activation, alpha=instance.alpha, distance=distance, margin=margin)
        except (UnsupportedError, OutOfRangeError) as error:
            return np.full_like(values, math.nan), np.full_like(values, math.nan), [f"left out: {error}"]
        except ConvergenceError:
            unsolved.append(distance)
        else:
            values[index], errors[index] = found.value, found.error
            notes += [f"at distance {distance:g}, {note}" for note in found.notes]
    if unsolved:
        notes.append(f"no saddle point was found at distance {listed(np.array(unsolved))}")
    if instance.teacher is None:
        notes.append("it is around planted weights that give the labels, and this instance has no teacher")
    return values, errors, notes
