from itertools import islice

import numpy as np
import pytest

import binperc as bp
from binperc.model.instance import recipe_of
from binperc.solvers import driver
from tests.helpers import ACTIVATIONS

SOLVERS = [
    bp.Cooling(),
    bp.Cooling(precision="float"),
    bp.RAMP(),
    bp.RAMP(precision="int8"),
    bp.RateSearch(),
    bp.SimulatedAnnealing(),
    bp.ReplicatedAnnealing(),
]


def satisfies(instance, weights):
    return instance.activation.allows(instance.patterns @ weights / np.sqrt(instance.n), instance.labels)


@pytest.mark.parametrize("spec", ACTIVATIONS)
@pytest.mark.parametrize("solver", SOLVERS, ids=repr)
def test_every_solver_solves_every_easy_problem(solver, spec):
    instance = bp.random_instance(spec, n=301, alpha=0.15, seed=1)
    solution = bp.solve(instance, solver=solver)
    assert solution.solved
    assert satisfies(instance, solution.weights).all()


def test_sbpi_is_for_sign_only():
    assert bp.solve(bp.random_instance("sign", n=501, alpha=0.4), solver=bp.SBPI())
    with pytest.raises(bp.UnsupportedError, match="sign"):
        bp.solve(bp.random_instance("symmetric:1", n=11, alpha=0.4), solver=bp.SBPI())


@pytest.mark.parametrize(
    ("spec", "alpha"),
    [
        ("sign", 0.75),
        ("square-wave:1.5", 0.82),
        ("square-wave:1", 0.47),
        ("square-wave:0.6", 0.19),
        ("symmetric:1", 1.55),
        ("reversed-wedge:1", 0.65),
    ],
)
def test_the_default_solver_reaches_the_edge(spec, alpha):
    instances = (bp.random_instance(spec, n=2000, alpha=alpha, seed=seed) for seed in range(4))
    solved = (instance for instance in instances if bp.solve(instance, max_iterations=2000).solved)
    assert len(list(islice(solved, 2))) == 2  # of the four


@pytest.mark.parametrize(
    ("spec", "n", "rows", "seeds"),
    [("sign:1", 500, 115, 16), ("sign:0.5", 700, 273, 4), ("sign:2", 1000, 101, 4), ("sign:-0.5", 300, 421, 4)],
)
def test_margins_leave_few_rows_violated(spec, n, rows, seeds):
    for seed in range(seeds):
        instance = bp.random_instance(spec, n=n, alpha=rows / n, seed=seed)
        assert bp.solve(instance, max_iterations=630).violations <= 3


@pytest.mark.parametrize(("spec", "above", "below"), [("sign", 1.7, 1.3), ("square-wave:1.5", 2.7, 1.8)])
@pytest.mark.parametrize("solver", [bp.AMP(), bp.AMP(precision="int8"), None], ids=repr)
def test_the_teacher_is_found_above_the_recovery_threshold_only(spec, above, below, solver):
    easy, hard = (bp.random_instance(spec, n=2000, alpha=alpha, seed=1, planted=True) for alpha in (above, below))
    assert np.array_equal(bp.solve(easy, solver=solver).weights, easy.teacher)
    assert not bp.solve(hard, solver=solver, max_iterations=100)


@pytest.mark.parametrize("solver", [*SOLVERS, bp.AMP(), bp.SBPI()], ids=repr)
def test_an_unsolved_run_keeps_its_budget_and_counts_truly(solver):
    instance = bp.random_instance("sign", n=201, alpha=1.3)
    solution = bp.solve(instance, solver=solver, max_iterations=40, trace=True)
    assert not solution.solved
    assert len(solution.trace) == solution.iterations <= 40
    assert solution.violations == np.count_nonzero(~satisfies(instance, solution.weights)) > 0
    assert bp.solve(instance, solver=solver, time_limit=0).status is bp.Status.TIME_LIMIT


def test_a_warm_start_at_a_solution_costs_nothing():
    instance = bp.random_instance("sign", n=301, alpha=1.3, planted=True)
    solution = bp.solve(instance, start=instance.teacher)
    assert (solution.solved, solution.iterations) == (True, 0)


@pytest.mark.parametrize(
    "options",
    [{"solver": lambda instance, *, seed, max_iterations: None}, {"max_iterations": 0}, {"time_limit": 0}],
    ids=["gives up", "no iterations", "no time"],
)
def test_weights_that_no_solver_offered_are_no_success(options):
    for seed in range(6):  # random weights solve most of these
        instance = bp.random_instance("symmetric:3", n=101, alpha=0.5, seed=seed)
        solution = bp.solve(instance, **options)
        assert not solution.solved
        assert solution.violations == bp.verify(instance, solution.weights).violations > 0
    assert not bp.solve(bp.random_instance("symmetric:100", n=11, alpha=0.5), **options).solved  # all weights pass


def test_no_rows_need_no_search():
    assert bp.solve(bp.random_instance("sign", n=5, alpha=0)).solved


def test_a_function_sees_no_teacher_and_is_verified():
    seen = []

    def boast(instance, *, seed, max_iterations):
        seen.append((instance.teacher, recipe_of(instance)))
        return np.ones(instance.n)

    assert bp.solve(bp.random_instance("sign", n=51, alpha=2, planted=True), solver=boast).status is bp.Status.UNSOLVED
    assert seen == [(None, None)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"solver": bp.RAMP}, r"RAMP\(\)"),
        ({"solver": "rmap"}, "did you mean 'ramp'"),
        ({"solver": "ramp:rate=-1"}, "greater than 0"),
        ({"solver": lambda instance: None}, "must take"),
        ({"seed": -1}, "seed"),
        ({"start": [2] * 5}, "start"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.solve(bp.random_instance("sign", n=5, alpha=0.4), **options)


@pytest.mark.parametrize("budget", [1, 29, 151, 700, 2000, 2001])
def test_schedules_and_reheating_use_the_budget_exactly(budget, monkeypatch):
    starts, cool = [], driver.cool

    def watched(run, iteration, sites, fields, *rest):
        starts.append(np.mean(1 - np.tanh(fields) ** 2))
        return cool(run, iteration, sites, fields, *rest)

    monkeypatch.setattr(driver, "cool", watched)
    solution = bp.solve(bp.random_instance("square-wave:1", n=301, alpha=0.62), max_iterations=budget)
    assert (solution.solved, solution.iterations) == (False, budget)
    if budget >= 2000:  # the last schedule is followed by two from V ≈ 0.12
        assert starts[-3:] == pytest.approx([1, 0.125, 0.125], abs=0.01)
