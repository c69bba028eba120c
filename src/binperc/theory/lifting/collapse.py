"""A search for exponents in their natural order, 1 > m₃ > m₄ > …, that would lower the capacity of level 2."""

from typing import NamedTuple

import numpy as np

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.support.arrays import Floats
from binperc.theory.numerics.descent import descend
from binperc.theory.numerics.quadrature import STANDARD
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.landscape import Landscape, unknowns_of
from binperc.theory.replica.saddle import Problem

_SAMPLES = 48
_DESCENTS, _STEPS = 2, 12  # they lead towards merged levels, where there is nothing to converge on
_NATURAL_RATIOS = (0.05, 0.95)  # of one exponent to the next; at 0 and at 1 the level is the one below
_INNER_STEPS, _OUTER_STEP = (2e-2, 12.0), (1e-6, 30.0)  # of the conjugates; q̂ at level 2 lies well inside


class _Box(NamedTuple):
    """Bounds on the logarithms of the steps, and then of the ratios of the exponents."""

    lows: Floats
    highs: Floats

    def holds(self, position: Landscape) -> bool:
        saddle = position.saddle
        logs = np.concatenate([np.log(saddle.steps), np.diff(np.log(saddle.exponents))])
        return bool(((self.lows <= logs) & (logs <= self.highs)).all())


def lowest_alpha(constraints: Constraints, level: int, ratios: tuple[float, float] = _NATURAL_RATIOS) -> float:
    """The least −G_S/G_E seen at this level: at seeded samples, and on the way down from the best of them."""
    problem, count = Problem(constraints), level - 2
    box = _Box(*np.log([_INNER_STEPS] * count + [_OUTER_STEP] + [ratios] * count).T)
    seen, merged = list[Landscape](), 0
    for sample in np.exp(np.random.default_rng(level).uniform(*box, (_SAMPLES, 2 * count + 1))):
        unknowns = unknowns_of(sample[: count + 1], np.append(1.0, sample[count + 1 :].cumprod()), annealed=False)
        try:
            seen.append(Landscape.at(problem, unknowns, STANDARD))
        except (ConvergenceError, OutOfRangeError):  # two levels lie too close to integrate
            merged += 1
    if merged > 3 * _SAMPLES // 4:
        raise ConvergenceError(f"level {level} could not be checked for {constraints.activation}: ask for level 2")

    def has_left_the_box(position: Landscape) -> bool:
        if box.holds(position):
            seen.append(position)
        return not box.holds(position)

    for start in sorted(seen, key=lambda position: position.value)[:_DESCENTS]:
        descend(start, tolerance=1e-10, most_steps=_STEPS, abandon=has_left_the_box)
    return min(position.saddle.alpha for position in seen)
