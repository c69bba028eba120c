import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import dump_svmlight_file

import binperc as bp
from binperc.files import paths
from tests.helpers import assert_same, steps

X = np.random.default_rng(0).normal(size=(7, 4)).round(4)
Y = np.array([1, -1, -1, 1, 1, -1, 1])
CLEAN = bp.Instance(patterns=X, labels=Y, activation="sign")
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(label=Y)
CSV = FRAME.to_csv(index=False)
BARE = FRAME.to_csv(index=False, header=False)
SIGNS = np.random.default_rng(1).choice([-1, 1], (5, 8))


def load(content, name="data.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return bp.load_instance(name, **options)


def savetxt(array, **options):
    np.savetxt(out := io.StringIO(), array, **options)
    return out.getvalue()


VARIANTS = {
    "clean": CSV,
    "no header": BARE,
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "aligned": FRAME.to_string(index=False),
    "aligned with an index": FRAME.to_string(),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "a comment for a header": "# a,b,c,d,outcome\n" + BARE,
    "a row that is commented out": CSV + "#0.5,1.5,2.5,3.5,1\n",
    "row names from R": FRAME.set_axis(1871.25 + np.arange(7) // 2).to_csv(index_label="rownames"),
    "a shuffled index": FRAME.set_axis([12, 3, 40, 7, 0, 9, 21]).to_csv(),
    "numbers from Fortran": FRAME.to_csv(index=False, float_format="%.6E").replace("E", "D"),
    "UTF-32": CSV.encode("utf-32"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "decimal commas and spaces": FRAME.to_csv(index=False, sep=" ", decimal=",", header=False),
    "pandas' index": FRAME.to_csv(),
    "pandas' index twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "pandas' numbered columns": pd.DataFrame(np.column_stack([X, Y])).to_csv(index=False),
    "numbered columns and an index": pd.DataFrame(X).assign(y=Y).to_csv(),
    "R's write.csv": FRAME.rename(index=lambda i: f"r{i}").to_csv(quoting=2),
    "R's write.table": FRAME.rename(index=str).to_csv(sep=" ", quoting=2, index_label=False),
    "labels first": FRAME[["label", *"abcd"]].rename(columns={"label": "Class"}).to_csv(index=False),
    "labels amid": FRAME[[*"ab", "label", *"cd"]].rename(columns={"label": "TARGET", "b": "y"}).to_csv(index=False),
    "another name": CSV.replace("label", "outcome"),
    "0/1": FRAME.assign(label=(Y + 1) // 2).to_csv(index=False),
    "true/false": FRAME.assign(label=Y > 0).to_csv(index=False).upper(),
    "+1": FRAME.assign(label=[f"{y:+.1f}" for y in Y]).to_csv(index=False),
    "title": "My data, run 3\nmeasured 2024,,,,\n\n" + CSV,
    "a title in two cells": "Experiment,Run A\n" + BARE,
    "aligned with a named index": FRAME.set_axis(pd.Index([9, 2, 7, 30, 4, 1, 12], name="id")).to_string(),
    "title alone": "Run 3, 2024\n" + BARE,
    "comments": "# made by me, today\n% and you\n" + CSV + "# the end\n",
    "commented header": savetxt(np.column_stack([Y, X]), header="y,a,b,c,d", delimiter=",", fmt="%.4f"),
    "empty rows": "\n" + CSV.replace("\n", "\n,,,,\n \n"),
    "margins": "".join(f",{line},\n" for line in CSV.splitlines()),
    "trailing separator": BARE.replace("\n", ",\n"),
    "spaces": CSV.replace(",", " , "),
    "minus signs": CSV.replace("-", "−"),
    "BOM and CRLF": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CSV.replace("\n", "\r"),
    "UTF-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "Latin-1": ("Données brutes\n" + CSV).encode("latin-1"),
    "gzip": gzip.compress(CSV.encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_as_people_save_it(variant):
    assert_same(load(VARIANTS[variant]), CLEAN)


def edited(line, column, cell, text=CSV):
    rows = [row.split(",") for row in text.splitlines()]
    rows[line - 1][column - 1 : column] = cell
    return "\n".join(map(",".join, rows))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (edited(4, 2, ["NaN"]), "line 4, column 2: 'NaN'"),
        (edited(4, 3, [""]), "line 4, column 3: the cell is empty"),
        (edited(2, 1, [""]), "line 2, column 1: the cell is empty"),
        (edited(8, 5, [""]), "line 8, column 5: the cell is empty"),
        (edited(1, 2, ["oops"], BARE), "line 1, column 2: 'oops'"),
        (edited(1, 1, [""], BARE), "line 1, column 1: the cell is empty"),
        (edited(1, 2, [], BARE), "line 1, column 5: this row has 4 cells"),
        (edited(5, 2, []), "line 5, column 5: this row has 4 cells"),
        (edited(5, 2, ["1", "2"]), "line 5, column 6: this row has 6 cells"),
        (edited(3, 5, ["2"]), "line 3, column 5: 2 is not a label"),
        (edited(6, 5, ["0"]), "line 6, column 5: 0 is not a label"),
        (edited(3, 1, ["1_0"]), "line 3, column 1"),
        ("\n\n" + edited(3, 1, ["inf"]), "line 5, column 1"),
        (CSV.replace("\n", "\nfir,0.5\n", 1), "line 2, column 3: this row has 2 cells"),
        (CSV + CSV, "line 9, column 1"),
        (CSV.replace("label", "a,label"), "line 2, column 6: this row has 5 cells"),
        (CSV.replace("a,b", "b"), "line 2: this row has 5 cells, but the header has 4"),
        (FRAME.to_csv(header=False), "--index"),
        (FRAME.assign(y=Y).to_csv(index=False), "--label-column"),
        ("1,234;2,500;1\n3,100;1,000;-1\n", "--decimal"),
        ("1,5;2,5;1\n3.1;1,25;-1\n", "line 2, column 1.*decimal mark"),
        (savetxt(SIGNS), "--layout patterns"),
        (pd.DataFrame(SIGNS).add_prefix("x").to_csv(index=False), "--layout patterns"),
        (savetxt(X), "--layout patterns"),
        ("", "empty"),
        ("a,b,label\n", "no rows of numbers"),
        (b"\x80\x04pickle", "pickle"),
        (gzip.compress(CSV.encode())[:-20], "cut short"),
    ],
)
def test_a_fault_is_named_with_its_place(text, words):
    with pytest.raises(bp.InputError, match=words):
        load(text)


def test_options_settle_what_is_ambiguous():
    assert_same(load(FRAME.to_csv(header=False), index=True), CLEAN)
    assert_same(load(savetxt(np.column_stack([Y, X])), label_column=1), CLEAN)
    assert_same(load(CSV.replace("label", "Diagnosis"), label_column="diagnosis"), CLEAN)
    Path("y.txt").write_text(savetxt((Y + 1) // 2))
    assert_same(load(savetxt(X), labels_file="y.txt"), CLEAN)
    assert np.array_equal(load(savetxt(SIGNS), label_column="last").labels, SIGNS[:, -1])
    alone = load(gzip.compress(savetxt(SIGNS).encode()), layout="patterns")
    assert np.array_equal(alone.patterns, SIGNS)
    assert (alone.labels == 1).all()


@pytest.mark.parametrize(("n", "options"), [(8, {}), (3, {}), (5, {"layout": "rfbp"})])
def test_rfbp(n, options):
    text = savetxt([Y[:5]], fmt="%d", delimiter="\t") + savetxt(SIGNS[:, :n], fmt="%d", delimiter="\t")
    assert_same(load(text, **options), bp.Instance(patterns=SIGNS[:, :n], labels=Y[:5], activation="sign"))


@pytest.mark.parametrize("zero_based", [False, True])
def test_svmlight(zero_based):
    patterns = X * (np.abs(X) > 0.4)
    dump_svmlight_file(patterns, Y, "data.svm", zero_based=zero_based, comment="hello", query_id=np.arange(7))
    assert_same(bp.load_instance("data.svm"), bp.Instance(patterns=patterns, labels=Y, activation="sign"))
    assert bp.load_instance("data.svm", n=9).n == 9
    with pytest.raises(bp.InputError, match="line 2, column 3"):
        load("1 1:2\n-1 1:2 3:nan\n")


@given(
    st.tuples(st.integers(1, 6), st.integers(1, 5)).flatmap(
        lambda shape: arrays(float, shape, elements=st.floats(-1e100, 1e100) | st.sampled_from([-1.0, 0, 1, 2]))
    ),
    steps() | st.just("sign"),
    st.booleans(),
    st.sampled_from(["a.csv", "a.TSV", "a.txt.gz", "a.npz", "a.npz.gz", "a.mat", "a.mat.gz"]),
)
def test_writing_then_reading_gives_the_same_instance(patterns, activation, has_offsets, name):
    offsets = patterns[:, 0] / 3 if has_offsets else None
    instance = bp.Instance(patterns=patterns, labels=Y[: len(patterns)], activation=activation, offsets=offsets)
    bp.save_instance(instance, name)
    assert_same(bp.load_instance(name), instance)


def test_our_own_table_may_count_its_rows():
    instance = bp.Instance(patterns=np.arange(7.0)[:, None] * [1, 2], labels=Y, activation="sign")
    bp.save_instance(instance, "a.csv")
    assert_same(bp.load_instance("a.csv"), instance)


def test_files_past_the_limit_are_refused(monkeypatch):
    with Path("huge.csv").open("wb") as out:
        out.truncate(paths.LARGEST_FILE + 1)
    with pytest.raises(bp.TooLargeError, match="limit"):
        bp.load_instance("huge.csv")
    with pytest.raises(bp.TooLargeError, match="limit"):
        load("1 1:1 99999999999:1\n")
    monkeypatch.setattr(paths, "MOST_ENTRIES", 1000)
    with pytest.raises(bp.TooLargeError, match="limit"):
        load(gzip.compress(BARE.encode() * 1000))
