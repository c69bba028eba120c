"""Files that invite a wrong reading. Each is read rightly, or refused with the option that makes it so."""

import logging
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import binperc as bp
from binperc.cli.main import main
from tests.files.random_tables import random_table, read_with_answers
from tests.helpers import DATA

MISREAD = DATA / "misread"
X = np.array([[0.4, -1.2, 0.7, 2.1], [-0.9, 0.3, 1.6, -0.5], [1.1, 0.8, -0.2, 0.6]])
X = np.vstack([X, [[-0.3, -1.7, 0.9, -1.4], [2.2, 0.5, -1.3, 0.1], [-1.6, 1.4, 0.2, -0.8]]])
Y, ONES = np.array([1, -1, 1, 1, -1, -1]), np.ones(6)
FRAME = pd.DataFrame(X, columns=list("abcd"))
INCOMES = [[52300, 41], [980, 29], [7125, 55], [33900, 38]]
COUNTS = [[3, 5, 31], [0, 5, 45], [3, 1, 27], [7, 0, 52], [2, 4, 38], [2, 1, 45]]


def written(content, name="data.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def assert_reads(file, patterns, labels, **options):
    instance = bp.load_instance(file, **options)
    assert (instance.patterns.tolist(), instance.labels.tolist()) == (np.asarray(patterns).tolist(), list(labels))


def assert_asks(file, advice, patterns, labels):
    with pytest.raises(bp.InputError) as error:
        bp.load_instance(file)
    assert all(option in str(error.value) for option in advice)
    assert main(["convert", str(file), "followed.npz", *" ".join(advice).split()]) == 0
    assert_reads("followed.npz", patterns, labels)


def test_random_tables_are_read_rightly_at_once_or_with_the_options_that_are_asked_for():
    tables, asked = Counter(), Counter()
    for seed in range(400):
        table = random_table(seed)
        instance, messages = read_with_answers(table)
        assert instance is not None, (seed, messages)
        assert table.is_read_by(instance), (seed, messages)
        tables[table.kind] += 1
        asked[table.kind] += bool(messages)
    assert asked["label heading"] < 0.04 * tables["label heading"]


@pytest.mark.parametrize(
    ("name", "patterns", "labels"),
    [
        ("hash-row.csv", X[:, :3], Y),
        ("mtx-number.mtx", [[0.015, 3], [-250, 0.4]], [1, 1]),
        ("pandas-header.csv", X, Y),
        ("arff.arff", [[1.5, 2], [-0.5, 3], [2, -1]], [-1, 1, -1]),
        ("formula.xlsx", [[1.5, 2], [-0.5, 3], [2, -1]], [1, -1, 1]),
        ("sparse-npz.npz", X, ONES),
        ("with-object.mat", np.random.default_rng(0).normal(size=(4, 3)), [1, -1, 1, -1]),
    ],
)
def test_a_sample_that_says_what_it_is(name, patterns, labels):
    assert_reads(MISREAD / name, patterns, labels)


@pytest.mark.parametrize(
    ("name", "advice", "patterns", "labels"),
    [
        ("label-first.csv", ["--label-column relapsed"], np.column_stack([X[:, :2], [0, 0, 1, 0, 1, 1]]), Y),
        ("mtx-banner.mtx", ["--layout patterns"], [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]], ONES[:4]),
        ("feature-dropped.csv", ["--keep 2", "--keep 3"], COUNTS, Y),
        ("index-kept.csv", ["--index"], X[[4, 0, 5, 2, 1, 3], :3], Y[[4, 0, 5, 2, 1, 3]]),
        ("number-header.csv", ["--header"], X, Y),
        ("thousands.tsv", ["--decimal ,"], INCOMES, [1, -1, 1, -1]),
        ("last-column.npy", ["--layout patterns"], np.column_stack([X[:, :3], ONES]), ONES),
    ],
)
def test_a_sample_that_needs_an_answer(name, advice, patterns, labels):
    assert_asks(MISREAD / name, advice, patterns, labels)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ((MISREAD / "short-header.csv").read_bytes(), "this row has 4 cells, but the header has 3"),
        ("income,savings,sold\n52,300,1,200,1\n18,750,3,100,0\n", "this row has 5 cells, but the header has 3"),
        ("income,age,sold,\n52,300,41,1\n18,750,29,0\n", "column 4 has no heading"),
        ((MISREAD / "formula-zeros.xlsx").read_bytes(), "formula in cell C2"),
        ("a,b,label\n1d3,2,1\n3,4,0\n5,6,0\n", "line 2, column 1"),
        *(
            (f"a,b,label\n0.5,2,1\n{cell},4,0\n", "line 3, column 1")
            for cell in ("1.2.3", "1\0002", "1e", "1 2", "0x1", "1e+")
        ),
        ("a;b;label\n0,5;2;1\n52.300;4;0\n", "line 3, column 1.*--decimal ,"),
    ],
    ids=range(12),
)
def test_a_faulty_table_is_refused(content, words):
    with pytest.raises(bp.InputError, match=words):
        bp.load_instance(written(content))


