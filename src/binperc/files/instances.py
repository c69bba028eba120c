"""Loading an instance from any file that we know, and saving one."""

import dataclasses
import gzip
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError
from binperc.files.arrays.native import write_native
from binperc.files.contents import LAYOUTS, Contents, Labels, Options, remark
from binperc.files.kinds import read_any
from binperc.files.paths import FileName, faults_of, reading, suffix, writing
from binperc.files.statements import ARRAY_NAMES, statements
from binperc.files.text.lines import checked_encoding
from binperc.files.text.tables import write_table
from binperc.files.weights import load_labels
from binperc.model import spec
from binperc.model.activations import Activation, Sign
from binperc.model.alphabet import checked_alphabet
from binperc.model.instance import Instance, Unshared, alphabet_of, require_instance
from binperc.support import checks

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " "}
SAVED_AS = (".npz", ".mat", *_SEPARATORS)


def load_instance(
    path: FileName,
    *,
    activation: Activation | str | None = None,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    layout: str | None = None,
    label_column: str | int | None = None,
    labels_file: FileName | None = None,
    patterns_array: str | None = None,
    labels_array: str | None = None,
    header: bool | None = None,
    index: bool | None = None,
    decimal: str | None = None,
    n: int | None = None,
    positive: str | float | None = None,
    drop: Iterable[str | int] | str | int | None = None,
    keep: Iterable[str | int] | str | int | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    zero_based: bool | None = None,
    sheet: str | int | None = None,
) -> Instance:
    """Read a table (text, .xlsx, ARFF), arrays (.npz, .npy, .mat, MatrixMarket) or svmlight text, gzipped or not.

    The labels are any two classes, as words or numbers, and the later in sorted order is +1.
    The options are needed only where a file is ambiguous, and the error then names the one that settles it.

    Args:
        activation: by default the file's own, or else sign.
        alphabet, norm: what a weight may be, and the mean of w². By default the file's own, or else ±1.
        layout: "table" (labels in a column), "patterns" (no labels, so all +1), "rfbp" (labels on the first line)
            or "svmlight".
        label_column: its heading, its number counted from 1, "first" or "last".
        labels_file: a second file that holds the labels.
        patterns_array, labels_array: their names in a .npz or .mat file.
        header, index: whether the first row holds the columns' names, and the first column the rows'.
        decimal: "." or ",". The other may then group thousands.
        n: the number of weights, which svmlight text doesn't state. For other files it is checked.
        positive: the class that is +1.
        drop, keep: columns to leave out, and columns that are data whatever they look like; each like `label_column`.
        comments: whether lines that look like rows, but begin with #, % or //, are comments.
        encoding: of text, if it is not UTF-8, cp1252 or marked UTF-16.
        zero_based: whether the indices of svmlight text count from 0.
        sheet: its name or number in an .xlsx file.

    >>> import binperc as bp
    >>> with open("rocks.csv", "w") as file:
    ...     print("id,a,b,class", "7,0.5,-1,mine", "3,2,0.1,rock", sep="\\n", file=file)
    >>> bp.load_instance("rocks.csv", positive="mine", drop=["id"]).labels.tolist()
    [1.0, -1.0]
    """
    asked = {
        "activation": None if activation is None else spec.activation(activation),
        "alphabet": None if alphabet is None else checked_alphabet(alphabet, norm).values,
        "norm": None if norm is None else checks.positive("norm", norm),
    }
    layout = None if layout is None else checks.choice("layout", layout, LAYOUTS)
    sources = {"label_column": label_column, "labels_file": labels_file, "labels_array": labels_array}
    given = [name for name, value in sources.items() if value is not None]
    if layout not in (None, "table", "patterns" if labels_file else None):
        given.append(f"layout={layout!r}")
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} disagree about where the labels are: give one")
    flags = {"header": header, "index": index, "comments": comments, "zero_based": zero_based}
    options = Options(
        layout=layout if labels_file is None else "patterns",
        label_column=label_column,
        positive=None if positive is None else str(positive).strip(),
        drop=_columns(drop),
        keep=_columns(keep),
        sheet=None if sheet is None else str(sheet),
        patterns_array=patterns_array,
        labels_array=labels_array,
        decimal=None if decimal is None else checks.choice("decimal mark", decimal, (".", ",")),
        encoding=checked_encoding(encoding),
        n=None if n is None else checks.integer("n", n, low=1),
        **cast("Any", {name: checks.flag(name, flag) for name, flag in flags.items() if flag is not None}),
    )
    with reading(path) as source:
        found = read_any(source, dataclasses.replace(options, positive=None) if labels_file else options, suffix(path))
        if found.labels is None and labels_file is None and options.positive is not None:
            raise InputError("it is read without labels, so no class can be the positive one")
        asked = {name: value for name, value in asked.items() if value is not None}
        if isinstance(found, Instance) and (labels_file or any(getattr(found, k) != v for k, v in asked.items())):
            own = {"activation": found.activation, "teacher": found.teacher} | alphabet_of(found).options
            found = Contents(found.patterns, Labels(found.labels, "its own labels"), found.offsets, own)
    if labels_file is not None and isinstance(found, Contents):
        found.labels = load_labels(labels_file, found, options)
    with faults_of(path):
        instance = found if isinstance(found, Instance) else _as_asked(found, asked)
        if options.n not in (None, instance.n):
            raise InputError(f"its patterns have {instance.n} entries, not n = {options.n}")
    if isinstance(found, Contents):
        about = "no labels, so all are +1" if found.labels is None else found.labels.about
        about += ", and offsets" * (found.offsets is not None)
        left_out = f"; left out {', '.join(found.left_out)}" * bool(found.left_out)
        remark(f"{path}: read {instance.p:,} rows of {instance.n:,} features, with {about}{left_out}")
    return instance


