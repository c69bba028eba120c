"""Balls of real numbers, and the ways in and out of them. Only this module imports python-flint.

A comparison of balls is True only if it holds for all their points. So a proof never negates one.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from itertools import accumulate

from binperc.errors import InputError, NotProvedError, OutOfRangeError

try:
    from flint import acb, arb, ctx, fmpq
except ImportError:
    raise InputError("certificates need python-flint: pip install 'binperc[certify]'") from None

__all__ = ["acb", "arb"]

Exact = Fraction | Decimal | int

_BITS = 128  # a narrow, rare set cancels 15 digits, and a result needs 15 more
_DIGITS = 13
_WIDEST = Fraction(1, 10**10)  # of an enclosure, as a share of its value
_SPARE = Fraction(1, 10**14)  # so that the bounds also hold the slightly different ball of another version of Arb
_EXTREME = 10**30  # no threshold lies beyond it, or below its inverse
_MOST_TERMS = 1e7  # of kernels, as estimated beforehand; they take a minute or two

_PRECISION_IN_USE = threading.RLock()


@contextmanager
def working_precision() -> Iterator[None]:
    """Arb's precision is shared by all threads, and by the user's own code."""
    with _PRECISION_IN_USE:
        before, ctx.prec = ctx.prec, _BITS
        try:
            yield
        finally:
            ctx.prec = before


def ball(number: Exact) -> arb:
    return arb(fmpq(*number.as_integer_ratio()))


def within(size: arb) -> arb:
    """Holds every number whose absolute value is at most `size`."""
    return arb(0, size)


def total(terms: Iterable[arb]) -> arb:
    return sum(terms, arb(0))


def density(z: arb) -> arb:
    """φ(z)."""
    return (-z * z / 2).exp() / (2 * arb.pi()).sqrt()


def tail(z: arb) -> arb:
    """Q(z) = P(Z > z)."""
    return (z / arb(2).sqrt()).erfc() / 2


def lower_end(x: arb) -> Fraction:
    """Exactly, since a float could be rounded upwards. An end that is next to 0 moves down a little."""
    require(abs(x) < _EXTREME, "a number could not be enclosed: use less extreme edges")
    if abs(x.lower()) * _EXTREME**2 < 1:  # as a fraction it could have a billion digits
        return Fraction(-1, _EXTREME**2)
    mantissa, exponent = x.lower().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def rounded(number: Fraction, digits: int, rounding: str = ROUND_HALF_EVEN) -> Decimal:
    return Context(prec=digits, rounding=rounding).divide(number.numerator, number.denominator)


def narrow_bounds(x: arb) -> tuple[Decimal, Decimal]:
    """Decimals around a positive ball, or else an error: a wide interval would be taken for a result."""
    failure = f"the enclosure {x.str(12)} is too wide to use: use less extreme edges"
    require(x * _EXTREME > 1, failure)
    low = rounded(lower_end(x) * (1 - _SPARE), _DIGITS, ROUND_FLOOR)
    high = rounded(-lower_end(-x) * (1 + _SPARE), _DIGITS, ROUND_CEILING)
    require(are_narrow(low, high), failure)
    return low, high


def are_narrow(low: Decimal, high: Decimal) -> bool:
    return 0 < Fraction(high) <= Fraction(low) * (1 + _WIDEST)


def require(holds: bool, failure: str) -> None:
    if not holds:
        raise NotProvedError(failure)


def require_affordable(parts: Iterable[float], remedy: str) -> None:
    """Call it before the work begins, with the terms of each part."""
    if any(terms > _MOST_TERMS for terms in accumulate(parts)):
        raise OutOfRangeError(f"the proof would take too long, with over {_MOST_TERMS:,.0f} terms: {remedy}")
