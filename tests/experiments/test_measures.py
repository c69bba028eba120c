"""What a user's solver reports beside its weights."""

import json
import math

import numpy as np
import pytest

import binperc as bp
from binperc.cli.main import main

SMALL = {"n": 21, "alpha": [0.1, 1.0], "samples": 3, "workers": 0}


def reporting(instance, *, seed, max_iterations):
    weights = np.where(instance.labels @ instance.patterns > 0, 1, -1)
    measures = {"rows $a$": np.float32(instance.p / 2), "seconds": -1, "norm": 7, "lucky": np.True_, "never": math.nan}
    return {"weights": weights, "iterations": np.int64(instance.p - 2), **measures}


def test_measures_are_stored_and_never_replace_our_columns():
    bp.sweep("sign", solvers=[reporting, "sbpi"], max_iterations=5, store="runs.db", **SMALL)
    runs = bp.load_runs("runs.db")
    mine, other = runs[runs["solver"] == "reporting"], runs[runs["solver"] == "SBPI"]
    assert mine["iterations"].tolist() == [0, 0, 0, 19, 19, 19]
    assert mine["rows $a$"].tolist() == [1, 1, 1, 10.5, 10.5, 10.5]
    assert (set(mine["own_seconds"]), set(mine["own_norm"]), set(mine["lucky"])) == ({-1}, {7}, {1})
    assert (runs["seconds"] > 0).all()
    assert runs["norm"].isna().all()
    assert other["rows $a$"].isna().all()
    assert not {"never", "own_iterations"} & set(runs)


def test_solve_has_them_too_and_a_solver_may_give_up():
    instance = bp.random_instance("sign", n=21, alpha=0.2)
    solution = bp.solve(instance, solver=lambda *_, **__: {"weights": None, "iterations": 4, "energy": 0.25})
    assert (solution.solved, solution.iterations, solution.measures["energy"]) == (False, 4, 0.25)


@pytest.mark.parametrize(
    ("report", "words"),
    [
        ({"w": 1}, 'needs the key "weights"'),
        ({"weights": None, "iterations": 2.5}, "whole number"),
        ({"weights": None, "rate_iterations": -1}, "must be from 0"),
        ({"weights": None, "path": [1, 2]}, "'path' must be one number"),
        ({"weights": None, 3: 1}, "must be text"),
    ],
)
def test_a_bad_report_is_named(report, words):
    with pytest.raises(bp.InputError, match=words):
        bp.solve(bp.random_instance("sign", n=21, alpha=0.2), solver=lambda *_, **__: report)


def test_a_measure_is_drawn(capsys):
    runs = bp.sweep("sign", solvers=[reporting, "sbpi"], max_iterations=5, store="runs.db", **SMALL)
    (axes,) = bp.plot_runs(runs, "a.png", measure="rows $a$", thresholds=False).axes
    lines = {line.get_label(): line.get_ydata().tolist() for line in axes.lines}
    assert lines["reporting, N = 21"] == [1, 10.5]
    assert "SBPI, N = 21: not reported" in lines
    assert (axes.get_ylabel(), axes.yaxis.label.get_parse_math()) == ("mean rows $a$", False)
    assert main(["plot", "runs.db", "--measure", "violations", "--no-thresholds", "--json"]) == 0
    means = [row["mean"] for row in json.loads(capsys.readouterr().out)["points"]]
    assert means == pytest.approx(runs.groupby(["solver", "alpha"])["violations"].mean().tolist())
    with pytest.raises(bp.InputError, match=r"no run has the measure 'energy': these have .*lucky"):
        bp.plot_runs(runs, measure="energy")
    with pytest.raises(bp.InputError, match="leave kind out"):
        bp.plot_runs(runs, measure="lucky", kind="time")
