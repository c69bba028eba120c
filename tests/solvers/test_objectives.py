import math

import numpy as np
import pytest

import binperc as bp
from binperc.operators import operator
from binperc.solvers import run
from binperc.solvers.objectives.named import OBJECTIVES
from tests.helpers import ACTIVATIONS, all_weights

COSTS = {"margin": lambda s: -s.margin, "errors": lambda s: s.violations, "distance": lambda s: s.distance}
each_objective = pytest.mark.parametrize("objective", COSTS)


def search(instance, objective, **options):
    """Every result is held to the verifier's scores."""
    solution = bp.solve(instance, objective=objective, **options)
    verdict = bp.verify(instance, solution.weights)
    assert solution.objective == objective
    assert [cost(solution) for cost in COSTS.values()] == [cost(verdict) for cost in COSTS.values()]
    return solution


@each_objective
@pytest.mark.parametrize("spec", ["sign:0.3", "symmetric:0.7", "u-function:0.5"])
def test_small_instances_reach_the_optimum_of_brute_force(objective, spec):
    instance = bp.random_instance(spec, n=11, alpha=2, seed=1)
    h, y = all_weights(11) @ instance.patterns.T / math.sqrt(11), instance.labels
    depths = {"sign:0.3": y * h - 0.3, "symmetric:0.7": 0.7 - np.abs(h), "u-function:0.5": np.abs(h) - 0.5}[spec]
    costs = {
        "margin": -depths.min(axis=1),
        "errors": (depths <= 0).sum(axis=1),
        "distance": np.linalg.norm(depths.clip(max=0), axis=1) / math.sqrt(11),
    }
    assert COSTS[objective](search(instance, objective, max_iterations=100)) == pytest.approx(costs[objective].min())


@pytest.mark.parametrize(
    ("objective", "spec", "n", "alpha", "cost"),
    [
        ("errors", "sign", 1000, 1.5, 0.123 * 1500),
        ("errors", "square-wave:1.5", 1000, 1.5, 0.125 * 1500),
        ("distance", "sign", 1000, 2, 0.29),
        ("margin", "sign", 1000, 0.2537, -0.95),
        ("margin", "symmetric:1", 1000, 0.494, -0.4),
    ],
)
def test_large_instances_come_near_the_best_that_is_known(objective, spec, n, alpha, cost):
    """With a fifth of the usual budget. The figures for all of it are in benchmarks/objectives.py."""
    instance = bp.random_instance(spec, n=n, alpha=alpha, seed=2)
    assert COSTS[objective](search(instance, objective, max_iterations=400)) < cost


@each_objective
@pytest.mark.parametrize("spec", [*ACTIVATIONS[2::2], "steps:0,0.5,1.2,2.4,period=3"])
def test_past_the_capacity_each_objective_beats_satisfying(objective, spec):
    instance = bp.random_instance(spec, n=150, alpha=3, seed=1)
    found, plain = (search(instance, name, max_iterations=20) for name in (objective, "satisfy"))
    assert (found.solved, found.status, found.iterations) == (False, bp.Status.MAX_ITERATIONS, 20)
    assert COSTS[objective](found) < COSTS[objective](plain)


@each_objective
def test_a_solution_ends_every_search_but_that_for_the_margin(objective):
    solution = search(bp.random_instance("sign", n=201, alpha=0.3), objective, max_iterations=60)
    assert solution.solved
    assert (solution.iterations > 50) == (objective == "margin")


@each_objective
def test_a_teacher_is_found(objective):
    instance = bp.random_instance("sign", n=300, alpha=2.5, planted=True)
    assert np.array_equal(search(instance, objective, max_iterations=200).weights, instance.teacher)


@each_objective
@pytest.mark.parametrize("size", [1e-6, 1e100])
def test_the_patterns_units_hardly_matter(objective, size):
    drawn = bp.random_instance("sign", n=150, alpha=1.5)
    scaled = bp.Instance(patterns=size * drawn.patterns, labels=drawn.labels, activation="sign")
    plain, found = (COSTS[objective](search(one, objective, max_iterations=40)) for one in (drawn, scaled))
    assert found / (1 if objective == "errors" else size) == pytest.approx(plain, rel=0.25)


