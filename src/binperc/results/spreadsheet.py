"""Tables of results as CSV."""

from typing import TYPE_CHECKING

from binperc.files.paths import FileName, suffix, write_text

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def save_table(table: "pd.DataFrame", path: FileName) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    texts = [name for name in table if table[name].dtype.kind not in "biuf"]
    safe = table.assign(**{str(name): table[name].map(_as_text) for name in texts}).rename(columns=_as_text)
    write_text(path, safe.to_csv(index=False, sep="\t" if suffix(path) == ".tsv" else ",", lineterminator="\n"))


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
