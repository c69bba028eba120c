"""The entropy of solutions against α, and the second moment of their number."""

import functools
import math

from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError
from binperc.model.activations import Activation
from binperc.model.alphabet import BINARY, checked_alphabet
from binperc.results.curve import Curve, Sample, sampled
from binperc.results.estimate import Standing
from binperc.support import checks
from binperc.theory.numerics.quadrature import FINE, STANDARD, Rule
from binperc.theory.planted.teacher import planted_extremes, planted_standing, planted_terms
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.entropic import rs_entropic_term
from binperc.theory.replica.mean_distance import first_level_capacity
from binperc.theory.replica.options import LARGEST_ALPHA, METHOD_NAMES, checked_method
from binperc.theory.replica.single_overlap import EntropyTerms, extremes, pair_energy, pair_entropy
from binperc.theory.storage.norms import storage_saddle, storage_terms

_PAST_THE_LIMIT = 1.01  # times the α of zero entropy at the last q̂ tried, which is within 1e-3 of its limit
_LARGEST_PAIR_CONJUGATE = 6.0  # 1 − q is 1e-5 there


def entropy(
    activation: Activation | str,
    *,
    alpha: ArrayLike,
    method: str = "rs",
    planted: bool = False,
    labels: str | None = None,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
) -> Curve:
    """log(number of solutions)/N at each α (Benedetti et al. 2025, eq. 19, 20, 27 and 113).

    In storage it turns negative at the capacity, where solutions end; the RS value reaches −inf further on.
    With a teacher it stays at 0 above the teacher threshold. The curve's `overlaps` are q, or with a teacher p.
    `alphabet` and `norm` are as for `capacity`, and `prior` and `planting` as for `teacher_threshold`.

    >>> import binperc as bp
    >>> bp.entropy("sign", alpha=[0, 0.5]).values.round(4).tolist()
    [0.6931, 0.3144]
    """
    constraints = Constraints.checked(
        activation, planted=planted, labels=labels, alphabet=alphabet, norm=norm, prior=prior, planting=planting
    )
    method = checked_method(method, constraints)
    if constraints.planted:
        standing = planted_standing(constraints, method)
    elif method == "rs":
        standing = Standing.REPLICA_PREDICTION, "replica symmetric; a negative value means no solutions"
    else:
        standing = Standing.PROVED_BOUND, "an upper bound, from the expected number of solutions"
    alphas = checks.points("alpha", alpha, low=0, high=LARGEST_ALPHA)
    sample = functools.partial(entropy_at, constraints, method)
    return sampled(f"{METHOD_NAMES[method]} entropy", "alpha", constraints.ensemble, standing, alphas, sample)


def entropy_at(constraints: Constraints, method: str, alpha: float) -> Sample:
    if alpha == 0:
        free = rs_entropic_term(constraints.weights, 0.0, FINE)
        return Sample(free.value, free.value, float(free.overlaps.values[0]) if method == "rs" else 0.0)
    shortfall = 0.0
    if constraints.planted:
        stationary = planted_extremes(constraints, method, alpha).stationary  # the far end is the teacher
        best = max(stationary, key=lambda terms: terms.entropy(alpha))
        fine = planted_terms(constraints, method, best.conjugate, FINE)
        if fine.entropy(alpha) <= 0:
            return Sample(0.0, 0.0, overlap=1.0)
    elif method == "rs" and constraints.weights == BINARY and alpha >= first_level_capacity(constraints, STANDARD):
        return Sample(-math.inf, -math.inf, overlap=1.0)
    else:
        at_its_norm, best, is_far_end, shortfall = storage_saddle(constraints, method, alpha)
        if is_far_end and alpha > _PAST_THE_LIMIT * best.alpha:  # G_S and G_E both grow as √q̂
            return Sample(-math.inf, -math.inf, overlap=at_its_norm.norm)
        if is_far_end:
            raise ConvergenceError(f"at alpha = {alpha:g}, far above the capacity, q is too near the norm: lower alpha")
        fine = storage_terms(at_its_norm, method, best.conjugate, FINE)
    return Sample(best.entropy(alpha), fine.entropy(alpha), fine.overlap, best.residual + shortfall)


def second_moment(
    activation: Activation | str, *, alpha: ArrayLike, labels: str | None = None, alphabet: ArrayLike | None = None
) -> Curve:
    """log E[(number of solutions)²]/2N in storage, at each α (Benedetti et al. 2025, appendix D, corrected).

    The second-moment method works where it equals the annealed `entropy`. The curve's `overlaps` are the q of
    the pairs that dominate.

    >>> import binperc as bp
    >>> bp.second_moment("symmetric:1", alpha=[1]).values.round(4).tolist()
    [0.3114]
    """
    checked_alphabet(alphabet).require_binary("the second moment")
    constraints = Constraints.checked(activation, labels=labels)

    def pairs(conjugate: float, rule: Rule) -> EntropyTerms:
        log_both, slope = pair_energy(constraints, conjugate, rule)
        return EntropyTerms(conjugate, math.tanh(conjugate), math.log(2) + pair_entropy(conjugate), log_both, slope)

    def sample(alpha: float) -> Sample:
        found = extremes(pairs, alpha, largest=_LARGEST_PAIR_CONJUGATE)
        best = max(found.stationary, key=lambda terms: terms.entropy(alpha))
        identical = constraints.annealed_entropy(alpha) / 2  # what the far end tends to
        if identical > best.entropy(alpha) / 2:
            return Sample(identical, identical, overlap=1.0)
        return Sample(
            best.entropy(alpha) / 2, pairs(best.conjugate, FINE).entropy(alpha) / 2, best.overlap, best.residual
        )

    standing = Standing.PROVED, "a large-deviation sum over the overlap of two solutions"
    alphas = checks.points("alpha", alpha, low=0, high=LARGEST_ALPHA)
    return sampled("second moment", "alpha", constraints.ensemble, standing, alphas, sample)
