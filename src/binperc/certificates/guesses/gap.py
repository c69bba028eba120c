"""The overlap at which the gap opens, its conjugate, and a window around it."""

import math
from decimal import Decimal
from fractions import Fraction

from binperc.certificates.balls import rounded
from binperc.certificates.certificate import Witness
from binperc.certificates.claims.gap import MOST_CLONES, tuple_entropy
from binperc.model.ensemble import Ensemble
from binperc.support import checks
from binperc.theory.overlap_gap.gap import overlap_gap

_PRICE = 1e-4  # the share by which the window may raise the bound


def witness(ensemble: Ensemble, clones: int | None) -> Witness:
    """The bound is stationary in both q and q̂, so a few digits of each are enough."""
    if clones is not None:
        clones = checks.integer("clones", clones, low=2, high=MOST_CLONES)
    found = overlap_gap(ensemble.activation, clones=clones, method="annealed", labels=ensemble.labels)
    m = int(found.clones or 0)
    distance = Fraction(rounded(1 - Fraction(found.overlaps[0]), 4))
    conjugate = rounded(Fraction(found.conjugates[0]), 6)
    entropy = float(tuple_entropy(m, 1 - distance, conjugate))
    # To first order in the window, from ρ in c and from the wider count in S.
    rho = math.sqrt(m * (m - 1)) / distance
    price = rho * (2 + found.value / (4 * entropy)) + float(conjugate) * m * (m - 1) / (2 * entropy)
    window = Decimal(f"1e{math.floor(math.log10(_PRICE / price))}")
    return {"clones": m, "overlap": rounded(1 - distance, 30), "window": window, "conjugate": conjugate}
