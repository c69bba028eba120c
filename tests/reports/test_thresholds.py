import dataclasses
import json
import math
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import erf

import binperc as bp
from binperc.cli.main import main
from binperc.reports import thresholds as catalogue
from binperc.reports import workers

QUICK = ["capacity", "teacher_threshold", "recovery_threshold"]


def window(centre):
    return bp.Steps([centre - 1, centre + 1], last=-1)


def printed_json(capsys, arguments):
    assert main([*arguments.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def regions(axes):
    return {text.get_text() for text in axes.texts}


def made_up_runs(crossings, **columns):
    """Solved below the α given for each activation, on a grid on which that is a midpoint."""
    return pd.DataFrame(
        {"activation": name, "n": 100, "alpha": half + step, "seed": seed, "solved": step < 0, "solver": "mine"}
        | {"labels": "positive"}
        | columns
        for name, half in crossings.items()
        for step in (-0.1, 0.1)
        for seed in range(5)
    )


def test_the_whole_table_ends_with_the_limit(quick_limit):
    table = bp.thresholds("symmetric:1", clones=2).set_index("key")
    assert table.index[-4:].tolist() == [
        *(f"lifted_gap_{level}" for level in (3, 4, 5)),
        "algorithmic_limit",
    ]
    assert table.loc["capacity", "value"] == bp.capacity("symmetric:1").value
    assert table["value"].iloc[-1] == 0.8 * bp.capacity("symmetric:1")
    assert quick_limit == ["symmetric:kappa=1"]
    assert table.loc[["capacity", "teacher_threshold"], "labels"].tolist() == ["positive", "planted"]
    assert math.isnan(table.loc["lifted_capacity_2_partial", "value"])
    assert "for the sign activation" in table.loc["lifted_capacity_2_partial", "reason"]


def test_a_level_that_fails_leaves_those_below_and_is_climbed_once(monkeypatch):
    climbs = []

    def levels(_):
        climbs.append(1)
        yield dataclasses.replace(bp.capacity("sign"), level=3)
        raise bp.ConvergenceError("too high")

    monkeypatch.setattr(catalogue, "lifted_levels", levels)
    table = bp.thresholds("sign", only="lifted_gap_3", level=5)
    assert table["value"].notna().tolist() == [True, False, False]
    assert (table["reason"].tolist()[1:], climbs) == (["too high"] * 2, [1])


@pytest.mark.parametrize(
    ("activation", "options", "words"),
    [
        ("sign", {"only": ["capasity"]}, "did you mean 'capacity'"),
        ("sign", {"only": []}, "only is empty"),
        ("sign", {"only": 3}, "unknown threshold"),
        ("sign", {"only": "lifted_gap_2"}, "lifted_capacity"),
        ("sign", {"over": []}, "from 1 to"),
        ("sign", {"over": [1, math.nan]}, "finite"),
        ("sign", {"over": "1,2"}, "real numbers"),
        ("sign", {"over": [1], "labels": "some"}, "unknown labels"),
        ("sgin", {"over": [1]}, "did you mean 'sign'"),
        ("symmetric", {"over": [-1, 0]}, "greater than 0"),
        ("truncated-square-wave:k=2", {"over": [1]}, "several parameters"),
        (window, {}, "give over"),
        (lambda x: x, {"over": [1]}, "must be a spec"),
        (3, {"over": [1]}, "a family is"),
    ],
)
def test_bad_input(activation, options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.thresholds(activation, **options)


def test_a_lambda_runs_on_workers_and_a_refused_point_leaves_a_gap():
    here, steps = os.getpid(), []
    table = bp.thresholds(
        lambda width: bp.Symmetric(1 / width) if os.getpid() == here else None,
        over=[2, 0, 1, -1, 0.1],
        only="annealed_capacity",
        workers=2,
        progress=lambda *step: steps.append(step),
    )
    assert table["parameter"].tolist() == [2, 0, 1, -1, 0.1]
    exact = [-math.log(2) / math.log(erf(kappa / math.sqrt(2))) for kappa in (0.5, 1)]
    assert table["value"].tolist() == pytest.approx([exact[0], math.nan, exact[1], math.nan, math.nan], nan_ok=True)
    for row, words in (1, "ZeroDivisionError"), (3, "greater than 0"), (4, "out of the theory's range"):
        assert words in table["reason"][row]
    assert steps == [(done, 3) for done in range(4)]


def test_a_dead_worker_leaves_a_reason(monkeypatch):
    monkeypatch.setattr(workers, "_rows", lambda *_: os._exit(1))
    table = bp.thresholds("sign", over=[0], only="capacity", workers=1)
    assert "worker process died" in table["reason"][0]


@pytest.mark.parametrize(
    ("family", "options", "member"),
    [
        ("Square Wave", {}, "square-wave:delta=2"),
        ("symmetric:1", {}, "symmetric:kappa=2"),
        (bp.Sign, {}, "sign:kappa=2"),
        ("truncated-square-wave:k=1", {"parameter": "gamma"}, "truncated-square-wave:k=1,gamma=2"),
        (bp.Steps([0, 1]), {"parameter": "edge2"}, "steps:0,2"),
        (lambda count: bp.Steps(range(count)), {}, "steps:0,1"),
    ],
)
def test_kinds_of_family(family, options, member):
    assert bp.thresholds(family, over=[2], only="annealed_capacity", **options)["activation"].tolist() == [member]


def test_any_failure_of_one_threshold_is_a_row(monkeypatch, capsys):
    monkeypatch.setattr(catalogue, "overlap_gap", lambda *_, **__: min([]))
    rows = printed_json(capsys, "thresholds symmetric:0.1 --only planted_overlap_gap --only capacity")["thresholds"]
    assert [row["value"] is None for row in rows] == [False, True]
    assert rows[1]["reason"].startswith("ValueError")


def test_a_narrow_window_gives_a_number_or_a_reason_in_every_row(capsys):
    only = "--only capacity,planted_overlap_gap"
    rows = printed_json(capsys, f"thresholds symmetric:0.1 {only}")["thresholds"]
    assert rows[0]["value"] == pytest.approx(-math.log(2) / math.log(erf(0.1 / math.sqrt(2))))
    assert all(row["reason"] and "Error" not in row["reason"] for row in rows)


def test_a_scan_through_a_narrow_window_and_a_refused_one(capsys):
    scan = "thresholds symmetric --scan kappa=0,0.1,1 --only capacity,planted_overlap_gap --workers 0"
    found = printed_json(capsys, scan)
    assert [point["activation"] for point in found["points"]] == [None, "symmetric:kappa=0.1", "symmetric:kappa=1"]
    table = pd.read_csv(found["saved"][0])
    values = table.pivot(index="parameter", columns="key", values="value")
    assert values["capacity"].notna().tolist() == [False, True, True]
    assert values["planted_overlap_gap"][1] == pytest.approx(found["points"][2]["thresholds"][1]["value"])
    assert "greater than 0" in table["reason"][0]
    assert Path("scan/phase-diagram.png").stat().st_size > 10_000


def test_a_scan_saves_the_table_of_the_call_even_with_noise_and_a_refused_point():
    command = "thresholds symmetric --scan kappa=0,1 --noise 0.05 --only capacity,teacher_threshold --workers 0"
    assert main(command.split()) == 0
    saved = pd.read_csv("scan/thresholds.csv")
    table = bp.thresholds("symmetric", over=[0, 1], noise=0.05, only=["capacity", "teacher_threshold"], workers=0)
    assert saved.columns.tolist() == table.columns.tolist()
    assert saved["value"].tolist() == pytest.approx(table["value"].tolist(), nan_ok=True)
    assert "noise 0.05" in bp.plot_thresholds(saved).get_suptitle()


def test_with_an_alphabet_each_row_has_it_or_the_one_refusal():
    weights = {"alphabet": [1, 0, -1], "norm": 0.5}
    table = bp.thresholds("sign", alpha=1, overlap=0.5, **weights).set_index("key")
    taken = table["value"].notna()
    assert {key for key in table.index[taken] if "generalization" not in key} == {
        *QUICK,
        "annealed_capacity",
        "weak_recovery_threshold",
    }
    assert table["value"]["capacity"] == bp.capacity("sign", **weights)
    assert table["value"]["generalization_error"] == bp.generalization_error("sign", alpha=1, **weights)
    assert table["reason"][~taken].str.contains("only for weights ±1").all()
    assert (set(table["alphabet"]), set(table["norm"])) == ({(-1, 0, 1)}, {0.5})


def test_a_prior_and_a_planting_are_the_teachers_alone_and_never_dropped():
    for option in {"prior": [0.3, 0.7]}, {"planting": "conditioned"}:
        table = bp.thresholds("symmetric:1", only=[*QUICK, "planted_overlap_gap"], **option).set_index("key")
        assert table["value"]["capacity"] == bp.capacity("symmetric:1")
        assert table["value"]["recovery_threshold"] == bp.recovery_threshold("symmetric:1", **option)
        assert math.isnan(table["value"]["planted_overlap_gap"])


def test_where_zero_solves_storage_the_planted_rows_stand(capsys):
    found = printed_json(capsys, "thresholds symmetric:1 --alphabet -1,0,1 --only capacity,teacher_threshold")
    capacity, teacher = found["thresholds"]
    assert (found["alphabet"], capacity["value"]) == ([-1, 0, 1], None)
    assert "--norm" in capacity["reason"]
    assert (teacher["value"], teacher["norm"]) == pytest.approx((2.4530801522, 2 / 3))


def test_a_diagram_of_an_alphabet_names_its_bound_and_calls_no_storage_easy():
    weights = {"alphabet": [-1, 0, 1], "norm": 0.625}
    table = bp.thresholds("symmetric", over=[0.8, 1], workers=0, **weights)
    assert table["mean_square"].dropna().tolist() == pytest.approx([0.625] * 6)
    table.to_csv("table.csv", index=False)
    runs = made_up_runs({"symmetric:kappa=1": 3.5}, alphabet=(-1.0, 0.0, 1.0), norm=0.625)
    for one in table, pd.read_csv("table.csv"):
        figure = bp.plot_thresholds(one, runs=runs)
        assert figure.get_suptitle().count("alphabet {-1, 0, 1}") == 1
        assert not any("easy" in text for text in regions(figure.axes[0]))
        assert "upper bound" in figure.axes[0].lines[0].get_label()
    with pytest.raises(bp.InputError, match="options differ"):
        bp.plot_thresholds(table, runs=made_up_runs({"symmetric:kappa=1": 1.5}))


def test_the_other_rows_are_printed_before_the_limit_is_computed(monkeypatch, capsys):
    seen = []
    monkeypatch.setattr(catalogue, "algorithmic_limit", lambda *_, **__: seen.append(capsys.readouterr().out) or 1 / 0)
    assert main(["thresholds", "sign", "--only", "algorithmic-limit,capacity"]) == 0
    assert "0.833079" in seen[0]


def test_a_study_saves_the_table_of_its_thresholds(quick_limit, capsys):
    found = printed_json(capsys, "study sign:0.5 --n 61 --samples 2 --max-iterations 20 --workers 0")
    table = pd.read_csv("study/thresholds.csv").set_index("key")
    assert table.columns.tolist() == bp.thresholds("sign", only="capacity").columns[1:].tolist()
    assert [row["key"] for row in found["thresholds"]] == table.index.tolist()
    assert table["value"]["algorithmic_limit"] == pytest.approx(0.8 * bp.capacity("sign:0.5"))
    assert {row["solver"] for row in found["reach"]} == {"default solver", "the paper's RAMP"}


def test_the_regions_lie_between_their_thresholds(quick_limit):
    table = bp.thresholds("symmetric", over=[1.2, 0.6, 0.9], only=[*QUICK, "algorithmic_limit"], workers=0)
    storage, planted = bp.plot_thresholds(table).axes
    assert (storage.get_title(), storage.get_xlabel()) == ("Storage, all labels +1", "κ")
    assert regions(storage) == {"easy", "hard", "no solutions"}
    assert "easy for AMP" in regions(planted)
    capacity = bp.capacity("symmetric:0.9")
    for share, which in (0.7, 0), (0.9, 1), (1.1, 2):
        inside = [area.get_paths()[0].contains_point((0.9, share * capacity)) for area in storage.collections]
        assert np.flatnonzero(inside).tolist() == [which]


def test_nothing_is_called_easy_without_the_limit():
    assert regions(bp.plot_thresholds(bp.thresholds("sign", only="capacity")).axes[0]) == {
        "solutions exist",
        "no solutions",
    }


def test_a_refused_point_breaks_the_lines_and_a_saved_table_draws_the_same():
    table = bp.thresholds(lambda x: bp.Symmetric(abs(x)), over=[-1, -0.5, 0, 0.5, 1], only="capacity")
    table.to_csv("table.csv", index=False)
    for one in table, pd.read_csv("table.csv"):
        axes = bp.plot_thresholds(one, "a.svg").axes[0]
        assert np.isnan(axes.lines[0].get_ydata()).tolist() == [False, False, True, False, False]
        assert len(axes.collections[0].get_paths()) == 2


def test_an_infinite_recovery_threshold_stays_off_the_scale():
    table = bp.thresholds("reversed-wedge", over=[0.5, math.sqrt(2 * math.log(2)), 2], only=QUICK)
    assert math.inf in table["value"].tolist()
    assert bp.plot_thresholds(table, "a.png").axes[1].get_ylim()[1] < 10


def test_measured_reach_is_placed_by_its_activation():
    table = bp.thresholds("symmetric", over=[0.5, 1], only="capacity")
    runs = made_up_runs({"symmetric:kappa=1": 1.5, "symmetric:kappa=0.7": 0.9, "sign": 0.7})
    figure = Figure()
    with pytest.warns(UserWarning, match="sign with positive labels are not of this diagram"):
        assert bp.plot_thresholds(table, runs=runs, ax=figure.add_subplot()) is figure
    assert figure.axes[0].containers[0].lines[0].get_xydata() == pytest.approx(np.array([[0.7, 0.9], [1, 1.5]]))
    with pytest.raises(bp.InputError, match="random labels, but the table"):
        bp.plot_thresholds(table, runs=made_up_runs({"symmetric:kappa=1": 1.5}, labels="random"))


def test_runs_are_not_placed_by_a_parameter_that_only_shares_a_name():
    table = bp.thresholds(lambda kappa: bp.Symmetric(2 * kappa), over=[0.25, 0.5], only="capacity")
    axes = bp.plot_thresholds(table, runs=made_up_runs({"symmetric:kappa=1": 1.5})).axes[0]
    assert axes.containers[0].lines[0].get_xdata().tolist() == [0.5]
    with pytest.raises(bp.InputError, match="the runs are of"):
        bp.plot_thresholds(table, runs=made_up_runs({"symmetric:kappa=0.7": 0.9}))


def test_a_diagram_refuses_what_it_cant_draw():
    table, other = (bp.thresholds(name, over=[1, 2], only="capacity") for name in ("symmetric", "u-function"))
    for arguments, options, words in [
        ([pd.concat([table, other])], {}, "mixes families"),
        ([table.drop(columns="key")], {}, "no column 'key'"),
        (["symmetric"], {}, "expected the table"),
        ([table, "a.txt"], {}, ".png"),
        ([table], {"ax": Figure()}, "matplotlib axes"),
    ]:
        with pytest.raises(bp.InputError, match=words):
            bp.plot_thresholds(*arguments, **options)
