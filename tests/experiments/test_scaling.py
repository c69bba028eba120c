"""Finite-size scaling, on made-up runs whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import binperc as bp
from binperc.cli.main import main
from binperc.experiments.scaling import Scaling, Transition
from tests.experiments.made_up_runs import CROSSING, SCALE, SHAPES, scaling

SIZES = (60, 250, 1000, 4000, 16000)


def made_up(seed=1, law="logistic", **options):
    return scaling(np.random.default_rng(seed), SHAPES[law], **{"seeds": 300, "step": 1, "coupled": True} | options)


def test_the_intervals_cover_the_limit_and_the_widths_exponent():
    """benchmarks/intervals.py has many more cases."""
    laws = 10 * list(SHAPES)
    runs = [made_up(k, law, seeds=20, step=0.4, width_exponent=0.7).assign(solver=k) for k, law in enumerate(laws)]
    fits = bp.size_trend(pd.concat(runs))
    assert ((fits["low"] < CROSSING) & (fits["high"] > CROSSING)).mean() >= 0.9
    assert ((fits["width_exponent_low"] < 0.7) & (fits["width_exponent_high"] > 0.7)).mean() >= 0.9
    assert (fits["high"] - fits["low"]).mean() < 1.3 * 2 * 1.96 * fits["limit"].std()


@pytest.mark.parametrize("law", ["logistic", "early tail"])
@pytest.mark.parametrize("rising", [False, True])
def test_the_centre_and_the_width_are_the_laws(law, rising):
    runs = made_up(law=law, seeds=2000)
    if rising:
        runs = runs.assign(alpha=2 * CROSSING - runs["alpha"], labels="planted")
    (fit,) = bp.size_trend(runs).itertuples()
    assert fit.crossing == ("rising" if rising else "falling")
    assert abs(fit.limit + fit.slope / 125**0.5 - CROSSING) == pytest.approx(0.05, abs=0.002)
    quartiles = 2 * SCALE * np.ptp(SHAPES[law].ppf([0.25, 0.75]))
    assert fit.width * 500**-fit.width_exponent == pytest.approx(quartiles / 2, rel=0.05)


def test_the_derivatives_are_those_of_the_logits():
    random = np.random.default_rng(0)
    model = Scaling([Transition(n, np.linspace(0, 1, 5), random.integers(2, size=(6, 5)) * 1.0, 0.5) for n in SIZES])
    values = random.normal(0, 0.3, len(model._stiffness))
    by_differences = [model._logits(values + d)[0] - model._logits(values - d)[0] for d in 1e-6 * np.eye(len(values))]
    assert pytest.approx(np.array(by_differences) / 2e-6, rel=1e-5, abs=1e-6) == model._logits(values)[1].T


def test_the_limit_depends_on_the_exponent_and_a_wrong_one_can_be_rejected():
    few = bp.size_trend(made_up(seeds=20), exponent=[1 / 3, 0.5, 1])
    assert few["limit"].is_monotonic_increasing
    assert few.loc[1, ["limit_if_third", "limit_if_one"]].tolist() == pytest.approx(few["limit"][[0, 2]].tolist())
    half, one = bp.size_trend(made_up(exponent=1, sizes=SIZES), exponent=[0.5, 1]).itertuples()
    assert (half.supported, half.note, np.isnan(half.limit)) == (False, "the points don't lie on a line in 1/√N", True)
    assert one.low < CROSSING < one.high
    assert np.isnan(one.limit_if_third)


def test_a_free_exponent_is_found_or_refused():
    (fit,) = bp.size_trend(made_up(exponent=0.7, sizes=SIZES), exponent="free").itertuples()
    assert 0.5 < fit.exponent_low < 0.7 < fit.exponent_high < 0.9
    assert fit.low < CROSSING < fit.high
    for seed in range(3):
        (fit,) = bp.size_trend(made_up(seed, seeds=10), exponent="free").itertuples()
        assert (fit.supported, np.isnan(fit.limit), "assume an exponent" in fit.note) == (False, True, True)


def test_widths_that_follow_no_power_or_are_not_resolved():
    runs = pd.concat([made_up(sizes=(125, 1000)), made_up(sizes=(500,), width_exponent=-0.2)])
    assert "follow no power" in bp.size_trend(runs)["note"].item()
    (fit,) = bp.size_trend(made_up(seeds=10, step=30)).itertuples()
    assert fit.low < CROSSING < fit.high
    assert (np.isnan(fit.width_exponent), "not resolved" in fit.width_note) == (True, True)


@pytest.mark.parametrize("exponent", [0, -1, 10, np.nan, "fre", [], None])
def test_a_bad_exponent_is_refused(exponent):
    with pytest.raises(bp.InputError, match="exponent"):
        bp.size_trend(made_up(seeds=5), exponent=exponent)


def test_the_curves_collapse():
    runs = made_up(seeds=1000, width_exponent=0.8)
    _, collapse, limits = bp.plot_runs(runs, "collapse.png", kind="collapse").axes
    x, rate = np.hstack([line.get_xydata().T for line in collapse.lines if line.get_label().startswith("N =")])
    assert (len(x), rate) == (44, pytest.approx(1 / (1 + 9**x), abs=0.05))
    assert dict(limits.lines[0].get_xydata())[0.5] == pytest.approx(CROSSING, abs=0.002)
    own = Figure().subplots()
    bp.plot_runs(runs[runs["n"] < 500], kind="collapse", ax=own)
    assert "no collapse: it needs three sizes" in own.get_legend().get_texts()[0].get_text()


def test_the_command_takes_an_exponent(capsys):
    bp.sweep("sign", n=21, alpha=0.3, samples=2, store="runs.db", workers=0)
    assert main(["plot", "runs.db", "--kind=size", "--exponent=1/3", "--no-thresholds", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["summary"][0]["exponent"] == 1 / 3
    assert main(["plot", "runs.db", "--exponent=free"]) == 2
    assert "'size' or 'collapse'" in capsys.readouterr().err