def _columns(given: Iterable[str | int] | str | int | None) -> tuple[str | int, ...]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(given)
    return () if given is None else (given,)


def _as_asked(found: Contents, asked: dict[str, Any]) -> Instance:
    """The options win over what the file states. Its norm, prior and teacher go if they can't stay."""
    stated, unfit = {name: value for name, value in found.stated.items() if value is not None}, set()
    if "alphabet" in asked and asked["alphabet"] != checked_alphabet(stated.get("alphabet")).values:
        unfit = {"norm", "prior"} & stated.keys() - asked.keys()
    keywords: dict[str, Any] = {"activation": Sign()} | {k: v for k, v in stated.items() if k not in unfit} | asked
    weights = checked_alphabet(keywords.get("alphabet"), keywords.get("norm"))
    if "teacher" in stated and not (np.isin(w := stated["teacher"], weights.values).all() and weights.keeps_norm(w)):
        unfit.add("teacher")
        del keywords["teacher"]
    found.left_out += [f"the file's {' and '.join(sorted(unfit))}, as unfit for these weights"] * bool(unfit)
    labels = np.ones(len(found.patterns)) if found.labels is None else found.labels.signs
    return Instance(patterns=Unshared(found.patterns), labels=labels, offsets=found.offsets, **keywords)


def save_instance(instance: Instance, path: FileName) -> None:
    """Write .npz, which keeps everything, or .mat, .csv, .tsv or .txt, which keep all but the teacher and the seed.

    A further .gz compresses the file.

    >>> import binperc as bp
    >>> bp.save_instance(bp.random_instance("sign", n=11, alpha=1), "a.npz")
    >>> bp.load_instance("a.npz")
    <Instance sign, n=11, p=11>
    """
    instance, ending = require_instance(instance), suffix(path)
    if ending not in SAVED_AS:
        raise InputError(f"can't tell the format from the name {path}: end it in {', '.join(SAVED_AS)}")
    if ending in _SEPARATORS and not instance.p:
        raise InputError("an instance without patterns makes no table: save it as .npz")
    with writing(path) as out:
        if ending in _SEPARATORS:
            write_table(instance, out, _SEPARATORS[ending])
            return
        # These formats go back to fill in sizes, which a compressed stream can't.
        with tempfile.TemporaryFile() if isinstance(out, gzip.GzipFile) else nullcontext(out) as seekable:
            (write_native if ending == ".npz" else _write_mat)(instance, seekable)
            if seekable is not out:
                seekable.seek(0)
                shutil.copyfileobj(seekable, out)


def _write_mat(instance: Instance, out: Any) -> None:
    from scipy import io

    offsets = {} if instance.offsets is None else {"offsets": instance.offsets}
    # The labels come last, so that a file that was cut short can't pass as whole.
    stated = {ARRAY_NAMES[name]: text for name, text in statements(instance).items()}
    arrays = {**stated, **offsets, "X": instance.patterns, "y": instance.labels}
    io.savemat(out, arrays, oned_as="column")
