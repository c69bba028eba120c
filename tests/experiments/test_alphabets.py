"""Sweeps of other alphabets, and under conditioned planting."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binperc as bp
from binperc.cli.main import main

SMALL = {"n": 23, "alpha": [0.3, 1.6], "samples": 2, "max_iterations": 20, "workers": 0}
TERNARY = (-1, 0, 1)


def rounded_hebb(instance, *, seed, max_iterations):
    values = np.array(instance.alphabet)
    sums = instance.labels @ instance.patterns / instance.p**0.5 * values.std() + values.mean()
    return values[np.abs(sums[:, None] - values).argmin(axis=1)]


def test_neither_plus_or_minus_one_nor_the_device_makes_another_run():
    first, done = bp.sweep("sign", store="runs.db", **SMALL), [0]
    same = {"alphabet": np.array([1, -1]), "norm": 1, "device": "cpu"}
    assert bp.sweep("sign", store="runs.db", progress=lambda count, _: done.append(count), **same, **SMALL).equals(
        first
    )
    assert done == [0]
    assert bp.sweep("sign", **same, **SMALL).drop(columns="seconds").equals(first.drop(columns="seconds"))


@pytest.mark.parametrize(
    ("alphabet", "bits"), [([0, 1], 1), (TERNARY, 2), ([0.1, 0.7, -2, 3, 1 / 3], 3), (range(-7, 9), 4)]
)
def test_the_stored_weights_are_the_solvers_on_the_instance_that_a_row_names(alphabet, bits):
    bp.sweep("sign", alphabet=alphabet, planted=True, solvers=rounded_hebb, store="runs.db", **SMALL)
    for run in bp.load_runs("runs.db", weights=True).itertuples():
        instance = bp.random_instance("sign", n=23, alpha=run.alpha, seed=run.seed, planted=True, alphabet=run.alphabet)
        assert np.array_equal(run.weights, rounded_hebb(instance, seed=0, max_iterations=0))
        lengths = np.linalg.norm(run.weights) * np.linalg.norm(instance.teacher)
        assert run.teacher_overlap == pytest.approx(run.weights @ instance.teacher / lengths)
    with closing(sqlite3.connect("runs.db")) as connection:
        assert connection.execute("SELECT DISTINCT length(weights) FROM runs").fetchall() == [(-(-23 * bits // 8),)]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Six problems, which differ only in their options."""
    store = tmp_path_factory.mktemp("mixed") / "runs.db"
    for options in (
        {"alphabet": [[-1, 1], TERNARY, [0, 1]]},
        {"alphabet": TERNARY, "norm": 0.5},
        {"alphabet": TERNARY, "prior": [0.25, 0.5, 0.25]},
        {"planting": "conditioned"},
    ):
        bp.sweep("sign", planted=True, store=store, **options, **SMALL)
    return bp.load_runs(store)


def test_runs_of_different_problems_are_never_pooled(mixed):
    mixed.to_csv("runs.csv", index=False)
    for runs in mixed, pd.read_csv("runs.csv"):
        assert bp.success_rates(runs)["samples"].tolist() == [2] * 12
        assert len(bp.time_to_solution(runs)) == 12
        assert len(bp.fit_divergence(runs)) == 6
        assert len(bp.size_trend(runs)[["alphabet", "norm", "prior", "planting"]].drop_duplicates()) == 6


@pytest.mark.parametrize("kind", ["solved", "time", "size", "collapse"])
def test_each_problem_has_its_own_panel(mixed, kind):
    titles = {" ".join(axes.get_title().split()) for axes in bp.plot_runs(mixed, kind=kind, thresholds=False).axes}
    assert len(titles - {""}) == 6
    assert any("alphabet = {-1, 0, 1}, prior = {0.25, 0.5, 0.25}" in title for title in titles)


def test_each_panel_has_its_own_theory():
    runs = bp.sweep("sign", alphabet=[[-1, 1], TERNARY], **SMALL)
    runs.to_csv("runs.csv", index=False)
    for table in runs, pd.read_csv("runs.csv"):
        ternary, binary = ([line.get_label() for line in axes.lines] for axes in bp.plot_runs(table).axes)
        assert ("capacity: 1.174" in ternary, "capacity: 0.8331" in binary) == (True, True)
    learned = bp.sweep("sign", alphabet=[[-1, 1], TERNARY], planted=True, objective="teacher", **SMALL | {"alpha": 1})
    theories = [axes.lines[-1].get_ydata()[0] for axes in bp.plot_runs(learned).axes if "error" in axes.get_ylabel()]
    assert theories == [bp.generalization_error("sign", alpha=1, alphabet=one).value for one in (TERNARY, None)]


def test_the_command_takes_them(capsys):
    small = "--n 23 --alpha 0.3 --samples 2 --max-iterations 20 --workers 0 --device cpu"
    assert main(f"sweep symmetric:1 --alphabet -1,0,1 --alphabet 0,1 --norm 0.4,0.6 {small} --json".split()) == 0
    cells = {(*row["alphabet"], row["norm"]) for row in json.loads(capsys.readouterr().out)["summary"]}
    assert cells == {(*alphabet, norm) for alphabet in (TERNARY, (0, 1)) for norm in (0.4, 0.6)}
    assert main(f"sweep symmetric:1 --planting conditioned {small}".split()) == 0
    assert "conditioned" in capsys.readouterr().out
    for run in bp.load_runs("runs.db", weights=True).query("planting == 'conditioned'").itertuples():
        instance = bp.random_instance("symmetric:1", n=23, alpha=0.3, seed=run.seed, planting="conditioned")
        assert bp.verify(instance, run.weights).margin == run.margin


@pytest.mark.parametrize(
    ("activation", "options", "words"),
    [
        ("sign", {"alphabet": []}, "from 2 to 16 values"),
        ("sign", {"alphabet": "-1,0,1"}, "list of numbers"),
        ("sign", {"alphabet": [TERNARY, [0, 0]]}, "repeated"),
        ("sign", {"alphabet": TERNARY, "norm": 2}, "can't be 2"),
        ("sign", {"alphabet": TERNARY, "solvers": "sbpi"}, "only for weights ±1"),
        ("sign", {"alphabet": TERNARY, "objective": "collision", "overlap": 0.5}, "only for weights ±1"),
        ("sign", {"prior": [0.3, 0.7]}, "needs a teacher"),
        ("symmetric:1", {"alphabet": TERNARY}, "fix the norm"),
        ("sign", {"planting": "conditioned", "patterns": lambda n, p, seed: np.ones((p, n))}, "leave patterns out"),
        ("sign", {"device": "tpu"}, "device"),
        ("sign", {"device": "gpu", "solvers": "sbpi"}, "int8"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(activation, options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.sweep(activation, store="runs.db", **options, **SMALL)
    assert not Path("runs.db").exists()
