"""The certified numbers by mpmath, from the model's own sets. They share no code with the certificates."""

import math

from mpmath import mp, mpf

from binperc.model.activations import allowed_set

DIGITS = 20
REACH = 9


def exactly(x):
    """The midpoint and the radius of a ball."""
    return [mp.ldexp(*map(int, part.man_exp())) for part in (x.mid(), x.rad())]


def holds(x, value):
    """Whether a finite ball holds mpmath's value, up to that value's rounding."""
    middle, radius = exactly(x)
    return abs(value - middle) <= radius + 1000 * mp.eps * abs(value)


def intervals(activation, label, reach=25):
    return [[mpf(repr(end)) for end in ends] for ends in allowed_set(activation, label).intervals(reach).tolist()]


def shares(activation, labels):
    drawn = (1,) if labels == "positive" else (1, -1)
    return [(mpf(1) / len(drawn), intervals(activation, label)) for label in drawn]


def kernel(parts, mean, sigma, reach=10):
    """From the small side of each interval, and only from those that can matter."""
    scaled = [((float(a) - float(mean)) / float(sigma), (float(b) - float(mean)) / float(sigma)) for a, b in parts]
    nearest = min(max(a, -b, 0) for a, b in scaled)
    total, unit = mpf(0), 1 / (sigma * mp.sqrt(2))
    for (low, high), (a, b) in zip(parts, scaled, strict=True):
        if max(a, -b) < math.hypot(nearest, reach):
            near, far = (low - mean, high - mean) if a + b > 0 else (mean - high, mean - low)
            total += mp.erfc(near * unit) - mp.erfc(far * unit)
    return total / 2


def complex_kernel(parts, mean, sigma):
    """I, and σ ∂I/∂μ."""
    ends = [(sign, end) for part in parts for sign, end in zip((1, -1), part, strict=True)]
    finite = [(sign, (end - mean) / sigma) for sign, end in ends if mp.isfinite(end)]
    tails = sum(sign * mp.erfc(z / mp.sqrt(2)) / 2 for sign, z in finite)
    return tails + (parts[0][0] == -mp.inf), sum(sign * mp.exp(-z * z / 2) for sign, z in finite) / mp.sqrt(2 * mp.pi)


def normal_mean(function, step):
    """The trapezoid rule, which converges exponentially for an analytic function."""
    step = mpf(min(step, 0.25))
    nodes = [j * step for j in range(-int(REACH / step), int(REACH / step) + 1)]
    return step * mp.fsum(function(z) * mp.exp(-z * z / 2) for z in nodes) / mp.sqrt(2 * mp.pi)


def mean_of_kernel(function, parts, q, step=0.2):
    sigma, spread = mp.sqrt(1 - q), mp.sqrt(q)
    return normal_mean(lambda z: function(kernel(parts, spread * z, sigma)), step * sigma / max(spread, 1e-3))


def mean_of_field(function, shift, variance):
    return normal_mean(lambda z: function(shift + mp.sqrt(variance) * z), 0.2 / max(math.sqrt(variance), 1e-3))


def log_two_cosh(x):
    return mp.log(2 * mp.cosh(x))


def all_allowed(parts, m, q):
    return mean_of_kernel(lambda i: i**m, parts, q, step=0.65 * math.sqrt(q / (1 - q + m * q)))


def annealed_capacity(sets):
    return -mp.log(2) / sum(share * mp.log(kernel(parts, 0, 1)) for share, parts in sets)


def capacity(sets, conjugate):
    """α is stationary in q̂, so the floating-point q̂ gives it to twice the digits."""
    conjugate = mpf(conjugate)
    q = mean_of_field(lambda x: mp.tanh(x) ** 2, 0, conjugate)
    entropic = mean_of_field(log_two_cosh, 0, conjugate) - conjugate * (1 - q) / 2
    return -entropic / sum(share * mean_of_kernel(mp.log, parts, q) for share, parts in sets)


def teacher_threshold(activation, conjugate):
    r = mpf(conjugate)
    q = mean_of_field(mp.tanh, r, r)
    entropic = mean_of_field(log_two_cosh, r, r) - r * (1 + q) / 2
    entropy = mean_of_kernel(lambda i: -sum(x * mp.log(x) for x in (i, 1 - i) if x > 0), intervals(activation, 1), q)
    return entropic / entropy


def gap(sets, clones, overlap, window, conjugate):
    m, q, window, conjugate = clones, *(mpf(str(number)) for number in (overlap, window, conjugate))
    places = sum(math.comb(m, k) * mp.exp(conjugate * ((2 * k - m) ** 2 - m) / 2) for k in range(m + 1))
    entropy = mp.log(places) - conjugate * (q - window) * math.comb(m, 2)
    rho = window * mp.sqrt(m * (m - 1)) / (1 - q)
    return entropy / sum(share * (-mp.log(all_allowed(parts, m, q)) / (1 + 2 * rho) - rho / 4) for share, parts in sets)


def balanced(parts):
    """Without the far end of the heavier side."""
    excess = sum(mp.npdf(a) - mp.npdf(b) for a, b in parts)
    if abs(excess) < 1e-18:
        return parts
    if excess < 0:
        return balanced([[-b, -a] for a, b in reversed(parts)])
    kept = list(parts)
    while True:
        low, high = kept.pop()
        excess -= mp.npdf(low) - mp.npdf(high)
        if excess < 1e-18:
            return [*kept, [low, mp.sqrt(-2 * mp.log((excess + mp.npdf(low)) * mp.sqrt(2 * mp.pi)))]]
