import json
import math
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import binperc as bp
from binperc.cli.main import main
from binperc.experiments.scores import mean_scores
from binperc.model.verifier import margins
from binperc.reports.plots import analyse
from binperc.reports.predictions.margins import with_margin
from tests.experiments import solvers_for_tests as own

SMALL = {"n": 31, "alpha": [1.2, 2], "samples": 3, "max_iterations": 30, "workers": 0}


def legend(axes):
    return " ".join(text.get_text().replace("\n", " ") for text in axes.get_legend().get_texts())


def test_each_objective_is_a_series_that_the_verifier_scores():
    for objective in "satisfy", "margin", " Errors", "distance", "errors":
        bp.sweep("sign", **SMALL, objective=objective, solvers=[None, own.hebb], store="runs.db")
    runs = bp.load_runs("runs.db", weights=True)
    assert (len(runs), set(bp.success_rates(runs)["samples"])) == (4 * 2 * 6, {3})
    for run in runs.itertuples():
        verdict = bp.verify(bp.random_instance("sign", n=31, alpha=run.alpha, seed=run.seed), run.weights)
        assert (run.violations, run.margin, run.distance) == (verdict.violations, verdict.margin, verdict.distance)
    means = runs[runs["solver"] == "Cooling"].groupby("objective")[["violations", "distance"]].mean()
    assert means["violations"]["errors"] < means["violations"]["distance"]
    assert means["distance"]["distance"] < means["distance"]["errors"]


@pytest.mark.parametrize(
    ("options", "words"), [({"objective": "errors", "solvers": [None, "sbpi"]}, "SBPI"), ({"objective": "x"}, "margin")]
)
def test_what_cannot_be_served_is_refused_before_any_run(options, words):
    with pytest.raises(bp.BinpercError, match=words):
        bp.sweep("sign", **SMALL | options, store="runs.db")
    assert not Path("runs.db").exists()


def test_a_margin_that_the_clock_cut_short_is_a_time_out(monkeypatch):
    options = SMALL | {"alpha": 0.04, "samples": 8, "objective": "margin", "store": "runs.db"}
    bp.sweep("sign", **options | {"store": None, "samples": 1})  # loads the compiled loops
    ticks = iter(range(10**9))
    with monkeypatch.context() as patched:
        patched.setattr(time, "perf_counter", lambda: next(ticks))
        cut = bp.sweep("sign", **options, time_limit=12)
    assert cut["solved"].any()
    assert set(cut["status"]) == {"time-limit"}
    assert mean_scores(cut)["note"].tolist() == ["8 cut short by the time limit"]
    assert set(bp.sweep("sign", **options, retry_failed=True)["status"]) == {"solved"}


def test_the_mean_has_students_interval_and_owns_up_to_missing_scores():
    lost = [5, 6, 7, None]
    status = ["max-iterations"] * 3 + ["error"]
    runs = pd.DataFrame({"seed": range(4), "violations": lost, "status": status})
    (row,) = mean_scores(runs.assign(n=10, alpha=2.0, p=20, solved=False, objective="errors")).itertuples()
    shares = np.array(lost[:3]) / 20
    assert (row.samples, row.mean, row.errors) == (3, pytest.approx(0.3), 1)
    assert (row.low, row.high) == pytest.approx(stats.t.interval(0.95, 2, shares.mean(), stats.sem(shares)))
    assert row.note == "1 left out, with no weights to score"
    scattered = runs.assign(n=10, alpha=2.0, p=20, solved=False, objective="errors", violations=[0, 0, 0, 9])
    assert mean_scores(scattered)["low"].tolist() == [0]


