"""The parametric levels of lifted duality, which estimate where efficient algorithms stop."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import checked_alphabet
from binperc.results.estimate import Estimate, Standing, estimated, for_labels, six_decimals
from binperc.support import checks
from binperc.support.progress import Progress, no_progress
from binperc.theory.lifting.parametric import Climb
from binperc.theory.numerics.error import refinement_error
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.minimum import polished
from binperc.theory.replica.saddle import Problem, Saddle, refined

if TYPE_CHECKING:
    import pandas as pd

_HIGHEST_LEVEL = 30  # the next would gain about a millionth


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """The parametric `levels` 3, 4, … They tend to `algorithmic_limit`."""

    levels: tuple[Estimate, ...]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = ["level", "value", "error", "overlaps", "conjugates", "exponents"]
        return pd.DataFrame([[getattr(row, name) for name in columns] for row in self.levels], columns=columns)

    def __str__(self) -> str:
        first = self.levels[0]
        lines = [f"lifted gaps of {first.activation}{for_labels(first.labels)} ({first.standing})"]
        lines += [f"level {row.level:<2}  {six_decimals(row.value)}" for row in self.levels]
        return "\n".join(lines)


def lifted_gap(
    activation: Activation | str, *, level: int = 3, labels: str | None = None, alphabet: ArrayLike | None = None
) -> Estimate:
    """The least α at which the entropy of a level vanishes, with exponents 1 < m₃ < m₄ < … (Stojnic 2023).

    It is no capacity: solutions exist above it. Level 3 is the RS `overlap_gap` minimised over real m. On the
    result, `overlaps` are p₂, p₃, …, `conjugates` q̂₂, q̂₃, … and `exponents` 1, m₃, …

    >>> import binperc as bp
    >>> round(bp.lifted_gap("sign", level=4).value, 6)
    0.771903
    """
    checked_alphabet(alphabet).require_binary("lifting")
    return lifting_ladder(activation, level=level, labels=labels).levels[-1]


def lifting_ladder(
    activation: Activation | str,
    *,
    level: int = 5,
    labels: str | None = None,
    progress: Progress | None = None,
    alphabet: ArrayLike | None = None,
) -> Ladder:
    """`lifted_gap` at every level from 3 to `level`, for the cost of the last. `progress` gets (done, all).

    >>> import binperc as bp
    >>> [round(one.value, 4) for one in bp.lifting_ladder("sign", level=5).levels]
    [0.7842, 0.7719, 0.7673]
    """
    checked_alphabet(alphabet).require_binary("lifting")
    constraints = Constraints.checked(activation, labels=labels)
    level = checked_top_level(level)
    levels = []
    for found in itertools.islice(lifted_levels(constraints), level - 2):
        levels.append(found)
        (progress or no_progress)(len(levels), level - 2)
    return Ladder(levels=tuple(levels))


def checked_top_level(level: int) -> int:
    level = checks.integer("level", level, low=1)
    if not 3 <= level <= _HIGHEST_LEVEL:
        hint = "for levels 1 and 2 use lifted_capacity" if level < 3 else "ask for a lower one"
        raise OutOfRangeError(f"the parametric levels run from 3 to {_HIGHEST_LEVEL}: {hint}")
    return level


def lifted_levels(constraints: Constraints) -> Iterator[Estimate]:
    """Level 3, 4, …, until one fails."""
    reached = None
    try:
        climb = Climb(constraints, thorough=True)
        for minimum in climb:
            reached = _estimate(climb.problem, polished(climb.problem, minimum))
            yield reached
    except (ConvergenceError, OutOfRangeError) as error:
        advice = "widen the intervals (for the square wave, to delta = 0.5 or more; for symmetric, to kappa = 0.25)"
        failed = 3
        if reached is not None:
            advice, failed = f"ask for level {reached.level}", len(reached.exponents) + 2
        raise ConvergenceError(f"level {failed} of {constraints.activation} is out of reach: {advice}") from error


def _estimate(problem: Problem, found: Saddle) -> Estimate:
    fine, level = refined(problem, found), found.level
    rounding = problem.constraints.rounding * level + 1e-12
    notes = ["the lowest minimum found from several starts"] if level > 3 else []
    if problem.annealed and fine.stability > 1:
        notes.append("the outermost overlap is held at 0, where it is unstable: freeing it gives a little less")
    reason = "real exponents continue the overlap gap; that the levels tend to the algorithmic limit is open"
    return estimated(
        f"lifted gap at level {level}",
        problem.constraints.ensemble,
        (Standing.CONJECTURE, reason),
        value=fine.alpha,
        error=refinement_error("lifted gap", found.alpha, fine.alpha, rounding=rounding, residual=found.residual),
        overlaps=tuple(fine.overlaps.values),
        conjugates=tuple(fine.conjugates),
        exponents=tuple(fine.exponents),
        level=level,
        notes=tuple(notes),
    )
