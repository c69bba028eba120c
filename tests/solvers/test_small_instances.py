"""Where a search of all weights is cheap, the default solver ends with a solution, the optimum, or a proof of none."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binperc as bp
from tests.helpers import ACTIVATIONS, all_weights, steps

pytestmark = pytest.mark.filterwarnings("ignore:the patterns' scale")
ENTRIES = {
    "normal": lambda r, shape: r.normal(size=shape),
    "single": lambda r, shape: r.normal(size=shape).astype(np.float32),
    "signs": lambda r, shape: r.choice([-1, 1], shape),
    "tenths": lambda r, shape: r.integers(-9, 10, shape) / 10,
    "sparse": lambda r, shape: r.normal(size=shape) * (r.random(shape) < 0.3),
}


@st.composite
def instances(draw, least_n, most_n, most_alpha, activations=(*ACTIVATIONS, "square-wave:0.6")):
    random, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(least_n, most_n))
    p = random.integers(1, most_alpha * n + 2)
    return bp.Instance(
        patterns=ENTRIES[draw(st.sampled_from(list(ENTRIES)))](random, (p, n)),
        labels=random.choice([-1, 1], p),
        activation=draw(st.sampled_from(activations) | steps()),
        offsets=random.normal(size=p) / 2 if draw(st.booleans()) else None,
    )


@settings(max_examples=60)
@given(instances(1, 24, 1.2))
def test_solve_agrees_with_the_count(instance):
    expected = bp.Status.SOLVED if bp.count_solutions(instance) else bp.Status.INFEASIBLE
    assert bp.solve(instance).status is expected


@pytest.mark.parametrize(("n", "alpha", "seeds"), [(22, 0.85, 12), (30, 0.9, 2)])
def test_a_fine_square_wave_is_settled(n, alpha, seeds):
    instances = [bp.random_instance("square-wave:0.6", n=n, alpha=alpha, seed=seed) for seed in range(seeds)]
    solved = [bp.solve(instance).solved for instance in instances]
    assert solved == [bp.count_solutions(instance) > 0 for instance in instances]
    assert any(solved)


@settings(max_examples=25)
@given(instances(1, 9, 3))
def test_each_objective_reaches_the_verifiers_optimum(instance):
    verdicts = [bp.verify(instance, weights) for weights in all_weights(instance.n)]
    fewest, least, widest = (bp.solve(instance, objective=name) for name in ("errors", "distance", "margin"))
    assert fewest.violations == min(verdict.violations for verdict in verdicts)
    assert least.distance == pytest.approx(min(verdict.distance for verdict in verdicts), abs=1e-12)
    assert widest.margin == pytest.approx(max(verdict.margin for verdict in verdicts), abs=1e-12)
    for found in fewest, least, widest:
        assert found.optimal
        assert found.status is (bp.Status.SOLVED if any(verdicts) else bp.Status.OPTIMAL)


@pytest.mark.parametrize("seed", range(2))
def test_the_optima_of_a_square_wave_are_those_of_its_formula(seed):
    """Local search alone misses these."""
    instance = bp.random_instance("square-wave:1", n=18, alpha=2, seed=seed)
    fields = all_weights(18) @ instance.patterns.T / np.sqrt(18)
    depths = np.abs(fields - np.rint(fields)) * -np.sign(np.sin(np.pi * fields)) * instance.labels
    assert bp.solve(instance, objective="errors").violations == (depths <= 0).sum(axis=1).min()
    assert bp.solve(instance, objective="margin").margin == pytest.approx(depths.min(axis=1).max())
    least = bp.solve(instance, objective="distance")
    assert least.distance == pytest.approx(np.linalg.norm(depths.clip(max=0), axis=1).min() / np.sqrt(18))
    assert "proved" in str(least)


def test_more_rows_than_the_sieve_takes_are_settled_too():
    instance = bp.random_instance("square-wave:0.3", n=14, alpha=50, planted=True)
    assert np.array_equal(bp.solve(instance).weights, instance.teacher)
    assert bp.solve(bp.random_instance("square-wave:0.3", n=14, alpha=50)).status is bp.Status.INFEASIBLE


@settings(max_examples=25)
@given(instances(2, 8, 3, ["sign", "symmetric:1", "square-wave:0.6"]), st.sampled_from([0, 0.3, 0.8]))
def test_a_collision_is_found_whenever_there_is_one(instance, overlap):
    weights, activation = all_weights(instance.n), instance.activation
    positive = bp.Instance(
        patterns=instance.patterns, labels=np.ones(instance.p), activation=activation, offsets=instance.offsets
    )
    labels = np.sign([bp.margins(positive, each) for each in weights])
    overlaps = weights @ weights.T / instance.n
    is_even = np.array_equal(*(activation.allows(side * np.linspace(0.01, 5, 97)) for side in (1, -1)))
    exists = ((labels @ labels.T == instance.p) & ((np.abs(overlaps) if is_even else overlaps) <= overlap)).any()
    assert bp.find_collision(instance, overlap=overlap).status is (bp.Status.SOLVED if exists else bp.Status.INFEASIBLE)


@pytest.mark.parametrize(("alpha", "status"), [(1.5, bp.Status.SOLVED), (3, bp.Status.INFEASIBLE)])
def test_collisions_of_a_fine_square_wave(alpha, status):
    """Its labels are nearly random, so 2^(2N − P) pairs collide."""
    assert bp.find_collision(bp.random_instance("square-wave:0.3", n=18, alpha=alpha), overlap=0.5).status is status


def test_a_sample_ends_with_every_solution():
    instance = bp.random_instance("square-wave:0.3", n=20, alpha=0.85)
    with pytest.warns(UserWarning, match="there are no more"):
        found = bp.sample_solutions(instance, count=100, max_iterations=100)
    assert len(found) > 0
    assert sorted(found.tolist()) == sorted(bp.list_solutions(instance).tolist())


@pytest.mark.parametrize("objective", ["satisfy", "errors"])
def test_a_search_that_the_clock_cuts_short_proves_nothing(objective, monkeypatch):
    def run_out_at_the_end(done, budget):
        monkeypatch.setattr("binperc.solvers.run.Clock.has_run_out", done >= budget)

    instance = bp.random_instance("sign", n=24, alpha=2)
    solution = bp.solve(instance, objective=objective, max_iterations=5, progress=run_out_at_the_end)
    assert (solution.status, solution.optimal) == (bp.Status.TIME_LIMIT, False)
