"""A sheet of an .xlsx workbook as lines of text, so that it is read just like the same table saved as CSV.

The rows come from openpyxl, the engine of `pandas.read_excel`. That function pads the sheet to a rectangle, which one
stray cell makes 17 billion cells. No check beforehand could refuse that cheaply: the file stays tiny, and the size that
a sheet states is often wrong, so pandas ignores it too. It would also turn errors such as #DIV/0! into empty cells.
"""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice, pairwise, repeat
from typing import Any

from binperc.errors import InputError, TooLargeError
from binperc.files.cells import count_numbers
from binperc.files.paths import Source, damage_reported
from binperc.files.text.dialect import MAY_BE_GROUPED
from binperc.files.text.lines import Line, filled_lines

_LARGEST_WORKBOOK = 10**9  # bytes, once unpacked
_MOST_CELLS = 50_000_000  # with the empty ones to the left of a filled one
_FIRST_ROWS = 300
_FORMULA = re.compile(rb"[<:]f[ >/]")
_TO_BE_CALCULATED = re.compile(rb"fullCalcOnLoad=.(1|true)")  # openpyxl takes it to be set where it is missing


def is_workbook(source: Source) -> bool:
    with damage_reported("zip"), zipfile.ZipFile(source.data) as archive:
        return "xl/workbook.xml" in archive.namelist()


@contextmanager
def sheet_lines(source: Source, wanted: str | None) -> Iterator[Iterator[Line]]:
    """A line a row, with tabs between its cells."""
    from openpyxl import load_workbook

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which we don't read
        with damage_reported(".xlsx"):
            archive = zipfile.ZipFile(source.data)
            if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_WORKBOOK:
                raise TooLargeError(
                    f"it is past the limit for .xlsx of {_LARGEST_WORKBOOK / 1e9:.0f} GB unpacked: save it as CSV"
                )
            load = partial(load_workbook, source.data, read_only=True, keep_links=False)
            book = load(data_only=True)
            formulas = load(data_only=False) if _has_formulas(archive) else None
            is_stale = _TO_BE_CALCULATED.search(archive.read("xl/workbook.xml")) is not None
        with closing(book):
            sheet = _only_table(book.worksheets) if wanted is None else _named(book.worksheets, wanted)
            rows = _rows(sheet, formulas and formulas[sheet.title], is_stale)
            first = list(islice(rows, _FIRST_ROWS))
            width = max(map(len, first), default=0)
            yield filled_lines("\t".join(row) + "\t" * (width - len(row)) if row else "" for row in chain(first, rows))


def _has_formulas(archive: zipfile.ZipFile) -> bool:
    sheets = (archive.open(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
    blocks = chain([b""], (block for sheet in sheets for block in iter(partial(sheet.read, 2**20), b"")))
    return any(_FORMULA.search(before[-2:] + block) for before, block in pairwise(blocks))


def _rows(sheet: Any, formulas: Any = None, is_stale: bool = False) -> Iterator[list[str]]:
    """A script can write formulas but not their values. It stores none, or 0 and a request to calculate them."""
    count = 0
    with damage_reported(".xlsx"):
        for view in filter(None, (sheet, formulas)):
            view.reset_dimensions()  # some programs state wrong ones
        for row, written in zip(sheet.iter_rows(), formulas.iter_rows() if formulas else repeat(()), strict=False):
            if (count := count + len(row)) > _MOST_CELLS:
                raise TooLargeError(f"the sheet is past the limit of {_MOST_CELLS:,} cells: save it as CSV")
            for cell in (cell for cell, twin in zip(row, written, strict=False) if twin.data_type == "f"):
                if (cell.value is None and cell.data_type == "n") or (is_stale and cell.value == 0):
                    raise InputError(
                        f"the formula in cell {cell.coordinate} has no stored value: "
                        "open the workbook in a spreadsheet program, recalculate it, and save it"
                    )
            values = [cell.value for cell in row]
            yield list(map(_text, values)) if values.count(None) < len(values) else []


def _text(value: object) -> str:
    text = "" if value is None else " ".join(str(value).replace('"', "'").split())
    return f"{text}0" if isinstance(value, float) and MAY_BE_GROUPED.fullmatch(text) else text  # it is no 7,125


def _only_table(sheets: list[Any]) -> Any:
    def has_numbers(sheet: Any) -> bool:
        return any(count_numbers(row) > 1 for row in islice(_rows(sheet), _FIRST_ROWS))

    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tables = list(filter(has_numbers, visible)) or [
        sheet for sheet in visible if any(islice(_rows(sheet), _FIRST_ROWS))
    ]
    if len(tables) > 1:
        raise InputError(
            f"the table may be on the sheet {' or '.join(repr(s.title) for s in tables)}: say which with --sheet"
        )
    if not sheets:
        raise InputError("the workbook has no sheet of cells")
    return (tables or sheets)[0]


def _named(sheets: list[Any], wanted: str) -> Any:
    found = [sheet for sheet in sheets if sheet.title.strip().lower() == wanted.strip().lower()]
    found = found or [sheet for place, sheet in enumerate(sheets, 1) if str(place) == wanted]
    if not found:
        raise InputError(
            f"no sheet is called {wanted!r}; there are {', '.join(repr(s.title) for s in sheets) or 'none'}"
        )
    return found[0]
