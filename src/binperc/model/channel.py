"""The weight of a field given its label. It is all that differs between objectives, in theory and in solvers."""

import math
from dataclasses import dataclass

import numpy as np

from binperc.errors import InputError
from binperc.model.allowed import AllowedSet
from binperc.model.kernel import Kernel, kernel
from binperc.support import checks
from binperc.support.arrays import Floats

# The range of a flip rate that is fitted: at 0 one flipped label would be impossible, and at ½ labels say nothing.
LEAST_NOISE, MOST_NOISE = 1e-6, 0.49


@dataclass(frozen=True)
class Channel:
    """K(ω, V) = floor + (ceiling − floor)·I(ω, √(V + blur)), where I is the kernel of the label's allowed set.

    A floor lets a row be violated at a fixed price, and a blur at one that grows as the square of its distance.
    """

    floor: float = 0.0
    ceiling: float = 1.0
    blur: float = 0.0

    @staticmethod
    def flipping(noise: float, blur: float = 0.0) -> "Channel":
        """For labels that are flipped at the rate `noise`."""
        return Channel(floor=noise, ceiling=1 - noise, blur=blur)

    @property
    def least_stiffness(self) -> float:
        """The lower limit for Λ = −Σ g′. With a floor, the rows that are given up can truly make it negative."""
        return -math.inf if self.floor else 0.0

    def kernel(self, allowed: AllowedSet, mean: Floats, sigma: float | Floats) -> Kernel:
        """log K and its first two derivatives in the mean ω, at V = σ²."""
        hard = kernel(allowed, mean, np.sqrt(sigma**2 + self.blur) if self.blur else sigma)
        if self.floor == 0:
            return hard if self.ceiling == 1 else hard._replace(log=hard.log + math.log(self.ceiling))
        log_floor, log_rest = math.log(self.floor), math.log(self.ceiling - self.floor) + hard.log
        log = np.logaddexp(log_floor, log_rest)
        from_the_floor, from_the_kernel = np.exp(log_floor - log), np.exp(log_rest - log)  # shares of K
        curvature = from_the_kernel * (hard.curvature + from_the_floor * hard.slope**2)
        return Kernel(log, from_the_kernel * hard.slope, curvature)


HARD = Channel()  # every row must hold


def noisy_labels(noise: float, field_noise: float) -> Channel:
    """A teacher's field gets a Gaussian of deviation `field_noise`, and then its label flips at the rate `noise`."""
    noise, field_noise = checks.real("noise", noise), checks.real("field_noise", field_noise, low=0, high=1e6)
    if not 0 <= noise < 0.5:
        raise InputError(f"noise is the probability of a flip, and must be at least 0 and below 0.5, not {noise:g}")
    return Channel.flipping(noise, field_noise**2)
