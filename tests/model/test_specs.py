"""The syntax of specs, which activations and solvers share."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binperc as bp
from binperc.solvers.spec import as_solver
from binperc.support.spec_syntax import Spec, parse_spec, spec_number

KEYS = {"square-wave": ["delta"], "rate-search": ["first_rate", "last_rate", "kappa"]}
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.data(), st.sampled_from(sorted(KEYS)), st.lists(NUMBERS, max_size=3))
def test_any_spelling_gives_one_spec(data, name, bare):
    def typed(word):
        joined = word.replace("_", "-").replace("-", data.draw(st.sampled_from(["-", "_", " ", ""])))
        return " " + data.draw(st.sampled_from([joined, joined.upper(), joined.title()])) + " "

    keyed = data.draw(st.dictionaries(st.sampled_from(KEYS[name]), NUMBERS))
    parts = [*map(repr, bare), *(f"{typed(key)}= {value!r}" for key, value in keyed.items())]
    spec = parse_spec(f"{typed(name)}:{' , '.join(parts)}", "solver", KEYS)
    assert spec.name == name
    assert [spec_number(text, "") for text in spec.bare] == bare
    assert {key: spec_number(text, "") for key, text in spec.keyed.items()} == keyed


def test_what_is_pasted_from_a_paper():
    assert parse_spec("rate-search:κ=−1,", "solver", KEYS) == Spec("rate-search", [], {"kappa": "-1"})


@pytest.mark.parametrize("parse", [bp.activation, as_solver])
@pytest.mark.parametrize(
    ("parameters", "words"), [("{0}=1,{0}=2", "twice"), ("{0}x=1", "did you mean"), ("{0}=1_5", "not a number")]
)
def test_both_kinds_of_spec_refuse_alike(parse, parameters, words):
    name, key = ("ramp", "rate") if parse is as_solver else ("square-wave", "delta")
    with pytest.raises(bp.InputError, match=words):
        parse(f"{name}:{parameters.format(key)}")


@settings(max_examples=200)
@given(
    st.sampled_from(["sign", "steps", "square-wave", "truncated-square-wave"]),
    st.lists(st.sampled_from([*":,= -._01", "e9", "nan", "inf", "delta", "k", "period", "last", "margin"]), max_size=8),
)
def test_any_text_is_an_activation_or_an_input_error(name, pieces):
    try:
        activation = bp.activation(f"{name}:{''.join(pieces)}")
    except bp.InputError:
        return
    assert bp.activation(str(activation)) == activation
