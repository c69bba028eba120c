"""Whole runs on a card are the CPU's, to the bit."""

import dataclasses
import json
from collections import Counter

import numpy as np
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.errors import TooLargeError
from binperc.operators.gpu.card import Card
from binperc.operators.gpu.check import ready_card
from binperc.operators.gpu.matrix import GpuMatrix
from binperc.operators.int8.passes import Int8Passes
from binperc.solvers.message_passing import undecided


@pytest.fixture
def launches(card, monkeypatch):
    """By kernel, without those of the card's check."""
    ready_card()
    counts, launch = Counter(), Card.launch

    def counted(self, kernel, *arguments):
        counts[kernel] += 1
        launch(self, kernel, *arguments)

    monkeypatch.setattr(Card, "launch", counted)
    return counts


def assert_alike(on_gpu, on_cpu):
    for name in {field.name for field in dataclasses.fields(on_gpu)} - {"seconds", "device"}:
        found, expected = getattr(on_gpu, name), getattr(on_cpu, name)
        if name == "trace":
            found, expected = found.to_numpy(), expected.to_numpy()
        np.testing.assert_equal(found, expected, name)


def same_run(launches, instance, search=bp.solve, **options):
    """The trace has the magnetizations' size after every iteration, so it shows the least difference."""
    options = {"max_iterations": 100, "seed": 3, "trace": True} | options
    on_cpu = search(instance, device="cpu", **options)
    assert not launches
    on_gpu = search(instance, device="gpu", **options)
    assert_alike(on_gpu, on_cpu)
    assert (on_gpu.device, on_cpu.device, on_gpu.precision) == ("gpu", "cpu", "int8")
    assert min(launches["row_products"], launches["column_sums"]) >= on_gpu.iterations > 0
    return on_gpu


def users(n=203, p=121, dtype=np.float64, scale=1.0, offsets=False, **options):
    random = np.random.default_rng(n)
    patterns, shifts = (scale * random.normal(size=(p, n))).astype(dtype), 0.3 * scale * random.normal(size=p)
    labels = random.choice([-1, 1], p)
    return bp.Instance(
        patterns=patterns, labels=labels, activation="sign", offsets=shifts if offsets else None, **options
    )


@pytest.mark.parametrize(
    ("spec", "n", "alpha", "options"),
    [
        ("sign", 101, 0.6, {}),
        ("sign", 128, 0.5, {}),
        ("sign:kappa=0.3", 257, 0.45, {}),
        ("sign", 333, 0.65, {"patterns": "binary"}),
        ("square-wave:1.5", 215, 0.5, {}),
        ("symmetric:1", 199, 1.0, {}),
        ("sign", 131, 2.0, {"planted": True}),
    ],
)
def test_drawn_instances(launches, redrawn, spec, n, alpha, options):
    assert same_run(launches, bp.random_instance(spec, n=n, alpha=alpha, **options), max_iterations=200).solved
    assert launches["draw_rounded"] == 1
    assert launches["exact_sums"]


def test_a_run_that_fails_is_repaired_alike(launches, redrawn):
    assert not same_run(launches, bp.random_instance("sign", n=601, alpha=0.83), max_iterations=40).solved
    assert launches["draw_columns"]


@pytest.mark.parametrize(
    "options", [{}, {"offsets": True}, {"dtype": np.float32}, {"scale": 250.0}, {"scale": 1e-30, "offsets": True}]
)
def test_a_users_matrix(launches, options):
    assert same_run(launches, users(**options)).solved


def test_a_drawn_matrix_that_is_stored(launches):
    assert same_run(launches, bp.random_instance("sign", n=201, alpha=0.6, patterns="binary")).solved


@pytest.mark.parametrize(("objective", "alpha"), [("margin", 0.4), ("errors", 1.1), ("distance", 1.1)])
def test_objectives(launches, redrawn, objective, alpha):
    same_run(launches, bp.random_instance("sign", n=151, alpha=alpha), objective=objective)


def test_a_noisy_teacher(launches, redrawn):
    instance = bp.random_instance("sign", n=151, alpha=3, planted=True, noise=0.05)
    assert same_run(launches, instance, objective="teacher").noise > 0


@pytest.mark.parametrize("solver", [bp.AMP(precision="int8"), bp.RAMP(rate=0.01, precision="int8")], ids=repr)
def test_the_papers_solvers(launches, redrawn, solver):
    assert same_run(launches, bp.random_instance("sign", n=201, alpha=2, planted=True), solver=solver).solved


def test_a_start_and_threads(launches):
    start = np.random.default_rng(0).uniform(-0.2, 0.2, 4001)
    same_run(launches, users(4001, 2001), start=start, max_iterations=4, threads=2)


@pytest.mark.parametrize("spec", ["sign", "square-wave:1.5", "symmetric:1"])
def test_collisions(launches, redrawn, spec):
    instance = bp.random_instance(spec, n=201, alpha=0.35)
    pair = same_run(launches, instance, bp.find_collision, overlap=0.7)
    assert bp.verify_collision(instance, pair.first, pair.second, overlap=0.7, device="gpu")


