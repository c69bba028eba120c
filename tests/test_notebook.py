"""Results print briefly and work as numbers, figures show by themselves, and every example in `help()` is true."""

import copy
import dataclasses
import doctest
import inspect
import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import binperc as bp

FUNCTIONS = [name for name in bp.__all__ if inspect.isfunction(getattr(bp, name))]


@pytest.mark.parametrize("name", bp.__all__)
def test_the_example_in_the_docstring(name):
    test = doctest.DocTestParser().get_doctest(inspect.getdoc(getattr(bp, name)), {}, name, None, None)
    assert test.examples or name not in FUNCTIONS, f"{name} needs an example that starts with `import binperc as bp`"
    report = []
    failed, _ = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE).run(
        test, out=report.append
    )
    assert not failed, "".join(report)


def test_an_estimate_is_a_number():
    found = bp.capacity("sign")
    value = found.value
    assert [2 * found, found - 1, 1 / found, found**2, -found] == [2 * value, value - 1, 1 / value, value**2, -value]
    assert type(found + 0) is type(found.value) is float
    assert 0.8 < found < bp.capacity("sign", method="annealed")
    assert (round(found, 3), f"{found:.2f}", math.floor(found), json.dumps(found)) == (0.833, "0.83", 0, repr(value))
    assert np.log(found) == np.log(value)
    assert np.array([found, found]).dtype == pd.Series([found]).dtype == np.float64
    assert bp.random_instance("sign", n=100, alpha=found).p == 83


def test_estimates_keep_their_identity():
    found = bp.capacity("sign")
    for same in bp.capacity("sign"), pickle.loads(pickle.dumps(found)), copy.deepcopy(found):
        assert (same == found, same != found, same.standing, same + 0) == (True, False, found.standing, found.value)
    other = dataclasses.replace(found, quantity="another")
    assert (other == found, other != found) == (False, True)
    assert len({found, bp.capacity("sign"), other}) == 2
    assert {found.value: "there"}[found] == "there"
    zero = dataclasses.replace(found, value=0.0)
    assert (zero + 0, zero == 0, bool(zero)) == (0, True, False)


def test_a_curve_is_an_array():
    curve = bp.entropy("sign", alpha=[0.5, 0.9])
    values = curve.values
    assert np.array_equal([2 * curve, curve - curve, np.exp(curve)], [2 * values, [0, 0], np.exp(values)])
    assert ((curve > 0).tolist(), (curve == values[0]).tolist()) == ([True, False], [True, False])
    assert (curve[1], max(curve), round(curve, 1)[0]) == (values[1], values[0], values[0].round(1))
    assert pd.DataFrame({"entropy": curve})["entropy"].tolist() == pd.Series(curve).tolist() == values.tolist()
    assert float(bp.entropy("sign", alpha=0.5)) == values[0]
    assert {curve: 1}[curve] == 1
    assert curve.notes == ()
    with pytest.raises(TypeError, match="2 points"):
        float(curve)


def test_results_print_briefly():
    assert repr(bp.capacity("symmetric:1")).startswith("<RS capacity of symmetric:kappa=1: 1.8158")
    curve = bp.entropy("sign", alpha=np.linspace(0, 0.5, 50), method="annealed")
    assert len(repr(curve)) < 160
    assert "0.693147" in repr(curve)
    assert repr(dataclasses.replace(curve, notes=("take care",))).endswith("; take care>")


def test_a_figure_shows_by_itself_and_not_through_pyplot():
    figure = bp.plot_thresholds(bp.thresholds("sign", only="capacity"))
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None
