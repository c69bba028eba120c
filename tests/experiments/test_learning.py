import math

import numpy as np
import pandas as pd
import pytest

import binperc as bp
from binperc.experiments.scores import mean_scores
from binperc.model.ensemble import Ensemble
from binperc.reports.plots import analyse
from binperc.reports.predictions.learning import vote_error, weights_overlap
from tests.experiments import solvers_for_tests as own

SMALL = {"n": 41, "alpha": 1, "samples": 2, "max_iterations": 30, "workers": 0, "planted": True}


def legend(axes):
    return " ".join(text.get_text().replace("\n", " ") for text in axes.get_legend().get_texts())


def test_each_noise_is_a_series_on_its_own_instances():
    options = SMALL | {"objective": "teacher", "store": "runs.db", "solvers": [None, own.hebb]}
    bp.sweep("sign", **options, noise=[0, 0.2], field_noise=[0, 0.5])
    bp.sweep("sign", **options, noise=0.1 + 0.1, field_noise=-0.0)
    runs = bp.load_runs("runs.db", weights=True)
    assert (len(runs), set(mean_scores(runs)["samples"])) == (16, {2})
    for run in runs.itertuples():
        noises = {"noise": run.noise, "field_noise": run.field_noise}
        instance = bp.random_instance("sign", n=41, alpha=1, seed=run.seed, planted=True, **noises)
        assert run.violations == bp.verify(instance, run.weights).violations
        assert run.teacher_overlap == pytest.approx(instance.teacher @ run.weights / 41)
        assert math.isnan(run.learned_noise) == (run.solver == "hebb")
        if run.solver == "hebb":  # weights alone, at an angle to the teacher
            assert run.generalization_error == pytest.approx(math.acos(run.teacher_overlap) / math.pi, abs=1e-4)


def test_a_users_patterns_get_the_noise_but_no_gaussian_error():
    def patterns(n, p, *, seed):
        return np.random.default_rng(seed).normal(0.3, size=(p, n))

    runs = bp.sweep("sign", **SMALL | {"alpha": 20}, objective="teacher", noise=0.1, patterns=patterns)
    assert runs["teacher_overlap"].tolist() == [1, 1]
    assert (runs["violations"] / runs["p"]).mean() == pytest.approx(0.1, abs=0.025)
    assert mean_scores(runs)["score"].tolist() == ["teacher_overlap"]


@pytest.mark.parametrize(
    ("activation", "alphas", "noises"),
    [("sign", [0.6, 1.4, 3.5], {"noise": 0.05}), ("steps:-0.5,2", [0.8, 1.5], {"field_noise": 0.5})],
)
def test_learning_curves_agree_with_the_theory_away_from_the_jump(activation, alphas, noises):
    """Within 1.5 times the 95% interval, as there are many points, and a little more for the finite N."""
    sizes = {"n": 400, "alpha": alphas, "samples": 10, "max_iterations": 60}
    for row in mean_scores(bp.sweep(activation, **SMALL | sizes, objective="teacher", **noises)).itertuples():
        ensemble = Ensemble.checked(activation, planted=True, **noises)
        theory = (weights_overlap if row.score == "teacher_overlap" else vote_error)(ensemble, row.alpha, optimal=False)
        assert row.mean == pytest.approx(theory, abs=1.5 * (row.high - row.low) / 2 + 0.003)
        assert row.high - row.low < 0.15


def test_the_theory_that_is_drawn_has_the_runs_noise():
    runs = bp.sweep("sign", **SMALL | {"alpha": 2}, objective="teacher", noise=[0, 0.05])
    found = analyse(runs)
    assert [axes.get_xlabel() for axes in found.figure.axes] == ["noise", "noise"]
    errors = found.theory[found.theory["score"] == "generalization_error"]
    reached = bp.generalization_error("sign", alpha=2, noise=0.05).value
    assert reached > 0.1  # between the two thresholds, so the optimal error is 0
    assert errors["value"].tolist() == [0, 0, reached, 0]
    assert "no thresholds" in legend(bp.plot_runs(runs[runs["noise"] > 0], kind="solved").axes[0])
    with pytest.raises(bp.InputError, match="runs with noise"):
        bp.plot_thresholds(bp.thresholds("sign", only="teacher_threshold"), runs=runs[runs["noise"] > 0])


def test_minus_the_teacher_counts_only_for_an_even_activation():
    runs = pd.DataFrame({"activation": ["sign", "sign", "symmetric:1", "symmetric:1"], "seed": [0, 1, 0, 1]})
    runs = runs.assign(n=9, alpha=2.0, solved=True, objective="teacher", generalization_error=0.0)
    means = mean_scores(runs.assign(teacher_overlap=[1.0, -1.0, 1.0, -1.0]))
    assert means[means["score"] == "teacher_overlap"]["mean"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"noise": [0.1, 0.5]}, "below 0.5"),
        ({"noise": 0.1, "planted": False}, "needs a teacher"),
        ({"objective": "teacher", "planted": False}, "needs a teacher"),
        ({"field_noise": []}, "empty"),
    ],
)
def test_bad_noise_is_refused(options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.sweep("sign", **SMALL | options)
