"""The baselines' successes and seconds, barriers between solutions, and RAMP's stability.

    python benchmarks/hardness.py [baselines | online | paths | stability]

All four take about three minutes on one core.
"""

import sys
import time

import common
import numpy as np

import binperc as bp

SEED = 5000  # no solver was tuned on these


def timed(action, *arguments, **options):
    began = time.process_time()
    return action(*arguments, **options), time.process_time() - began


def baselines():
    common.table("N = 1000", "activation", "α", "solved of 10")
    for solver, spec, alpha in ("online", "sign", 0.34), ("online", "square-wave:1", 0.09), ("focusing", "sign", 0.68):
        runs = bp.sweep(spec, n=1000, alpha=alpha, samples=10, solvers=solver, seed=SEED, workers=0)
        common.row(solver, spec, alpha, runs["solved"].sum())


def online():
    common.table("activation", "α", "N", "Online, CPU s", "over the default solver", "rows violated")
    for spec, alpha in ("sign", 0.34), ("square-wave:1", 0.09):
        for solver in "online", None:
            bp.solve(bp.random_instance(spec, n=200, alpha=alpha), solver=solver)  # compiles
        for n in 4000, 16000:
            instance = bp.random_instance(spec, n=n, alpha=alpha, seed=SEED)
            found, seconds = timed(bp.solve, instance, solver="online", threads=1)
            _, default = timed(bp.solve, instance, threads=1, device="cpu")
            common.row(spec, alpha, n, seconds, seconds / default, found.violations)


def paths():
    methods = "random", "straight", "detour"
    common.table("N = 1000, 4 seeds", "α", "weights apart", "formula's peak", *methods, "detour, CPU s")
    for spec, alpha in ("sign", 0.5), ("sign", 0.7), ("square-wave:1", 0.2), ("square-wave:1", 0.4):
        rows = []
        for seed in range(SEED, SEED + 4):
            instance = bp.random_instance(spec, n=1000, alpha=alpha, seed=seed)
            ends = bp.sample_solutions(instance, count=2)
            found = [timed(bp.find_path, instance, *ends, method=method) for method in methods]
            (detour, seconds), barriers = found[-1], [path.barrier for path, _ in found]
            rows.append([detour.distance * instance.n, detour.random_violations.max(), *barriers, seconds])
        common.row(spec, alpha, *np.mean(rows, axis=0))


def stability():
    shares = [1e-8, 1e-6, 1e-4, 1e-2, 0.1, 1]
    common.table("RAMP on sign, N = 2000, 3 seeds: α", *(f"1 − ρ = {share:g}" for share in shares))
    options = {"correlation": [1 - share for share in shares], "samples": 3, "seed": SEED, "workers": 0}
    for alpha in 0.3, 0.7:
        pairs = bp.stability("sign", n=2000, alpha=alpha, solvers=bp.RAMP(rate=1e-3), **options)
        common.row(alpha, *map("{:.2f}".format, pairs.groupby("correlation", sort=False)["overlap"].mean()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (baselines, online, paths, stability)}
    for name in sys.argv[1:] or parts:
        parts[name]()
