"""The default solver on other alphabets: near its edge, around the recovery threshold, and the cost of an iteration.

    python benchmarks/alphabets.py [edge] [teachers] [iteration]

Each takes about a minute.
"""

import sys
import time

import common
import numpy as np

import binperc as bp

TERNARY = [-1, 0, 1]
NEAR_THE_EDGE = [
    ("sign", {"alphabet": [0, 1]}, 0.525),
    ("sign", {"alphabet": TERNARY}, 1.07),
    ("sign", {"alphabet": [-3, -1, 1, 3]}, 1.25),
    ("square-wave:1.5", {"alphabet": TERNARY}, 1.39),
    ("symmetric:1", {"alphabet": TERNARY, "norm": 2 / 3}, 3.8),
]
TEACHERS = [
    ("sign", {"alphabet": [0, 1]}),
    ("sign", {"alphabet": [0, 1], "prior": [0.8, 0.2]}),
    ("sign", {"alphabet": TERNARY}),
    ("sign", {"alphabet": [-3, -1, 1, 3]}),
    ("square-wave:1.5", {"alphabet": TERNARY}),
    ("symmetric:1", {"alphabet": TERNARY}),
    ("symmetric:1", {"planting": "conditioned"}),
    ("sign:0.5", {"planting": "conditioned"}),
]


def edge(seeds=50):
    common.table("Activation", "Weights", "α", "Capacity", f"Solved of {seeds}", "Of the first 10")
    for spec, weights, alpha in NEAR_THE_EDGE:
        instances = (bp.random_instance(spec, n=1000, alpha=alpha, seed=seed, **weights) for seed in range(seeds))
        solved = [bp.solve(instance).solved for instance in instances]
        common.row(spec, weights, alpha, f"{bp.capacity(spec, **weights):.3f}", sum(solved), sum(solved[:10]))


def finds_the_teacher(instance):
    weights = bp.solve(instance).weights
    return (weights == instance.teacher).all() or (weights == -instance.teacher).all()


def teachers(seeds=10):
    common.table("Activation", "Teacher", "Recovery threshold", f"Found of {seeds} at 1.2 times", "At 0.85 times")
    for spec, options in TEACHERS:
        threshold = bp.recovery_threshold(spec, **options).value
        found = [
            sum(
                finds_the_teacher(bp.random_instance(spec, n=1000, alpha=alpha, planted=True, seed=seed, **options))
                for seed in range(seeds)
            )
            for alpha in (1.2 * threshold, 0.85 * threshold)
        ]
        common.row(spec, options, f"{threshold:.3f}", *found)


def seconds_an_iteration(instance):
    """The median over a schedule of 30, which is too short for any weight to leave the matrix."""
    stamps = []
    bp.solve(instance, max_iterations=30, threads=1, progress=lambda *_: stamps.append(time.perf_counter()))
    return np.median(np.diff(stamps))


def iteration():
    """On one matrix, with too many rows for so short a schedule, but not so many that a teacher is sought."""
    kinds = {"±1": {}, "Ternary": {"alphabet": TERNARY}, "Ternary with a norm": {"alphabet": TERNARY, "norm": 0.5}}
    instances = [bp.random_instance("square-wave:1.5", n=4000, alpha=0.9, **each) for each in kinds.values()]
    rounds = [[seconds_an_iteration(instance) for instance in instances] for _ in range(20)]
    times = [min(column) for column in zip(*rounds, strict=True)]
    common.table("N = 4000, α = 0.9", "ms an iteration", "Times that of ±1")
    for name, seconds in zip(kinds, times, strict=True):
        common.row(name, 1000 * seconds, seconds / times[0])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (edge, teachers, iteration)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
