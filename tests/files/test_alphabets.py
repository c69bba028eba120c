"""Other weights than ±1 in instance files, lists of weights and exported models."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pyscipopt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binperc as bp
from binperc.cli.main import main
from binperc.files.export.linear_model import linear_model
from binperc.model import drawing
from tests.helpers import ACTIVATIONS, DATA, assert_same

TERNARY = [-1, 0, 1]
DRAWN = [
    {"alphabet": TERNARY, "norm": 0.4},
    {"alphabet": [0, 1 / 3], "planted": True, "prior": [0.7, 0.3], "noise": 0.1},
    {"planting": "conditioned"},
    {"planted": True, "prior": [0.2, 0.8]},
]


def weights_of(instance):
    return instance.alphabet, instance.norm, instance.prior


def assert_whole(loaded, original):
    assert_same(loaded, original)
    assert (repr(loaded), weights_of(loaded), loaded.noise) == (repr(original), weights_of(original), original.noise)
    assert np.array_equal(loaded.teacher, original.teacher)


@pytest.mark.parametrize("options", DRAWN)
@pytest.mark.parametrize("as_a_seed", [False, True])
def test_our_own_file_keeps_everything(options, as_a_seed, monkeypatch):
    if as_a_seed:
        monkeypatch.setattr(drawing, "_MOST_STORED_ENTRIES", 0)
    instance = bp.random_instance("sign", n=12, alpha=0.5, seed=4, **options)
    bp.save_instance(instance, "a.npz")
    assert_whole(bp.load_instance("a.npz"), instance)


@pytest.mark.parametrize("options", DRAWN[:2])
@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.csv", "a.tsv", "a.txt"])
def test_every_format_keeps_the_alphabet(options, name):
    drawn = bp.random_instance("sign", n=12, alpha=0.5, **options)
    alphabet, norm, prior = weights_of(drawn)
    own = bp.Instance(
        patterns=drawn.patterns, labels=drawn.labels, activation="sign", alphabet=alphabet, norm=norm, prior=prior
    )
    bp.save_instance(own, name)
    assert_whole(bp.load_instance(name), own)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("instance-v3.npz", {"planted": True, "alphabet": TERNARY, "prior": [0.25, 0.5, 0.25], "norm": 0.5}),
        ("instance-v3-conditioned.npz", {"planting": "conditioned"}),
    ],
)
def test_each_format_still_opens(name, options):
    assert_whole(bp.load_instance(DATA / name), bp.random_instance("sign", n=11, alpha=0.7, seed=3, **options))


def test_own_patterns_keep_their_noise():
    def patterns(n, p, *, seed):
        return np.random.default_rng(seed).normal(size=(p, n))

    instance = bp.random_instance("sign", n=9, alpha=1, patterns=patterns, planted=True, noise=0.2)
    bp.save_instance(instance, "a.npz")
    assert_whole(bp.load_instance("a.npz"), instance)


def test_options_win_over_the_file(capsys):
    file = DATA / "instance-v3.npz"
    assert_whole(bp.load_instance(file, alphabet=[1, 0, -1], norm=0.5), bp.load_instance(file))
    assert weights_of(bp.load_instance(file, activation="sign:0.1"))[1:] == (0.5, (0.25, 0.5, 0.25))
    assert bp.load_instance(file, alphabet=[-2, -1, 0, 1]).teacher is not None
    assert main(["convert", str(file), "b.npz", "--alphabet", "0,1", "--norm", "0.3", "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["alphabet"], weights_of(bp.load_instance("b.npz"))) == ([0, 1], ((0, 1), 0.3, None))
    assert "left out the file's prior and teacher" in err
    with pytest.raises(bp.InputError, match="can't be 2"):
        bp.load_instance(file, alphabet=[0, 1], norm=2)


@pytest.mark.parametrize("name", ["w.txt", "w.npy"])
@pytest.mark.parametrize("alphabet", [[0, 1], TERNARY, [-1e-5, 1 / 3, 0.1 + 0.2, 2], list(range(16))])
def test_weights_are_kept_exactly(name, alphabet):
    weights = np.array(alphabet * 2)
    bp.save_weights(weights, name)
    assert np.array_equal(bp.load_weights(name, alphabet=alphabet, n=len(weights)), weights)
    with pytest.raises(bp.InputError, match=r"±1|\+1 or -1"):
        bp.load_weights(name)
    with pytest.raises(bp.InputError, match=re.escape("{5, 7}")):
        bp.load_weights(name, alphabet=[5, 7])


def test_what_no_alphabet_holds_is_not_saved_as_weights():
    for weights in np.linspace(0, 1, 17), [1, np.nan]:
        with pytest.raises(bp.InputError):
            bp.save_weights(weights, "w.txt")


WEIGHTS = [
    ([0, 1], 0.4),
    (TERNARY, 0.5),
    ([-3, -1, 1, 3], None),
    ([-3, -1, 1, 3], 4),
    ([-2, 0.5, 1], None),
    ([-0.3, 0.1, 1 / 3], 0.06),
    ([5, 6], None),
]


def solutions_by_the_verifier(instance):
    every = np.array(list(itertools.product(instance.alphabet, repeat=instance.n)))
    return every, np.array([verdict.solved for verdict in bp.verify(instance, every, device="cpu")])


@settings(max_examples=120)
@given(st.sampled_from([*ACTIVATIONS, "square-wave:0.3"]), st.sampled_from(WEIGHTS), st.booleans(), st.integers(0, 999))
def test_the_model_has_the_verifiers_solutions(activation, weights, is_whole, seed):
    (alphabet, norm), random, n = weights, np.random.default_rng(seed), 4 if len(weights[0]) == 2 else 3
    row = random.integers(-3, 4, n) if is_whole else random.normal(size=n)
    options = {"offsets": [random.integers(-2, 3) / 2], "alphabet": alphabet, "norm": norm}
    instance = bp.Instance(patterns=[row], labels=[random.choice([-1, 1])], activation=activation, **options)
    model, (every, solves) = linear_model(instance, 5), solutions_by_the_verifier(instance)
    bits = (every[:, :, None] >= np.array(alphabet[1:])).reshape(len(every), -1)
    names = [f"x{bit + 1}" for bit in range(model.n)]
    integer = next((name for name in model.extras if name.startswith("k")), None)
    in_model = np.zeros(len(every), bool)
    for selector, k in itertools.product(
        [None, *model.extras.keys() - {integer}], range(model.extras.get(integer, 0) + 1)
    ):
        values = dict(zip(names, bits.T, strict=True)) | {selector: 1, integer: k}
        holds = np.ones(len(every), bool)
        for c in model.constraints:
            total = sum(a * values.get(name, 0) for name, a in c.extra.items())
            holds &= (0 if c.coefficients is None else bits @ c.coefficients) + total >= c.least
        in_model |= holds
    assert not (in_model & ~solves).any()
    assert all(bp.verify(instance, lost).margin <= model.largest_margin for lost in every[solves & ~in_model])
    assert (model.largest_margin == 0) == (is_whole and 1 / 3 not in alphabet) or not row.any()


@pytest.mark.parametrize(("alphabet", "norm"), WEIGHTS[:6])
@pytest.mark.parametrize("ending", ["lp", "mps", "opb"])
def test_scip_finds_each_solution_of_the_file_and_no_other(alphabet, norm, ending):
    n = {2: 6, 3: 4, 4: 3}[len(alphabet)]
    instance = bp.random_instance("square-wave:1.5", n=n, alpha=2 / n, seed=1, alphabet=alphabet, norm=norm)
    every, solves = solutions_by_the_verifier(instance)
    bp.export_instance(instance, f"model.{ending}")
    solver, found = pyscipopt.Model(), []
    solver.hideOutput()
    solver.readProblem(f"model.{ending}")
    bits = [x for x in solver.getVars() if x.name[0] == "x" and int(x.name[1:]) <= n * (len(alphabet) - 1)]
    while solver.optimize() or solver.getNSols():
        solver.writeBestSol("answer")
        found.append(bp.load_weights("answer", n=n, alphabet=alphabet).tolist())
        differing = [1 - x if solver.getVal(x) > 0.5 else x for x in bits]
        solver.freeTransform()
        solver.addCons(pyscipopt.quicksum(differing) >= 1)
    assert sorted(found) == every[solves].tolist() != []


def test_an_answer_for_another_alphabet_is_refused():
    Path("answer").write_text("s SATISFIABLE\nv -x1 x2 x3 x4\n")
    with pytest.raises(bp.InputError, match="--alphabet"):
        bp.load_weights("answer", alphabet=TERNARY)
