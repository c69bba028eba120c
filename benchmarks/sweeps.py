"""What a sweep costs beyond its runs, and exact counting. About three minutes."""

import tempfile
from functools import partial
from pathlib import Path

import common

import binperc as bp
from binperc.experiments.store import open_store
from binperc.experiments.sweep import plan
from binperc.experiments.task import Outcome


def overhead(folder, workers):
    """Of one more run, from two sweeps of different length. The solver's own time is taken off."""
    extra = []
    for samples in 200, 2200:
        store = folder / f"{workers}-{samples}.db"
        total = common.seconds(
            partial(bp.sweep, "sign", n=11, alpha=0.1, samples=samples, store=store, workers=workers)
        )
        extra.append(total - bp.load_runs(store)["seconds"].sum())
    return (extra[1] - extra[0]) / 2000


def large_store(folder):
    """The rows are made up: only their number matters."""
    options = {"n": 1000, "alpha": [0.7 + 0.002 * k for k in range(50)], "samples": 2000}
    with open_store(folder / "large.db", create=True) as store:
        tasks = [task for task, _ in plan("sign", **options)]
        store.add(
            (task, Outcome("solved", task.alpha < 0.72 + task.seed % 50 / 1000, 0, 9, 1.0, weights=bytes(125)))
            for task in tasks
        )
    resume = common.seconds(lambda: bp.sweep("sign", store=folder / "large.db", **options))
    return resume, common.seconds(lambda: bp.plot_runs(bp.load_runs(folder / "large.db"), folder / "large.png"))


if __name__ == "__main__":
    work = partial(bp.sweep, "sign", n=1000, alpha=0.8, samples=80, max_iterations=600)
    work(samples=1, workers=0)
    one, two = (common.seconds(partial(work, workers=count)) for count in (1, 2))
    common.table("measure", "result")
    common.row("80 runs on one worker, and on two", f"{one:.1f} s and {two:.1f} s: {one / two:.2f} times faster")
    with tempfile.TemporaryDirectory() as name:
        common.row("overhead of a run on a worker, with drawing and storing", f"{1e3 * overhead(Path(name), 1):.2f} ms")
        common.row(
            "a store of 100,000 runs",
            "resumed in {:.1f} s; loaded and plotted in {:.1f} s".format(*large_store(Path(name))),
        )
    bp.count_solutions(bp.random_instance("sign", n=20, alpha=0.7))
    for spec in "sign", "square-wave:0.6":
        count = partial(bp.count_solutions, bp.random_instance(spec, n=36, alpha=0.7), threads=1)
        common.row(f"counting at N = 36, α = 0.7, one thread: {spec}", f"{common.seconds(count):.1f} s")
