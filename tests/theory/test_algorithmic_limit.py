import numpy as np
import pytest

import binperc as bp
from binperc.theory.lifting.extrapolation import after_doublings
from tests.helpers import reference

LIMITS = {row["activation"]: row for row in reference("extensions") if row["call"] == "algorithmic_limit"}


@pytest.mark.parametrize("spec", LIMITS)
def test_the_limit_lies_below_the_ladder(spec):
    limit, row = bp.algorithmic_limit(spec), LIMITS[spec]
    assert abs(limit.value - row["value"]) <= row["tolerance"]
    assert abs(limit.value - row["value"]) <= limit.error + row["tolerance"] / 4  # the reference has four digits
    assert 0 < limit.error < 1e-3 * limit.value
    assert limit.standing is bp.Standing.CONJECTURE
    if spec != "square-wave:delta=0.3":
        assert limit.value < bp.lifted_gap(spec, level=5).value


def test_freezing_weights_turns_a_narrow_wave_into_a_wider_one():
    """So α/δ² can only rise as δ falls. And a fine wave is the symmetric perceptron at κ = δ/2."""
    deltas = np.array([1.5, 1, 0.6, 0.3])
    assert (np.diff([LIMITS[f"square-wave:delta={delta:g}"]["value"] for delta in deltas] / deltas**2) > 0).all()
    window = bp.algorithmic_limit("symmetric:0.5").value
    assert window == pytest.approx(LIMITS["square-wave:delta=1"]["value"], abs=5e-4)


def test_an_outer_scale_that_opens_late_is_not_taken_for_a_tail():
    assert bp.algorithmic_limit("square-wave:2.2").error < 2e-4


def test_the_ladder_passes_level_20():
    ladder = bp.lifting_ladder("sign", level=22)
    values = {one.level: one.value for one in ladder.levels}
    assert (values[16], values[22]) == pytest.approx((0.762538, 0.762462), abs=1e-6)
    assert (np.diff(list(values.values())) < 0).all()
    assert max(one.error for one in ladder.levels) < 1e-9
    assert 0 < values[22] - bp.algorithmic_limit("sign").value < 1e-4


def test_exponents_may_fall_again_outwards():
    level = bp.lifted_gap("square-wave:3", level=7)
    assert level.exponents[-1] < level.exponents[-2]
    assert level.value < 0.8145  # with rising exponents the least is 0.81499


@pytest.mark.parametrize("origin", [0.0, 4.3, 12.0])
def test_the_fit_covers_an_exact_law(origin):
    def level(steps):
        return 0.5 + 3 / (steps + origin) ** 4

    doubled = after_doublings(level(20), (level(5) - level(10), level(10) - level(20)), 20)
    assert abs(doubled.value - 0.5) < doubled.error < level(10) - level(20)


@pytest.mark.parametrize("spec", ["square-wave:0.1", "symmetric:0.05", "sign:4", "sign:-4.5"])
def test_outside_its_range_there_is_no_limit(spec):
    with pytest.raises(bp.OutOfRangeError, match=r"widen|towards 0"):
        bp.algorithmic_limit(spec)
