"""The objectives other than "satisfy", with default settings and one thread.

    python benchmarks/objectives.py [scores] [cost] [optimum]

`scores` are means over fresh instances, `cost` compares a margin search with a failed `solve`, and `optimum` compares
with brute force. All three take about ten minutes.
"""

import math
import sys
import time
import tracemalloc

import common
import numpy as np

import binperc as bp

SEED = 5000  # no constant was tuned on these
SCORES = {
    "errors": lambda instance, solution: solution.violations / instance.p,
    "distance": lambda instance, solution: solution.distance,
    "margin": lambda instance, solution: solution.margin,
}


def processor_seconds(instance, objective):
    began = time.process_time()
    solution = bp.solve(instance, objective=objective, threads=1)
    return time.process_time() - began, solution


def scores(samples=8):
    common.table("Objective", "Activation", "N", "α", f"Mean of {samples}", "Standard error", "CPU seconds")
    for objective, spec, n, alpha in [
        ("errors", "sign", 1000, 1.5),
        ("errors", "square-wave:1.5", 1000, 1.5),
        ("distance", "sign", 1000, 2),
        ("margin", "sign", 2000, 0.2537),
        ("margin", "symmetric:1", 2000, 0.494),  # the discrepancy is 1 less the margin
    ]:
        values, times = [], []
        for seed in range(SEED, SEED + samples):
            instance = bp.random_instance(spec, n=n, alpha=alpha, seed=seed)
            seconds, solution = processor_seconds(instance, objective)
            values.append(SCORES[objective](instance, solution))
            times.append(seconds)
        error = np.std(values, ddof=1) / math.sqrt(samples)
        common.row(objective, spec, n, alpha, f"{np.mean(values):.4f}", f"{error:.4f}", float(np.median(times)))


def cost():
    """The margin search runs just inside the solver's reach, and the failed `solve` on the same matrix just beyond."""
    headings = "Failed `solve`, CPU s", "Margin search, times that", "Peak bytes an entry: `solve`", "Margin search"
    common.table("Activation", "N", "α", *headings)
    for spec, beyond, n, alpha in [
        ("sign", "sign:1.1", 2000, 0.2537),
        ("symmetric:1", "symmetric:0.47", 2000, 0.494),
        ("square-wave:1.5", "square-wave:1", 2000, 0.53),
        ("sign", "sign:1.05", 8000, 0.2537),
    ]:
        easy, hard = (bp.random_instance(one, n=n, alpha=alpha, seed=SEED) for one in (spec, beyond))
        searches = (hard, "satisfy"), (easy, "margin")
        for instance, objective in searches:  # loads the compiled code
            bp.solve(instance, objective=objective, max_iterations=3, seed=1)
        (failing, failed), (searching, _) = (processor_seconds(*search) for search in searches)
        assert not failed.solved
        peaks = [peak_bytes(*search) / (easy.n * easy.p) for search in searches]
        common.row(spec, n, alpha, failing, searching / failing, *peaks)


def peak_bytes(instance, objective):
    """Beyond the instance itself. The budget is small, so that the cached tables count for little."""
    tracemalloc.start()
    bp.solve(instance, objective=objective, threads=1, max_iterations=60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def exact(n=24):
    common.table(f"Seconds to the optimum, N = {n}, α = 2", *SCORES)
    for spec in "sign", "square-wave:1":
        bp.solve(bp.random_instance(spec, n=10, alpha=2), objective="errors")  # loads the compiled code
        runs = [processor_seconds(bp.random_instance(spec, n=n, alpha=2, seed=SEED), name) for name in SCORES]
        assert all(solution.optimal for _, solution in runs)
        common.row(spec, *(seconds for seconds, _ in runs))


if __name__ == "__main__":
    parts = {"scores": scores, "cost": cost, "exact": exact}
    for name in sys.argv[1:] or parts:
        parts[name]()
