"""Theorem 3: the first-moment bound on m solutions with all their overlaps in a window."""

from decimal import Decimal
from fractions import Fraction

from binperc.certificates.balls import Exact, arb, ball, require, require_affordable, total
from binperc.certificates.moments import AllAllowed
from binperc.certificates.sets import Label
from binperc.support import checks

MOST_CLONES = 10_000


def enclosure(labels: list[Label], clones: int, overlap: Decimal, window: Decimal, conjugate: Decimal) -> arb:
    m = checks.integer("clones", clones, low=2, high=MOST_CLONES)
    require(0 < overlap < 1 and window > 0 and conjugate >= 0, "it needs 0 < overlap < 1, window > 0 and conjugate ≥ 0")
    rho = ball(window) * arb(m * (m - 1)).sqrt() / ball(1 - Fraction(overlap))
    require(2 * rho <= 1, "the window is too wide for this overlap")
    rules = [(ball(share), AllAllowed(allowed, m, Fraction(overlap))) for share, allowed in labels]
    require_affordable((rule.terms for _, rule in rules), "use fewer clones")
    cost = total(share * (-rule.probability().log() / (1 + 2 * rho) - rho / 4) for share, rule in rules)
    require(cost > 0, "a row is not seen to make the solutions any rarer")
    return tuple_entropy(m, Fraction(overlap) - Fraction(window), conjugate) / cost


def tuple_entropy(m: int, least_overlap: Exact, conjugate: Exact) -> arb:
    """S: at most exp(NS) tuples of m vectors have no overlap below the least."""
    q_hat = ball(conjugate)
    places = total(arb.bin_uiui(m, k) * (q_hat * ((2 * k - m) ** 2 - m) / 2).exp() for k in range(m + 1))
    return places.log() - q_hat * ball(least_overlap) * (m * (m - 1) // 2)
