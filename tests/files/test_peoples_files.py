"""Public data sets, other programs' formats, and the hints that must lead from an error to the right instance."""

import gzip
import io
import logging
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import loadmat, mmwrite, savemat
from sklearn.datasets import dump_svmlight_file, load_breast_cancer

import binperc as bp
from binperc.cli.main import main
from tests.helpers import DATA, assert_same

FAULTS = DATA / "faults"
X = np.array([[0.5, 1.5, -0.2], [-0.7, 0.3, -1.1], [1.2, -0.4, 0.9], [-0.6, -0.8, 0.1]])
Y = np.array([1, -1, 1, -1])
FRAME = pd.DataFrame(X, columns=list("abc"))


def instance(patterns=X, labels=Y):
    return bp.Instance(patterns=patterns, labels=labels, activation="sign")


def load(content, name="data.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return bp.load_instance(name, **options)


def bare(frame, **options):
    return frame.to_csv(index=False, header=False, **options)


def following_the_hint(file, *more):
    """What the command loads with the first options that its error names."""
    with pytest.raises(bp.InputError) as error:
        bp.load_instance(file)
    flags = re.search(r"(--header|--index|(--[a-z-]+ ('[^']*'|[^\s,]+) ?)+)", str(error.value))[0]
    assert main(["convert", str(file), "followed.npz", *shlex.split(flags), *more]) == 0
    return bp.load_instance("followed.npz")


def test_svmlight_indices_from_zero():
    original = bp.load_instance(FAULTS / "zero_based_original.npz")
    assert_same(bp.load_instance(FAULTS / "zero_based.svm", zero_based=True), original)
    assert main(["convert", str(FAULTS / "zero_based.svm"), "a.npz", "--n", "5", "--zero-based"]) == 0
    assert_same(bp.load_instance("a.npz"), original)
    with pytest.raises(bp.InputError, match=r"--one-based.*--zero-based"):
        bp.load_instance(FAULTS / "zero_based.svm", n=5)
    for options in {"n": 4}, {"zero_based": False}:
        assert np.array_equal(bp.load_instance(FAULTS / "zero_based.svm", **options).patterns, original.patterns[:, 1:])
    dump_svmlight_file(original.patterns, original.labels, "said.svm", comment="so that it states its base")
    assert_same(bp.load_instance("said.svm"), original)
    with pytest.raises(bp.InputError, match="line 2 has the index 0"):
        load("1 1:2\n-1 0:1\n", zero_based=False)
    assert load("2 0:1\n4 1:1\n").labels.tolist() == [-1, 1]


@pytest.mark.parametrize("name", ["A_x_y.mat", "A_x_y_square.mat"])
def test_a_vector_called_x_is_not_the_patterns(name):
    assert_same(bp.load_instance(FAULTS / name), bp.load_instance(FAULTS / name, patterns_array="A", labels_array="y"))


def test_utf8_is_never_taken_for_another_encoding():
    assert bp.load_instance(FAULTS / "utf8_minus.tsv").patterns.tolist() == [[0.5, -0.51], [1.5, 0.2]]
    assert bp.load_instance(FAULTS / "utf8_minus_row_lost.tsv").patterns[:, 0].tolist() == [-0.5, 0.7, 1.2]
    for shift in range(3):  # so that the sample from which the encoding is judged ends inside a character
        assert_same(
            load("#" * (shift + 1) + "−" * 400_000 + "\n" + bare(FRAME.assign(y=Y)).replace("-", "−")), instance()
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    text = FRAME.assign(Résultat=np.where(Y > 0, "réussi", "échoué")).to_csv(index=False).replace("-", "–")
    text = "\ufeff" + text if encoding == "utf-16-be" else text
    assert_same(load(text.encode(encoding), label_column="résultat", positive="réussi"), instance())


@pytest.mark.parametrize("row", ["(0.5),(1.5),(0.2),0", "5%,15%,2%,1", "0.5kg,1.5kg,0.2kg,1", "-,-,-,0", "x,x,x,1"])
@pytest.mark.parametrize("header", ["a,b,c,label\n", "a,b,c,outcome\n", ""])
def test_a_damaged_first_row_is_an_error(header, row):
    with pytest.raises(bp.InputError, match=f"line {2 if header else 1}, column 1"):
        load(f"{header}{row}\n{bare(FRAME.assign(y=(Y + 1) // 2))}")


def test_a_wide_row_is_never_dropped_in_silence(caplog):
    with pytest.raises(bp.InputError, match="line 2"):
        bp.load_instance(FAULTS / "brackets_row_lost.csv")
    with caplog.at_level(logging.INFO):
        assert_same(load("a,b,c,outcome\nmm,mm,kg,-\n" + bare(FRAME.assign(y=Y))), instance())
    assert "left out line 2" in caplog.text
    assert load("1,2,3,M\n4,1,3,R\n2,2,7,M\n").p == load("0,1,2,R\n4,1,3,M\n2,2,7,R\n").p == 3


@pytest.mark.parametrize(
    ("minus", "plus"),
    [
        ("M", "R"),
        ("b", "g"),
        ("n", "y"),
        ("decoy", "target"),
        ("no", "recurrence"),
        ("none", "some"),
        ("b", "M"),
        (1, 2),
        (9, 10),
        (-1, 0),
        ("not ill", "very, very ill"),
    ],
)
def test_any_two_classes(minus, plus, caplog):
    frame = FRAME.assign(outcome=np.where(Y > 0, plus, minus))
    frame.to_excel("a.xlsx", index=False)
    frame["outcome"].to_csv("y.csv", index=False, quoting=2)
    np.savez("a.npz", X=X, y=np.where(Y > 0, plus, minus))
    with caplog.at_level(logging.INFO):
        assert_same(load(bare(frame)), instance())
    assert re.search(f"{plus}'? is \\+1", caplog.text)
    assert_same(load(frame.to_csv(sep=";", decimal=",")), instance())
    assert_same(load(bare(frame), positive=minus), instance(labels=-Y))
    assert_same(load(bare(FRAME), labels_file="y.csv"), instance())
    assert_same(bp.load_instance("a.xlsx"), instance())
    assert_same(bp.load_instance("a.npz", positive=minus), instance(labels=-Y))


def test_the_command_says_which_class_is_positive(capsys):
    assert main(["convert", str(FAULTS / "text_labels.csv"), "a.npz"]) == 0
    assert "'R' is +1 and 'M' is -1" in capsys.readouterr().err
    assert_same(bp.load_instance("a.npz"), instance(labels=-Y))
    assert main(["convert", str(FAULTS / "text_labels.csv"), "a.npz", "--positive", "m"]) == 0
    assert_same(bp.load_instance("a.npz"), instance())
    assert_same(bp.load_instance(FAULTS / "labels_1_2.csv"), instance())


@pytest.mark.parametrize(
    ("classes", "options", "words"),
    [
        (["a", "b", "c", "a"], {}, "line 3, column 4: 'c' is not a label"),
        ([1, 2, 3, 1], {}, "two classes"),
        (["M", "?", "M", "M"], {}, "line 2, column 4"),
        ([1, 1, "oops", 1], {}, "line 3, column 4"),
        (["M"] * 4, {}, "no second class"),
        (["M", "R", "M", "R"], {"positive": "B"}, "no label is 'B'"),
    ],
)
def test_what_is_not_two_classes_gets_no_hint_that_would_load(classes, options, words):
    with pytest.raises(bp.InputError, match=words) as error:
        load(bare(FRAME.assign(y=classes)), **options)
    assert "--label-column" not in str(error.value)


def test_a_class_that_begins_far_down():
    patterns = np.random.default_rng(0).normal(size=(300, 3)).round(3)
    labels = np.repeat([1, -1], 150)
    for plus, minus in ("R", "M"), ("y", "n"), (2, 1):
        frame = pd.DataFrame(patterns).assign(y=np.where(labels > 0, plus, minus))
        assert_same(load(bare(frame)), instance(patterns, labels))


def test_the_wisconsin_data_as_they_are_published():
    data = load_breast_cancer()
    frame = pd.DataFrame(data.data, columns=data.feature_names)
    frame.insert(0, "diagnosis", np.where(data.target == 0, "M", "B"))
    frame.insert(0, "id", np.random.default_rng(0).choice(10**7, len(frame), replace=False))
    Path("wdbc.data").write_text(bare(frame))
    Path("wdbc.csv").write_text(frame.to_csv(index=False).replace("\n", ",\n", 1))
    for file, more in ("wdbc.data", ["--index"]), ("wdbc.csv", []):
        assert_same(following_the_hint(file, *more), instance(data.data, 1 - 2 * data.target))
    with pytest.raises(bp.InputError, match="--index"):
        bp.load_instance("wdbc.data", label_column=2)


def test_columns_can_be_dropped():
    assert_same(following_the_hint(FAULTS / "notes_column.csv"), instance())
    assert bp.load_instance(FAULTS / "id_last.csv").patterns.tolist() == [[0.5, 1.5, 0.2], [0.7, 0.3, 1.1]]
    assert_same(following_the_hint(FAULTS / "id_column.csv"), instance())
    assert bp.load_instance(FAULTS / "id_column.csv", keep=1).n == 4
    for drop in 1, "first", ["1"], np.array([1]):
        assert_same(bp.load_instance(FAULTS / "id_column.csv", drop=drop), instance())
    frame = FRAME.assign(label=Y, note=["", 'a "b", c', "two\nlines", ""])
    frame.insert(1, "Day", pd.date_range("2024-01-01", periods=4))
    frame.insert(3, "Patient ID", [7, 3, 12, 5])
    assert_same(load(frame.to_csv(), drop=["day,NOTE", "Patient ID"]), instance())
    assert_same(load(frame.to_csv(), drop=["day", "note"]), instance())
    assert load(frame.to_csv(), drop=["day", "note"], keep="patient id").n == 4
    with pytest.raises(bp.InputError, match="no column is called 'dya'"):
        load(frame.to_csv(), drop="dya")


@pytest.mark.parametrize(
    "text",
    [
        (FAULTS / "numbered_header.csv").read_text(),
        "400,410,420,430\n" + bare(FRAME.assign(y=Y)),
        "400,410,420,kind\n" + bare(FRAME.assign(y=list("RMRM"))),
        bare(FRAME.assign(y=Y)[["y", *"abc"]]),
        bare(FRAME.assign(y=list("RMRM"))[["y", *"abc"]]),
        bare(FRAME.assign(y=Y, name=["fir", "elm", "oak", "ash"])),
        bare(FRAME.assign(y=list("RMRM"), name=["fir", "elm", "oak", "ash"])),
        bare(FRAME.assign(y=list("RMRM"), name=["fir", "elm", "oak", "ash"])[["name", *"abcy"]]),
    ],
)
def test_a_hint_leads_to_the_right_instance(text):
    Path("data.csv").write_text(text)
    assert_same(following_the_hint("data.csv"), instance())


def test_each_reading_of_a_doubtful_table_has_its_option():
    noted = bare(FRAME.assign(y=Y, note=["ok", "ok", "redo", "ok"]))
    with pytest.raises(bp.InputError, match="--label-column 5, or --label-column 4 --drop 5"):
        load(noted)
    assert_same(load(noted, label_column=4, drop=5), instance())
    Path("data.csv").write_text(bare(FRAME.assign(y=Y, id=[90412, 90433, 90517, 90620])))
    with pytest.raises(bp.InputError, match="--drop 5 or --keep 5"):
        bp.load_instance("data.csv", label_column=4)
    assert_same(following_the_hint("data.csv", "--drop", "5"), instance())


def test_headings_that_look_like_data():
    assert_same(load("400nm,410nm,420nm,3\n" + bare(FRAME.assign(y=Y))), instance())
    with pytest.raises(bp.InputError, match="--header"):
        load("400,410,420,430\n" + bare(FRAME.assign(y=1)))


@pytest.mark.parametrize(
    ("headings", "options"),
    [
        ([400, 410, 420], {"layout": "patterns"}),
        ([4000, 3998.1, 3996.1, 3994.2, 3992.3, 3990.4, 3988.4, 3986.5], {"layout": "patterns"}),
        ([1, 2, 3], {"label_column": 1}),
        ([1, 400, 410, 420], {"label_column": 1}),
    ],
)
def test_a_header_of_numbers_alone_is_asked_about(headings, options):
    table = np.random.default_rng(0).normal(size=(6, len(headings))).round(2)
    table[:, 0] = [1, -1] * 3
    text = ",".join(map(str, headings)) + "\n" + bare(pd.DataFrame(table))
    with pytest.raises(bp.InputError, match=r"line 1 .*may be the header.*--header"):
        load(text, **options)
    assert_same(load(text, header=True, **options), load(bare(pd.DataFrame(table)), **options))
    assert load(text, header=False, **options).p == 7


@pytest.mark.parametrize(("lone", "others"), [("y", "n"), ("target", "decoy"), ("R", "M")])
def test_a_class_in_the_first_row_alone_is_no_heading(lone, others):
    assert_same(load(bare(FRAME.assign(y=[lone, *[others] * 3]))), instance(labels=[1, -1, -1, -1]))


def test_a_name_may_hold_the_mark_of_a_comment():
    named = FRAME.assign(label=Y).rename(index=lambda row: f"Sample #{row}")
    assert_same(load(named.to_csv()), instance())
    assert_same(load(named.to_csv(header=False), index=True), instance())
    assert_same(load(bare(named).replace("\n", " # seen on day 2, twice\n")), instance())


def test_columns_of_every_role_in_any_order():
    frame = FRAME.assign(offset=X[:, 0] / 4, label=Y, note="é")[["offset", "a", "note", "b", "label", "c"]]
    expected = bp.Instance(patterns=X, labels=Y, offsets=X[:, 0] / 4, activation="sign")
    assert_same(load(frame.to_csv(), drop="note"), expected)


def test_utf8_that_begins_far_down():
    plain = "#" * 2**21 + "\n"
    assert_same(load(plain + bare(FRAME.assign(y=Y)).replace("-", "−")), instance())


def test_bytes_that_no_encoding_of_ours_has_may_stand_in_a_title():
    assert_same(load(b"\x81\x8d\xff title\n" + bare(FRAME.assign(y=Y)).encode()), instance())


def test_arff():
    assert_same(bp.load_instance(FAULTS / "small.arff"), instance())
    header = "% a set\n@RELATION t\n" + "".join(f"@ATTRIBUTE '{name}' NUMERIC\n" for name in ("a a", "b b", "c c"))
    header += "@attribute Class {'Mine', 'Röck'}\n\n@DATA\n"
    rows = bare(FRAME.assign(y=["'Röck'", "Mine"] * 2)).replace(",", ", ")
    assert_same(load(gzip.compress((header + rows).encode())), instance())
    assert_same(load((header + rows).replace("\n", " % checked, twice\n")), instance())
    assert_same(load(header + rows, positive="mine", drop="b b"), instance(X[:, ::2], -Y))
    for row, words in (
        ("1,?,2,Mine", "column 2"),
        ("1,2,3,?", "column 4"),
        ("1,2,3,Mine,5", "5 cells"),
        ("{0 1}", "sparse"),
    ):
        with pytest.raises(bp.InputError, match=f"line 13.*{words}"):
            load(header + rows + row)
    assert_same(load(header.replace("{'Mine', 'Röck'}", "string") + rows), instance())


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_matrix_market(form):
    mmwrite("x.mtx", form(X))
    mmwrite("xy.mtx", form(np.column_stack([X, Y])))
    mmwrite("y.mtx", form(Y[:, None]))
    assert_same(bp.load_instance("x.mtx", labels_file="y.mtx"), instance())
    assert_same(bp.load_instance("x.mtx", layout="patterns"), instance(labels=np.ones(4)))
    assert_same(load(gzip.compress(Path("xy.mtx").read_bytes()), "any name"), instance())
    whole = Path("xy.mtx").read_text().splitlines(keepends=True)
    for damaged in whole[:-1], whole + whole[-1:]:
        with pytest.raises(bp.InputError, match="MatrixMarket"):
            load("".join(damaged))


@pytest.mark.parametrize(
    "arrays",
    [
        {"data": {"X": X, "y": Y}},
        {"all": {"train": {"A": sparse.csc_array(X), "b": Y}, "name": "mine"}, "count": 4},
        {"X": X, "y": Y, "settings": {"X": 2 * X, "y": -Y}},
        {"X": X, "Y": np.array(list("gbgb"), object)[:, None]},
        {"set": {"X": X, "Y": np.array(list("gbgb"), object)}},
    ],
)
@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_structs_and_cells(arrays, compressed):
    savemat("a.mat", arrays, do_compression=compressed)
    assert_same(bp.load_instance("a.mat"), instance())


def test_other_matlab_files():
    (fields,) = (value for name, value in loadmat(FAULTS / "struct.mat", simplify_cells=True).items() if name[0] != "_")
    assert_same(bp.load_instance(FAULTS / "struct.mat"), instance(fields["X"], fields["y"]))
    table = np.loadtxt(FAULTS / "ascii.mat")
    assert_same(bp.load_instance(FAULTS / "ascii.mat"), instance(table[:, :-1], table[:, -1]))
    savemat("old.mat", {"X": X, "y": Y}, format="4")
    assert_same(bp.load_instance("old.mat"), instance())
    savemat("two.mat", {"train": {"X": X, "y": Y}, "test": {"X": -X, "y": -Y}})
    with pytest.raises(bp.InputError, match=r"train\.X or test\.X.*--patterns-array"):
        bp.load_instance("two.mat")
    assert_same(bp.load_instance("two.mat", patterns_array="train.X"), instance())


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


ROWS = np.column_stack([X, Y]).tolist()
TABLE = [["a", "b", "c", "Label"], *ROWS]
WORKBOOKS = {
    "plain": [TABLE],
    "no header": [ROWS],
    "a title, margins and empty rows": [
        [["My data"], [], *([None, *row] for row in TABLE[:3]), [], *([None, *row] for row in TABLE[3:])]
    ],
    "numbers as text": [[[str(cell) for cell in row] for row in TABLE]],
    "decimal commas as text": [[[str(cell).replace(".", ",") for cell in row] for row in TABLE]],
    "true and false": [[[*row[:3], row[3] > 0] for row in ROWS]],
    "an index": [[[index, *row] for index, row in zip([None, 0, 1, 2, 3], TABLE, strict=True)]],
    "a wrapped heading": [[["length\n(mm)", "b", "c", "class"], *ROWS]],
    "after other sheets": [[], [["Notes"], ["version", 2]], TABLE],
}


@pytest.mark.parametrize("way", WORKBOOKS)
def test_a_workbook_as_people_save_it(way):
    assert_same(load(workbook(*WORKBOOKS[way]), "a.xlsx"), instance())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (workbook(TABLE, TABLE), "--sheet"),
        (workbook([*TABLE, [1, "#DIV/0!", 2, 1]]), "line 6, column 2: '#DIV/0!'"),
        (workbook([*TABLE, [1, None, 2, 1]]), "line 6, column 2: the cell is empty"),
        (workbook([["=B1*2", *row] for row in ROWS]), "formula in cell A1"),
        (workbook([]), "no patterns"),
        (workbook(TABLE)[:-50], "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls"),
    ],
    ids=range(7),
)
def test_a_workbooks_fault_is_named(content, words):
    with pytest.raises(bp.InputError, match=words):
        load(content, "a.xlsx")


def test_a_sheet_can_be_named():
    content = workbook(TABLE[:3], TABLE)
    assert_same(load(content, "a.xlsx", sheet="sheet1"), instance())
    assert load(content, "a.xlsx", sheet=1).p == 2


@pytest.mark.parametrize("options", [{"sheet": 1}, {"zero_based": True}, {"layout": "patterns", "positive": 1}])
def test_an_option_that_cant_act_is_refused(options):
    with pytest.raises(bp.InputError):
        load(bare(FRAME.assign(y=Y)), **options)