def test_a_collision_with_offsets(launches):
    assert same_run(launches, users(p=71, offsets=True), bp.find_collision, overlap=0.7).solved


def test_sampling(launches, redrawn):
    instance = bp.random_instance("sign", n=701, alpha=0.5)
    on_gpu, on_cpu = (bp.sample_solutions(instance, count=3, device=device) for device in ("gpu", "cpu"))
    assert np.array_equal(on_gpu, on_cpu)
    assert launches["row_products"]
    assert bp.verify(instance, on_gpu, device="gpu")


@pytest.mark.filterwarnings("ignore:with ±1 patterns")
@pytest.mark.parametrize("patterns", ["gaussian", "binary"])  # with ±1 and an even N, many fields tie
@pytest.mark.parametrize(
    ("alphabet", "is_summed_on_the_card"),
    [(None, True), ([0, 1], True), ([-3, -1, 0, 1000], True), ([-1.5, -0.1, 0.7], False), ([-1e6, 1e6], False)],
)
def test_verdicts(launches, redrawn, patterns, alphabet, is_summed_on_the_card):
    instance = bp.random_instance("sign", n=300, alpha=0.7, patterns=patterns, alphabet=alphabet)
    weights = np.random.default_rng(0).choice(alphabet or [-1, 1], 300)
    on_gpu = bp.verify(instance, weights, device="gpu")
    assert bool(launches["exact_sums"]) == is_summed_on_the_card
    assert_alike(on_gpu, bp.verify(instance, weights, device="cpu"))
    fields = instance.labels * (instance.patterns @ weights)
    assert on_gpu.rows.tolist() == np.flatnonzero(fields < 1e-9).tolist()


@pytest.mark.parametrize(
    ("options", "is_summed_on_the_card"),
    [
        ({"alphabet": [-1, 0, 1], "alpha": 0.8}, True),
        ({"alphabet": [0, 1], "norm": 0.3, "alpha": 0.3}, True),
        ({"alphabet": [-300, -100, 100, 300], "alpha": 0.9}, True),
        ({"alphabet": [-0.7, 0.1, 0.9], "alpha": 0.7}, False),
        ({"alphabet": [0, 1], "prior": [0.8, 0.2], "planted": True, "alpha": 1.6}, True),
    ],
)
def test_other_alphabets(launches, redrawn, monkeypatch, options, is_summed_on_the_card):
    monkeypatch.setattr(undecided, "_FEWEST_TO_CANCEL", 0)
    instance = bp.random_instance("sign", n=301, **options)
    solution = same_run(launches, instance, max_iterations=200)
    assert solution.solved
    assert (instance.labels * (instance.patterns @ solution.weights) > 0).all()
    assert bool(launches["exact_sums"]) == is_summed_on_the_card


def test_a_conditioned_teacher(launches):
    same_run(launches, bp.random_instance("symmetric:1", n=201, alpha=1, planting="conditioned"))


@pytest.mark.parametrize("has_room_for_copies", [True, False])
def test_narrowing_and_the_exact_pass(launches, redrawn, monkeypatch, has_room_for_copies):
    def no_room(*_):
        raise TooLargeError("the card is full")

    def noted(name, step):
        return lambda *arguments: (steps.append(name), step(*arguments))[1]

    steps = []
    monkeypatch.setattr(undecided, "_FEWEST_TO_CANCEL", 0)
    for name in "narrow", "cancel_rounding":
        monkeypatch.setattr(Int8Passes, name, noted(name, getattr(Int8Passes, name)))
    if not has_room_for_copies:
        monkeypatch.setattr(GpuMatrix, "copy_of", no_room)
    same_run(launches, bp.random_instance("square-wave:1", n=1001, alpha=0.46), max_iterations=150)
    assert steps.count("narrow") >= 4
    assert steps.count("cancel_rounding") >= 2
    assert bool(launches["copy_columns"]) == has_room_for_copies


def test_an_instance_without_rows(card):
    assert bp.solve(bp.random_instance("sign", n=101, alpha=0), device="gpu").solved


def test_the_commands(launches, capsys):
    bp.save_instance(users(), "a.npz")
    assert main(["solve", "a.npz", "--device", "gpu", "--out", "w.txt", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["device"] == "gpu"
    assert launches["row_products"]
    assert main(["verify", "a.npz", "w.txt", "--device", "gpu"]) == 0


@pytest.mark.parametrize("card", ["real"], indirect=True)
@pytest.mark.parametrize(("spec", "alpha"), [("sign", 0.745), ("square-wave:1", 0.46)])
def test_a_large_instance_takes_the_card_unasked(launches, spec, alpha):
    instance = bp.random_instance(spec, n=18_001, alpha=alpha)
    same_run(launches, instance, max_iterations=150)
    assert bp.solve(instance, max_iterations=5).device == "gpu"