def test_a_last_column_of_ones_or_of_a_sparse_matrix():
    biased = np.column_stack([X, ONES])
    np.savetxt("a.txt", np.column_stack([Y, biased]))
    assert_asks("a.txt", ["--label-column 1"], biased, Y)
    thin = np.column_stack([X * (X > 1), Y > 0])
    sparse.save_npz("a.npz", sparse.csc_array(thin))
    assert_asks("a.npz", ["--layout patterns"], thin, ONES)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("ids", [["#1", "B", "%3", "D", "//5", "#6"], [f"#{i}" for i in range(6)]])
def test_names_with_the_mark_of_a_comment(name, ids):
    frame = FRAME.assign(label=Y).set_axis(ids)
    for heading in "", "id", "#":
        (frame.to_csv if name == "a.csv" else frame.to_excel)(name, index_label=heading)
        assert_reads(name, X, Y)
    (frame.to_csv if name == "a.csv" else frame.to_excel)(name, header=False)
    assert_asks(name, ["--drop 1"], X, Y)


def test_a_row_that_may_be_commented_out():
    file = written(FRAME.assign(label=Y).to_csv().replace("\n5,", "\n# 5,"))
    assert_asks(file, ["--no-comments"], X, Y)
    assert_asks(file, ["--comments"], X[:5], Y[:5])


@pytest.mark.parametrize("heading", ["X", "sample", "subject", "idx", "rownames", "Unnamed: 0", "row"])
def test_headings_of_an_index(heading):
    assert_reads(written(FRAME.assign(y=Y).set_axis([5, 1, 6, 3, 2, 4]).to_csv(index_label=heading)), X, Y)


def test_a_feature_called_row():
    frame = pd.DataFrame(COUNTS, columns=["row", "seat", "age"]).assign(y=Y)
    assert_reads(written(frame.to_csv(index=False)), COUNTS, Y)


