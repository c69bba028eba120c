import dataclasses
import json
import math

import pytest
from scipy.special import ndtri

import binperc as bp
from binperc.cli.main import main
from binperc.reports import thresholds as catalogue


def symmetric_kappa(alpha):
    """2^N P(|h| < κ)^(αN) = 1."""
    return ndtri((1 + 2 ** (-1 / alpha)) / 2)


def window(centre):
    return bp.Steps([centre - 1, centre + 1], last=-1)


def test_a_second_root_far_away_is_told_of():
    def hump(x):
        return bp.Symmetric(0.2 + 1 / (1 + x * x))

    found = bp.critical_parameter(hump, alpha=0.8)
    assert bp.capacity(hump(-found.value)).value == pytest.approx(0.8)
    assert "another x" in str(found)
    assert "another" not in str(bp.critical_parameter("symmetric", alpha=0.8))


@pytest.mark.parametrize(("alpha", "kappa"), [(0.5, 0.31863936396437514), (1.5, 0.8963994236030127)])
@pytest.mark.parametrize("bounds", [None, (0.1, 2), (3, 0), (-5, 50)])
def test_reference_values(alpha, kappa, bounds):
    found = bp.critical_parameter("symmetric", alpha=alpha, bounds=bounds)
    assert abs(found - kappa) <= found.error < 1e-10
    assert (found.standing, found.activation) == (bp.Standing.PROVED, bp.Symmetric(found))
    assert found.notes[0].endswith("for larger kappa")


@pytest.mark.parametrize("alpha", [0.08, 0.2, 30, 1e4])
def test_it_widens_far_in_both_directions(alpha):
    found = bp.critical_parameter("symmetric", alpha=alpha, threshold="annealed_capacity")
    assert found == pytest.approx(symmetric_kappa(alpha), rel=1e-9)


@pytest.mark.parametrize("alpha", [0.1, 1, 20])
def test_a_falling_threshold_and_a_negative_root(alpha):
    found = bp.critical_parameter("sign", alpha=alpha, threshold="annealed_capacity")
    assert abs(found + ndtri(2 ** (-1 / alpha))) <= found.error < 1e-10
    assert found.standing is bp.Standing.PROVED_BOUND
    assert found.notes[0].endswith("for smaller kappa")


@pytest.mark.parametrize(
    ("family", "key", "place", "options"),
    [
        ("square-wave", "recovery_threshold", 1.3, {"bounds": (1, 2)}),
        ("symmetric", "teacher_threshold", 0.4, {"bounds": (0.1, 0.6)}),
        ("square-wave", "annealed_overlap_gap", 0.7, {"clones": 2}),
        ("symmetric", "capacity", 0.3, {"labels": "random", "bounds": (0.1, 0.5)}),
        (lambda x: bp.Symmetric(x - 3), "capacity", 3.2, {}),
    ],
)
def test_it_inverts_the_table(family, key, place, options):
    shared = {name: value for name, value in options.items() if name != "bounds"}
    alpha = bp.thresholds(family, over=[place], only=key, **shared)["value"][0]
    assert bp.critical_parameter(family, alpha=alpha, threshold=key, **options) == pytest.approx(place, abs=1e-7)


def test_two_roots_under_a_peak():
    options = {"alpha": 1.8, "threshold": "annealed_capacity", "labels": "positive"}
    right, left = (bp.critical_parameter(window, bounds=bounds, **options) for bounds in [(0, 3), (-3, 0)])
    assert right == pytest.approx(-left)
    for bounds in None, (-2, 5):
        assert abs(bp.critical_parameter(window, bounds=bounds, **options)) == pytest.approx(right)


@pytest.mark.parametrize(("family", "alpha"), [("sign", 3.0), ("sign", 0.25), ("symmetric", 0.3), ("symmetric", 6.0)])
def test_a_slow_threshold_is_asked_seldom_and_its_error_is_carried(monkeypatch, family, alpha):
    asked = []

    def noisy_limit(activation, **_):
        asked.append(activation)
        true = bp.capacity(activation)
        return dataclasses.replace(true, value=true * (0.8 + 2e-4 * math.sin(1e4 * true)), error=2e-4 * true)

    monkeypatch.setattr(catalogue, "algorithmic_limit", noisy_limit)
    found = bp.critical_parameter(family, alpha=alpha, threshold="algorithmic_limit")
    assert abs(found - bp.critical_parameter(family, alpha=alpha / 0.8)) <= found.error
    assert 1e-5 < found.error < 2e-3
    assert len(asked) <= 6


@pytest.mark.parametrize(
    ("family", "options", "error", "words"),
    [
        ("symmetric", {"alpha": 0.5, "bounds": (1, 2)}, bp.OutOfRangeError, "from 1 to 2 it was between 1.816 and"),
        ("square-wave", {"alpha": 2, "threshold": "annealed_capacity"}, bp.OutOfRangeError, "no delta was found"),
        ("square-wave", {"alpha": 1, "threshold": "annealed_capacity"}, bp.ConvergenceError, "no one value"),
        ("square-wave", {"alpha": 1, "bounds": (0.05, 0.3)}, bp.ConvergenceError, "no one value"),
        (lambda x: bp.Symmetric(1 if x < 2 else 2), {"alpha": 5}, bp.ConvergenceError, "jump"),
        ("sign", {"alpha": 1, "threshold": "teacher_threshold", "bounds": (1, 2)}, bp.UnsupportedError, "margin"),
        ("sign", {"alpha": 1, "threshold": "limit"}, bp.InputError, "unknown threshold"),
        ("sign", {"alpha": 1, "labels": "some"}, bp.InputError, "unknown labels"),
        ("sign", {"alpha": 1, "bounds": (1, 1)}, bp.InputError, "two different numbers"),
        ("sign", {"alpha": 0}, bp.InputError, "greater than 0"),
    ],
)
def test_without_a_root_there_is_no_number(family, options, error, words):
    with pytest.raises(error, match=words):
        bp.critical_parameter(family, **options)


def test_the_command(capsys):
    assert main(["critical", "symmetric", "--alpha", "0.5", "--bounds", "-1,2", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["parameter"], found["key"], found["standing"]) == ("kappa", "capacity", "proved")
    assert found["value"] == pytest.approx(symmetric_kappa(0.5), abs=1e-10)
    assert main(["critical", "symmetric", "--alpha", "0.5"]) == 0
    assert "0.318639" in capsys.readouterr().out


def test_the_alphabet_and_the_planting_reach_the_threshold(capsys):
    """Half the ternary weights are 0, so a field has the variance ½, and a weight the entropy 1.5 log 2."""
    command = "critical symmetric --alpha 2 --threshold annealed_capacity --alphabet -1,0,1 --norm 0.5 --json"
    assert main(command.split()) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["value"], found["norm"]) == pytest.approx((symmetric_kappa(2 / 1.5) * math.sqrt(0.5), 0.5))
    planted = bp.critical_parameter("symmetric", alpha=0.5, threshold="teacher_threshold", planting="conditioned")
    assert planted.value == pytest.approx(symmetric_kappa(0.5))
    assert "conditioned" in planted.quantity
    with pytest.raises(bp.UnsupportedError, match="only for weights ±1"):
        bp.critical_parameter("sign", alpha=0.5, threshold="algorithmic_limit", alphabet=[0, 1])
    with pytest.raises(bp.InputError, match=r"^the alphabet has the value 1 repeated"):
        bp.critical_parameter("sign", alpha=0.5, alphabet=[1, 1])
