"""A published claim, with the computation that tests it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

Finding = tuple[str, Any]  # our evidence, and whether it bears the claim out; None if it can't tell
Check = Callable[..., Finding]


class Claim(NamedTuple):
    source: str
    statement: str
    published: str
    check: Check
    simulated: bool  # the check takes the lab


class Claims(list[Claim]):
    def __init__(self, paper: str) -> None:
        self._paper = paper

    def about(self, place: str, statement: str, published: str, *, simulated: bool = False) -> Callable[[Check], Check]:
        def register(check: Check) -> Check:
            self.append(Claim(f"{self._paper}{place}", statement, published, check, simulated))
            return check

        return register

    def number(self, place: str, statement: str, published: str, compute: Callable[[], SupportsFloat]) -> None:
        """It agrees if it is within one unit of the last published digit, as papers round or truncate."""

        def check() -> Finding:
            value, decimals = float(compute()), len(published.partition(".")[2])
            return f"{value:.{max(decimals + 1, 6)}f}", abs(value - float(published)) < 10.0**-decimals

        self.about(place, statement, published)(check)


def listed(values: Iterable[Any], form: str = ".6f") -> str:
    return ", ".join(format(float(value), form) for value in values)


def rises(values: Iterable[Any]) -> bool:
    return bool((np.diff([float(value) for value in values]) > 0).all())