def test_the_header_of_two_joined_tables():
    file = written(pd.concat([pd.DataFrame(X[:, :2]), pd.Series((Y + 1) // 2)], axis=1).to_csv(index=False))
    assert_asks(file, ["--header"], X[:, :2], Y)


def test_marks_between_thousands():
    rows = [f"{income:,}" for income, _ in INCOMES]
    text = "income,age,label\n" + "".join(f'"{r}",{age},{age % 2}\n' for r, (_, age) in zip(rows, INCOMES, strict=True))
    assert_asks(written(text), ["--decimal ."], INCOMES, [1, 1, 1, -1])
    assert_reads(written("a;b;y\n1.234,5;2;1\n7;52.300;0\n"), [[1234.5, 2], [7, 52300]], [1, -1])
    late = written("a\tb\ty\n" + "980\t2\t1\n" * 9000 + "52.300\t3\t0\n")
    assert_asks(late, ["--decimal ,"], [[980, 2]] * 9000 + [[52300, 3]], [1] * 9000 + [-1])
    np.savetxt("three.txt", np.column_stack([np.abs(X) + 1.001, Y]), "%.3f")
    assert_reads("three.txt", (np.abs(X) + 1.001).round(3), Y)


def matrix_market(kind, text):
    return written(f"%%MatrixMarket matrix {kind}\n{text}\n", "a.mtx")


def test_matrix_markets_numbers():
    assert_reads(matrix_market("array real general", "1 3\n+1.5\n1d3\n .5 "), [[1.5, 1000, 0.5]], [1])
    assert_reads(matrix_market("coordinate integer general", "1 2 1\n1\t2\t2.5e3"), [[0, 2500]], [1])
    assert_reads(matrix_market("array real symmetric", "2 2\n2\n3\n4"), [[2, 3], [3, 4]], [1, 1])


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("array real general", "1 2\n0,75\n2", "line 3, column 1"),
        ("array real general", "1 2\n2\n1.2.3", "line 4, column 1"),
        ("array real general", "1 2\n2 5\n3", "line 3 has 2 numbers"),
        ("array integer general", "1 2\n2.5\n3", "whole"),
        ("array real symmetric", "2 2\n2\n3", "3 entries, but there are 2"),
        ("coordinate real symmetric", "2 2 2\n1 2 3\n2 1 3", "both triangles"),
        ("coordinate real general", "2 2 1\n1 2.5 3", "line 3, column 2"),
        ("coordinate real general", "2 2 1\n1 3 3", "damaged"),
    ],
)
def test_what_scipy_would_misread_in_matrix_market(kind, text, words):
    with pytest.raises(bp.InputError, match=words):
        bp.load_instance(matrix_market(kind, text))


@pytest.mark.parametrize(
    ("classes", "minus", "plus"),
    [("{no , yes}", "no", "yes"), ("{'a, b', c}", "'a, b'", "c"), ('{"5%", "it\'s"}', '"5%"', r"'it\'s'")],
)
def test_arffs_quotes(classes, minus, plus):
    head = f'@relation r\n@attribute "a a" real\n@attribute b integer\n@attribute "is it" {classes}\n@data\n'
    assert_reads(written(f"{head}1.5, 0, {minus}\n2.5,1,{plus} % seen\n"), [[1.5, 0], [2.5, 1]], [-1, 1])


def test_a_formula_with_a_stored_value():
    with zipfile.ZipFile(MISREAD / "formula-zeros.xlsx") as stale, zipfile.ZipFile("a.xlsx", "w") as saved:
        for name in stale.namelist():
            saved.writestr(name, stale.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert bp.load_instance("a.xlsx").patterns[:, 2].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_first_accent_after_a_megabyte(encoding):
    text = f"# {'x' * 2**21}\n" + FRAME.assign(y=np.where(Y > 0, "thé", "thè")).to_csv(index=False)
    assert_reads(written(text.encode(encoding)), X, Y)


def test_an_encoding_that_must_be_given():
    table = FRAME.assign(y=np.where(Y > 0, "thé", "thè")).to_csv(index=False)
    mixed = written(f"# é{'x' * 2**21}\n".encode() + table.encode("cp1252"))
    with pytest.raises(bp.InputError, match=r"line 3 .*--encoding"):
        bp.load_instance(mixed)
    assert_reads(mixed, X, Y, encoding="cp1252")
    with pytest.raises(bp.InputError, match="--encoding"):
        bp.load_instance(written(table.encode("utf-16-le")))
    assert main(["convert", "data.csv", "a.npz", "--encoding", "utf-16-le"]) == 0
    assert_reads("a.npz", X, Y)
    with pytest.raises(bp.InputError, match="no encoding 'klingon'"):
        bp.load_instance("data.csv", encoding="klingon")


@pytest.mark.parametrize("plus", ["é", "陽", "😀"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_text_that_ends_in_a_wide_character(plus, encoding):
    assert_reads(written(f"\ufeff0.5,1.5,a\n2.5,3.5,{plus}".encode(encoding)), [[0.5, 1.5], [2.5, 3.5]], [-1, 1])


def test_a_class_in_two_unicode_forms():
    assert_reads(written("x,y\n0.5,a\n1.5,é\n2.5,e\u0301\n"), [[0.5], [1.5], [2.5]], [-1, 1, 1])


def test_weights_from_pandas_and_spreadsheets():
    assert bp.load_weights(MISREAD / "series.csv").tolist() == Y.tolist()
    assert bp.load_weights(MISREAD / "series.csv", alphabet=[-1, 0, 1], n=6).tolist() == Y.tolist()
    assert bp.load_weights(MISREAD / "series.csv", alphabet=[-1, 0, 1], n=7).tolist() == [0, *Y]
    with pytest.raises(bp.InputError, match="give n"):
        bp.load_weights(MISREAD / "series.csv", alphabet=[-1, 0, 1])
    for options in {}, {"index": False}, {"index": False, "header": False}:
        pd.Series(Y).to_excel("w.xlsx", **options)
        assert bp.load_weights("w.xlsx").tolist() == Y.tolist()
    assert bp.load_weights(written("0,5\n-0,5\n"), alphabet=[-0.5, 0.5]).tolist() == [0.5, -0.5]


@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), ("B", "M"), ("no", "recurrence")])
@pytest.mark.parametrize("name", [None, "label", "ill"])
@pytest.mark.parametrize("options", [{}, {"index": False}, {"header": False}, {"index": False, "header": False}])
def test_labels_from_pandas(classes, name, options):
    order = [4, 0, 5, 2, 1, 3]
    FRAME.iloc[order].to_csv("x.csv")
    pd.Series(np.where(Y > 0, classes[1], classes[0]), name=name).iloc[order].to_csv("y.csv", **options)
    assert_reads("x.csv", X[order], Y[order], labels_file="y.csv")


def test_labels_in_another_order_or_of_another_number():
    FRAME.to_csv("x.csv")
    pd.Series(Y).sort_values().to_csv("y.csv")
    with pytest.raises(bp.InputError, match="sort both files alike"):
        bp.load_instance("x.csv", labels_file="y.csv")
    assert_reads("x.csv", X, sorted(Y), labels_file="y.csv", index=True)
    with pytest.raises(bp.InputError, match="7 labels, but there are 6"):
        bp.load_instance("x.csv", labels_file=written("1\n0\n1\n1\n0\n0\n1\n"))


def test_one_line_says_what_was_taken(caplog):
    text = "My data\n" + FRAME.assign(Class=np.where(Y > 0, "R", "M")).to_csv()
    with caplog.at_level(logging.INFO):
        bp.load_instance(written(text), drop="b")
    assert caplog.messages == [
        "data.csv: read 6 rows of 3 features, with labels from column 6 ('Class'), where 'R' is +1 and 'M' is -1; "
        "left out column 1, column 3 ('b'), line 1"
    ]
