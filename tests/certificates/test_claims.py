"""The five claims against mpmath, floating point and brute force, and their refusal of what is false."""

import dataclasses
import itertools
import math
from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mpmath import mp, mpf
from scipy.stats import binom, norm

import binperc as bp
from binperc.certificates import proofs
from binperc.certificates.claims.gap import tuple_entropy
from tests.certificates import references
from tests.helpers import all_weights, steps

activations = st.one_of(steps(), st.integers(5, 25).map(lambda tenths: bp.SquareWave(tenths / 10)))
labellings = st.sampled_from(["random", "positive"])


def assert_holds(certificate, value):
    assert mpf(str(certificate.low)) <= value <= mpf(str(certificate.high))
    assert certificate.high - certificate.low <= Decimal("1e-10") * certificate.high


def assert_meets(certificate, estimate):
    assert float(certificate.low) - estimate.error <= estimate.value <= float(certificate.high) + estimate.error


def storage_claims_hold(activation, labels, clones):
    sets = references.shares(activation, labels)
    annealed = bp.certify(activation, "annealed_capacity", labels=labels)
    assert_holds(annealed, references.annealed_capacity(sets))
    assert_meets(annealed, bp.capacity(activation, method="annealed", labels=labels))

    capacity, estimate = bp.certify(activation, "capacity", labels=labels), bp.capacity(activation, labels=labels)
    assert_holds(capacity, references.capacity(sets, estimate.conjugates[0]))
    assert_meets(capacity, estimate)

    gap = bp.certify(activation, "overlap_gap", clones=clones, labels=labels)
    assert_holds(gap, references.gap(sets, **gap.witness))
    assert 1 < float(gap.high) / bp.overlap_gap(activation, clones=clones, method="annealed", labels=labels) < 1.0002

    if any(parts[0][0] >= 0 or parts[-1][1] <= 0 for _, parts in sets):
        with pytest.raises(bp.NotProvedError, match="both sides of 0"):
            bp.certify(activation, "solutions_exist", labels=labels)
        return
    exist = bp.certify(activation, "solutions_exist", labels=labels)
    subsets = [(share, references.balanced(parts)) for share, parts in sets]
    assert_holds(exist, mpf(str(exist.witness["share"])) * references.annealed_capacity(subsets))
    assert exist.low <= capacity.high
    for q in mpf(0.02), mpf(0.7):
        ratios = [references.all_allowed(parts, 2, q) / references.kernel(parts, 0, 1) ** 2 for _, parts in subsets]
        gain = sum(share * mp.log(ratio) for (share, _), ratio in zip(subsets, ratios, strict=True))
        assert float(exist.low) * gain <= ((1 + q) * mp.log(1 + q) + (1 - q) * mp.log(1 - q)) / 2


def teachers_claim_holds(activation):
    certificate, estimate = bp.certify(activation, "teacher_threshold"), bp.teacher_threshold(activation)
    assert_holds(certificate, references.teacher_threshold(activation, estimate.teacher_conjugate))
    assert_meets(certificate, estimate)


@settings(max_examples=5)
@given(activations, labellings, st.integers(2, 4))
@example(bp.Sign(-0.5), "random", 2)
def test_storage_claims_hold(activation, labels, clones):
    storage_claims_hold(activation, labels, clones)


@settings(max_examples=3)
@given(activations)
def test_the_teachers_claim_holds(activation):
    teachers_claim_holds(activation)


@pytest.mark.slow
@settings(max_examples=12)
@given(activations, labellings, st.integers(2, 14))
def test_all_claims_hold_for_more_activations(activation, labels, clones):
    storage_claims_hold(activation, labels, clones)
    teachers_claim_holds(activation)


def test_the_square_waves_theorem():
    assert bp.certify("square-wave:0.1", "solutions_exist").low > Decimal("0.99999999999")
    gap = bp.certify("square-wave:0.1", "overlap-gap", clones=14)
    assert Decimal("0.0892260059") < gap.low < gap.high < Decimal("0.0893")
    assert gap.witness["window"] > 0
    assert all(words in gap.statement for words in (f"{gap.high}", "ensemble", "Not proved"))


def test_a_short_period_takes_no_more_work():
    for claim in "capacity", "solutions_exist", "teacher_threshold":
        assert_holds(bp.certify("square-wave:0.0001", claim), 1)


