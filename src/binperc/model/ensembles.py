"""Random instances: the storage problem and the planted one (Benedetti et al. 2025, eq. 1 and 2)."""

import contextlib
import itertools
import math
import warnings

import numpy as np
from scipy.special import ndtri

from binperc.errors import InputError, OutOfRangeError
from binperc.model import spec, ties
from binperc.model.activations import Activation, allowed_set, require_teacher, storage_labels
from binperc.model.channel import HARD, noisy_labels
from binperc.model.instance import MOST_ROWS, MOST_WEIGHTS, Instance, Recipe
from binperc.operators.operator import Operator
from binperc.operators.patterns import PATTERN_KINDS, DrawnPatterns, Patterns, exact_products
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
    activation = spec.activation(activation)
    n, p = checked_size(n, alpha)
    recipe = checked_recipe(activation, seed, planted, patterns, labels, noise, field_noise)
    if recipe.patterns == "binary":
        warn_of_ties(activation, n, recipe.labels)
    return draw(activation, n, p, recipe, threads)


def checked_recipe(
    activation: Activation,
    seed: int,
    planted: bool,
    patterns: str,
    labels: str | None,
    noise: float = 0.0,
    field_noise: float = 0.0,
) -> Recipe:
    channel = noisy_labels(noise, field_noise)
    if checks.flag("planted", planted):
        require_teacher(activation, labels)
    elif channel != HARD:
        raise InputError("noise spoils a teacher's labels, so it needs a teacher: ask for a planted instance")
    return Recipe(
        seed=checks.integer("seed", seed),
        patterns=checks.choice("patterns", patterns, PATTERN_KINDS),
        labels="planted" if planted else storage_labels(activation, labels),
        noise=float(noise),
        field_noise=float(field_noise),
    )


def checked_size(n: int, alpha: float) -> tuple[int, int]:
    """N and P, if an instance of that size can be solved on this machine."""
    n = checks.integer("n", n, low=1, high=MOST_WEIGHTS)
    p = round(checks.real("alpha", alpha, low=0) * n)
    checks.fits_in_memory(f"an instance of {p:,} × {n:,}, at a byte an entry,", p * (n + 64))
    return n, checks.integer("alpha × n", p, high=MOST_ROWS)


def draw(activation: Activation, n: int, p: int, recipe: Recipe, thread_limit: int | None) -> Instance:
    def key(purpose: str) -> int:
        return streams.stream_key(recipe.seed, purpose, n)

    drawn = DrawnPatterns(np.full(p, key("patterns"), np.uint64), n, recipe.patterns)
    teacher = None
    if recipe.labels == "planted":
        teacher = read_only(streams.random_signs(key("teacher"), n))
        labels = noisy_teacher_labels(activation, _plant(activation, drawn, teacher, thread_limit), n, recipe)
    else:
        labels = streams.random_signs(key("labels"), p) if recipe.labels == "random" else np.ones(p)
    with Threads(thread_limit, p * n) as threads:
        patterns: Patterns = drawn.stored(threads) if p * n <= _MOST_STORED_ENTRIES else drawn
    return Instance._drawn(patterns, labels, activation, teacher, recipe)


def _plant(activation: Activation, drawn: DrawnPatterns, teacher: Floats, threads: int | None) -> Floats:
    """The teacher's fields. A row on which the teacher ties moves on to its next stream."""
    root_n = math.sqrt(drawn.n)
    with Operator(drawn, threads) as operator:
        fields = operator.exact_sums(teacher) / root_n
    for attempt in range(_MOST_REDRAWS):
        if not (tied := np.flatnonzero(_labels_of(activation, fields) == 0)).size:
            return fields
        drawn.keys[tied] = streams.stream_key(int(drawn.keys[tied[0]]), "redraw", attempt)
        fields[tied] = np.concatenate([exact_products(operator.rows([row]), teacher) for row in tied]) / root_n
    raise InputError(f"with n = {drawn.n} the teacher's fields all lie on edges of {activation}: change n")


def _labels_of(activation: Activation, fields: Floats) -> Floats:
    """0 for a tie."""
    return np.select([allowed_set(activation, y).contains(fields) for y in (1, -1)], [1.0, -1.0])


def noisy_teacher_labels(activation: Activation, fields: Floats, n: int, recipe: Recipe) -> Floats:
    """The labels for a teacher's fields, none of them a tie. More noise flips the same labels, and others too."""

    def normals(purpose: str) -> Floats:
        out, key = np.empty((1, len(fields)), np.float32), streams.stream_key(recipe.seed, purpose, n)
        streams.fill_rows(out, np.array([key], np.uint64), 0, gaussian=True)
        return out.ravel().astype(np.float64)

    labels = _labels_of(activation, fields)
    if recipe.field_noise:
        shaken = _labels_of(activation, fields + recipe.field_noise * normals("field noise"))
        labels = np.where(shaken == 0, labels, shaken)
    if recipe.noise:
        labels = np.where(normals("flips") < ndtri(recipe.noise), -labels, labels)
    return labels


def warn_of_ties(activation: Activation, n: int, labels: str | None = None) -> None:
    """For patterns of ±1. `labels` are a recipe's, and by default the activation's usual ones."""
    labels = labels or storage_labels(activation, None)
    if not ties.ties_are_common(activation, n, labels):
        return
    others = (size for size in range(n + 1, n + _SIZES_TRIED) if not ties.tie_rate(activation, size, labels))
    remedies = [f"to avoid ties, use another n, such as {size}" for size in itertools.islice(others, 1)]
    with contextlib.suppress(OutOfRangeError):  # edges may be as close already as they can be
        effect = "give a tie the label +1" if labels == "planted" else "allow ties, as a closed set does"
        remedies.insert(0, f'to {effect}, use the activation "{ties.closed(activation, n, labels)}"')
    share = f"{100 * ties.tie_rate(activation, n, labels):.2g}%"
    problem = f"with ±1 patterns and n = {n}, {share} of the fields tie with an edge of {activation}"
    warnings.warn("; ".join([f"{problem}, and a tie is a violation", *remedies]), stacklevel=3)
