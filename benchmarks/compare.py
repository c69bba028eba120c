"""This checkout against a commit, in new processes that take turns.

    python benchmarks/compare.py COMMIT [JOB...]

All jobs together take about a quarter of an hour.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common
import numpy as np

import binperc as bp

SEEDS = 30


def near_the_edge(activation, n, alpha, seeds=SEEDS, threads=1):
    bp.solve(bp.random_instance("square-wave:2", n=1000, alpha=0.95), max_iterations=150)  # loads the compiled code
    instances = (bp.random_instance(activation, n=n, alpha=alpha, seed=seed) for seed in range(seeds))
    solutions = [bp.solve(instance, threads=threads) for instance in instances]
    return sum(each.seconds for each in solutions), f"{sum(each.solved for each in solutions)} of {seeds}"


def on_two_threads():
    return near_the_edge("square-wave:1.2", 8000, 0.63, seeds=8, threads=2)


def small_and_easy():
    instances = [bp.random_instance("sign", n=21, alpha=0.4, seed=seed) for seed in range(10 * SEEDS)]
    solvable = [instance for instance in instances if bp.count_solutions(instance)]
    bp.solve(solvable[0])
    solutions = [bp.solve(instance) for instance in solvable]
    return sum(each.seconds for each in solutions), f"{sum(each.solved for each in solutions)} of {len(solvable)}"


def from_an_array():
    times, solved = [], []
    for seed in range(1 + SEEDS):  # the first loads the compiled code
        random = np.random.default_rng(seed)
        patterns, labels = random.normal(size=(2800, 4000)), random.choice([-1, 1], 2800)
        began = time.perf_counter()
        solved.append(bp.solve(bp.Instance(patterns=patterns, labels=labels, activation="sign"), threads=1).solved)
        times.append(time.perf_counter() - began)
    return float(np.mean(times[1:])), f"{sum(solved[1:])} of {SEEDS}"


def very_large():
    began = time.perf_counter()
    solution = bp.solve(bp.random_instance("sign", n=100_000, alpha=0.5))
    return time.perf_counter() - began, f"{int(solution.solved)} of 1, in {common.peak_gigabytes():.2f} GB"


def lifting(activation, level):
    lifted_gap = bp.lifted_gap
    return common.seconds(lambda: lifted_gap(activation, level=level)), ""


def reading_a_csv():
    bp.save_instance(bp.random_instance("sign", n=4000, alpha=0.7), "a.csv")
    return common.best_of([lambda: bp.load_instance("a.csv")])[0], ""


def study():
    command = [sys.executable, "-m", "binperc", "study", "square-wave:1.5"]
    return common.seconds(lambda: subprocess.run(command, check=True, capture_output=True)), ""


# A job's name, and for each of its rows the title and what to run.
JOBS = {
    "edge": {
        "Sign, N = 1000, α = 0.765": lambda: near_the_edge("sign", 1000, 0.765),
        "δ = 1, N = 2000, α = 0.485": lambda: near_the_edge("square-wave:1", 2000, 0.485),
        "δ = 1.2, N = 4000, α = 0.645": lambda: near_the_edge("square-wave:1.2", 4000, 0.645),
    },
    "wide": {
        "Sign, N = 16000, α = 0.755": lambda: near_the_edge("sign", 16000, 0.755, seeds=6),
        "δ = 1, N = 16000, α = 0.475": lambda: near_the_edge("square-wave:1", 16000, 0.475, seeds=6),
    },
    "threads": {"Two threads: δ = 1.2, N = 8000, α = 0.63": on_two_threads},
    "small": {"Small and easy: sign, N = 21, α = 0.4": small_and_easy},
    "array": {"A float64 array to a solution: sign, N = 4000, α = 0.7": from_an_array},
    "large": {"Sign, N = 100,000, α = 0.5, two cores": very_large},
    "lifting": {
        "`lifted_gap`, sign, level 10": lambda: lifting("sign", 10),
        "`lifted_gap`, δ = 1, level 5": lambda: lifting("square-wave:1", 5),
    },
    "csv": {"Reading a CSV of 2800 × 4000, two cores": reading_a_csv},
    "study": {"`binperc study square-wave:1.5`, two cores": study},
}
ROUNDS = {"edge": 1, "wide": 1}  # the others have two, of which the faster counts


def measure(source, job, title):
    """Seconds, and what was solved. A first round may have to compile."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), "--row", job, title]
        options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(source)}}
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout)


def compare(sources, job):
    totals = np.zeros(2)
    for title in JOBS[job]:
        rounds = [[measure(source, job, title) for source in sources] for _ in range(ROUNDS.get(job, 2))]
        (before, solved_before), (now, solved_now) = map(min, zip(*rounds, strict=True))
        common.row(title, before, now, before / now, solved_before, solved_now)
        totals += before, now
    if job == "edge":
        common.row("These three in all", *totals, totals[0] / totals[1], "", "")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--row"]:
        print(json.dumps(JOBS[sys.argv[2]][sys.argv[3]]()))
        sys.exit()
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(JOBS):
        sys.exit(f"{__doc__}The jobs are {', '.join(JOBS)}.")
    commit = sys.argv[1]
    with common.source_of(commit) as earlier:
        common.table("", f"{commit}, s", "now, s", "times sooner", f"solved by {commit}", "solved now")
        for job in sys.argv[2:] or JOBS:
            compare([earlier, common.ROOT / "src"], job)
