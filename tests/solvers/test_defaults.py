"""What `solve` does when it is told nothing, and whether its advice works."""

import warnings

import numpy as np
import pytest

import binperc as bp
from binperc.cli.main import main


@pytest.mark.parametrize(("noises", "least_overlap"), [({"noise": 0.05}, 1), ({"field_noise": 0.2}, 0.95)])
def test_noisy_labels_are_learned_from(noises, least_overlap):
    instance = bp.random_instance("sign", n=1000, alpha=3, planted=True, **noises)
    solution = bp.solve(instance)
    assert solution.objective == "teacher"
    assert np.mean(solution.weights * instance.teacher) >= least_overlap


def test_the_command_learns_from_noisy_labels_too(capsys):
    bp.save_instance(bp.random_instance("sign", n=500, alpha=3, planted=True, noise=0.05), "noisy.npz")
    assert main(["solve", "noisy.npz"]) == 0
    assert "overlap with the teacher: 1.0000" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{"objective": "satisfy"}, {"solver": bp.AMP()}], ids=repr)
def test_a_search_for_a_solution_of_noisy_labels_points_to_the_teacher(options):
    solution = bp.solve(
        bp.random_instance("sign", n=201, alpha=3, planted=True, noise=0.1), max_iterations=20, **options
    )
    assert solution.objective == "satisfy"
    assert 'objective="teacher"' in solution.explanation


@pytest.mark.parametrize(
    ("spec", "alpha", "options", "advice"),
    [
        ("sign", 2, {"max_iterations": 20}, 'objective="errors"'),
        ("symmetric:1", 4, {"solver": "ramp", "max_iterations": 20}, 'objective="errors" and the default solver'),
        ("square-wave:0.6", 0.6, {}, 'objective="errors"'),
        ("square-wave:1", 0.4, {"solver": "ramp:rate=0.05"}, "try the default solver"),
    ],
)
def test_advice_after_a_hopeless_search_works(spec, alpha, options, advice):
    instance = bp.random_instance(spec, n=201, alpha=alpha)
    failed = bp.solve(instance, **options)
    assert advice in str(failed)
    assert "allow more" not in str(failed)
    followed = bp.solve(instance, objective="errors" if "errors" in advice else None)
    assert followed.violations < failed.violations


def test_more_iterations_are_advised_where_they_help():
    instance = bp.random_instance("square-wave:1", n=500, alpha=0.44)
    assert "allow more" in bp.solve(instance, max_iterations=5).explanation
    assert bp.solve(instance).solved


def test_a_hidden_teacher_needs_more_rows():
    hard, easy = (bp.random_instance("square-wave:1.5", n=301, alpha=alpha, planted=True) for alpha in (1.3, 5))
    assert "raise alpha" in bp.solve(hard).explanation
    assert bp.solve(easy).solved


def scaled(spec, factor, n=100, p=60):
    random = np.random.default_rng(0)
    patterns = factor * random.normal(size=(p, n)).clip(-5, 5)
    return bp.Instance(
        patterns=patterns, labels=np.ones(p) if "symm" in spec else random.choice([-1, 1], p), activation=spec
    )


@pytest.mark.parametrize(
    ("spec", "n", "factor"),
    [("symmetric:1", 100, 0.1), ("symmetric:0.5", 16, 0.25), ("square-wave:1.5", 100, 0.01), ("sign:0.5", 400, 0.05)],
)
def test_patterns_that_were_divided_already_get_a_warning(spec, n, factor):
    instance = scaled(spec, factor, n)
    with pytest.warns(UserWarning, match="scale.*√N") as caught:
        bp.solve(instance, max_iterations=5)
    assert caught[0].filename == __file__


def test_every_search_warns_of_the_scale():
    instance = scaled("symmetric:1", 0.25, n=16)
    for search in bp.count_solutions, bp.sample_solutions, lambda each: bp.find_collision(each, overlap=0.5):
        with pytest.warns(UserWarning, match="divided already"):
            search(instance)


@pytest.mark.parametrize(("spec", "factor"), [("sign", 0.1), ("symmetric:0.1", 0.1), ("symmetric:5", 1)])
def test_a_scale_that_suits_the_activation_gets_none(spec, factor):
    with warnings.catch_warnings(action="error"):
        assert bp.solve(scaled(spec, factor))


def test_large_entries_are_named_after_a_failure():
    assert "Check the scale" in bp.solve(scaled("symmetric:1", 30), max_iterations=20).explanation


@pytest.mark.filterwarnings("ignore:the patterns' scale")
@pytest.mark.parametrize("spec", ["sign", "steps:-0.5,0.2,1.7", "square-wave:1.5", "symmetric:1"])
@pytest.mark.parametrize("factor", [0, 5e-324, 1e-150, 1e30, 1e120, 10.0 ** np.linspace(-140, 140, 60)[:, None]])
@pytest.mark.parametrize("n", [6, 50])
def test_any_scale_ends_with_a_status_and_a_true_count(spec, factor, n):
    instance = scaled(spec, factor, n)
    for objective in "satisfy", "margin", "errors", "distance", "teacher":
        solution = bp.solve(instance, objective=objective, max_iterations=30 if objective == "teacher" else 2)
        assert solution.violations == bp.verify(instance, solution.weights).violations
        assert solution.explanation
