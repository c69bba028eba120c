"""The member of a family whose threshold is a given α."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from numpy.typing import ArrayLike

from binperc.errors import BinpercError, InputError
from binperc.model.activations import Activation, Sign
from binperc.model.ensemble import Ensemble
from binperc.reports.critical_search import ROUGH, SPARING, THOROUGH, Search
from binperc.reports.family import Family, FamilyLike, as_family
from binperc.reports.question import Question
from binperc.reports.threshold_keys import checked_key
from binperc.reports.thresholds import GAPS, is_slow, kind_of
from binperc.results.estimate import Estimate
from binperc.support import checks
from binperc.support.progress import Progress, no_progress

_USUAL_STARTS = (1.0, 0.5, 2.0, 0.0, -1.0, 0.25, 4.0, -0.5, 0.1, -2.0, 10.0, -4.0, 0.01, 100.0, -10.0)
_STARTS_WITHIN = (0.5, 0.25, 0.75, 0.125, 0.875, 0.0, 1.0)  # shares of the way between the bounds

# A slow threshold's search starts where this quick one, which lies somewhat above it, equals α.
_GUIDE, _GUIDE_RATIO = "annealed_overlap_gap", 1.2


def critical_parameter(
    family: FamilyLike,
    *,
    alpha: float,
    threshold: str = "capacity",
    bounds: Sequence[float] | None = None,
    labels: str | None = None,
    clones: float | None = None,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
    parameter: str | None = None,
    progress: Progress | None = None,
) -> Estimate:
    """The parameter at which a family's threshold equals `alpha`, such as the least κ that has solutions.

    `threshold` is any key of the table of `thresholds`, and the keywords that the two share mean the same.
    Without `bounds` the search widens over what the family accepts. Where there are several roots it finds one,
    says so in a note if it sees another, and `bounds` chooses.
    `progress` gets (thresholds computed, thresholds expected).

    The result has the threshold's standing, and the `activation` at the root. Its `error` covers the threshold's own
    and the search's, and its first note says on which side the threshold is higher.

    >>> import binperc as bp
    >>> round(bp.critical_parameter("symmetric", alpha=0.5), 6)
    0.318639
    """
    members, key, alpha = as_family(family, parameter), checked_key(threshold), checks.positive("alpha", alpha)
    limits = None if bounds is None else _checked_bounds(bounds)
    question = functools.partial(
        Question.checked, labels=labels, clones=clones, alphabet=alphabet, norm=norm, prior=prior, planting=planting
    )
    question(Sign())  # a fault in these keywords is not the family's
    return _critical(members, question, key, alpha, limits, progress or no_progress)


def critical_member(
    family: Family, ensemble: Ensemble, key: str, alpha: float, bounds: tuple[float, float] | None = None
) -> Estimate:
    """`critical_parameter`, where the family's members stand in for the ensemble's activation."""

    def question(member: Activation) -> Question:
        return Question.about(dataclasses.replace(ensemble, activation=member))

    return _critical(family, question, key, alpha, bounds, no_progress)


def _critical(
    family: Family,
    question: Callable[[Activation], Question],
    key: str,
    alpha: float,
    bounds: tuple[float, float] | None,
    progress: Progress,
) -> Estimate:
    starts = list(_USUAL_STARTS) if bounds is None else [(1 - s) * bounds[0] + s * bounds[1] for s in _STARTS_WITHIN]
    if is_slow(key):
        with suppress(BinpercError):  # the usual starts serve as well, only more slowly
            guide = Search(family, question, kind_of(_GUIDE), _GUIDE_RATIO * alpha, bounds, ROUGH, no_progress)
            starts.insert(0, guide.root(starts))
    search = Search(family, question, kind_of(key), alpha, bounds, SPARING if is_slow(key) else THOROUGH, progress)
    return search.estimate(search.root(starts), [] if is_slow(key) or key in GAPS else starts)


def _checked_bounds(bounds: object) -> tuple[float, float]:
    ends = sorted(checks.points("bounds", bounds, low=-math.inf, high=math.inf).tolist())
    if len(ends) != 2 or ends[0] == ends[1]:
        raise InputError(f"bounds must be two different numbers, such as (0.5, 2), not {bounds!r}")
    return ends[0], ends[1]
