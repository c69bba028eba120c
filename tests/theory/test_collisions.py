import math

import numpy as np
import pytest
from scipy.special import entr, ndtr
from scipy.stats import multivariate_normal

import binperc as bp
from binperc.model.activations import allowed_set
from binperc.theory.collisions.energetic import Field, log_all_agree
from binperc.theory.collisions.entropic import pairs_entropy
from binperc.theory.collisions.gap import Tuples
from binperc.theory.numerics.quadrature import Rule
from tests.helpers import all_weights


@pytest.mark.parametrize(
    "spec", ["sign", "symmetric:1", "square-wave:0.7", "steps:-0.3,0.9,1.1", "steps:0,0.4,period=1.5"]
)
@pytest.mark.parametrize("own", [(0.05, 1e-7), (0.02, 0.01), (0.003, 0.04)])
def test_agreement_against_sampled_fields(spec, own):
    activation, random, m = bp.activation(spec), np.random.default_rng(0), 3
    fields = Field(0.7 - own[0], own[0]), Field(0.3 - own[1], own[1])
    a, b = (
        math.sqrt(f.shared) * random.normal(size=(200_000, 1)) + math.sqrt(f.own) * random.normal(size=(200_000, m))
        for f in fields
    )
    sampled = (activation.allows(a + b) == activation.allows(a - b)).all(axis=1).mean()
    assert math.exp(log_all_agree(allowed_set(activation, 1), m, *fields, Rule(6, 5.0))) == pytest.approx(
        sampled, abs=4e-3
    )


def test_the_entropy_of_pairs_at_its_limits():
    d, m = 0.2, 5
    one_pair = math.log(2) + entr(d) + entr(1 - d)
    assert pairs_entropy(m, d, 1 - d, d) == pytest.approx(one_pair, abs=1e-9)
    assert pairs_entropy(m, d, 1e-10, 1e-10) == pytest.approx(one_pair / m, abs=1e-8)
    clique = bp.clique_entropy(overlap=0.9, clones=m).values[0]  # all share one t, and s is a clique on the rest
    assert pairs_entropy(m, d, 0.1 * (1 - d), 1e-10) == pytest.approx(
        (1 - d) * clique + (one_pair - (1 - d) * math.log(2)) / m, abs=1e-8
    )


@pytest.mark.parametrize("q", [0, 0.3, 0.99])
def test_the_threshold_of_sign_in_closed_form(q):
    pairs = math.log(2) + entr((1 - q) / 2) + entr((1 + q) / 2)
    assert bp.collision_threshold("sign", overlap=q).value == pytest.approx(
        -pairs / math.log1p(-math.acos(q) / math.pi), rel=1e-11
    )


def test_the_gap_of_a_fine_wave():
    limit = (math.log(2) + entr(0.25) + entr(0.75)) / math.log(1 + 3)
    assert 0 < bp.collision_gap("square-wave:0.02", overlap=0.5, clones=3).value - limit < 1e-3


def first_moment_by_rectangles(activation, edges, q):
    """From SciPy's bivariate normal, or for w and −w from the line."""
    ends = np.array([-30, *edges, 30])
    if q == -1:
        ends = np.union1d(ends, -ends)
        middles = (ends[1:] + ends[:-1]) / 2
        agreeing = np.diff(ndtr(ends)) @ (activation.allows(middles) == activation.allows(-middles))
    else:
        below = multivariate_normal(cov=[[1, q], [q, 1]]).cdf(np.stack(np.meshgrid(ends, ends), axis=-1))
        labels = activation.allows((ends[1:] + ends[:-1]) / 2)
        agreeing = np.diff(np.diff(below, axis=0), axis=1)[labels[:, None] == labels].sum()
    return (math.log(2) + entr((1 - q) / 2) + entr((1 + q) / 2)) / -math.log(agreeing) if agreeing else 0.0


