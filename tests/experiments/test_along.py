"""Analyses along other parameters than α, on made-up runs whose crossings are known."""

import json
import math

import pandas as pd
import pytest
from matplotlib.figure import Figure

import binperc as bp
from binperc.cli.main import main


def made_up(rates, labels="random", **columns):
    """Twenty seeds for each activation, solved at its rate."""
    rows = [
        {"activation": str(bp.activation(one)), "seed": seed, "solved": seed < round(20 * rate), "iterations": 9}
        for one, rate in rates.items()
        for seed in range(20)
    ]
    return pd.DataFrame(rows).assign(**{"n": 100, "alpha": 0.5, "labels": labels, "solver": "mine"} | columns)


WINDOWS = made_up({"symmetric:0.3": 0, "symmetric:0.4": 0.25, "symmetric:0.6": 1}, "positive")


def crossings(runs, along):
    found = bp.half_success(runs, along=along)
    return list(
        zip(found["activation"], found["crossing"], found.filter(like="_half").iloc[:, 0].round(6), strict=True)
    )


@pytest.mark.parametrize(
    ("rates", "along", "expected"),
    [
        ({"sign:1": 0.2, "sign": 0.8, "sign:-1": 1}, "κ", [("sign", "falling", 0.5)]),
        ({"square-wave:2": 0.4, "square-wave:10": 0.8}, "Delta", [("square-wave", "rising", 4)]),
        ({"steps:0,1": 0.8, "steps:0,1,margin=0.2": 0.2}, "margin", [("steps:0,1", "falling", 0.1)]),
        ({"steps:0,1": 0.2, "steps:0,2": 0.8}, "edge2", [("steps:0,edge2", "rising", 1.5)]),
        (
            {"steps:-2,-1": 0, "steps:-1,0": 1, "steps:0,1": 0.8, "steps:1,2": 0.2},
            "edge1",
            [("steps:edge1,edge2", "rising", -1.5), ("steps:edge1,edge2", "falling", 0.5)],
        ),
        ({"sign": 1, "sign:1": 0.45, "sign:2": 0.55, "sign:3": 0}, "kappa", [("sign", "falling", 1.5)]),
        (
            {f"truncated-square-wave:k={k},gamma={k + step}": 1 - step for k in (1, 2) for step in (0, 1)},
            "gamma",
            [("truncated-square-wave:k=1", "falling", 1.5), ("truncated-square-wave:k=2", "falling", 2.5)],
        ),
    ],
)
def test_a_row_for_each_crossing(rates, along, expected):
    assert crossings(made_up(rates), along) == expected


def test_each_alpha_and_size_has_its_own_row():
    later = made_up({"symmetric:0.4": 0.2, "symmetric:0.6": 0.8}, "positive", alpha=0.6)
    found = bp.half_success(pd.concat([WINDOWS, later, later.assign(n=200)]), along="kappa")
    assert found["kappa_half"].tolist() == pytest.approx([0.4 + 0.2 / 3, 0.5, 0.5])
    assert ((found["low"] < found["kappa_half"]) & (found["kappa_half"] < found["high"])).all()
    sizes = pd.concat([made_up({"sign": 0.8}, n=100), made_up({"sign": 0.2}, n=300)])
    assert crossings(sizes, "n") == [("sign", "falling", 200)]
    assert bp.plot_runs(sizes, thresholds=False).axes[0].get_xlabel() == "N"


@pytest.mark.parametrize(("rates", "advice"), [((0, 0.3), "larger κ"), ((0.3, 0), "smaller κ"), ((1, 1), "widen")])
def test_without_a_crossing_it_says_where_to_look(rates, advice):
    (row,) = bp.half_success(made_up(dict(zip(("sign", "sign:1"), rates, strict=True))), along="kappa").itertuples()
    assert math.isnan(row.kappa_half)
    assert advice in row.note


def test_a_parameter_that_runs_lack():
    with pytest.raises(bp.InputError, match="choose from kappa, alpha, n"):
        bp.half_success(WINDOWS, along="overlap")
    with pytest.warns(UserWarning, match="20 runs have no kappa.*square-wave"):
        assert len(bp.half_success(pd.concat([WINDOWS, made_up({"square-wave:1": 1})]), along="kappa")) == 1


def test_the_picture_finds_the_parameter_and_marks_its_critical_value():
    (axes,) = bp.plot_runs(WINDOWS).axes
    assert (axes.get_xlabel(), axes.get_title()) == ("κ", "symmetric, storage, positive labels, α = 0.5")
    assert axes.lines[0].get_xydata().tolist() == [[0.3, 0], [0.4, 0.25], [0.6, 1]]
    assert [line.get_label() for line in axes.lines if "capacity" in line.get_label()] == ["capacity: 0.3186"]
    both = made_up({"steps:0,1": 1, "steps:0,2": 0, "steps:1,2": 0})
    assert "set along to edge1 or edge2" in bp.plot_runs(both, thresholds=False).get_suptitle()


@pytest.mark.parametrize("kind", ["solved", "time", "size"])
def test_every_kind_draws_on_given_axes(kind):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert bp.plot_runs(WINDOWS, kind=kind, thresholds=False, ax=right) is figure
    assert (bool(left.lines), bool(right.lines), figure.get_suptitle()) == (False, True, "")
    assert "κ" in right.get_xlabel() + right.get_ylabel()
    with pytest.raises(bp.InputError, match="need 3 panels"):
        bp.plot_runs(WINDOWS, kind=kind, along="alpha", ax=[left, right])


def test_the_algorithmic_limit_when_asked(capsys):
    bp.sweep("sign", n=21, alpha=[0.5, 1], samples=2, max_iterations=20, workers=0, store="runs.db")
    labels = [line.get_label() for line in bp.plot_runs(bp.load_runs("runs.db"), algorithmic_limit=True).axes[0].lines]
    assert "algorithmic limit: 0.7624" in labels
    assert main(["plot", "runs.db", "--algorithmic-limit", "--no-thresholds"]) == 2
    assert "one of the thresholds" in capsys.readouterr().err


def test_the_command(capsys):
    bp.sweep(["sign:-2", "sign:2"], n=21, alpha=0.5, samples=2, max_iterations=20, workers=0, store="runs.db")
    assert main(["plot", "runs.db", "--along", "kappa", "--no-thresholds", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)["summary"]
    assert (row["kappa_half"], row["low"]) == (0, None)
