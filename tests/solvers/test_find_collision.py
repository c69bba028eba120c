import numpy as np
import pytest

import binperc as bp
from binperc.support import threads as threading_rules
from tests.helpers import all_weights


def labels_of(instance, weights):
    fields = instance.fields(weights)
    return instance.activation.allows(fields, 1).astype(int) - instance.activation.allows(fields, -1)


def assert_collides(instance, pair, overlap):
    assert pair.solved, pair
    first, second = labels_of(instance, pair.first), labels_of(instance, pair.second)
    assert first.all()
    assert np.array_equal(first, second)
    assert pair.overlap == pair.first @ pair.second / instance.n <= overlap


@pytest.mark.parametrize(
    ("spec", "overlap", "alpha"),
    [
        ("sign", 0, 1.2),
        ("sign", 0.8, 2),
        ("sign", 0.999, 2),
        ("square-wave:1.5", 0, 0.8),
        ("square-wave:1", 0.5, 0.4),
        ("symmetric:1", 0, 0.6),
    ],
)
def test_the_search_finds_collisions(spec, overlap, alpha):
    instance = bp.random_instance(spec, n=300, alpha=alpha, seed=1)
    assert_collides(instance, bp.find_collision(instance, overlap=overlap), overlap)


def test_a_failed_search_returns_its_best_pair():
    instance = bp.random_instance("sign", n=60, alpha=3)
    pair = bp.find_collision(instance, overlap=0.2, max_iterations=40)
    verdict = bp.verify_collision(instance, pair.first, pair.second, overlap=0.2)
    assert (pair.solved, pair.status) == (False, "max-iterations")
    assert 30 < pair.iterations <= 40  # a schedule skips those that would change nothing
    assert verdict.far_enough
    assert 0 < pair.violations == verdict.violations < 0.35 * instance.p  # a random pair has 0.44
    assert "no collision found" in str(pair)


def test_the_labels_and_the_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(threading_rules, "_ENTRIES_PER_THREAD", 1000)
    instances = (bp.random_instance("sign", n=300, alpha=1.5, labels=kind) for kind in ("random", "positive"))
    one, three = (bp.find_collision(i, overlap=0.6, threads=k) for i, k in zip(instances, (1, 3), strict=True))
    assert np.array_equal([one.first, one.second], [three.first, three.second])


def test_results_print_briefly_in_a_notebook():
    instance = bp.random_instance("sign", n=51, alpha=0.2)
    assert repr(bp.find_collision(instance, overlap=0.5)).startswith("<collision found and verified at overlap 0.")
    solution = bp.solve(instance)
    assert repr(solution) == f"<{solution}>"


def test_the_verifier_judges_an_attack():
    instance = bp.random_instance("sign", n=100, alpha=0.5, planted=True)
    found = bp.find_collision(instance, overlap=0.5)

    def returning(result):
        def attack(instance, *, overlap, seed, max_iterations):
            assert (instance.teacher, overlap, seed, max_iterations) == (None, 0.5, 3, 7)
            return result

        return bp.find_collision(instance, overlap=0.5, solver=attack, seed=3, max_iterations=7)

    for honest in found, (found.first, found.second), np.array([found.first, found.second]):
        assert_collides(instance, returning(honest), 0.5)
    for wrong in None, (found.first, found.first), (found.first, -found.first):
        assert returning(wrong).status == "unsolved"
    for malformed, words in (found.first, "two vectors"), ((found.first, [1]), "100 values"):
        with pytest.raises(bp.InputError, match=words):
            returning(malformed)


AWKWARD = {
    "small": lambda x, random: 1e-30 * x,
    "uneven rows": lambda x, random: x * np.exp(random.normal(size=(len(x), 1))),
    "uneven columns": lambda x, random: x * np.exp(random.normal(size=x.shape[1])),
    "a common mean": lambda x, random: x + 0.5,
    "ties": lambda x, random: np.sign(x),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_users_matrices(kind):
    random = np.random.default_rng(0)
    patterns = AWKWARD[kind](random.normal(size=(200, 200)), random)
    offsets = None if kind == "ties" else 0.5 * patterns.std() * random.normal(size=200)
    instance = bp.Instance(patterns=patterns, labels=np.ones(200), activation="sign", offsets=offsets)
    assert_collides(instance, bp.find_collision(instance, overlap=0.2), 0.2)


@pytest.mark.parametrize("spec", ["sign", "symmetric:1"])
@pytest.mark.parametrize(("n", "p"), [(1, 0), (1, 1), (2, 1), (7, 0), (10, 4), (11, 4), (10, 40)])
@pytest.mark.parametrize("overlap", [0, 0.9])
def test_small_instances_against_brute_force(spec, n, p, overlap):
    instance, weights = bp.random_instance(spec, n=n, alpha=p / n), all_weights(n)
    labels = np.where(instance.activation.allows(weights @ instance.patterns.T / np.sqrt(n)), 1.0, -1.0)
    overlaps = weights @ weights.T / n
    far_enough = (overlaps if spec == "sign" else np.abs(overlaps)) <= overlap
    exists = (far_enough & (labels @ labels.T == p)).any()
    pair = bp.find_collision(instance, overlap=overlap, max_iterations=30)
    assert pair.status == ("solved" if exists else "infeasible")


def test_an_empty_row_on_an_edge_is_named():
    pair = bp.find_collision(bp.Instance(patterns=[[1, 2], [0, 0]], labels=[1, 1], activation="sign"), overlap=0)
    assert (pair.status, pair.conflict) == ("infeasible", (1,))


def test_the_options_of_solve():
    instance, seen = bp.random_instance("sign", n=100, alpha=1), []
    pair = bp.find_collision(instance, overlap=0.5, trace=True, progress=lambda *counts: seen.append(counts))
    assert len(pair.trace) == len(seen) == pair.iterations > 0
    assert pair.trace.self_overlap.iloc[-1] == pytest.approx(1 - 16 / 100, abs=0.05)
    assert bp.find_collision(instance, overlap=0.5, start=[pair.first, pair.second]).iterations == 0
    assert bp.find_collision(instance, overlap=0.2, start=[pair.first, pair.second]).solved
    assert bp.find_collision(instance, overlap=0.5, solver="cooling:precision=float").precision == "float"
    assert bp.find_collision(instance, overlap=0.5, time_limit=0).status == "time-limit"
    assert not np.array_equal(bp.find_collision(instance, overlap=0.5, seed=1).first, pair.first)


@pytest.mark.parametrize(
    ("spec", "options", "words"),
    [
        ("sign", {"overlap": 1}, "below 1"),
        ("sign:0.2", {}, "margin"),
        ("sign", {"solver": "ramp"}, "default solver"),
        ("sign", {"solver": lambda instance, *, seed, max_iterations: None}, "overlap, seed"),
        ("sign", {"start": np.ones(5)}, "two vectors"),
    ],
)
def test_bad_input_is_refused(spec, options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.find_collision(bp.random_instance(spec, n=5, alpha=1), **{"overlap": 0.5} | options)