@pytest.mark.parametrize(
    ("edges", "overlap"),
    [([-1, 1, 2.5], 0), ([-1, 1.3], 0.5), ([-1, 1.3], 0.99), ([-0.3, 0.9, 1.1], 0.2), ([1.5], 0), ([-1, 0, 1], 0.9)],
)
def test_the_threshold_is_the_highest_first_moment_that_the_verifier_accepts(edges, overlap):
    activation = bp.Steps(edges)
    found = bp.collision_threshold(activation, overlap=overlap)
    assert -1 <= found.overlap <= overlap
    assert found.value == pytest.approx(first_moment_by_rectangles(activation, edges, found.overlap), rel=1e-3)
    others = [first_moment_by_rectangles(activation, edges, q) for q in (-0.999, *np.linspace(-1, overlap, 9))]
    assert max(others) < 1.001 * found.value


def test_a_verified_collision_of_opposite_weights_lies_below_the_threshold():
    instance = bp.random_instance("steps:-1,1,2.5", n=12, alpha=10)
    assert any(bp.verify_collision(instance, w, -w, overlap=0) for w in all_weights(12)[:200])
    found = bp.collision_threshold("steps:-1,1,2.5", overlap=0)
    assert (found.value, found.overlap) == (pytest.approx(55.464664), -1)


@pytest.mark.parametrize("far", [4, 10, 30])
def test_an_edge_in_the_tail_alone_tells_w_from_its_opposite(far):
    found = bp.collision_threshold(bp.Steps([-1, 1, far]), overlap=0.5)
    assert found.value == pytest.approx(-math.log(2) / math.log1p(-2 * ndtr(-far)), rel=1e-9)


def test_opposite_weights_count_unless_the_activation_is_exactly_even():
    assert bp.collision_threshold("steps:-1,1,100", overlap=0).value == math.inf
    even = first_moment_by_rectangles(bp.Symmetric(1), [-1, 1], 0)
    assert bp.collision_threshold("steps:-1,1", overlap=0).value == pytest.approx(even, rel=1e-4)
    # A thirtieth of the fields lie between an edge and its mirror image, give or take the Gaussian's ripple.
    nearly_even = bp.collision_threshold("steps:-0.3,0.32,period=1.2", overlap=0)
    assert nearly_even.value == pytest.approx(-math.log(2) / math.log(29 / 30), rel=0.01)


@pytest.mark.parametrize("spec", ["square-wave:0.6", "square-wave:1.3", "symmetric:0.5", "steps:-0.5,0.2,1.7"])
def test_a_collision_counts_at_every_larger_overlap(spec):
    values = [bp.collision_threshold(spec, overlap=q).value for q in np.linspace(0, 0.99, 34)]
    assert np.diff(values).min() > -1e-10


def test_the_gap_where_the_worst_split_changes_at_its_minimum():
    found = bp.collision_gap("square-wave:1.5", overlap=0.5, clones=8)
    tuples = Tuples(allowed_set(bp.SquareWave(1.5), 1), 8, 0.25)
    on_a_grid = min(
        max(tuples.alpha(distance, split) for split in (-14, *np.linspace(-1, 1, 11)))
        for distance in np.linspace(0.16, 0.22, 7)
    )
    assert found.value == pytest.approx(on_a_grid, rel=5e-3)
    assert "m = 8" in str(found)
    assert "exactly the overlap 0.5" in str(found)


def barrier(spec, overlap):
    return bp.thresholds(spec, overlap=overlap, only="collision_barrier").iloc[0]


def test_the_barrier_of_a_fine_wave_is_the_gap_of_the_farthest_pairs_and_many_clones():
    found = barrier("square-wave:0.05", 0.8)
    assert found["clones"] >= 22
    assert found["value"] == pytest.approx(2 * math.log(2) / math.log(1 + found["clones"]), rel=0.03)  # the limit δ → 0


def test_the_barrier_lies_above_the_collisions_of_opposite_weights(monkeypatch):
    monkeypatch.setattr(Tuples, "first_gap", lambda _: pytest.fail("no gap lies above the first moment"))
    assert barrier("steps:-1,1,2.5", 0)["value"] == pytest.approx(55.464664)


@pytest.mark.parametrize("call", [bp.collision_threshold, bp.collision_gap])
@pytest.mark.parametrize(
    ("spec", "overlap", "words"), [("sign", 1, "below 1"), ("sign", -0.1, "at least 0"), ("sign:0.2", 0, "margin")]
)
def test_refusals(call, spec, overlap, words):
    with pytest.raises(bp.InputError, match=words):
        call(spec, overlap=overlap)