def test_the_second_moment_bound_is_lowered_where_the_annealed_value_fails():
    assert bp.certify("u-function:0.81", "solutions_exist").witness["share"] == 1
    for spec in "u-function:0.82", "u-function:3":
        found = bp.certify(spec, "solutions_exist")
        alphas = [float(found.low), 1.03 * float(found.low)]
        excess = bp.second_moment(spec, alpha=alphas).values - bp.entropy(spec, alpha=alphas, method="annealed").values
        assert excess[0] < 1e-12 < excess[1]
        with pytest.raises(bp.NotProvedError, match="second moment"):
            bp.check_certificate(with_witness(found, share=found.witness["share"] + Decimal("0.005")))


def test_the_probability_of_a_solution_at_finite_n():
    """The exact ratio of moments, from the overlaps that 30 weights can have."""
    n, rows, a = 30, 40, float(bp.certify("symmetric:1", "solutions_exist").low)
    z, dz = np.linspace(-1, 1, 4001, retstep=True)
    q = np.linspace(-1, 1, n + 1)[1:-1, None]
    inside = norm.cdf((1 - q * z) / np.sqrt(1 - q**2)) - norm.cdf((-1 - q * z) / np.sqrt(1 - q**2))
    p = norm.cdf(1) - norm.cdf(-1)
    both = np.concatenate([[p], np.trapezoid(inside * norm.pdf(z), dx=dz), [p]])
    assert 1 / (binom.pmf(np.arange(n + 1), n, 0.5) @ (both / p**2) ** rows) > (a - rows / n) / (a + rows / n)


@pytest.mark.usefixtures("in_balls")
def test_the_count_of_tuples_by_brute_force():
    weights = all_weights(6)
    near = weights @ weights.T >= 2
    triples = np.einsum("ab,bc,ac", near * 1, near * 1, near * 1)
    bounds = [math.exp(6 * float(tuple_entropy(3, Fraction(1, 3), Fraction(k, 10)))) for k in range(10)]
    assert triples < min(bounds) < 20 * triples


@pytest.mark.usefixtures("in_balls")
def test_a_rows_cost_covers_the_window_and_the_ensemble():
    q, window = Decimal("0.5"), Decimal("0.02")
    witness = {"clones": 3, "overlap": q, "window": window, "conjugate": Decimal(0)}
    cost = 3 * math.log(2) / float(proofs.enclosure("overlap_gap", bp.Sign(), "random", witness))
    for taus, shifts in itertools.product([(1, 1, 1), (1, 0.9, 0.2)], itertools.product([-1, 1], repeat=3)):
        pairs = zip(itertools.combinations(taus, 2), shifts, strict=True)
        orthant = 1 / 8 + sum(math.asin(a * b * float(q + s * window)) for (a, b), s in pairs) / (4 * math.pi)
        assert orthant <= math.exp(-cost) < 1.3 * 0.25  # 1/4 is the value at the window's centre


def with_witness(certificate, **changes):
    return dataclasses.replace(certificate, witness=certificate.witness | changes)


@pytest.fixture(scope="module")
def proved():
    found = {
        claim: bp.certify("square-wave:1.5", claim) for claim in ("capacity", "solutions_exist", "teacher_threshold")
    }
    found["annealed_capacity"] = bp.certify("symmetric:1.5", "annealed_capacity")
    return found | {"overlap_gap": bp.certify("square-wave:1.5", "overlap_gap", clones=4)}


CLAIMS = ["annealed_capacity", "capacity", "solutions_exist", "overlap_gap", "teacher_threshold"]


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_false_claim_is_refused(proved, claim):
    true = proved[claim]
    assert bp.check_certificate(true) == true
    shift = true.high - true.low + Decimal("1e-13")
    false = [dataclasses.replace(true, low=true.low + by, high=true.high + by) for by in (shift, -shift)]
    false.append(dataclasses.replace(true, activation=bp.activation(f"{true.activation}000001")))
    for certificate in false:
        with pytest.raises(bp.NotProvedError, match="does not prove"):
            bp.check_certificate(certificate)


def test_a_true_but_wide_claim_is_refused(proved):
    with pytest.raises(bp.NotProvedError, match="10 digits"):
        bp.check_certificate(dataclasses.replace(proved["capacity"], low=Decimal(-1)))


