"""Thresholds on one thread, and how long it takes to start. About three minutes."""

import subprocess
import sys
from functools import partial

import common

import binperc as bp
from binperc.theory.storage.capacity import saddle_at_capacity

SPECS = ["sign", "square-wave:1.5", "square-wave:0.6"]
CALLS = {
    "`capacity`": bp.capacity,
    "`teacher_threshold`": bp.teacher_threshold,
    "`recovery_threshold`": bp.recovery_threshold,
    "annealed gap, m = 4": partial(bp.overlap_gap, clones=4, method="annealed"),
    "RS gap, m = 4": partial(bp.overlap_gap, clones=4),
    "planted RS gap, m = 4": partial(bp.overlap_gap, clones=4, planted=True),
    "RS gap, best m": bp.overlap_gap,
    "`minimum_errors`, α = 1.5": partial(bp.minimum_errors, alpha=1.5),
    "`generalization_error`, α = 1": partial(bp.generalization_error, alpha=1, noise=0.05),
    "`franz_parisi`, one distance": partial(bp.franz_parisi, alpha=0.4, distance=0.03),
    "`lifted_gap`, level 5": partial(bp.lifted_gap, level=5),
}

SLOW = {
    **{f"`algorithmic_limit`, {spec}": partial(bp.algorithmic_limit, spec) for spec in [*SPECS, "square-wave:0.3"]},
    "`lifting_ladder`, sign, level 22": partial(bp.lifting_ladder, "sign", level=22),
    "`collision_gap`, δ = 1, overlap 0.5, m = 4": partial(bp.collision_gap, "square-wave:1", overlap=0.5),
    "`collision_gap`, sign, overlap 0.5, m = 10": partial(bp.collision_gap, "sign", overlap=0.5, clones=10),
}

ALPHABETS = {"left out": None, "[-1, 1]": [-1, 1], "ternary": [-1, 0, 1], "16 values": range(-8, 8)}
OF_ALPHABETS = {name: CALLS[name] for name in ("`capacity`", "`teacher_threshold`", "`recovery_threshold`")}


def afresh(call, spec):
    saddle_at_capacity.cache_clear()
    call(spec)


if __name__ == "__main__":
    common.table("seconds", *SPECS)
    for name, call in CALLS.items():
        common.row(name, *common.best_of([partial(afresh, call, spec) for spec in SPECS]))
    common.table("seconds for sign, by `alphabet`", *ALPHABETS)
    for name, call in OF_ALPHABETS.items():
        calls = [partial(afresh, partial(call, alphabet=values), "sign") for values in ALPHABETS.values()]
        common.row(name, *common.best_of(calls))
    common.table("once", "seconds")
    for name, call in SLOW.items():
        common.row(name, *common.best_of([call], 1))
    common.table("a new process", "seconds")
    for name, arguments in {
        "Python alone": "-c pass",
        "`import binperc`": "-c __import__('binperc')",
        "`binperc --help`": "-m binperc --help",
    }.items():
        start = partial(subprocess.run, [sys.executable, *arguments.split()], check=True, capture_output=True)
        common.row(name, *common.best_of([start]))
