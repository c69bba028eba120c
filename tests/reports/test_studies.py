import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.reports import thresholds
from binperc.reports.studies import study

SMALL = "--n 41 --samples 2 --max-iterations 20 --workers 0"


def printed_json(capsys, command):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def quick_gap(monkeypatch):
    """The real one takes seconds, and has its own tests."""
    monkeypatch.setattr(
        thresholds, "collision_gap", lambda act, overlap: bp.overlap_gap(act, clones=4, method="annealed")
    )


def test_the_study_of_an_objective_resumes(capsys):
    found = printed_json(capsys, f"study symmetric:0.5 --objective margin {SMALL}")
    runs = bp.load_runs("study/runs.db")
    assert [row["mean"] for row in found["scores"]] == pytest.approx(runs.groupby("alpha")["margin"].mean().tolist())
    for row in found["theory"][::4]:
        assert bp.capacity(bp.Symmetric(0.5 - row["value"])).value == pytest.approx(row["alpha"])
    assert all(Path(file).stat().st_size for file in found["saved"])
    assert main(f"study symmetric:0.5 --objective margin --alpha {runs['alpha'][0]} {SMALL}".split()) == 0
    assert f"{found['scores'][0]['mean']:.4f}" in capsys.readouterr().out
    assert bp.load_runs("study/runs.db").equals(runs)


def test_the_study_of_noise(capsys):
    found = printed_json(capsys, f"study sign --noise 0.05 --alpha 1 {SMALL}")
    assert [row["value"] for row in found["thresholds"]] == pytest.approx([1.835011, 2.198451], abs=1e-6)
    errors = [row["value"] for row in found["theory"] if row["score"] == "generalization_error"]
    assert errors == [bp.generalization_error("sign", alpha=1, noise=0.05).value] * 2
    assert set(pd.read_csv("study/runs.csv")["noise"]) == {found["noise"]} == {0.05}


def test_the_study_of_collisions_has_a_window_only_below_the_rate(quick_gap, capsys):
    command = f"study square-wave:0.3 --collisions --overlap 0,0.8 {SMALL}"
    far, near = printed_json(capsys, command)["collisions"]
    runs = bp.load_runs("study/runs.db")
    assert (far["code_rate"], far["window_to"], far["existence"]) == (0, None, pytest.approx(2))
    assert runs["alpha"][runs["solved"]].max() <= near["window_from"] < near["window_to"] == near["code_rate"]
    assert main(command.split()) == 0
    assert "no proof of security" in capsys.readouterr().out
    marks = [line.get_label() for line in bp.plot_runs(runs[runs["overlap"] == 0]).axes[0].lines]
    assert [name[:13] for name in marks[1:]] == ["no collision ", "collision gap"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("sign --objective errors --collisions", "one question"),
        ("sign --objective margin --noise 0.1", "one question"),
        ("sign --noise 0.5", "below 0.5"),
        ("sign --overlap 0.5", "--collisions"),
        ("sign --alpha 0.5", "--alpha"),
        ("sign:0.1 --collisions", "margin"),
        ("sign --collisions --overlap 1", "below 1"),
        ("sign --objective error", "did you mean"),
        ("sign --alphabet -1,0,1 --collisions", "only for weights ±1"),
        ("sign --alphabet 0,1 --solver sbpi", "only for weights ±1"),
        ("symmetric:1 --alphabet -1,0,1", "norm"),
        ("sign --alphabet 0,1 --alphabet -1,1 --objective errors", "only the usual study"),
        ("sign --alphabet 0,1 --alphabet -1,1 --only capacity", "leave --only out"),
        ("sign --prior 0.3,0.7 --objective errors", "no teacher"),
        ("sign --collisions --solver cooling --solver cooling:precision=float", "one attack"),
        ("sign --device gpu --solver sbpi", "int8"),
    ],
)
def test_a_study_refuses_before_it_writes(options, words, capsys):
    assert main(f"study {options} {SMALL}".split()) == 2
    assert words in capsys.readouterr().err
    assert not Path("study").exists()


def test_thresholds_take_noise():
    keys = ["capacity", "teacher_threshold", "annealed_teacher_threshold", "planted_overlap_gap", "recovery_threshold"]
    table = bp.thresholds("sign", noise=0.05, only=keys)
    assert table["value"].tolist() == pytest.approx([0.833079, 1.835011, math.nan, math.nan, 2.198451], nan_ok=True)
    along = bp.thresholds("square-wave", over=[1.5], noise=0.05, only="teacher_threshold")
    assert along["value"].tolist() == [bp.teacher_threshold("square-wave:1.5", noise=0.05).value]
    assert "noise 0.05" in bp.plot_thresholds(along).get_suptitle()


def test_rows_at_an_alpha_and_an_overlap(capsys):
    expected = {
        "minimum_errors": bp.minimum_errors("sign", alpha=2),
        "gibbs_generalization_error": bp.generalization_error("sign", alpha=2, noise=0.05, student="gibbs"),
        "optimal_generalization_error": bp.generalization_error("sign", alpha=2, noise=0.05, optimal=True),
        "collision_threshold": bp.collision_threshold("sign", overlap=0),
    }
    found = printed_json(capsys, f"thresholds sign --alpha 2 --noise 0.05 --overlap 0 --only {','.join(expected)}")
    assert {row["key"]: row["value"] for row in found["thresholds"]} == {k: v.value for k, v in expected.items()}
    with pytest.raises(bp.InputError, match="only if overlap is given"):
        bp.thresholds("sign", only="collision_gap")
    with pytest.raises(bp.InputError, match="one activation"):
        bp.thresholds("symmetric", over=[1], alpha=1)


