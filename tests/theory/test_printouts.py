"""A number that is copied from a printout comes with all that it depends on."""

import re

import pytest

import binperc as bp
from binperc.cli.main import main

STORAGE = {
    "capacity": {},
    "overlap_gap": {"clones": 3},
    "lifted_capacity": {"level": 1},
    "lifted_gap": {},
    "lifting_ladder": {"level": 3},
    "entropy": {"alpha": 0.5},
    "second_moment": {"alpha": [0.5]},
    "minimum_errors": {"alpha": [0.5]},
    "clone_entropy": {"overlap": 0.9, "alpha": 0.5, "clones": 3, "method": "annealed"},
}


@pytest.mark.parametrize("call", STORAGE)
def test_one_set_under_two_names_prints_its_labels(call):
    for activation, labels in (bp.Symmetric(1), "positive"), (bp.Steps([-1, 1], last=-1), "random"):
        found = getattr(bp, call)(activation, **STORAGE[call])
        assert f"for {labels} labels" in str(found)
        assert f"for {labels} labels" in repr(found)


def test_a_teachers_labels_are_named_and_those_of_a_collision_are_not():
    assert "for planted labels" in str(bp.entropy("sign", alpha=0.5, planted=True))
    assert "for planted labels" in str(bp.teacher_threshold("sign"))
    assert "labels" not in str(bp.collision_threshold("sign", overlap=0))
    assert "labels" not in str(bp.clique_entropy(overlap=0.5))


def test_noise_is_named_on_numbers_and_on_curves():
    for alpha in 1, [1]:
        found = bp.generalization_error("sign", alpha=alpha, noise=0.1, field_noise=0.3)
        assert "with noise 0.1 and field noise 0.3" in str(found)
    assert bp.potential("sign", overlap=0.5, alpha=1, noise=0.1).quantity == "RS potential with noise 0.1"


@pytest.mark.parametrize(
    "command",
    [
        "thresholds symmetric:1 --only capacity",
        "thresholds symmetric --scan kappa=1 --only capacity --workers 0",
        "critical symmetric --alpha 0.5",
    ],
)
def test_the_commands_name_the_labels(command, capsys):
    assert main(command.split()) == 0
    assert "positive labels" in capsys.readouterr().out


def test_a_gap_at_one_correlation_says_what_it_bounds():
    found = bp.overlap_gap("symmetric:1", method="annealed", clones=3, correlation=0.9)
    assert (found.value, found.overlap) == (pytest.approx(1.146601, abs=1e-6), 1)
    assert "(m = 3, q = 1, correlation 0.9)" in str(found)
    assert "bars no algorithm" in str(found)
    assert "no 3 solutions have the mutual overlap 1" in found.reason
    curve = bp.clone_entropy("sign", overlap=0.9, alpha=0.5, clones=3, method="annealed", correlation=0.9)
    assert "correlation 0.9" in str(curve)


def test_a_gap_in_one_instance_names_m_and_a_q_that_is_not_rounded_to_1():
    found = bp.overlap_gap("sign", method="annealed", clones=2000)
    distance = re.search(r"\(m = 2000, q = 1 − (\S+)\)", str(found))[1]
    assert float(distance) == pytest.approx(1 - found.overlap, rel=0.01)
    assert "bars no algorithm" not in str(found)


@pytest.mark.parametrize("clones", [None, 4, 14])
def test_a_negative_complexity_says_what_the_best_real_m_gives(clones):
    found = bp.overlap_gap("square-wave:1.5", clones=clones)
    assert found.complexity < 0
    assert "gives 0.899931" in str(found)
    assert "unphysical" not in str(found)


def test_so_it_does_with_a_teacher():
    found = bp.overlap_gap("square-wave:1.5", planted=True, clones=4)
    least = min(bp.overlap_gap("square-wave:1.5", planted=True, clones=m).value for m in (3.88, 3.92, 3.96))
    assert float(re.search(r"gives (\S+)", str(found))[1]) == pytest.approx(least, abs=2e-6)
    assert least < found.value - 1e-5


def test_an_unstable_capacity_is_called_an_upper_estimate():
    assert str(bp.capacity("u-function:1.2")).startswith("RS upper estimate of the capacity")
    assert str(bp.capacity("u-function:0.5")).startswith("RS capacity")
