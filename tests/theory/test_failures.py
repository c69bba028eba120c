"""A computation that fails is an error that says what to change, and never a number."""

import math
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.optimize
from hypothesis import example, given, settings
from hypothesis import strategies as st

import binperc as bp
from binperc.theory.numerics import minima, roots
from binperc.theory.storage.capacity import saddle_at_capacity
from tests.helpers import steps

WITH_A_ROOT = {
    "capacity": lambda: bp.capacity("sign"),
    "teacher": lambda: bp.teacher_threshold("sign"),
    "gap": lambda: bp.overlap_gap("sign", clones=4, method="annealed"),
    "entropy": lambda: bp.entropy("sign", alpha=0.5),
    "second moment": lambda: bp.second_moment("sign", alpha=0.5),
    "clones": lambda: bp.clone_entropy("sign", overlap=0.9, alpha=0.5, clones=3, method="annealed"),
    "fixed points": lambda: bp.fixed_points("sign", alpha=1.3),
    "potential": lambda: bp.potential("sign", overlap=0.5, alpha=1),
    "ground state": lambda: bp.ground_state("sign", alpha=1.5),
    "expansion": lambda: bp.small_delta_gap("square-wave:0.05", clones=3),
}
WITH_A_MINIMUM = {
    "recovery": lambda: bp.recovery_threshold("sign"),
    "ground state": lambda: bp.ground_state("sign", alpha=1.5, partial=True),
    "partial": lambda: bp.lifted_capacity("sign", partial=True),
    "spherical": lambda: bp.lifted_capacity("sign:-1", partial=True, weights="spherical"),
}


@pytest.fixture(autouse=True)
def nothing_remembered():
    saddle_at_capacity.cache_clear()
    yield
    saddle_at_capacity.cache_clear()


def raising(error):
    def search(*_, **__):
        raise error

    return search


@pytest.mark.parametrize("call", WITH_A_ROOT)
@pytest.mark.parametrize(
    "broken", [raising(ValueError("no sign change")), raising(RuntimeError("no convergence")), lambda f, a, b, **_: a]
)
def test_a_failed_root_search_is_an_error(call, broken, monkeypatch):
    monkeypatch.setattr(roots, "brentq", broken)
    with pytest.raises(bp.ConvergenceError):
        WITH_A_ROOT[call]()


@pytest.mark.parametrize("call", WITH_A_MINIMUM)
def test_a_failed_search_for_a_minimum_is_an_error(call, monkeypatch):
    monkeypatch.setattr(minima, "minimize_scalar", lambda *_, **__: SimpleNamespace(success=False, fun=1.0, x=0.0))
    with pytest.raises(bp.ConvergenceError):
        WITH_A_MINIMUM[call]()


@pytest.mark.parametrize("call", ["capacity", "teacher", "gap"])
def test_the_residual_of_a_root_enters_the_error(call, monkeypatch):
    exact = WITH_A_ROOT[call]()
    saddle_at_capacity.cache_clear()
    monkeypatch.setattr(roots, "brentq", lambda *given, **options: scipy.optimize.brentq(*given, **options) + 1e-7)
    assert exact.error < 1e-9 < WITH_A_ROOT[call]().error


def test_only_the_numerics_call_scipys_searches():
    theory = Path(bp.__file__).parent / "theory"
    users = {file.name for file in theory.rglob("*.py") if "scipy.optimize" in file.read_text("utf-8")}
    assert users == {"roots.py", "minima.py"}


@pytest.mark.parametrize("correlation", [0, 1e-300, 1e-20])
@pytest.mark.parametrize(("spec", "annealed_capacity"), [("sign", 1), ("square-wave:0.7", 1)])
def test_clones_in_independent_instances(spec, annealed_capacity, correlation):
    gap = bp.overlap_gap(spec, clones=4, method="annealed", correlation=correlation)
    assert gap.value == pytest.approx(annealed_capacity / 4, abs=1e-12)


@pytest.mark.parametrize("spec", ["symmetric:0.1", "square-wave:0.3"])
@pytest.mark.parametrize("planted", [False, True])
def test_where_the_best_clones_are_out_of_range_the_gap_is_that_of_the_table(spec, planted):
    found = bp.overlap_gap(spec, planted=planted)
    assert found.value == bp.overlap_gap(spec, planted=planted, clones=14).value
    assert found.value == bp.thresholds(spec, only="planted_overlap_gap" if planted else "overlap_gap")["value"][0]
    assert (found.clones, "the least gap is lower" in str(found)) == (14, True)


def test_the_advice_for_a_lifted_gap_works():
    with pytest.raises(bp.ConvergenceError, match="widen") as raised:
        bp.lifted_gap("symmetric:0.1")
    assert "clones" not in str(raised.value)
    delta, kappa = re.findall(r"= ([\d.]+)", str(raised.value))[-2:]
    assert bp.lifted_gap(f"symmetric:{kappa}").value < bp.lifted_gap(f"square-wave:{delta}").value < 1


def decades(low, high):
    return st.floats(low, high).map(lambda power: float(f"{10**power:.2g}"))


ACTIVATIONS = st.one_of(
    st.floats(-7, 7).map(lambda kappa: bp.Sign(round(kappa, 1))),
    *(decades(-2.5, 1).map(kind) for kind in (bp.Symmetric, bp.UFunction, bp.SquareWave, bp.ReversedWedge)),
    steps(),
)
ALPHAS = st.one_of(st.just(0), decades(-3, 3))
OVERLAPS = st.sampled_from([0, 1e-13, 1e-5, 0.3, 0.9, 0.9999, 1 - 1e-13, 1])
METHOD = {"method": st.sampled_from(["rs", "annealed"])}
LABELS = {"labels": st.sampled_from([None, "random", "positive"])}
NOISE = {"noise": st.sampled_from([0, 1e-9, 0.1, 0.49]), "field_noise": st.sampled_from([0, 0, 1e-3, 2])}
CLONES = {"clones": st.sampled_from([1.01, 2, 3.5, 14, 100])}
WITH_CLONES = st.one_of(
    st.fixed_dictionaries(CLONES | METHOD | LABELS),
    st.fixed_dictionaries(CLONES | {"method": st.just("annealed"), "planted": st.just(True)}),
    st.fixed_dictionaries(CLONES | {"method": st.just("annealed"), "correlation": OVERLAPS}),
)