def test_the_usual_study_names_its_regions_and_says_how_close_the_solvers_get(quick_limit, monkeypatch):
    figures = []
    monkeypatch.setattr(study, "save_figure", lambda figure, _: figures.append(figure))
    assert main(["study", "square-wave:1.5", "--n=61", "--samples=2", "--max-iterations=30", "--workers=0"]) == 0
    storage, planted = figures[0].axes
    assert [" ".join(text.get_text().split()) for text in storage.texts] == ["easy", "hard", "no solutions"]
    assert "easy for AMP" in [" ".join(text.get_text().split()) for text in planted.texts]
    borders = [line.get_xdata()[0] for line in storage.lines if line.get_label().startswith(("capa", "algo"))]
    assert sorted(borders) == pytest.approx([0.8 * 0.997335, 0.997335])
    assert "% of the limit" in storage.get_legend().get_texts()[0].get_text()
    runs = pd.read_csv("study/runs.csv")
    assert set(runs.groupby(["labels", "solver", "alpha"]).size()) == {2, 4}
    assert not runs["key"].duplicated().any()


def test_seeds_that_ran_on_one_slope_only_do_not_count_for_the_other():
    seeds_at = {0.6: 3, 0.9: 3, 2.0: 3, 2.3: 8, 3.0: 8}
    rows = [(alpha, seed, alpha in (0.6, 3.0)) for alpha, seeds in seeds_at.items() for seed in range(seeds)]
    runs = pd.DataFrame(rows, columns=["alpha", "seed", "solved"]).assign(labels="planted", solver="a", n=100)
    runs.loc[(runs["alpha"] == 2.3) & (runs["seed"] == 0), "solved"] = True
    falling, rising = bp.half_success(runs).itertuples()
    assert (falling.alpha_half, "too few seeds" in falling.note) == (pytest.approx(0.75), True)
    assert 2.3 < rising.alpha_half < 3


def hebb(instance, *, seed, max_iterations):
    return {"weights": np.where(instance.labels @ instance.patterns > 0, 1, -1), "iterations": 1, "effort": instance.p}


def gives_up(instance, *, seed, max_iterations):
    return None


def test_a_study_in_python_takes_solvers_and_writes_nothing():
    solvers = {"mine": hebb, "default": None, "idle": gives_up}
    options = {"n": 81, "samples": 3, "max_iterations": 20, "solvers": solvers, "workers": 0}
    result = bp.study("sign:0.1", only="capacity", **options)
    assert not list(Path().iterdir())
    assert result.thresholds.set_index("key")["value"].to_dict() == {"capacity": bp.capacity("sign:0.1").value}
    edges = result.tables["reach"].set_index("solver")["alpha_half"]
    assert edges["mine"] < edges["default"] / 2
    assert math.isnan(edges["idle"])
    assert "idle has no edge in reach" in repr(result)
    assert result.runs.query("solver == 'mine'").eval("effort == p").all()
    assert {text.get_text().partition(":")[0] for text in result.figure.axes[0].get_legend().get_texts()} > set(solvers)
    again = bp.study("sign:0.1", only="capacity", out="kept", **options)
    assert set(again.runs["key"]) == set(result.runs["key"]) == set(bp.load_runs("kept/runs.db")["key"])


def test_a_study_of_another_alphabet_calls_no_region_of_storage_easy():
    result = bp.study("sign", alphabet=[-1, 0, 1], n=61, samples=2, max_iterations=20, solvers="cooling", workers=0)
    values = result.thresholds.set_index("key")["value"]
    assert values[["capacity", "recovery_threshold"]].tolist() == pytest.approx([1.174482, 2.797973], abs=1e-6)
    assert values.notna().all()
    assert set(result.runs["alphabet"]) == {(-1, 0, 1)}
    storage, _ = result.figure.axes
    assert not any("easy" in text.get_text() for text in [*storage.texts, *storage.get_legend().get_texts()])


def test_a_study_of_several_alphabets(capsys):
    found = printed_json(capsys, f"study sign --alphabet 0,1 --alphabet 1,-1 --alphabet -1,0,1 {SMALL}")
    table, runs = pd.DataFrame(found["alphabets"]), bp.load_runs("study/runs.db")
    assert table["capacity"].tolist() == pytest.approx([0.589738, 0.833079, 1.174482], abs=1e-6)
    assert table["bits"].tolist() == pytest.approx([1, 1, math.log2(3)])
    assert table["alpha_half"][1] == bp.half_success(runs[runs["alphabet"].isna()])["alpha_half"].item()
    assert "alphabet" not in found


def test_a_study_under_conditioned_planting(capsys):
    only = "--only teacher_threshold,recovery_threshold --solver cooling"
    found = printed_json(capsys, f"study symmetric:1 --planting conditioned {only} {SMALL}")
    assert [row["value"] for row in found["thresholds"]] == pytest.approx([1.81587550, 2.23097223])
    runs = bp.load_runs("study/runs.db")
    assert (runs["planting"] == "conditioned").equals(runs["labels"] == "planted")
    assert runs.query("labels == 'planted' and solved and alpha > 2.3")["teacher_overlap"].abs().max() == 1
