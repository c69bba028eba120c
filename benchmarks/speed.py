"""The solvers against a NumPy RAMP, on one thread unless stated: sign, α = 0.7. About four minutes."""

import json
import sys
import time
from collections import deque
from itertools import islice

import common
import numba
import numpy as np
from baseline import numpy_ramp

import binperc as bp
from binperc.operators.int8.vector import available_backends

INT8_RAMP = bp.RAMP(precision="int8")
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+sse4.2"}


def iteration_seconds(instance, precision, iterations, threads=1):
    """The mean over a real run: tables, the pass, the update and the test of the weights."""

    stamps = []
    solver = bp.RAMP(rate=1e-3, precision=precision)
    bp.solve(
        instance,
        solver=solver,
        max_iterations=iterations,
        threads=threads,
        progress=lambda *_: stamps.append(time.perf_counter()),
    )
    return (stamps[-1] - stamps[0]) / (len(stamps) - 1)


def per_iteration():
    instance = bp.random_instance("sign", n=4000, alpha=0.7)
    patterns, rounds = instance.patterns, []
    for _ in range(5):
        steps = numpy_ramp(patterns, instance.labels)
        next(steps)
        baseline = common.seconds(lambda steps=steps: deque(islice(steps, 30), 0)) / 30
        rounds.append((baseline, iteration_seconds(instance, "int8", 200), iteration_seconds(instance, "float", 60)))
    return [available_backends()[0], *np.min(rounds, axis=0)]


def end_to_end(seeds=3):
    """From a float64 matrix in memory to verified weights. Seeds that a solver fails count in full."""
    totals, solved = np.zeros(3), np.zeros(3, int)
    for seed in range(seeds):
        drawn = bp.random_instance("sign", n=4000, alpha=0.7, seed=seed)
        patterns, results = drawn.patterns, {}
        instance = bp.Instance(patterns=patterns, labels=drawn.labels, activation="sign")

        def baseline(patterns=patterns, labels=drawn.labels, results=results):
            results[0] = deque(numpy_ramp(patterns, labels), 1)[0][1]

        def ours(place, solver, instance=instance, results=results):
            results[place] = bp.solve(instance, solver=solver, threads=1).solved

        totals += [common.seconds(baseline), *common.best_of([lambda: ours(1, INT8_RAMP), lambda: ours(2, None)])]
        solved += [results[place] for place in range(3)]
    common.table("N = 4000, to a verified solution", "solved", "seconds", "times sooner")
    for name, count, total in zip(["NumPy RAMP", "RAMP in int8", "the default solver"], solved, totals, strict=True):
        common.row(name, f"{count} of {seeds}", total / seeds, totals[0] / total)


def square_wave(seed):
    return bp.random_instance("square-wave:1.5", n=4000, alpha=0.55, seed=seed, threads=1)


def first_ramp(seed):
    """With nothing loaded or tabulated yet, but the imports. Drawing the instance counts."""
    solve, solver, _ = bp.solve, INT8_RAMP, bp.random_instance
    began = time.perf_counter()
    solved = solve(square_wave(seed), solver=solver, threads=1).solved
    return time.perf_counter() - began, solved


def square_wave_in_new_processes(seeds=3):
    targets = {"this processor": {}, "AVX2": AVX2}
    totals = {name: np.zeros(2) for name in ["NumPy", *targets]}
    for seed in range(seeds):
        drawn = square_wave(seed)
        patterns, began = drawn.patterns, time.perf_counter()
        solved = deque(numpy_ramp(patterns, drawn.labels, delta=1.5), 1)[0][1]
        totals["NumPy"] += time.perf_counter() - began, solved
        for name, environment in targets.items():  # the first of all may have to compile
            totals[name] += min(common.in_a_new_process(__file__, "first", seed, **environment) for _ in range(3))
    common.table("RAMP at δ = 1.5, N = 4000, α = 0.55, in a new process", "solved", "seconds", "times sooner")
    for name, (total, count) in totals.items():
        common.row(name, f"{count:.0f} of {seeds}", total / seeds, totals["NumPy"][0] / total)


@numba.njit
def read(words):
    total = np.uint64(0)
    for i in range(len(words)):  # in this form the loop is vectorised
        total ^= words[i]
    return total


def large():
    instance = bp.random_instance("sign", n=16000, alpha=0.7)
    words = np.ones(instance.n * instance.p // 8, np.uint64)
    rounds = [
        (
            common.best_of([lambda: read(words)], 10)[0],
            *(iteration_seconds(instance, "int8", 60, threads) for threads in (1, 2)),
        )
        for _ in range(3)
    ]
    common.table("N = 16000", "ms", "times the read")
    names = ["reading the int8 matrix", "an iteration", "an iteration, two threads"]
    for name, taken in zip(names, best := np.min(rounds, axis=0), strict=True):
        common.row(name, 1e3 * taken, taken / best[0])


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(first_ramp(int(sys.argv[2])) if sys.argv[1] == "first" else per_iteration()))
        sys.exit()
    common.table("N = 4000, an iteration", "NumPy, ms", "binperc, ms", "times faster")
    for target, environment in ("this processor", {}), ("AVX2", AVX2):
        backend, baseline, int8, floating = common.in_a_new_process(__file__, "iteration", **environment)
        common.row(f"int8 ({backend}), compiled for {target}", 1e3 * baseline, 1e3 * int8, baseline / int8)
        common.row(f"float, compiled for {target}", 1e3 * baseline, 1e3 * floating, baseline / floating)
    end_to_end()
    square_wave_in_new_processes()
    large()
