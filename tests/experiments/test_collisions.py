import dataclasses
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.reports import thresholds
from binperc.reports.predictions.collisions import code_rate
from binperc.reports.studies import study

SMALL = {"n": 40, "samples": 3, "max_iterations": 30, "workers": 0, "objective": "collision"}


def test_the_stored_pairs_are_what_the_verifier_judged():
    bp.sweep("sign", **SMALL, alpha=[0.3, 6], overlap=[0, 0.5], store="runs.db")
    runs = bp.load_runs("runs.db", weights=True)
    assert runs["solved"].tolist() == (runs["alpha"] == 0.3).tolist()
    for run in runs.itertuples():
        instance = bp.random_instance("sign", n=40, alpha=run.alpha, seed=run.seed)
        verdict = bp.verify_collision(instance, run.weights, run.second_weights, overlap=run.overlap)
        assert (run.solved, run.violations, run.pair_overlap) == (verdict.solved, verdict.violations, verdict.overlap)
    assert bp.half_success(runs)[["overlap", "alpha_half"]].to_numpy().tolist() == [[0, 3.15], [0.5, 3.15]]
    titles = [axes.get_title() for axes in bp.plot_runs(runs, thresholds=False).axes]
    assert titles == ["sign, collisions, overlap = 0", "sign, collisions, overlap = 0.5"]
    along_overlap = bp.plot_runs(runs[runs["alpha"] == 6]).axes[0]
    assert (along_overlap.get_xlabel(), len(along_overlap.lines)) == ("overlap", 2)  # the runs and a note
    with pytest.raises(bp.InputError, match="can't show collisions"):
        bp.plot_thresholds(bp.thresholds("sign", only="capacity"), runs=runs)


def test_only_the_verifier_credits_an_attack():
    def twins(instance, *, overlap, seed, max_iterations):
        return np.ones(instance.n), np.ones(instance.n)

    def ours(instance, *, overlap, seed, max_iterations):
        pair = bp.find_collision(instance, overlap=overlap, seed=seed, max_iterations=max_iterations)
        return pair.first, pair.second

    attacks = {"twins": twins, "ours": ours, "none": lambda instance, **_: None, "one": lambda instance, **_: [1] * 40}
    with pytest.warns(UserWarning, match="must be two vectors"):
        runs = bp.sweep("sign", **SMALL, alpha=0.2, overlap=0.5, solvers=attacks)
    statuses = runs.groupby("solver")["status"].agg(set).to_dict()
    assert statuses == {"twins": {"unsolved"}, "ours": {"solved"}, "none": {"unsolved"}, "one": {"error"}}


def test_an_attack_from_the_command_line(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("opposite_attack.py").write_text(
        "def attack(instance, *, overlap, seed, max_iterations):\n    return [1] * instance.n, [-1] * instance.n\n"
    )
    command = "sweep symmetric:1 --n 20 --alpha 1 --samples 2 --workers 0 --objective collision --overlap 0,0.5 --json"
    assert main([*command.split(), "--solver", "opposite_attack:attack"]) == 0
    summary = json.loads(capsys.readouterr().out)["summary"]
    assert [(row["overlap"], row["solved"], row["errors"]) for row in summary] == [(0, 0, 0), (0.5, 0, 0)]


@pytest.mark.parametrize(
    ("activation", "options", "words"),
    [
        ("sign", {}, "needs an overlap"),
        ("sign", {"overlap": [0.5, 1]}, "below 1"),
        ("sign:0.2", {"overlap": 0}, "margin"),
        ("sign", {"overlap": 0, "objective": "errors"}, "that of a collision"),
        ("sign", {"overlap": 0, "planted": True}, "ignores the labels"),
        ("sign", {"overlap": 0, "solvers": "ramp"}, "one vector"),
        ("sign", {"overlap": 0, "solvers": lambda instance, seed, max_iterations: None}, "overlap, seed"),
    ],
)
def test_what_is_no_collision_is_refused_before_any_run(activation, options, words):
    with pytest.raises(bp.BinpercError, match=words):
        bp.sweep(activation, **SMALL | options, alpha=1, store="runs.db")
    assert not Path("runs.db").exists()


def test_the_rate_of_the_code():
    assert code_rate(np.array([0, 0.5, 0.8])) == pytest.approx([0, 0.1887, 0.5310], abs=1e-4)


@pytest.mark.parametrize(("gap", "window_from"), [(0.6, None), (0.4, 0.404), (0.01, "above the attack"), (None, None)])
def test_the_window_is_green_only_above_the_gap(gap, window_from, monkeypatch, capsys):
    def barrier(activation, overlap):
        if gap is None:
            raise bp.ConvergenceError("out of reach")
        return dataclasses.replace(bp.capacity(activation), value=gap, error=0.01 * gap, clones=22)

    drawn = []
    monkeypatch.setattr(thresholds, "collision_barrier", barrier)
    monkeypatch.setattr(study, "save_figure", lambda figure, _: drawn.append(figure.axes[0]))
    command = "study square-wave:0.3 --collisions --overlap 0,0.8 --n 61 --samples 2 --max-iterations 20 --workers 0"
    assert main([*command.split(), "--json"]) == 0
    far, near = json.loads(capsys.readouterr().out)["collisions"]
    assert (far["unbroken_from"], far["window_from"], far["existence"]) == (None, None, pytest.approx(2))
    runs = bp.load_runs("study/runs.db")
    assert runs["alpha"][runs["solved"]].max() <= near["unbroken_from"] < 0.4
    window_from = near["unbroken_from"] if window_from == "above the attack" else window_from
    assert (near["window_from"], near["window_to"]) == pytest.approx((window_from, window_from and near["code_rate"]))
    shades = {shade.get_label().partition(":")[0].partition(",")[0]: shade for shade in drawn[0].collections}
    assert "not broken by this attack" in shades
    assert ("the window" in shades) == (window_from is not None)
    if window_from is not None:
        (outline,) = shades["the window"].get_paths()
        assert outline.contains_point((0.795, window_from + 0.01))
        assert not outline.contains_point((0.795, window_from - 0.01))
