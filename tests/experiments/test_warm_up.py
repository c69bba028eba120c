"""No run is charged for compiling, and nothing is compiled for an exact search that no run can reach."""

import json
import subprocess
import sys

# In a fresh process, since this one has loaded its loops already.
PROGRAM = """
import json
import numpy as np
import binperc as bp
from binperc.experiments import task
from binperc.support import compiled

loaded, loads_by_seconds = [], {}
load, search = compiled._load_or_compile, task._search

def noting_load(function, *rest):
    loaded.append(function.__module__)
    return load(function, *rest)

def noting_search(*arguments, **options):
    before = len(loaded)
    found = search(*arguments, **options)
    loads_by_seconds[found.seconds] = loaded[before:]
    return found

def awkward(n, p, *, seed):
    return np.random.default_rng(seed).normal(3, size=(p, n))

compiled._load_or_compile, task._search, task._NEGLIGIBLE_SHARE = noting_load, noting_search, 0
charged, exact = [], []
for n in 33, 14:
    for options in {}, {"patterns": awkward}, {"objective": "collision", "overlap": 0.2}:
        runs = bp.sweep(["sign", "square-wave:0.6"], n=n, alpha=3, samples=1, max_iterations=20, workers=0, **options)
        charged += [module for seconds in runs["seconds"] for module in loads_by_seconds[seconds]]
    exact.append(any(".exact." in module for module in loaded))
print(json.dumps([charged, exact]))
"""


def test_a_sweep_compiles_before_its_runs_and_the_exact_search_only_for_small_ones():
    charged, exact = json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM]))
    assert (charged, exact) == ([], [False, True])
