"""The exact capacity of small instances, beside the prediction for N → ∞."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from binperc.errors import OutOfRangeError, TooLargeError
from binperc.model.activations import Activation, satisfied
from binperc.model.alphabet import checked_alphabet
from binperc.model.drawing import draw, warn_of_ties
from binperc.model.ensemble import Ensemble, Recipe
from binperc.model.instance import Instance
from binperc.model.ties import field_rounding
from binperc.solvers.exact.enumeration import list_solutions
from binperc.solvers.exact.sieve import Sieve
from binperc.support import checks
from binperc.support.progress import Progress
from binperc.theory.storage.capacity import capacity

_LISTED_BITS = 8  # the first listing is where about 2⁸ solutions are expected
_LARGEST_CAPACITY = 100
_MOST_SAMPLES = 10**8
_MOST_DOUBLINGS = 12  # of the rows, while solutions survive
_LONGEST_SECONDS = 3600  # for all sizes and samples together, as for one count
_SECONDS_PER_SAMPLE = 0.005  # to draw it and set up its search, however small it is


def finite_size_capacity(
    activation: Activation | str,
    *,
    n: int | Iterable[int],
    samples: int = 100,
    seed: int = 0,
    labels: str | None = None,
    patterns: str = "gaussian",
    alphabet: ArrayLike | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """For each N: the `capacity`, its `standard_error` over the samples, and the RS value `predicted` for N → ∞.

    A sample's capacity is (P + ½)/N, where P is the most rows of `random_instance(seed=seed + k)` that have a
    solution, found by exhaustive search. A job of over an hour is refused with an estimate, unless `force`.

    >>> import binperc as bp
    >>> bp.finite_size_capacity("sign", n=[9, 11], samples=5)["predicted"].round(3).tolist()
    [0.833, 0.833]
    """
    checked_alphabet(alphabet).require_binary("the capacity at finite N")
    ensemble = Ensemble.checked(activation, labels=labels, patterns=patterns)
    seed, samples = checks.integer("seed", seed), checks.integer("samples", samples, low=2, high=_MOST_SAMPLES)
    sizes = [checks.integer("n", size, low=1) for size in checks.points("n", n, low=1, high=62).tolist()]
    annealed = capacity(activation, method="annealed", labels=labels).value
    if annealed > _LARGEST_CAPACITY:
        raise OutOfRangeError(f"the capacity is above {_LARGEST_CAPACITY}: move the edges towards 0")
    if not checks.flag("force", force):
        _require_time(Recipe(ensemble, seed), sizes, samples, annealed)
    predicted = capacity(activation, method="rs", labels=labels).value
    rows = []
    for place, size in enumerate(sorted(sizes)):
        warn_of_ties(ensemble, size)
        values = np.empty(samples)
        for k in range(samples):
            values[k] = (_most_rows(Recipe(ensemble, seed + k), size, annealed, force) + 0.5) / size
            if progress is not None:
                progress(place * samples + k + 1, len(sizes) * samples)
        rows.append((size, samples, values.mean(), values.std(ddof=1) / math.sqrt(samples), predicted))
    return pd.DataFrame(rows, columns=["n", "samples", "capacity", "standard_error", "predicted"])


def _first_rows(n: int, annealed: float) -> int:
    return max(round(annealed * (n - _LISTED_BITS)), 0)


def _require_time(recipe: Recipe, sizes: list[int], samples: int, annealed: float) -> None:
    seconds_per_sample = 0.0
    for n, repeats in Counter(sizes).items():
        p = _first_rows(n, annealed)
        search = Sieve(draw(recipe, n, p, 1)).seconds if p else 0.0
        seconds_per_sample += repeats * (_SECONDS_PER_SAMPLE + search)
    if (seconds := samples * seconds_per_sample) > _LONGEST_SECONDS:
        hours = seconds / 3600
        duration = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        raise TooLargeError(
            f"{samples:,} samples up to n = {max(sizes)} would take about {duration} on one core: "
            "reduce n or samples, or insist with force=True"
        )


def _most_rows(recipe: Recipe, n: int, annealed: float, force: bool) -> int:
    """A larger instance extends a smaller one, so the solutions are listed once and then struck off."""

    def instance(p: int) -> Instance:
        return draw(recipe, n, p, 1)

    p = _first_rows(n, annealed)
    while not len(solutions := list_solutions(instance(p), force=force)):
        p = max(p - math.ceil(4 * annealed), 0)
    for _ in range(_MOST_DOUBLINGS):
        larger = instance(2 * p + 8)
        fields = solutions @ larger.rows(p, larger.p).T / math.sqrt(n)  # exact: the entries have few bits
        holds = satisfied(larger.activation, fields, larger.labels[p:], field_rounding(fields))
        survived = np.logical_and.accumulate(holds, axis=1)
        if not survived[:, -1].any():
            return p + int(survived.sum(axis=1).max())
        solutions, p = solutions[survived[:, -1]], larger.p
    raise OutOfRangeError(f"with n = {n} these patterns never run out of solutions: use a larger n")
