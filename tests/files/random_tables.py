"""Random tables as pandas, NumPy, R and spreadsheets write them, and a user who answers the reader's questions."""

import csv
import re
import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd

import binperc as bp

WRITERS = ["pandas", "pandas", "numpy", "npy", "write.csv", "write.table", "excel csv", "excel text", "xlsx"]
CLASSES = [(-1, 1), (0, 1), (0, 1), (1, 2), ("B", "M"), ("no", "yes"), (False, True), ("green", "ripe")]
WORDS = ["age", "dose", "weight", "height", "income", "smoker", "urban", "glucose", "rate", "depth", "mass", "score"]


@dataclass
class Table:
    file: str
    patterns: np.ndarray
    labels: np.ndarray
    roles: list[str]  # of the file's columns: "names", "labels" or "feature"
    headings: list[str] | None
    decimal: str
    kind: str  # "label heading", "other headings" or "no header"

    def is_read_by(self, instance):
        return np.array_equal(instance.patterns, self.patterns) and np.array_equal(instance.labels, self.labels)


def random_table(seed):
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    def feature(kind):
        return {
            "fraction": lambda: random.normal(size=p).round(pick([1, 3, 6])),
            "positive": lambda: random.uniform(0, 200, p).round(pick([1, 2, 3])),
            "binary": lambda: random.permutation(np.arange(p) % 2),
            "sign": lambda: random.choice([-1, 1], p),
            "count": lambda: random.integers(0, pick([5, 90]), p),
            "ones": lambda: np.ones(p, int),
        }[kind]()

    writer, p, n = pick(WRITERS), pick([6, 8, 12, 30, 130]), pick([2, 3, 4, 6, 10])
    are_numbers = writer in ("numpy", "npy")
    mixed = ["fraction"] * 3 + ["positive", "binary", "count"]
    kinds = pick([["fraction"], ["fraction"], mixed, [*mixed, "ones"], ["binary"], ["sign"], ["count"], ["positive"]])
    features = [feature(pick(kinds)) for _ in range(n)]
    signs = random.permutation(np.where(np.arange(p) < random.integers(2, p - 1), 1, -1))
    minus, plus = pick(CLASSES[:3] if are_numbers else CLASSES)
    names = pick(
        [
            random.permutation(WORDS)[:n].tolist(),
            random.permutation(WORDS)[:n].tolist(),
            [f"V{i + 1}" for i in range(n)],
            list(range(n)),
            sorted(random.choice(range(400, 900, 10), n, replace=False).tolist()),
        ]
    )
    label = pick(["label", "Class", "y", "target", "relapsed", "outcome", *([0, n] if names[0] == 0 else [])])
    columns = [(name, "feature", values) for name, values in zip(names, features, strict=True)]
    place = pick([n, n, 0, random.integers(n)]) if label != n else n
    columns.insert(place, (label, "labels", np.where(signs > 0, plus, minus)))
    ids = [np.arange(p) + pick([0, 1]), random.permutation(p), random.choice(10**6, p, replace=False)]
    texts = [[f"s{i}" for i in range(p)], [f"{'#' * (i % 3 == 1)}A{i}" for i in range(p)]]
    if random.random() < 0.3:
        heading = pick(["id", "ID", "patient_id", "sample", "subject", "idx", "X", "rownames"])
        columns.insert(0, (heading, "names", pick(ids if are_numbers else ids + texts)))
    has_header, has_index = random.random() < 0.7 and writer != "npy", random.random() < 0.4 and not are_numbers
    frame = pd.DataFrame(dict(enumerate(values for _, _, values in columns))).set_axis([c[0] for c in columns], axis=1)
    frame.index = pick([ids[0], ids[0], ids[1], random.choice(2 * p, p, replace=False), texts[0]])
    file, decimal = {"npy": "t.npy", "xlsx": "t.xlsx"}.get(writer, "t.txt"), "," if writer == "excel csv" else "."
    options = {"header": has_header, "index": has_index}
    if writer == "numpy":
        separator = pick([" ", ",", "\t"])
        header = separator.join(map(str, frame.columns)) * has_header
        np.savetxt(file, frame, pick(["%.18e", "%.10g"]), separator, header=header, comments=pick(["# ", ""]))
    elif writer == "npy":
        np.save(file, frame.to_numpy(float))
    elif writer == "xlsx":
        frame.to_excel(file, **options)
    elif writer.startswith("write."):
        layout = {"sep": " ", "index_label": False} if writer == "write.table" else {}
        frame.rename(index=str, columns=str).to_csv(file, quoting=csv.QUOTE_NONNUMERIC, **layout, **options)
    elif writer == "pandas":
        frame.to_csv(file, sep=pick([",", ",", "\t"]), **options)
    else:
        separator, encoding = (";", "utf-8-sig") if writer == "excel csv" else ("\t", "utf-16")
        style = {"decimal": decimal, "float_format": "%.10g", "lineterminator": "\r\n", "encoding": encoding}
        frame.to_csv(file, sep=separator, **style, **options)
    columns[:0] = [("", "names", None)] * has_index
    headings = [str(name).lower() for name, _, _ in columns] if has_header else None
    kind = "label heading" if label in ("label", "Class", "y", "target") else "other headings"
    roles = [role for _, role, _ in columns]
    return Table(file, np.column_stack(features), signs, roles, headings, decimal, kind if has_header else "no header")


def answer(table, message, options):
    """Adds the options that the message names, as far as they are true of the table."""
    for flag, value in re.findall(r"--([a-z-]+)(?: ('[^']*'|[.,](?= )|[^\s,:;]+))?", message):
        value = shlex.split(value)[0] if value else ""
        headings = table.headings or []
        column = int(value.lstrip("#")) - 1 if value.lstrip("#").isdecimal() else None
        column = headings.index(value) if column is None and value in headings else column
        role = None if column is None else table.roles[column]
        if flag == "label-column" and (role == "labels" or value == "with"):
            options["label_column"] = table.roles.index("labels") + 1
        elif (flag, role) in [("drop", "names"), ("keep", "feature")]:
            options[flag] = [*options.get(flag, []), value]
        elif flag == ("header" if (is_header := bool(table.headings) and " line 1" in message) else "no-header"):
            options["header"] = is_header
            return
        elif flag == ("index" if table.roles[0] == "names" else "no-index"):
            options["index"] = table.roles[0] == "names"
        elif (flag, value) == ("decimal", table.decimal):
            options["decimal"] = value
        elif flag == "no-comments":
            options["comments"] = False


def read_with_answers(table):
    """The instance, or None if the messages lead nowhere, and those messages."""
    options, messages = {}, []
    while len(messages) < 5:
        try:
            return bp.load_instance(table.file, **options), messages
        except bp.InputError as error:
            messages.append(str(error))
            answer(table, str(error), options)
    return None, messages
