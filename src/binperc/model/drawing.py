"""Random instances: the storage problem and the planted one (Benedetti et al. 2025, eq. 1 and 2)."""

import contextlib
import itertools
import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError, OutOfRangeError
from binperc.model import ties
from binperc.model.activations import Activation
from binperc.model.alphabet import BINARY
from binperc.model.conditioned import conditioned_patterns
from binperc.model.ensemble import Ensemble, Recipe
from binperc.model.instance import MOST_ROWS, MOST_WEIGHTS, Instance, patterns_of
from binperc.model.labelling import draw_labels, draw_teacher, labels_of, noisy_teacher_labels
from binperc.model.own_patterns import PatternFunction, draw_own, pattern_function
from binperc.operators.devices import open_operator, require_room
from binperc.operators.patterns import DrawnPatterns, Patterns, exact_products
from binperc.operators.rounding import product_rounding
from binperc.support import checks, streams
from binperc.support.arrays import Floats
from binperc.support.threads import Threads

_MOST_STORED_ENTRIES = 2**26  # 268 MB in float32; larger matrices are redrawn when they are needed
_MOST_REDRAWS = 200
_SIZES_TRIED = 10  # for one without ties; an odd size that is no square has none at a decimal edge


def random_instance(
    activation: Activation | str,
    *,
    n: int,
    alpha: float,
    seed: int = 0,
    planted: bool = False,
    patterns: str | PatternFunction = "gaussian",
    labels: str | None = None,
    noise: float = 0.0,
    field_noise: float = 0.0,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
    threads: int | None = None,
) -> Instance:
    """Draw P = round(alpha·n) patterns, "gaussian" or "binary" (±1), with their labels.

    The labels come from a random teacher if `planted`. Otherwise they are "random" or all "positive"; the
    default is positive for `Symmetric` and `UFunction`. A seed gives the same instance in every release, and
    a larger alpha extends a smaller one. `patterns` may be a function `(n, p, *, seed)` too, as in a sweep.

    A teacher may be noisy: a Gaussian of standard deviation `field_noise` is added to each of its fields, and then
    each label is flipped with the probability `noise`. The patterns and the teacher stay those of the seed.

    The weights are ±1, or else from `alphabet`, a list of up to 16 values. `norm` fixes the mean of w², and `prior` is
    the teacher's share of each value, in sorted order.

    With `planting="conditioned"` the labels are those of storage, and each Gaussian pattern is drawn given that a
    teacher satisfies it. That plants the symmetric perceptron, or one with a margin.

    >>> import binperc as bp
    >>> bp.random_instance("square-wave:1.5", n=100, alpha=0.5, planted=True)
    <Instance square-wave:delta=1.5, n=100, p=50, planted>
    """
    function = pattern_function(patterns)
    ensemble = Ensemble.checked(
        activation,
        planted=planted,
        labels=labels,
        patterns=str(patterns) if function is None else "gaussian",
        noise=noise,
        field_noise=field_noise,
        alphabet=alphabet,
        norm=norm,
        prior=prior,
        planting=planting,
    )
    (n, p), recipe = checked_size(n, alpha), Recipe(ensemble, checks.integer("seed", seed))
    warn_of_ties(ensemble, n)
    return draw(recipe, n, p, threads) if function is None else draw_own(function, recipe, n, p)


def checked_size(n: int, alpha: float, device: str = "auto") -> tuple[int, int]:
    """N and P, if an instance of that size can be solved on this machine."""
    n = checks.integer("n", n, low=1, high=MOST_WEIGHTS)
    p = round(checks.real("alpha", alpha, low=0) * n)
    require_room((p, n), device)
    return n, checks.integer("alpha × n", p, high=MOST_ROWS)


def draw(recipe: Recipe, n: int, p: int, thread_limit: int | None = None, device: str = "auto") -> Instance:
    ensemble, seed = recipe
    drawn = DrawnPatterns(np.full(p, streams.stream_key(seed, "patterns", n), np.uint64), n, ensemble.patterns)
    teacher = draw_teacher(recipe, n) if ensemble.planted else None
    if teacher is None or ensemble.planting:
        labels = draw_labels(recipe, n, p)
        if teacher is not None:
            return Instance._drawn(conditioned_patterns(recipe, drawn, labels, teacher), labels, teacher, recipe)
    else:
        labels = noisy_teacher_labels(recipe, _plant(ensemble, drawn, teacher, thread_limit, device), n)
    with Threads(thread_limit, p * n) as threads:
        patterns: Patterns = drawn.stored(threads) if p * n <= _MOST_STORED_ENTRIES else drawn
    return Instance._drawn(patterns, labels, teacher, recipe)


def as_drawn(instance: Instance, recipe: Recipe) -> Instance:
    """The recipe's own instance if that is the same one. An edited instance must not pass as what a seed gives."""
    if instance.offsets is not None:
        return instance
    twin, everything = draw(recipe, instance.n, instance.p), slice(0, instance.p)
    parts = [(one.labels, one.teacher, patterns_of(one).rows(everything)) for one in (twin, instance)]
    return twin if all(map(np.array_equal, *parts)) else instance


def _plant(ensemble: Ensemble, drawn: DrawnPatterns, teacher: Floats, threads: int | None, device: str) -> Floats:
    """The teacher's fields. A row on which the teacher ties moves on to its next stream."""
    activation, weights, root_n = ensemble.activation, ensemble.weights, math.sqrt(drawn.n)
    most_rounding = 2 * product_rounding(drawn.n) * root_n * drawn.largest_entry * weights.largest
    tolerance = 0.0 if weights.multiplies_exactly else most_rounding  # above the verifier's
    with open_operator(drawn, device, threads) as operator:
        fields = operator.exact_sums(teacher) / root_n
    for attempt in range(_MOST_REDRAWS):
        if not (tied := np.flatnonzero(labels_of(activation, fields, tolerance) == 0)).size:
            return fields
        drawn.keys[tied] = streams.stream_key(int(drawn.keys[tied[0]]), "redraw", attempt)
        fields[tied] = np.concatenate([exact_products(operator.rows([row]), teacher) for row in tied.tolist()]) / root_n
    raise InputError(f"with n = {drawn.n} the teacher's fields all lie on edges of {activation}: change n")


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def warn_of_ties(ensemble: Ensemble, n: int) -> None:
    activation, labels = ensemble.activation, ensemble.labels
    if ensemble.patterns != "binary":
        return
    if ensemble.weights.values != BINARY.values:
        if rate := ties.sampled_tie_rate(activation, n, labels, ensemble.weights):
            problem = f"with ±1 patterns, about {_percent(rate)} of the fields tie with an edge of {activation}"
            warnings.warn(f"{problem}, and a tie is a violation; to avoid ties, move the edges a little", stacklevel=3)
        return
    if not ties.ties_are_common(activation, n, labels):
        return
    others = (size for size in range(n + 1, n + _SIZES_TRIED) if not ties.tie_rate(activation, size, labels))
    remedies = [f"to avoid ties, use another n, such as {size}" for size in itertools.islice(others, 1)]
    with contextlib.suppress(OutOfRangeError):  # edges may be as close already as they can be
        effect = "give a tie the label +1" if labels == "planted" else "allow ties, as a closed set does"
        remedies.insert(0, f'to {effect}, use the activation "{ties.closed(activation, n, labels)}"')
    share = _percent(ties.tie_rate(activation, n, labels))
    problem = f"with ±1 patterns and n = {n}, {share} of the fields tie with an edge of {activation}"
    warnings.warn("; ".join([f"{problem}, and a tie is a violation", *remedies]), stacklevel=3)
