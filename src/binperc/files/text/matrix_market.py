"""MatrixMarket text, dense or sparse, read by SciPy."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

from binperc.files.paths import damage_reported, refuse_if_too_large
from binperc.files.text.lines import Line
from binperc.support import checks

BANNER = "%%MatrixMarket"


def is_matrix_market(start: list[Line]) -> bool:
    return any(line.text.strip().lower().startswith(BANNER.lower()) for line in start if line.is_comment)


def read_matrix_market(lines: Iterator[Line]) -> Any:
    from scipy.io import mminfo, mmread

    _, *kind = next(line for line in lines if is_matrix_market([line])).text.lower().split()
    data = (f"{' '.join(line.text.split())}\n".encode() for line in lines if not line.is_comment)
    header = f"{BANNER} {' '.join(kind)}\n".encode() + next(data, b"")
    with damage_reported("MatrixMarket"):
        rows, columns, entries, *_ = mminfo(io.BytesIO(header))
        refuse_if_too_large(entries=max(rows * columns, entries))
        checks.fits_in_memory("the matrix, made dense,", 16 * rows * columns + 48 * entries, "use fewer rows")
        text = io.BytesIO()
        text.write(header)
        text.writelines(islice(data, entries + 1))  # one too many is enough for SciPy to object
        text.seek(0)
        matrix = mmread(text, spmatrix=False)
        return matrix.toarray() if hasattr(matrix, "toarray") else matrix
