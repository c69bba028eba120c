from functools import cache

import numpy as np
import pytest

import binperc as bp
from binperc.theory.numerics.quadrature import FINE
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.saddle import Problem, evaluate
from tests.helpers import reference

# The prototypes' own grids limit these.
REFERENCE_ERRORS = {"lifted_gap": 5e-9, "lifted_capacity": 1e-9, "ground_state": 1e-9}


def name(row):
    return f"{row.get('call') or row['quantity']}({row['activation']}, {row.get('options') or ''})"


def intermediates(*quantities):
    return pytest.mark.parametrize(
        "row", [r for r in reference("intermediates") if r["quantity"] in quantities], ids=name
    )


@cache
def ladder(activation):
    """Each level needs all below it, so one climb serves all rows of an activation."""
    rows = [row for row in reference("thresholds") if (row["call"], row["activation"]) == ("lifted_gap", activation)]
    levels = bp.lifting_ladder(activation, level=max(row["options"]["level"] for row in rows)).levels
    return {found.level: found for found in levels}


@pytest.mark.parametrize("row", reference("thresholds"), ids=name)
def test_thresholds(row):
    if row["call"] == "lifted_gap":
        found = ladder(row["activation"])[row["options"]["level"]]
    else:
        found = getattr(bp, row["call"])(row["activation"], **row["options"])
    assert abs(found.value - row["value"]) <= row["tolerance"]
    assert abs(found.value - row["value"]) <= found.error + REFERENCE_ERRORS.get(row["call"], 0) * max(row["value"], 1)
    assert 0 < found.error < 1e-7 * max(found.value, 1)


@intermediates("clone_entropy", "clone_entropy_m_infinity")
def test_clique_entropy(row):
    curve = bp.clique_entropy(overlap=row["details"]["q"], clones=row["details"].get("clones", np.inf))
    assert curve.values[0] == pytest.approx(row["value"], abs=1e-11)


@intermediates("second_moment_free_entropy")
def test_second_moment(row):
    curve = bp.second_moment(row["activation"], alpha=row["details"]["alpha"])
    assert curve.values[0] == pytest.approx(row["value"], abs=1e-11)
    assert curve.overlaps[0] == pytest.approx(row["details"]["q"], abs=1e-6)


@intermediates("alpha_ogp_small_delta_corrected")
def test_small_delta_expansion(row):
    found = bp.small_delta_gap(row["activation"], clones=row["details"]["clones"])
    assert (found.value, 1 - found.overlap) == pytest.approx((row["value"], row["details"]["epsilon"]), rel=1e-9)


@intermediates("m_zero_complexity")
def test_level_3_is_the_rs_gap_at_its_best_real_m(row):
    lifted = bp.lifted_gap(row["activation"])
    gap = bp.overlap_gap(row["activation"], clones=lifted.exponents[1])
    assert lifted.exponents[1] == pytest.approx(row["value"], rel=1e-5)
    assert gap.value == pytest.approx(lifted.value, abs=1e-10)
    assert gap.complexity == pytest.approx(0, abs=1e-6)


@intermediates("ultrametric_gap_at_fixed_m")
def test_level_4_at_whole_exponents(row):
    conjugates, exponents = np.array(row["details"]["qhat"]), np.array(row["details"]["m"])
    found = evaluate(Problem(Constraints.checked(row["activation"])), -np.diff(conjugates, append=0), exponents, FINE)
    assert found.alpha == pytest.approx(row["value"], abs=4e-8)  # the prototype's grid is good to 3e-8 at δ = 1.5