def wrong_witnesses(proved):
    """Each breaks one hypothesis, with the words that name it."""
    capacity, exist, gap, teacher = (proved[claim].witness for claim in CLAIMS[1:])
    a, b, step = capacity["conjugate_low"], capacity["conjugate_high"], Decimal("1e-11")
    ((low, high, other_low, other_high),) = exist["cuts"]
    cells = teacher["cells"]
    return [
        ("capacity", {"conjugate_low": a + step, "conjugate_high": b + step}, "change sign"),
        ("capacity", {"conjugate_low": a - step, "conjugate_high": b - step}, "change sign"),
        ("capacity", {"conjugate_low": b, "conjugate_high": a}, "in order"),
        ("solutions_exist", {"share": Decimal("1.000000000001")}, "at most 1"),
        ("solutions_exist", {"cuts": ()}, "needs 1"),
        ("solutions_exist", {"cuts": ((low - step, high, other_low - step, other_high),)}, "change sign"),
        ("solutions_exist", {"cuts": ((low + step, high, other_low + step, other_high),)}, "change sign"),
        ("solutions_exist", {"overlaps": exist["overlaps"][:1]}, "beyond the last"),
        ("solutions_exist", {"overlaps": ((Decimal("0.5"),), (Decimal("0.75"),))}, "beyond the last"),
        ("solutions_exist", {"overlaps": exist["overlaps"][-1:]}, "between the overlaps"),
        ("solutions_exist", {"overlaps": exist["overlaps"][::-1]}, "must rise"),
        ("overlap_gap", {"window": Decimal(0)}, "window > 0"),
        ("overlap_gap", {"window": Decimal("0.003")}, "too wide"),
        ("overlap_gap", {"conjugate": -gap["conjugate"]}, "conjugate ≥ 0"),
        ("overlap_gap", {"conjugate": gap["conjugate"] + Decimal("0.001")}, "not within"),
        ("overlap_gap", {"overlap": Decimal(1)}, "overlap < 1"),
        ("teacher_threshold", {"ceiling": proved["teacher_threshold"].low}, "negative from"),
        ("teacher_threshold", {"cells": cells[:1] + cells[-1:]}, "negative from"),
        ("teacher_threshold", {"cells": ((cells[0][0], cells[-1][1]),)}, "negative from"),
        ("teacher_threshold", {"cells": cells[:-1]}, "beyond the last"),
        ("teacher_threshold", {"cells": ((cells[0][0], Decimal("0.5")),)}, "beyond the last"),
        ("teacher_threshold", {"cells": ()}, "must rise"),
        ("teacher_threshold", {"conjugate": teacher["conjugate"] + Decimal("0.001")}, "not within"),
    ]


def test_a_wrong_witness_is_refused(proved):
    for claim, changes, words in wrong_witnesses(proved):
        with pytest.raises(bp.NotProvedError, match=words):
            bp.check_certificate(with_witness(proved[claim], **changes))


@pytest.mark.parametrize(
    ("spec", "claim", "options", "error", "words"),
    [
        ("sign", "solutions_exist", {}, bp.NotProvedError, "can't prove solutions_exist for sign"),
        ("sign:-20", "annealed_capacity", {}, bp.NotProvedError, "can't prove"),
        ("sign:0.5", "teacher_threshold", {}, bp.UnsupportedError, "margin"),
        ("sign", "teacher_threshold", {"labels": "random"}, bp.UnsupportedError, "leave labels out"),
        ("sign", "capacty", {}, bp.InputError, "did you mean 'capacity'"),
        ("sign", None, {}, bp.InputError, "claim must be"),
        ("sign", "capacity", {"clones": 4}, bp.InputError, "only overlap_gap"),
        ("sign", "overlap_gap", {"clones": 2.5}, bp.InputError, "whole number"),
        ("sign", "overlap_gap", {"clones": 10**9}, bp.InputError, "10,000"),
    ],
)
def test_what_cant_be_proved_is_an_error(spec, claim, options, error, words):
    with pytest.raises(error, match=words):
        bp.certify(spec, claim, **options)


def test_the_users_precision_is_left_alone():
    before = flint.ctx.prec
    bp.certify("sign", "annealed_capacity")
    assert flint.ctx.prec == before != 128
