from pathlib import Path

import numpy as np
import pytest
from scipy import io, sparse

import binperc as bp
from binperc.files.paths import writing
from binperc.model import drawing
from tests.helpers import DATA, assert_same

X = np.random.default_rng(0).normal(size=(6, 4))
Y = np.array([1, -1, -1, 1, 1, -1])
CLEAN = bp.Instance(patterns=X, labels=Y, activation="sign")


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y},
        {"arr_0": X, "arr_1": Y > 0},
        {"xi": X, "sigma": Y[:, None], "count": 6},
        {"data": X, "other": X, "Target": Y, "ids": np.arange(6)},
    ],
)
def test_numpy_and_matlab_archives(arrays):
    np.savez_compressed("a.npz", **arrays)
    io.savemat("a.mat", arrays)
    assert_same(bp.load_instance("a.npz"), CLEAN)
    assert_same(bp.load_instance("a.mat"), CLEAN)


def test_a_sparse_matlab_matrix():
    io.savemat("a.mat", {"X": sparse.csc_array(X), "y": Y})
    assert_same(bp.load_instance("a.mat"), CLEAN)


def test_a_matrix_alone():
    np.save("x.npy", X)
    np.save("y.npy", Y)
    assert_same(bp.load_instance("x.npy"), bp.Instance(patterns=X, labels=np.ones(6), activation="sign"))
    assert_same(bp.load_instance("x.npy", labels_file="y.npy"), CLEAN)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"a": X, "b": X, "y": Y}, "--patterns-array"),
        ({"X": X, "a": Y, "b": -Y}, "--labels-array"),
        ({"X": X.T, "y": Y}, "transpose"),
        ({"X": X, "y": Y[:3]}, "6 values"),
        ({"X": X, "y": [*Y[:5], 2]}, "entry 6"),
        ({"X": X.astype(object), "y": Y}, "pickled"),
        ({"X": X, "y": Y.astype(object)}, "pickled"),
        ({"X": X.astype(str), "y": Y}, "real numbers"),
        ({"X": X, "y": Y * 1j}, "real numbers"),
        ({"X": X * [1, np.nan, 1, 1], "y": Y}, "row 1, column 2"),
    ],
)
def test_unclear_archives(arrays, words):
    np.savez("a.npz", **arrays)
    with pytest.raises(bp.InputError, match=words):
        bp.load_instance("a.npz")


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_a_file_cut_anywhere_is_refused(name):
    bp.save_instance(CLEAN, name)
    whole = Path(name).read_bytes()
    for length in range(0, len(whole) - 8, 8):
        Path(name).write_bytes(whole[:length])
        with pytest.raises(bp.InputError):
            bp.load_instance(name)


@pytest.mark.parametrize("name", ["instance-v1.npz", "instance-v1-seed.npz"])
def test_format_1_still_opens(name):
    stored = bp.load_instance(DATA / name)
    drawn = bp.random_instance("square-wave:1.5", n=11, alpha=0.7, seed=3, planted=True)
    assert_same(stored, drawn)
    assert np.array_equal(stored.teacher, drawn.teacher)
    assert np.array_equal(bp.load_weights(DATA / "weights-v1.txt"), drawn.teacher)


def test_a_large_drawn_instance_is_stored_as_its_seed(monkeypatch):
    monkeypatch.setattr(drawing, "_MOST_STORED_ENTRIES", 0)
    instance = bp.random_instance("sign", n=300, alpha=0.5, seed=2**70)
    bp.save_instance(instance, "a.npz")
    assert Path("a.npz").stat().st_size < 10_000
    assert_same(bp.load_instance("a.npz"), instance)


def test_an_edited_file_is_not_replaced_by_its_seed():
    with np.load(DATA / "instance-v1.npz") as stored:
        arrays = dict(stored)
    np.savez("a.npz", **arrays | {"patterns": 2 * arrays["patterns"]})
    assert np.array_equal(bp.load_instance("a.npz").patterns, 2 * arrays["patterns"])
    np.savez("a.npz", **arrays | {"version": 4})
    with pytest.raises(bp.InputError, match="newer"):
        bp.load_instance("a.npz")


def test_a_failed_write_leaves_the_old_file():
    def interrupted():
        with writing("a.txt") as out:
            out.write(b"half")
            raise KeyboardInterrupt

    Path("a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.txt", "old")]


@pytest.mark.parametrize(
    "text",
    [
        "1\n-1\n-1\n",
        "+1, -1, -1",
        "[ 1. -1. -1.]",
        "\ufeffweights\r\n1\r\n\r\n-1\r\n-1",
        ",0\n0,1.0\n1,-1.0\n2,-1.0\n",
        "1,0\n-1,0\n-1,0\n",
        "0\n1\n-1\n-1\n",
        "0,1,2\n1,-1,-1\n",
        "name,weight\nage,1\ndose,-1\nmass,-1\n",
        '"","x"\n"1",1\n"2",-1\n"3",-1\n',
        "[1]  1 -1\n[3] -1\n",
        "[[ 1]\n [-1]\n [-1]]\n",
        "[\n 1,\n -1,\n -1\n]",
        "My weights, run 3\n\n1 -1 -1 # found today\n",
        "# w\n1;−1;−1",
    ],
)
def test_weights_as_people_save_them(text):
    Path("w.txt").write_text(text, encoding="utf-8")
    assert bp.load_weights("w.txt").tolist() == [1, -1, -1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1\n0\n1\n", "line 2"),
        ("0\n1\n1\n", "line 1"),
        ("1\n-1\n", "2 weights"),
        ("1\nx\n1", "line 2"),
        ("w\n#DIV/0!\n1\n1\n1", "line 2"),
        ("w\nabout 1\n1\n1\n1", "line 2"),
    ],
)
def test_bad_weights(text, words):
    Path("w.txt").write_text(text)
    with pytest.raises(bp.InputError, match=words):
        bp.load_weights("w.txt", n=3)
