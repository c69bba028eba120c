"""Planted instances with noisy labels, their files, and a student's generalization error."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr

import binperc as bp
from binperc.model import drawing
from binperc.model.generalization import measured_generalization_error

DATA = Path(__file__).parents[1] / "data"


def planted(spec="sign", *, n=21, alpha=2, seed=3, **options):
    return bp.random_instance(spec, n=n, alpha=alpha, seed=seed, planted=True, **options)


@pytest.mark.parametrize(("noise", "field_noise"), [(0.1, 0), (0, 0.5), (0.2, 2)])
def test_labels_are_wrong_as_often_as_they_should_be(noise, field_noise):
    clean, noisy = planted(alpha=2000), planted(alpha=2000, noise=noise, field_noise=field_noise)
    assert np.array_equal(clean.patterns, noisy.patterns)
    assert np.array_equal(clean.teacher, noisy.teacher)
    depth, is_wrong = np.abs(clean.fields(clean.teacher)), clean.labels != noisy.labels
    expected = noise + (1 - 2 * noise) * (ndtr(-depth / field_noise) if field_noise else 0 * depth)
    for rows in depth < 0.5, depth > 0.5:
        assert is_wrong[rows].mean() == pytest.approx(expected[rows].mean(), abs=0.012)


@pytest.mark.filterwarnings("ignore:with ±1 patterns")
@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
def test_a_larger_alpha_extends_a_smaller_one(patterns):
    small, large = (planted(n=20, alpha=alpha, noise=0.2, field_noise=0.3, patterns=patterns) for alpha in (2.55, 70))
    assert np.array_equal(small.labels, large.labels[: small.p])
    assert set(large.labels) == {-1, 1}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"noise": 0.5}, "below 0.5"),
        ({"noise": -0.1}, "at least 0"),
        ({"noise": math.nan}, "noise"),
        ({"field_noise": -1}, "field_noise"),
        ({"noise": 0.1, "planted": False}, "needs a teacher"),
        ({"field_noise": 0.1, "planted": False}, "needs a teacher"),
    ],
)
def test_bad_noise_is_refused(options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.random_instance("sign", n=5, alpha=1, **{"planted": True} | options)


def test_a_solver_function_sees_no_noise():
    seen = []
    bp.solve(planted(noise=0.1, field_noise=1), solver=lambda instance, **_: seen.append(instance))
    assert (seen[0].noise, seen[0].field_noise, seen[0].teacher) == (0, 0, None)


@pytest.mark.parametrize("as_a_seed", [False, True])
def test_files_keep_the_noise(as_a_seed, monkeypatch):
    if as_a_seed:
        monkeypatch.setattr(drawing, "_MOST_STORED_ENTRIES", 0)
    for noises in (0.1, 0.0), (0.0, 0.5), (0.0, 0.0):
        instance = planted(noise=noises[0], field_noise=noises[1])
        bp.save_instance(instance, "a.npz")
        with np.load("a.npz") as stored:
            assert ("patterns" not in stored) == as_a_seed
        loaded = bp.load_instance("a.npz")
        assert (loaded.noise, loaded.field_noise) == noises
        assert np.array_equal(loaded.labels, instance.labels)


def test_format_2_opens_as_what_its_seed_gives():
    loaded = bp.load_instance(DATA / "instance-v2.npz")
    assert repr(loaded) == "<Instance sign, n=21, p=42, planted, noise=0.1, field_noise=0.25>"
    assert np.array_equal(loaded.labels, planted(noise=0.1, field_noise=0.25).labels)


def test_a_file_with_an_impossible_noise_is_refused():
    with np.load(DATA / "instance-v2.npz") as stored:
        np.savez("a.npz", **dict(stored) | {"noise": 0.7})
    with pytest.raises(bp.InputError, match=r"below 0\.5"):
        bp.load_instance("a.npz")


@pytest.mark.parametrize("flipped", [0, 1, 20, 50, 100])
def test_the_error_of_weights_under_sign_is_their_angle(flipped):
    instance = planted(n=100, alpha=0)
    weights = instance.teacher * np.where(np.arange(100) < flipped, -1, 1)
    expected = math.acos(1 - flipped / 50) / math.pi
    assert measured_generalization_error(instance, weights) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("spec", ["square-wave:1.5", "symmetric:0.5", "reversed-wedge:0.7"])
def test_the_error_of_a_vote_agrees_with_sampling(spec):
    random, instance = np.random.default_rng(0), planted(spec, n=100, alpha=0)
    m, patterns = np.tanh(2 * instance.teacher + 2 * random.normal(size=100)), random.normal(size=(6000, 100)) / 10
    voters = np.where(random.uniform(-1, 1, size=(100, 301)) < m[:, None], 1.0, -1.0)

    def is_positive(fields):
        return instance.activation.allows(fields.ravel(), np.ones(fields.size)).reshape(fields.shape)

    truth, votes = is_positive(patterns @ instance.teacher), is_positive(patterns @ voters).mean(axis=1) > 0.5
    assert measured_generalization_error(instance, m) == pytest.approx((votes != truth).mean(), abs=0.02)


def test_a_student_who_knows_nothing_answers_the_commoner_label():
    assert measured_generalization_error(planted("sign"), np.zeros(21)) == pytest.approx(0.5)
    assert measured_generalization_error(planted("symmetric:1"), np.zeros(21)) == pytest.approx(2 * ndtr(-1))