@each_objective
def test_offsets_move_the_sets(objective):
    random = np.random.default_rng(0)
    patterns, weights = random.integers(0, 2, (40, 100)), random.choice([-1, 1], 100)
    offsets = patterns @ weights / 10  # the margin of these weights is 1
    instance = bp.Instance(patterns=patterns, labels=np.ones(40), offsets=offsets, activation="symmetric:1")
    solution = search(instance, objective, max_iterations=60)
    assert solution.precision == "float"
    assert solution.margin > (0.6 if objective == "margin" else 0)


@each_objective
def test_rows_that_rule_out_a_solution_leave_the_others_to_be_fitted(objective):
    easy = bp.random_instance("sign", n=101, alpha=0.3)
    patterns = np.vstack([easy.patterns, easy.patterns[:3], np.zeros((5, 101))])
    labels = np.concatenate([easy.labels, -easy.labels[:3], np.ones(5)])
    instance = bp.Instance(patterns=patterns, labels=labels, activation="sign")
    assert bp.solve(instance).status is bp.Status.INFEASIBLE
    solution = search(instance, objective, max_iterations=100)
    assert solution.status is bp.Status.MAX_ITERATIONS
    assert COSTS[objective](solution) <= {"errors": 3 + 5, "margin": 0.05, "distance": 0.005}[objective]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_no_rows(objective):
    solution = search(bp.random_instance("sign", n=5, alpha=0), objective)
    assert (solution.solved, solution.margin, solution.distance) == (True, math.inf, 0)


@each_objective
@pytest.mark.parametrize(("n", "budget"), [(1, 3), (2, 9), (40, 0), (40, 1), (40, 2), (40, 7)])
@pytest.mark.parametrize("warm", [False, True])
def test_tiny_budgets_are_kept(objective, n, budget, warm):
    instance = bp.random_instance("sign", n=n, alpha=12)
    solution = search(instance, objective, max_iterations=budget, start=np.ones(n) if warm else None, trace=True)
    assert solution.iterations == len(solution.trace) == budget


@each_objective
def test_a_start_is_never_made_worse(objective):
    instance = bp.random_instance("sign", n=150, alpha=1.5)
    good = search(instance, objective, max_iterations=60)
    assert COSTS[objective](search(instance, objective, max_iterations=1, start=good.weights)) <= COSTS[objective](good)


@each_objective
@pytest.mark.parametrize("alpha", [0.3, 1.5])
def test_the_time_limit_returns_the_best_so_far(objective, alpha, monkeypatch):
    instance, clock = bp.random_instance("sign", n=100, alpha=alpha), [0]
    monkeypatch.setattr(run.time, "perf_counter", lambda: clock[0])

    def tick(done, _):
        clock[0] = done

    early = search(instance, objective, max_iterations=0)
    late = search(instance, objective, time_limit=350, progress=tick)
    assert COSTS[objective](late) < COSTS[objective](early)
    assert late.timed_out == (alpha > 1 or objective == "margin") == ("time ran out" in str(late))
    assert late.status is (bp.Status.TIME_LIMIT if alpha > 1 else bp.Status.SOLVED)


def test_a_margin_search_rounds_the_matrix_once(monkeypatch):
    copies, quantize = [], operator.CpuMatrix
    monkeypatch.setattr(operator, "CpuMatrix", lambda *arguments: copies.append(1) or quantize(*arguments))
    assert search(bp.random_instance("sign", n=200, alpha=0.3), "margin", max_iterations=40).precision == "int8"
    assert len(copies) == 1


@each_objective
def test_a_function_is_called_as_ever_and_scored(objective):
    instance = bp.Instance(patterns=[[1, 1, 1, 1], [1, 2, 0, 0], [0, 0, 0, 0]], labels=[1, -1, 1], activation="sign")
    solution = search(instance, objective, solver=lambda instance, *, seed, max_iterations: np.ones(4))
    assert (solution.violations, solution.margin, solution.distance) == (2, -1.5, 0.75)


@each_objective
@pytest.mark.parametrize("solver", ["amp", "ramp", "rate-search", "sa", "rsa", "sbpi"])
def test_other_solvers_say_that_they_cannot(objective, solver):
    with pytest.raises(bp.UnsupportedError, match=f"{objective}.*default solver"):
        bp.solve(bp.random_instance("sign", n=5, alpha=1), objective=objective, solver=solver)


def test_an_unknown_objective():
    with pytest.raises(bp.InputError, match="did you mean 'errors'"):
        bp.solve(bp.random_instance("sign", n=5, alpha=1), objective="error")