@pytest.mark.parametrize(
    ("activation", "labels"),
    [
        ("sign", "random"),
        ("sign:0.3", "random"),
        ("symmetric:1", "positive"),
        ("symmetric:1", "random"),
        ("u-function:0.1", "positive"),
        ("square-wave:1.3", "random"),
        ("square-wave:1.3", "positive"),
        ("reversed-wedge:1", "random"),
        ("steps:-0.5,1,last=-1,margin=0.1", "random"),
        ("steps:0.9,1.6,period=2", "positive"),
    ],
)
@pytest.mark.parametrize("margin", [-0.08, 0.15])
def test_a_margin_allows_the_fields_that_deep(activation, labels, margin):
    instance = bp.random_instance(activation, n=9, alpha=60, labels=labels)
    weights = np.ones(9)
    allowed = with_margin(instance.activation, labels, margin).allows(instance.fields(weights), instance.labels)
    assert np.array_equal(allowed, margins(instance, weights) > margin)


@pytest.mark.parametrize(
    ("activation", "objective", "alpha", "expected"),
    [("sign", "errors", 1.5, 0.096), ("sign", "distance", 2, 0.261), ("symmetric:1", "margin", 0.5, 1 - 0.318639)],
)
def test_a_score_is_drawn_beside_its_theory(activation, objective, alpha, expected):
    runs = bp.sweep(activation, **SMALL | {"alpha": alpha}, objective=objective)
    axes = bp.plot_runs(runs).axes[0]
    (theory,) = [line for line in axes.lines if "replica prediction" in line.get_label()]
    assert theory.get_xydata().tolist() == [[alpha, pytest.approx(expected, abs=6e-4)]]
    score = runs["violations"] / runs["p"] if objective == "errors" else runs[objective]
    assert axes.containers[0].lines[0].get_ydata()[0] == pytest.approx(score.mean())
    assert bp.plot_runs(runs, kind="solved", thresholds=False).axes[0].get_ylabel() == "share of runs solved"


def test_a_theory_that_does_not_apply_leaves_a_note():
    runs = [bp.sweep("square-wave:1", **SMALL, objective="distance", planted=planted) for planted in (False, True)]
    storage, planted = bp.plot_runs(pd.concat(runs), algorithmic_limit=True).axes
    assert "the algorithmic limit is left out" in legend(storage)
    assert "is left out: ground_state is for the sign activation" in legend(storage)
    assert "theory of storage" in legend(planted)


def test_scores_along_a_parameter():
    runs = bp.sweep(["sign:0.5", "sign"], **SMALL | {"alpha": 2}, objective="distance")
    found = analyse(runs)
    assert found.figure.axes[0].get_xlabel() == "κ"
    expected = {kappa: bp.ground_state(bp.Sign(kappa), alpha=2).value for kappa in (0, 0.5)}
    assert dict(zip(found.theory["kappa"], found.theory["value"], strict=True)) == expected


def test_runs_without_an_objective_are_not_dropped_in_silence():
    plain, scored = (bp.sweep("sign", **SMALL, objective=name) for name in ("satisfy", "errors"))
    with pytest.warns(UserWarning, match="6 runs have no objective"):
        bp.plot_runs(pd.concat([plain, scored]), thresholds=False)
    with pytest.raises(bp.InputError, match="only sought solutions"):
        bp.plot_runs(plain, kind="score")


def test_the_commands(capsys):
    sweep = "sweep sign --n 31 --alpha 2 --samples 3 --max-iterations 30 --workers 0 --objective distance"
    assert main(f"{sweep} --json".split()) == 0
    (point,) = json.loads(capsys.readouterr().out)["summary"]
    assert point["mean"] == pytest.approx(bp.load_runs("runs.db")["distance"].mean())
    assert main(sweep.split()) == 0
    assert f"{point['mean']:.4f}" in capsys.readouterr().out
    assert main(["plot", "runs.db", "--json"]) == 0
    plotted = json.loads(capsys.readouterr().out)
    assert (plotted["kind"], plotted["saved"], plotted["points"]) == ("score", ["runs.png"], [point])
    assert math.isclose(plotted["theory"][0]["value"], 0.261, abs_tol=6e-4)
