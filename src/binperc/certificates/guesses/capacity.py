"""Two conjugates around the RS saddle point."""

from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction

from binperc.certificates.balls import lower_end, require, rounded
from binperc.certificates.certificate import Witness
from binperc.certificates.claims.capacity import terms_at
from binperc.certificates.sets import Label
from binperc.model.ensemble import Ensemble
from binperc.theory.storage.capacity import capacity

# As shares of q̂ + 0.1: the stride over which the slope of F is taken, and half of the bracket.
_STRIDE, _HALF_WIDTH = Fraction(1, 10**8), Fraction(1, 10**12)
_DIGITS = 15


def witness(ensemble: Ensemble, labels: list[Label]) -> Witness:
    """The floating-point root can miss so narrow a bracket, so one step of Newton's method in balls comes first."""
    guess = Fraction(capacity(ensemble.activation, labels=ensemble.labels).conjugates[0])
    scale = guess + Fraction(1, 10)
    here, there = (lower_end(terms_at(labels, place).excess.mid()) for place in (guess, guess + _STRIDE * scale))
    require(here < there, "the saddle point is too flat to bracket: move the parameters a little")
    root = max(guess - here * _STRIDE * scale / (there - here), Fraction(0))
    return {
        "conjugate_low": rounded(max(root - _HALF_WIDTH * scale, Fraction(0)), _DIGITS, ROUND_FLOOR),
        "conjugate_high": rounded(root + _HALF_WIDTH * scale, _DIGITS, ROUND_CEILING),
    }
