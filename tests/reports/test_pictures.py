"""What the pictures show, read from their artists and their pixels."""

import io
import itertools
import math

import matplotlib
import matplotlib.image
import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.path import Path

import binperc as bp
from binperc.cli.main import main
from binperc.experiments.adaptive import around_the_edge
from binperc.figures.charts import Panel
from binperc.figures.reach import Mark, reach_figure
from binperc.figures.style import COLOURS
from binperc.reports import thresholds
from binperc.reports.figure_data import FigureData
from binperc.reports.plots import analyse
from binperc.reports.studies import reach, study

SMALL_STUDY = "--n 41 --samples 2 --max-iterations 20 --workers 0"


def made_up(rates, **columns):
    """Twenty seeds at each α, solved at its rate."""
    rows = [(alpha, seed, seed < round(20 * rate)) for alpha, rate in rates.items() for seed in range(20)]
    usual = {"activation": "sign", "labels": "random", "solver": "mine", "n": 100, "iterations": 9.0, "seconds": 0.5}
    return pd.DataFrame(rows, columns=["alpha", "seed", "solved"]).assign(**usual | columns)


def legend(axes):
    return " | ".join(" ".join(text.get_text().split()) for text in axes.get_legend().get_texts())


def line_of(axes, words):
    (line,) = (line for line in axes.lines if line.get_label().startswith(words))
    return line


def joined(line):
    """The stretches of x across which it is drawn."""
    return [(a[0], b[0]) for a, b in itertools.pairwise(line.get_xydata()) if np.isfinite([a, b]).all()]


def arrows(axes):
    """(x, y, 1 if it points up, or −1)."""
    return [
        (x, y, np.sign(line.get_marker().vertices[:, 1].sum()))
        for line in axes.lines
        if isinstance(line.get_marker(), Path)
        for x, y in line.get_xydata()
    ]


def pixels(figure):
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    picture.seek(0)
    return matplotlib.image.imread(picture)[..., :3]


def study_figure(runs, **marks):
    marks = {key: Mark(key, value, "") for key, value in marks.items()}
    return reach_figure(bp.success_rates(runs), bp.half_success(runs), marks, marks, "")


@pytest.fixture
def studied(monkeypatch):
    figures = []
    monkeypatch.setattr(study, "save_figure", lambda figure, _: figures.append(figure))
    return figures


@pytest.mark.parametrize(
    ("alphas", "gaps"),
    [
        ([0.3, 0.5, 0.7, 0.9], []),
        ([0.3, 0.4, 0.6], []),
        ([0.1, 0.2, 0.4, 0.8, 1.6, 3.2], []),
        ([0.3, 0.4, 2], [(0.4, 2)]),
        ([0.5, 0.6, 0.7, 2, 2.1], [(0.7, 2)]),
        ([0.3, 0.35, 1, 2, 2.05], [(0.35, 1), (1, 2)]),
    ],
)
@pytest.mark.parametrize("kind", ["solved", "time", "score"])
def test_no_line_crosses_a_gap_in_the_runs(alphas, gaps, kind):
    runs = made_up(dict.fromkeys(alphas, 1), objective="margin", margin=0.1)
    line = line_of(bp.plot_runs(runs, kind=kind, thresholds=False).axes[0], "mine")
    assert joined(line) == [pair for pair in itertools.pairwise(alphas) if pair not in gaps]


def test_a_study_draws_nothing_across_a_phase_in_which_nothing_ran():
    runs = made_up({0.63: 1, 0.75: 1, 0.9: 0.1, 1.93: 0, 2.62: 0.9, 3.41: 1}, labels="planted")
    (axes,) = study_figure(runs, teacher_threshold=1.0, recovery_threshold=2.27).axes
    assert joined(line_of(axes, "mine")) == [(0.63, 0.75), (0.75, 0.9)]
    assert {x for line in axes.lines if line.get_color() == COLOURS[0] for x in line.get_xdata() if x > 0} == {
        *runs["alpha"]
    }


def test_runs_go_further_out_until_the_interval_closes():
    def run_at(alphas):
        return made_up({alpha: np.clip((1.15 - alpha) / 0.35, 0, 1) for alpha in alphas})

    assert bp.half_success(run_at([0.94, 1.0]))[["low", "high"]].to_numpy().tolist() == [[-math.inf, math.inf]]
    (half,) = bp.half_success(around_the_edge(run_at, [0.94, 1.0], 0)).itertuples()
    assert 0.8 < half.low < 0.975 < half.high < 1.15


