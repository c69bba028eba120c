"""The paper's RAMP as a careful researcher would write it in NumPy: float64, BLAS, A² computed once.

The benchmarks give binperc's speed as ratios to this. It handles the sign activation only.
"""

import numpy as np
from scipy.special import erfcx


def numpy_ramp(patterns, labels, *, rate=1e-3, seed=0, max_iterations=2000):
    """Yields (weights, solved) after each iteration, and stops once they are a solution."""
    n = patterns.shape[1]
    a = patterns * (labels / np.sqrt(n))[:, None]
    squares = a * a
    h = 0.01 * np.random.default_rng(seed).normal(size=n)
    g = np.zeros(len(a))
    for t in range(1, max_iterations + 1):
        m = np.tanh(h)
        variance = np.maximum(squares @ (1 - m * m), 1 / n)
        omega = a @ m - variance * g
        g = np.sqrt(2 / np.pi / variance) / erfcx(-omega / np.sqrt(2 * variance))
        stiffness = np.maximum((g * (g + omega / variance)) @ squares, 0)
        h = (stiffness * m + g @ a + rate * t * h).clip(-1e6, 1e6)
        weights = np.copysign(1.0, h)
        solved = bool((a @ weights > 0).all())
        yield weights, solved
        if solved:
            return
