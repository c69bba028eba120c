"""The α at which half the runs succeed: every solver on the same instances, then the default solver against N.

    python benchmarks/reach.py solvers runs.db
    python benchmarks/reach.py sizes runs.db

Each takes about ten minutes on two cores, and resumes from the store.
"""

import sys
from functools import cache

import common

import binperc as bp
from binperc.experiments.adaptive import refine
from binperc.experiments.execution import execute
from binperc.experiments.pools import open_pool
from binperc.experiments.store import open_store
from binperc.experiments.sweep import plan

SEED = 5000  # no solver was tuned on these
SOLVERS = {
    "`Cooling()`, the default": bp.Cooling(),
    "The paper's `RAMP(rate=6e-4)`": bp.RAMP(rate=6e-4),
    "The same in int8": bp.RAMP(rate=6e-4, precision="int8"),
    "`SimulatedAnnealing()`": bp.SimulatedAnnealing(),
    "`ReplicatedAnnealing()`": bp.ReplicatedAnnealing(),
    "`SBPI()`": bp.SBPI(),
    "`FocusingAMP()`": bp.FocusingAMP(),
    "`Online()`": bp.Online(),
}


@cache
def limit(spec):
    return bp.lifted_gap(spec, level=5).value


def half(store, pool, spec, span, rounds, **options):
    def run_at(alphas):
        return execute(plan(spec, alpha=alphas, seed=SEED, max_iterations=2000, **options), store, pool)

    runs = refine(run_at, [limit(spec) * part for part in span], rounds)
    (found,) = bp.half_success(runs).itertuples()
    return f"{found.alpha_half:.3f} ({found.low:.3f}–{found.high:.3f})", runs


def solvers(store, pool):
    specs = ["sign", "square-wave:1.5", "square-wave:1"]
    common.table("N = 1000, 8 seeds", *(heading for spec in specs for heading in (spec, "seconds")))
    for name, solver in SOLVERS.items():
        cells, span = [], (0.1, 0.25, 0.65) if solver == bp.Online() else (0.25, 1.05)
        for spec in specs[: 1 if solver == bp.SBPI() else None]:
            reach, runs = half(store, pool, spec, span, 4, n=1000, samples=8, solvers=solver)
            easy = runs[runs["alpha"] == float(f"{0.25 * limit(spec):.3g}")]
            cells += [reach, easy["seconds"].where(easy["solved"], float("inf")).median()]
        common.row(name, *cells, *[""] * (6 - len(cells)))


def sizes(store, pool):
    specs = {"sign": (0.96, 1.01), "square-wave:1": (0.88, 1.0)}
    common.table("N", "seeds", *specs)
    for n, samples in (1000, 20), (2000, 12), (4000, 6), (8000, 6), (16000, 6):
        stretch = 1.03 if n < 4000 else 1.0  # small instances vary more
        spans = {spec: (low, high * stretch) for spec, (low, high) in specs.items()}
        common.row(n, samples, *(half(store, pool, spec, spans[spec], 2, n=n, samples=samples)[0] for spec in specs))


if __name__ == "__main__":
    part, path = sys.argv[1:]
    with open_store(path, create=True) as opened, open_pool() as workers:
        {"solvers": solvers, "sizes": sizes}[part](opened, workers)