TWO_SOLVERS = pd.concat(
    [
        made_up({0.3: 1, 0.4: 0.8, 0.5: 0.2}, solver="counting", seconds=0.01),
        made_up({0.3: 1, 0.4: 1, 0.5: 0}, iterations=math.nan),
    ]
)


def test_every_solver_has_its_time_in_seconds():
    found = analyse(TWO_SOLVERS, kind="time", thresholds=False)
    iterations, seconds = found.figure.axes
    assert (iterations.get_ylabel().split()[1], seconds.get_ylabel().split()[1]) == ("iterations", "seconds")
    for name, expected in ("counting", 0.01), ("mine", 0.5):
        assert line_of(seconds, name).get_ydata() == pytest.approx([expected, expected, math.nan], nan_ok=True)
    assert "mine, N = 100: counts no iterations" in legend(iterations)
    assert set(found.plotted["solver"]) == set(found.summary["solver"]) == {"counting", "mine"}


@pytest.mark.parametrize(("solvers", "unit"), [(["counting"], "iterations"), (["counting", "mine"], "seconds")])
def test_one_axes_shows_the_time_that_all_solvers_have(solvers, unit):
    axes = Figure().add_subplot()
    bp.plot_runs(TWO_SOLVERS[TWO_SOLVERS["solver"].isin(solvers)], kind="time", thresholds=False, ax=axes)
    assert unit in axes.get_ylabel()
    assert all(joined(line_of(axes, name)) for name in solvers)


def test_the_time_of_a_users_solver_alone():
    runs = bp.sweep("symmetric:9", n=11, alpha=[0.2, 0.3], samples=3, solvers=lambda one, **_: np.ones(11), workers=0)
    (axes,) = bp.plot_runs(runs, kind="time", thresholds=False).axes
    assert axes.lines[0].get_ydata() == pytest.approx(runs.groupby("alpha")["seconds"].median().to_numpy())


def test_the_only_yardstick_for_solvers_is_the_limit(quick_limit, studied, monkeypatch):
    runs = made_up({0.6: 1, 0.9: 0})
    without, with_it = (legend(bp.plot_runs(runs, algorithmic_limit=limit).axes[0]) for limit in (False, True))
    assert "capacity" in without
    assert ("limit" in without, "algorithmic limit" in with_it, "level" in without + with_it) == (False, True, False)
    monkeypatch.setattr(thresholds, "algorithmic_limit", lambda *_, **__: 1 / 0)
    monkeypatch.setattr(reach, "USUAL_LEVEL", 3)
    assert main(f"study sign:0.5 --only capacity,lifted_gap_3,algorithmic_limit {SMALL_STUDY}".split()) == 0
    assert "capacity" in legend(studied[0].axes[0])
    assert "level" not in legend(studied[0].axes[0])


@pytest.mark.parametrize(
    ("columns", "words", "is_hedged"),
    [
        ({"patterns": "biased@12ab"}, "patterns biased@12ab", True),
        ({"patterns": "binary"}, "±1 patterns", False),
        ({"objective": "errors"}, "objective errors", False),
    ],
)
def test_a_diagram_says_how_its_runs_differ_from_its_theory(columns, words, is_hedged):
    table = bp.thresholds("sign", only="capacity")
    shown = legend(bp.plot_thresholds(table, runs=made_up({0.6: 1, 0.9: 0}, **columns)).axes[0])
    assert words in shown
    assert ("if Gaussian" in shown) == is_hedged


@pytest.mark.parametrize(
    ("family", "parameter", "spec"),
    [
        ("steps:-0.3,0.9,1.1", "edge3", "steps:-0.3,0.9,edge3"),
        ("truncated-square-wave:k=2,gamma=2", "gamma", "truncated-square-wave:k=2"),
        (lambda width: bp.Steps([-1, width]), None, "steps:-1,edge2"),
        ("symmetric", None, "symmetric"),
    ],
)
def test_a_scans_title_has_the_spec(family, parameter, spec):
    table = bp.thresholds(family, over=[1.2, 1.6], parameter=parameter, only="annealed_capacity")
    assert f"of {spec}, as" in bp.plot_thresholds(table).get_suptitle()


