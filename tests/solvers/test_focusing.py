import itertools

import numpy as np
import pytest

import binperc as bp
from binperc.solvers.focusing import focusing_field
from tests.helpers import ACTIVATIONS, planted_on


@pytest.mark.parametrize("replicas", [1, 2, 5])
def test_the_field_is_that_of_coupled_replicas(replicas):
    """By a sum over all of them and their centre."""
    field, coupling = 0.4, 0.7
    states = np.array(list(itertools.product([-1, 1], repeat=replicas + 1)))
    centre, total = states[:, 0], states[:, 1:].sum(axis=1)
    mean = np.average(states[:, 1], weights=np.exp((field + coupling * centre) * total))
    assert np.tanh(field + focusing_field(np.array([field]), replicas, coupling)) == pytest.approx([mean])


@pytest.mark.slow
def test_its_reach():
    instances = (bp.random_instance("sign", n=1000, alpha=0.68, seed=seed) for seed in range(10))
    assert sum(bp.solve(instance, solver=bp.FocusingAMP()).solved for instance in instances) >= 7


def test_the_coupling_is_what_solves():
    instance = bp.random_instance("sign", n=500, alpha=0.6)
    assert bp.solve(instance, solver="focusing", max_iterations=500).solved
    uncoupled = bp.solve(instance, solver="focusing:coupling=0", max_iterations=500)
    assert (uncoupled.status, uncoupled.iterations) == (bp.Status.MAX_ITERATIONS, 500)


@pytest.mark.parametrize("spec", [*ACTIVATIONS, "symmetric:0.5", "square-wave:1"])
def test_any_activation(spec):
    assert bp.solve(bp.random_instance(spec, n=300, alpha=0.15), solver="focusing", max_iterations=300).solved


def test_patterns_with_a_common_mean():
    random = np.random.default_rng(0)
    assert bp.solve(planted_on(random.integers(0, 2, (120, 301)), random), solver="focusing").solved


@pytest.mark.parametrize("settings", [{"replicas": 0.5}, {"coupling": -1}, {"coupling": 100}, {"replicas": "many"}])
def test_bad_settings(settings):
    with pytest.raises(bp.InputError, match=next(iter(settings))):
        bp.FocusingAMP(**settings)
