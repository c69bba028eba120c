import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binperc as bp
from binperc.cli.main import main
from tests.helpers import assert_same

STABILITY = "stability sign --n 60 --alpha 0.2 --samples 2 --workers 0"


@pytest.fixture
def instance():
    drawn = bp.random_instance("sign", n=61, alpha=0.3)
    bp.save_instance(drawn, "a.npz")
    bp.save_weights(np.ones(61), "ones.txt")
    bp.save_weights(np.ones(5), "short.txt")
    return drawn


def as_json(command, capsys):
    assert main([*command.split(), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_resample(instance, capsys):
    assert as_json("resample a.npz --correlation 0.9 --seed 2 --out b.npz", capsys)["saved"] == "b.npz"
    assert_same(bp.load_instance("b.npz"), bp.resample(instance, correlation=0.9, seed=2))


def test_a_path_between_samples_can_be_walked_from_its_json(instance, capsys):
    found = as_json("path a.npz", capsys)
    weights = np.array(found["first"])
    for flip, violations in zip(found["flips"], found["violations"][1:], strict=True):
        weights[flip] *= -1
        assert bp.verify(instance, weights).violations == violations
    assert np.mean(weights != found["first"]) == found["distance"] > 0
    assert Path("path.png").read_bytes().startswith(b"\x89PNG")


def test_a_path_between_files(instance, capsys):
    bp.save_weights(weights := bp.solve(instance).weights, "w.txt")
    assert main(["path", "a.npz", "w.txt", "ones.txt", "--method", "random", "--seed", "3", "--out", "p.svg"]) == 0
    assert str(bp.find_path(instance, weights, np.ones(61), method="random", seed=3)) in capsys.readouterr().out


def test_stability(capsys):
    found = as_json(f"{STABILITY} --correlation 0.99999999,0.5 --solver online --solver ramp --table t.csv", capsys)
    options = {"n": 60, "alpha": 0.2, "samples": 2, "workers": 0, "solvers": ["online", "ramp"]}
    overlaps = bp.stability("sign", correlation=[0.99999999, 0.5], **options)["overlap"].tolist()
    assert [pair["overlap"] for pair in found["pairs"]] == overlaps
    assert pd.read_csv("t.csv")["overlap"].tolist() == pytest.approx(overlaps)
    assert Path("stability.png").read_bytes().startswith(b"\x89PNG")


def test_stability_of_a_solver_that_always_raises_is_an_error(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("unstable.py").write_text("def solve(instance, *, seed, max_iterations):\n    raise KeyError('oops')\n")
    assert main(f"{STABILITY} --solver unstable:solve".split()) == 2
    assert "oops' (unstable.py, line 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("resample a.npz --correlation 1.5 --out b.npz", "correlation must be from 0"),
        ("resample a.npz --correlation 0.5 --out a.npz", "would be lost"),
        ("path a.npz ones.txt", "two ends"),
        ("path a.npz ones.txt short.txt", "holds 5 weights, but the instance has 61"),
        ("path a.npz --alphabet -1,0,1", "only for weights ±1"),
        ("path a.npz --out p.gif", ".png"),
        (f"{STABILITY} --correlation -0.5", "correlation must be from 0"),
        (f"{STABILITY} --table stability.png", "would be lost"),
        (f"{STABILITY} --alpha 0.01:0.3:0.01", "too many for one figure"),
    ],
)
def test_bad_input(instance, command, words, capsys):
    assert main(command.split()) == 2
    assert words in capsys.readouterr().err
    assert_same(bp.load_instance("a.npz"), instance)