def test_a_curve_that_is_cut_off_is_marked():
    table = bp.thresholds("square-wave", over=[0.7, 1.5, 2], only=["teacher_threshold", "recovery_threshold"])
    (axes,) = bp.plot_thresholds(table).axes
    assert table["value"].max() > axes.get_ylim()[1]
    mark = line_of(axes, "recovery threshold is off the scale")
    assert (list(mark.get_xdata()), mark.get_label().split()[-1]) == ([0.7], f"{table['value'].max():.3g}")
    assert "off the scale" not in legend(bp.plot_thresholds(table[table["parameter"] > 1]).axes[0])


@pytest.mark.parametrize("noises", [{"field_noise": 0.3}, {"noise": 0.05}, {"noise": 0.05, "field_noise": 0.3}])
def test_a_diagram_names_each_noise_and_what_it_leaves_out(noises):
    table = bp.thresholds("sign", only=["capacity", "teacher_threshold", "planted_overlap_gap"], **noises)
    figure = bp.plot_thresholds(table, "a.png")
    assert all(f"{name.replace('_', ' ')} {size}" in figure.get_suptitle() for name, size in noises.items())
    assert line_of(figure.axes[0], "capacity").get_ydata()[0] == pytest.approx(0.833079)
    assert "is left out" in legend(figure.axes[-1])
    with pytest.raises(bp.InputError, match="mixes levels of noise"):
        bp.plot_thresholds(pd.concat([table, bp.thresholds("sign", only="recovery_threshold")]))


def test_a_scan_with_field_noise_is_drawn(tmp_path):
    assert (
        main(
            [
                "thresholds",
                "sign",
                "--scan",
                "kappa=0:0.5:0.5",
                "--field-noise",
                "0.3",
                "--only",
                "capacity,teacher_threshold",
            ]
        )
        == 0
    )
    assert matplotlib.image.imread(tmp_path / "scan/phase-diagram.png").std() > 0


@pytest.mark.parametrize(
    ("labels", "marks"),
    [
        ("random", {"algorithmic_limit": 0.9, "overlap_gap": 1.2, "capacity": 2}),
        ("random", {"overlap_gap": 1.2, "capacity": 2}),
        ("random", {"algorithmic_limit": 1.2}),
        ("planted", {"teacher_threshold": 1, "recovery_threshold": 2}),
        ("planted", {"teacher_threshold": 1}),
    ],
)
def test_a_study_and_a_diagram_have_the_same_regions(labels, marks):
    (in_study,) = study_figure(made_up({0.1: 1, 3: 0}, labels=labels), **marks).axes
    table = pd.DataFrame({"key": list(marks), "name": list(marks), "value": list(marks.values())})
    (in_diagram,) = bp.plot_thresholds(table.assign(activation="sign", labels=labels)).axes
    names = [[" ".join(text.get_text().split()) for text in axes.texts] for axes in (in_study, in_diagram)]
    assert names[0] == names[1] != []
    assert [to_rgb(area.get_facecolor()) for area in in_study.patches] == [
        to_rgb(area.get_facecolor()[0]) for area in in_diagram.collections
    ]


@pytest.mark.parametrize("kind", ["solved", "time", "score", "study"])
def test_equal_series_can_each_be_seen(kind):
    one = made_up({0.5: 1, 0.6: 1, 0.7: 0.6}, objective="margin", margin=0.1)
    runs = pd.concat(one.assign(solver=name) for name in "abcd")
    figure = study_figure(runs) if kind == "study" else bp.plot_runs(runs, kind=kind, thresholds=False)
    figure.set_dpi(100)
    picture, axes = pixels(figure), figure.axes[0]
    for name, colour in zip("abcd", COLOURS, strict=False):
        line = next(line for line in axes.lines if line.get_label().startswith(name))
        for column, height in line.get_transform().transform(line.get_xydata()).round().astype(int):
            near = picture[::-1][height - 4 : height + 5, column - 4 : column + 5]
            assert (np.abs(near - to_rgb(colour)).max(axis=2) < 0.1).sum() >= 10, name


def test_a_theory_can_be_seen_where_the_runs_agree_with_it():
    runs = made_up({1.5: 0, 2: 0}, objective="distance")
    runs["distance"] = runs["alpha"].map({alpha: bp.ground_state("sign", alpha=alpha).value for alpha in (1.5, 2)})
    (axes,) = bp.plot_runs(runs).axes
    measured, theory = line_of(axes, "mine"), line_of(axes, "the ground state")
    assert theory.get_linewidth() > 2 * measured.get_linewidth()
    assert theory.get_zorder() < measured.get_zorder()


