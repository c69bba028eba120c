import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binperc as bp
from binperc.model.activations import allowed_set
from binperc.model.kernel import kernel
from tests.helpers import ACTIVATIONS, reference, steps

FIELDS = np.random.default_rng(0).normal(scale=3, size=2000)


@pytest.mark.parametrize(
    ("spec", "formula"),
    [
        ("sign:0.5", lambda h: h > 0.5),
        ("symmetric:1", lambda h: abs(h) < 1),
        ("u-function:0.8", lambda h: abs(h) > 0.8),
        ("square-wave:1.5", lambda h: -np.sin(np.pi * h / 1.5) > 0),
        ("reversed-wedge:1", lambda h: (h - 1) * h * (h + 1) > 0),
        ("truncated-square-wave:k=2,gamma=2", lambda h: (h * h - 4) * (h * h - 1) * h > 0),
        ("steps:-1.5,0,last=-1,period=3", lambda h: -np.sin(np.pi * h / 1.5) > 0),
        ("steps:0,margin=0.5", lambda h: h > 0.5),
    ],
)
def test_labels_follow_the_papers_formula(spec, formula):
    assert np.array_equal(bp.activation(spec).allows(FIELDS), formula(FIELDS))


@pytest.mark.parametrize(
    ("spec", "edge"), [("sign", 0), ("symmetric:1", -1), ("square-wave:0.1", 0.3), ("square-wave:1.5", 45)]
)
def test_an_edge_satisfies_neither_label(spec, edge):
    assert not bp.activation(spec).allows([edge, edge], [1, -1]).any()


@given(steps() | st.sampled_from(ACTIVATIONS).map(bp.activation))
def test_the_spec_reads_back(activation):
    assert bp.activation(str(activation)) == activation


def test_spelling_is_free():
    assert bp.activation(" Square_Wave : Delta = 1.5 ") == bp.SquareWave(delta=1.5)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("sqare-wave:1", "did you mean 'square-wave'"),
        ("square-wave:0", "greater than 0"),
        ("square-wave:nan", "finite"),
        ("square-wave", "needs delta"),
        ("steps:1,0", "must increase"),
        ("steps:0,period=2", "even number"),
        ("steps:-1,1,margin=2", "no field"),
    ],
)
def test_bad_specs_say_what_to_change(spec, words):
    with pytest.raises(ValueError, match=words) as caught:
        bp.activation(spec)
    assert isinstance(caught.value, bp.BinpercError)


def test_kernel_in_the_far_tails():
    names = ["kernel_log_I", "kernel_dlog_I_dm", "kernel_d2log_I_dm2"]
    rows = [row for row in reference("intermediates") if row["quantity"] in names]
    assert len(rows) == 63
    for row in rows:
        at = row["details"]
        found = kernel(allowed_set(bp.activation(row["activation"]), at["tau"]), np.array([at["mean"]]), at["sigma"])
        assert found[names.index(row["quantity"])][0] == pytest.approx(row["value"], rel=1e-9, abs=1e-300), row


@given(steps(), st.floats(-4, 4), st.floats(-2, 0.3))
def test_kernel_against_mpmath(activation, mean, log_sigma):
    allowed, sigma = allowed_set(activation, 1), 10**log_sigma
    ends = [-math.inf] * allowed.starts_inside + allowed.unrolled(40).tolist() + [math.inf]
    distances = {(a, b): max(a - mean, mean - b, 0) / sigma for a, b in zip(ends[::2], ends[1::2], strict=False)}
    # An interval 20σ further away than the nearest adds a share of e^−200.
    near = [interval for interval, distance in distances.items() if distance < min(distances.values()) + 20]

    def log_mass(x):
        intervals = [((low - x) / sigma, (high - x) / sigma) for low, high in near]
        return mpmath.log(
            sum(mpmath.ncdf(-a) - mpmath.ncdf(-b) if a > 0 else mpmath.ncdf(b) - mpmath.ncdf(a) for a, b in intervals)
        )

    with mpmath.workdps(50):
        expected = [float(value) for value in mpmath.diffs(log_mass, mpmath.mpf(mean), 2)]
    found = [part[0] for part in kernel(allowed, np.array([mean]), sigma)]
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-11 / sigma**2)
