"""Random instances: the storage problem and the planted one (Benedetti et al. 2025, eq. 1 and 2)."""

import contextlib
import itertools
import math
import warnings

import numpy as np
from scipy.special import ndtri

from binperc.errors import InputError, OutOfRangeError
from binperc.model import ties
from binperc.model.activations import Activation, allowed_set
from binperc.model.ensemble import Ensemble, Recipe
from binperc.model.instance import MOST_ROWS, MOST_WEIGHTS, Instance, patterns_of
from binperc.operators.devices import open_operator, require_room
from binperc.operators.patterns import DrawnPatterns, Patterns, exact_products
from binperc.support import checks, streams
from binperc.support.arrays import Floats, read_only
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
    patterns: str = "gaussian",
    labels: str | None = None,
    noise: float = 0.0,
    field_noise: float = 0.0,
    threads: int | None = None,
) -> Instance:
    """Draw P = round(alpha·n) patterns, "gaussian" or "binary" (±1), with their labels.

    The labels come from a random teacher if `planted`. Otherwise they are "random" or all "positive"; the
    default is positive for `Symmetric` and `UFunction`. A seed gives the same instance in every release, and
    a larger alpha extends a smaller one.

    A teacher may be noisy: a Gaussian of standard deviation `field_noise` is added to each of its fields, and then
    each label is flipped with the probability `noise`. The patterns and the teacher stay those of the seed.

    >>> import binperc as bp
    >>> bp.random_instance("square-wave:1.5", n=100, alpha=0.5, planted=True)
    <Instance square-wave:delta=1.5, n=100, p=50, planted>
    """
    ensemble = Ensemble.checked(
        activation, planted=planted, labels=labels, patterns=patterns, noise=noise, field_noise=field_noise
    )
    n, p = checked_size(n, alpha)
    warn_of_ties(ensemble, n)
    return draw(Recipe(ensemble, checks.integer("seed", seed)), n, p, threads)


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
    if teacher is None:
        labels = draw_labels(recipe, n, p)
    else:
        labels = noisy_teacher_labels(recipe, _plant(ensemble.activation, drawn, teacher, thread_limit, device), n)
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


def draw_teacher(recipe: Recipe, n: int) -> Floats:
    return read_only(streams.random_signs(streams.stream_key(recipe.seed, "teacher", n), n))


def draw_labels(recipe: Recipe, n: int, p: int) -> Floats:
    """Of the storage problem."""
    is_random = recipe.ensemble.labels == "random"
    return streams.random_signs(streams.stream_key(recipe.seed, "labels", n), p) if is_random else np.ones(p)


def _plant(activation: Activation, drawn: DrawnPatterns, teacher: Floats, threads: int | None, device: str) -> Floats:
    """The teacher's fields. A row on which the teacher ties moves on to its next stream."""
    root_n = math.sqrt(drawn.n)
    with open_operator(drawn, device, threads) as operator:
        fields = operator.exact_sums(teacher) / root_n
    for attempt in range(_MOST_REDRAWS):
        if not (tied := np.flatnonzero(_labels_of(activation, fields) == 0)).size:
            return fields
        drawn.keys[tied] = streams.stream_key(int(drawn.keys[tied[0]]), "redraw", attempt)
        fields[tied] = np.concatenate([exact_products(operator.rows([row]), teacher) for row in tied.tolist()]) / root_n
    raise InputError(f"with n = {drawn.n} the teacher's fields all lie on edges of {activation}: change n")


def _labels_of(activation: Activation, fields: Floats) -> Floats:
    """0 for a tie."""
    return np.select([allowed_set(activation, y).contains(fields) for y in (1, -1)], [1.0, -1.0])


def noisy_teacher_labels(recipe: Recipe, fields: Floats, n: int) -> Floats:
    """The labels for a teacher's fields, none of them a tie. More noise flips the same labels, and others too."""

    def normals(purpose: str) -> Floats:
        out, key = np.empty((1, len(fields)), np.float32), streams.stream_key(recipe.seed, purpose, n)
        streams.fill_rows(out, np.array([key], np.uint64), 0, gaussian=True)
        return out.ravel().astype(np.float64)

    ensemble = recipe.ensemble
    labels = _labels_of(ensemble.activation, fields)
    if ensemble.field_noise:
        shaken = _labels_of(ensemble.activation, fields + ensemble.field_noise * normals("field noise"))
        labels = np.where(shaken == 0, labels, shaken)
    if ensemble.noise:
        labels = np.where(normals("flips") < ndtri(ensemble.noise), -labels, labels)
    return labels


def warn_of_ties(ensemble: Ensemble, n: int) -> None:
    activation, labels = ensemble.activation, ensemble.labels
    if ensemble.patterns != "binary" or not ties.ties_are_common(activation, n, labels):
        return
    others = (size for size in range(n + 1, n + _SIZES_TRIED) if not ties.tie_rate(activation, size, labels))
    remedies = [f"to avoid ties, use another n, such as {size}" for size in itertools.islice(others, 1)]
    with contextlib.suppress(OutOfRangeError):  # edges may be as close already as they can be
        effect = "give a tie the label +1" if labels == "planted" else "allow ties, as a closed set does"
        remedies.insert(0, f'to {effect}, use the activation "{ties.closed(activation, n, labels)}"')
    share = f"{100 * ties.tie_rate(activation, n, labels):.2g}%"
    problem = f"with ±1 patterns and n = {n}, {share} of the fields tie with an edge of {activation}"
    warnings.warn("; ".join([f"{problem}, and a tie is a violation", *remedies]), stacklevel=3)