def test_intervals_are_bars_that_do_not_cover_each_other():
    runs = pd.concat(made_up({0.5: 0.9, 0.6: 0.5}, solver=name) for name in "abc")
    (axes,) = bp.plot_runs(runs, thresholds=False).axes
    rates = bp.success_rates(runs)
    for bars in axes.collections:
        assert np.array(bars.get_segments())[..., 1] == pytest.approx(rates[["low", "high"]].head(2).to_numpy())
    places = [bars.get_transform().transform((0.5, 0))[0] for bars in axes.collections]
    assert len(places) == 3
    assert np.diff(places).min() > 3


def test_a_size_with_an_open_interval_is_drawn_as_such():
    closed = [made_up({0.6: 1, 0.7: 0.7, 0.8: 0.3, 0.9: 0}, n=n) for n in (100, 400, 1600)]
    runs = pd.concat([*closed, made_up({0.6: 1, 0.7: 0.7, 0.8: 0.45}, n=25), made_up({0.6: 1, 0.7: 1}, n=9)])
    (axes,) = bp.plot_runs(runs, kind="size", thresholds=False).axes
    assert arrows(axes) == [(0.2, pytest.approx(0.78), 1)]
    assert [list(line.get_xdata()) for line in axes.lines if line.get_markerfacecolor() == "white"] == [[0.2]]
    assert all(words in legend(axes) for words in ("N = 25: hollow", "N = 9: left out", "the interval is open"))


def test_a_diagram_shows_an_open_interval():
    runs = made_up({0.6: 0.55, 0.7: 0.3, 0.8: 0})
    (axes,) = bp.plot_thresholds(bp.thresholds("sign", only="capacity"), runs=runs).axes
    assert arrows(axes) == [(0, pytest.approx(0.62), -1)]


HOSTILE = {"text.usetex": True, "font.family": "cmr10", "font.size": 30, "text.parse_math": False}
AWKWARD_NAME = r"my_solver $\frac$ 100% #1"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: bp.plot_runs(made_up({0.5: 1, 0.6: 0.6}, solver=AWKWARD_NAME), kind="time", thresholds=False),
        lambda: bp.plot_thresholds(bp.thresholds("symmetric", over=[0.1, 2], only="capacity")),
    ],
)
def test_a_users_settings_do_not_change_our_figures(draw):
    usual = pixels(draw())
    with matplotlib.style.context(["dark_background", HOSTILE]):
        figure = draw()
        assert np.array_equal(pixels(figure), usual)
        figure.draw_without_rendering()
        assert matplotlib.rcParams["text.usetex"]


@pytest.mark.parametrize(
    "command", [f"study sign --objective errors --alpha 1 {SMALL_STUDY}", "inspect a.npz w.txt --out a.svg"]
)
def test_the_commands_draw_whatever_the_settings(command):
    assert (
        main(["generate", "sign", "--n", "21", "--alpha", "0.3", "--out", "a.npz"])
        == main(["solve", "a.npz", "--out", "w.txt"])
        == 0
    )
    with matplotlib.rc_context(HOSTILE):
        assert main(command.split()) == 0


def test_a_papers_figure_is_the_same_whatever_the_settings(tmp_path):
    figure = FigureData("α_r", Panel("a", "δ", "T_sol", axes={"yscale": "log"}))
    figure.add("a", "100% & more", [1, 2], [1, 1e6])
    usual = figure.save_picture(tmp_path / "a.png").read_bytes()
    with matplotlib.rc_context(HOSTILE):
        assert figure.save_picture(tmp_path / "b.png").read_bytes() == usual


def test_on_a_users_axes_our_words_are_not_tex():
    with matplotlib.rc_context({"text.usetex": True}):
        axes = Figure().add_subplot()
        bp.plot_runs(made_up({0.5: 1, 0.6: 0}, solver=AWKWARD_NAME), thresholds=False, ax=axes)
    (name,) = axes.get_legend().get_texts()
    assert (name.get_text().startswith(AWKWARD_NAME), name.get_parse_math()) == (True, False)
    assert not any(text.get_usetex() for text in (name, axes.title, axes.xaxis.label, axes.yaxis.label))
