import math

import numpy as np
import pytest
from hypothesis import given, settings

import binperc as bp
from tests.helpers import steps

CALLS = [
    bp.capacity,
    bp.teacher_threshold,
    bp.recovery_threshold,
    lambda act: bp.overlap_gap(act, clones=3),
    lambda act: bp.overlap_gap(act, clones=3, method="annealed", planted=True),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_wide_square_wave_is_sign(call):
    assert call("square-wave:30").value == pytest.approx(call("sign").value, rel=1e-10)


@pytest.mark.parametrize("m", [2, 5, 14])
def test_a_fine_square_wave_gives_one_over_m(m):
    assert 0 < bp.overlap_gap("square-wave:0.01", clones=m, method="annealed").value - 1 / m < 1e-3


@pytest.mark.parametrize(
    ("own", "built_in"),
    [("steps:-1.5,0,last=-1,period=3", "square-wave:1.5"), ("steps:-1,0,1", "reversed-wedge:1"), ("steps:0", "sign")],
)
def test_steps_with_a_built_ins_edges_give_its_numbers(own, built_in):
    assert [call(own).value for call in CALLS] == [call(built_in).value for call in CALLS]


@settings(max_examples=12)
@given(steps())
def test_order_and_mirror_symmetry(activation):
    edges = [-edge for edge in reversed(activation.edges)]
    mirrored = bp.Steps(edges, last=activation.last * (-1) ** len(edges), period=activation.period)
    for call, options in (bp.capacity, {}), (bp.teacher_threshold, {}), (bp.overlap_gap, {"clones": 3}):
        rs = call(activation, **options).value
        assert rs <= call(activation, method="annealed", **options).value * (1 + 1e-10)
        assert call(mirrored, **options).value == pytest.approx(rs, rel=1e-9)


@pytest.mark.parametrize("options", [{}, {"method": "annealed"}, {"planted": True}])
def test_forbidden_overlaps_open_at_the_gap(options):
    options = {"clones": 3, **options}
    gap = bp.overlap_gap("square-wave:1.2", **options)
    assert bp.forbidden_overlaps("square-wave:1.2", alpha=gap.value - 1e-4, **options) == ()
    ((low, high),) = bp.forbidden_overlaps("square-wave:1.2", alpha=gap.value + 1e-3, **options)
    assert low < gap.overlap < high
    curve = bp.clone_entropy("square-wave:1.2", overlap=[low, gap.overlap, high], alpha=gap.value + 1e-3, **options)
    assert curve.values[[0, 2]] == pytest.approx([0, 0], abs=1e-9)
    assert curve.values[1] < 0


def test_the_entropy_vanishes_at_the_thresholds():
    assert bp.entropy("sign", alpha=[0, bp.capacity("sign").value]).values == pytest.approx([math.log(2), 0], abs=1e-10)
    planted = bp.entropy("sign", alpha=bp.teacher_threshold("sign").value + np.array([-1e-3, 1e-3]), planted=True)
    assert planted.values[0] > 0 == planted.values[1]


def test_fixed_points_merge_at_the_recovery_threshold():
    threshold = bp.recovery_threshold("sign")
    below, above = (bp.fixed_points("sign", alpha=threshold.value + step) for step in (-1e-5, 1e-5))
    assert [point.stable for point in below] == [True, False, True]
    assert below[0].teacher_overlap < threshold.teacher_overlap < below[1].teacher_overlap
    assert [point.teacher_overlap for point in above] == [1]


@pytest.mark.parametrize(
    ("kind", "value", "clones", "method"),
    [
        (bp.SquareWave, 3, 100, "annealed"),
        *((bp.Symmetric, *case, "rs") for case in [(1.2042, 3), (1.0507, 2), (0.9411, 5)]),
    ],
)
def test_stiff_planted_gaps_lie_between_their_neighbours(kind, value, clones, method):
    options = {"clones": clones, "method": method, "planted": True}
    left, middle, right = (bp.overlap_gap(kind(value + step), **options).value for step in (-0.004, 0, 0.004))
    assert middle == pytest.approx((left + right) / 2, abs=5e-5)


def test_a_tiny_overlap_is_like_none():
    assert bp.clique_entropy(overlap=[0, 1e-14, 1e-9], clones=3).values == pytest.approx(math.log(2))


def test_results_say_what_they_are():
    assert bp.capacity("symmetric:1").standing is bp.Standing.PROVED
    assert bp.capacity("sign").stable
    assert not bp.capacity("u-function:1.2").stable
    assert bp.recovery_threshold(bp.ReversedWedge(math.sqrt(2 * math.log(2)))).value == math.inf
    assert "above the RS capacity" in str(bp.overlap_gap("sign", clones=2, method="annealed"))


def test_the_ladder_falls_towards_its_limit():
    ladder = bp.lifting_ladder("sign", level=6)
    values = [one.value for one in (*ladder.levels, bp.algorithmic_limit("sign"))]
    assert values == sorted(values, reverse=True)
    assert ladder.levels[-1].standing is bp.Standing.CONJECTURE


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bp.recovery_threshold("square-wave:0.05"), "delta must be at least"),
        (lambda: bp.teacher_threshold("sign:0.5"), "margin"),
        (lambda: bp.overlap_gap("sign", clones=2, correlation=0.9), "method='rs'"),
        (lambda: bp.overlap_gap("sign", clones=1), "clones"),
        (lambda: bp.overlap_gap("sign", method="annealed", correlation=0.9), "give clones"),
        (lambda: bp.lifted_gap("sign", level=40), "lower one"),
        (lambda: bp.lifted_gap("sign", level=2), "lifted_capacity"),
        (lambda: bp.lifted_capacity("u-function:1.2", level=3), "does not collapse"),
        (lambda: bp.lifted_capacity("sign:-4", level=3, weights="spherical"), "need κ from"),
        (lambda: bp.ground_state("symmetric:1", alpha=2), "sign activation"),
        (lambda: bp.capacity("sign:30"), "out of the theory's range"),
    ],
)
def test_no_number_where_there_is_no_right_one(call, words):
    with pytest.raises(bp.BinpercError, match=words):
        call()