def options(base=None, **each):
    return st.builds(
        lambda some, others: some | others, st.just({}) if base is None else base, st.fixed_dictionaries(each)
    )


OPTIONS = {
    "capacity": options(**METHOD, **LABELS),
    "teacher_threshold": options(**METHOD),
    "recovery_threshold": options(weak=st.booleans(), **NOISE),
    "overlap_gap": WITH_CLONES,
    "lifted_capacity": options(
        level=st.integers(1, 2), partial=st.booleans(), weights=st.sampled_from(["binary", "spherical"])
    ),
    "lifted_gap": options(**LABELS),
    "ground_state": options(alpha=ALPHAS, level=st.integers(1, 2), partial=st.booleans()),
    "small_delta_gap": options(clones=st.sampled_from([None, 2, 30])),
    "entropy": options(alpha=ALPHAS, planted=st.booleans(), **METHOD),
    "minimum_errors": options(alpha=ALPHAS, **LABELS),
    "generalization_error": options(
        alpha=ALPHAS, **NOISE, student=st.sampled_from(["bayes", "gibbs"]), optimal=st.booleans()
    ),
    "franz_parisi": options(
        alpha=ALPHAS, distance=st.sampled_from([1e-6, 0.01, 0.5]), margin=st.sampled_from([0, 0.3])
    ),
    "collision_threshold": options(overlap=OVERLAPS),
    "second_moment": options(alpha=ALPHAS, **LABELS),
    "clone_entropy": options(WITH_CLONES, overlap=OVERLAPS, alpha=ALPHAS),
    "forbidden_overlaps": options(WITH_CLONES, alpha=ALPHAS),
    "potential": options(overlap=OVERLAPS, alpha=ALPHAS, **METHOD),
    "fixed_points": options(alpha=ALPHAS, **NOISE),
    "state_evolution": options(alpha=ALPHAS, iterations=st.just(5), start=OVERLAPS),
}


# Well inside the documented ranges, where no call may fail.
TAME = {
    "capacity": {},
    "teacher_threshold": {},
    "recovery_threshold": {"noise": 0.1},
    "overlap_gap": {"clones": 3.5},
    "lifted_capacity": {},
    "lifted_gap": {},
    "ground_state": {"alpha": 3},
    "small_delta_gap": {},
    "entropy": {"alpha": 0.2},
    "minimum_errors": {"alpha": 3},
    "generalization_error": {"alpha": 2, "noise": 0.1},
    "franz_parisi": {"alpha": 0.2, "distance": 0.1},
    "collision_threshold": {"overlap": 0.3},
    "second_moment": {"alpha": 0.2},
    "clone_entropy": {"overlap": 0.95, "alpha": 0.2, "clones": 3},
    "forbidden_overlaps": {"alpha": 0.2, "clones": 3, "method": "annealed", "correlation": 0.5},
    "potential": {"overlap": 0.3, "alpha": 1},
    "fixed_points": {"alpha": 1},
    "state_evolution": {"alpha": 1, "iterations": 5},
}
TAME_ACTIVATIONS = st.one_of(
    *(decades(-0.15, 0.15).map(kind) for kind in (bp.Symmetric, bp.SquareWave)),
    decades(-0.5, 0).map(bp.ReversedWedge),
    st.just(bp.Sign()),
)
NEEDS_ONE_KIND = {
    "ground_state": decades(-1, 0).map(bp.Sign),
    "small_delta_gap": decades(-2, -1).map(bp.SquareWave),
}


@pytest.mark.parametrize("call", OPTIONS)
@settings(max_examples=4)
@given(data=st.data())
def test_every_call_gives_a_number_within_its_range(call, data):
    activation = data.draw(NEEDS_ONE_KIND.get(call, TAME_ACTIVATIONS))
    assert_is_a_number(call, getattr(bp, call)(activation, **TAME[call]))


@pytest.mark.parametrize("call", OPTIONS)
def test_every_call_gives_a_number_or_one_of_our_errors(call):
    """Most of these are out of range. So the first is not, and an error there fails the test."""
    tame = {"ground_state": bp.Sign(0.5), "small_delta_gap": bp.SquareWave(0.05)}.get(call, bp.SquareWave(1.5))

    @settings(max_examples=8)
    @example(activation=tame, given_options=TAME[call])
    @given(activation=ACTIVATIONS, given_options=OPTIONS[call])
    def check(activation, given_options):
        try:
            assert_is_a_number(call, getattr(bp, call)(activation, **given_options))
        except bp.BinpercError as error:
            if given_options is TAME[call]:
                raise
            assert ": " in str(error) or " not " in str(error), "it must say what to change"  # noqa: PT017

    check()


def assert_is_a_number(call, found):
    if isinstance(found, bp.Estimate):
        assert found.value >= 0 or call == "franz_parisi"
        assert 0 <= found.error < math.inf
    elif isinstance(found, bp.Curve):
        assert not np.isnan(found.values + found.errors).any()
    else:
        overlaps = [getattr(one, "teacher_overlap", one) for one in found]
        assert ((np.array(overlaps) >= 0) & (np.array(overlaps) <= 1)).all()
