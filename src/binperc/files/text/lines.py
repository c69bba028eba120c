"""The lines of a text file."""

import codecs
import io
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import charset_normalizer

from binperc.errors import InputError, TooLargeError
from binperc.files.paths import Source, refuse_if_too_large
from binperc.model.instance import MOST_WEIGHTS

_LONGEST_LINE = 2**27
_MOST_CELLS = MOST_WEIGHTS + 100  # with room for labels, an index and the like
_MOST_IDLE_LINES, _IDLE_LINES_A_ROW = 2_000_000, 4  # empty or comments: twice a spreadsheet's rows, and wide spacing
_MOST_IDLE_CHARACTERS = 250_000_000
_BLOCK, _LONG_LINE = 2**20, 1000  # characters
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # the last fits any bytes
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_CHARACTERS = 100, 5, 2**18
_FILLED = re.compile('[^ \t\r\n\f\x1a\xa0\ufeff,;|"]')
_STARTS_OF_NUMBERS = frozenset("0123456789-")
_COMMENT = re.compile(r'[\ufeff \t"]*(%|//|#(?!N/A|DIV|VALUE|NUM|REF|NAME|NULL|SPILL|ERROR|##+[,;\t]))')
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"([^"]|"")++$')
_MOST_LINES_A_CELL = 20
_CELL = re.compile(r"[^\s,;|]+")


class Line(NamedTuple):
    number: int  # from 1
    text: str
    is_comment: bool  # or so its first character says

    @property
    def may_be_a_row(self) -> bool:
        """Its mark may begin a name, such as #2."""
        return re.match(r'[ \t"]*[#%/]+[^\s#%/]', self.text) is not None


def checked_encoding(name: str | None) -> str | None:
    try:
        "".encode("utf-8" if name is None else name)
    except (LookupError, TypeError, UnicodeError):
        raise InputError(f"there is no encoding {name!r}: give one such as utf-8, cp1251 or utf-16-le") from None
    return name


def lines(source: Source, encoding: str | None) -> Iterator[Line]:
    return _whole_rows(filled_lines(chain.from_iterable(blocks_of_lines(source, encoding))))


def first_lines(lines: Iterator[Line]) -> list[Line]:
    """Takes enough of them to judge the file."""
    start, rows, size = [], 0, 0
    for line in lines:
        start.append(line)
        if not line.is_comment:
            rows, size = rows + 1, size + len(line.text)
        if rows >= _HEAD_LINES or (rows >= _FEWEST_HEAD_LINES and size > _HEAD_CHARACTERS) or size > _LONGEST_LINE:
            break
    return start


def _whole_rows(lines: Iterator[Line]) -> Iterator[Line]:
    """A cell in quotes may go on over a few lines, as when a spreadsheet's heading or note has a line break."""
    for line in lines:
        held = [line]
        if '"' in line.text and not line.is_comment and _opens_a_quote(line.text):
            for later in islice(lines, _MOST_LINES_A_CELL):
                held.append(later)
                if later.text.count('"') % 2 and not _opens_a_quote(later.text):
                    held = [line._replace(text=" ".join(part.text for part in held))]
                    break
        yield from held


def _opens_a_quote(text: str) -> bool:
    return text.count('"') % 2 == 1 and _OPEN_QUOTE.search(text) is not None


def filled_lines(texts: Iterable[str]) -> Iterator[Line]:
    """Those that hold more than separators."""
    rows = idle_characters = 0
    for number, text in enumerate(texts, 1):
        if len(text) > 2 * _MOST_CELLS and next(islice(_CELL.finditer(text), _MOST_CELLS, None), None):
            raise TooLargeError(f"line {number} is past the limit of {MOST_WEIGHTS:,} values")
        if text[:1] in _STARTS_OF_NUMBERS:  # the usual line, for which the tests below would be slow
            rows += 1
            yield Line(number, text, False)
            continue
        line = Line(number, text.lstrip("\ufeff"), _COMMENT.match(text) is not None) if _FILLED.search(text) else None
        if line and not line.is_comment:
            rows += 1
        else:
            idle_characters += len(text)
            if number - rows > _MOST_IDLE_LINES + _IDLE_LINES_A_ROW * rows or idle_characters > _MOST_IDLE_CHARACTERS:
                raise TooLargeError(
                    f"the file is past the limit for empty lines and comments: {_MOST_IDLE_LINES:,} of them, "
                    f"and {_MOST_IDLE_CHARACTERS / 1e6:.0f} MB"
                )
        if line:
            yield line


def blocks_of_lines(source: Source, encoding: str | None) -> Iterator[list[str]]:
    """No character is replaced. The encoding is judged on the first bytes that are not ASCII, wherever they lie."""
    source.data.seek(0)
    newlines, decoder, size, count, unfinished = io.IncrementalNewlineDecoder(None, translate=True), None, 0, 1, ""
    while True:
        data = source.data.read(max(_BLOCK, len(unfinished) // 4 * 2))
        if decoder is None and (encoding or not data.isascii()):
            while not data[-2:].isascii() and len(data) < 4 * _BLOCK and (more := source.data.read(4096)):
                data += more  # so that it ends with a whole character
            encoding = encoding or _encoding_of(data)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            block = newlines.decode(decoder.decode(data, not data) if decoder else data.decode(), not data)
        except UnicodeError as error:
            count += data.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(f"line {count} is not {encoding} text: give --encoding, or save it as UTF-8") from None
        if size == 0 and "\0" in block.partition("\n")[0]:
            raise InputError(
                "line 1 is not text, nor is it a NumPy, MATLAB or .xlsx file: if it is text, give --encoding"
            )
        refuse_if_too_large(size := size + len(block))
        first, *others = _split_lines(block)
        *whole, unfinished = unfinished + first, *others
        if max(map(len, [*whole[:1], unfinished])) > _LONGEST_LINE:
            raise TooLargeError(f"a line is past the limit of {_LONGEST_LINE:,} characters")
        count += len(whole)
        yield whole if data else [*whole, unfinished]
        if not data:
            return


def _split_lines(block: str) -> list[str]:
    """`split` looks at each character, while `find` skips through a long line many times faster."""
    found, start = list[str](), 0
    while (end := block.find("\n", start)) >= 0 and (not found or end - start > _LONG_LINE):
        found.append(block[start:end])
        start = end + 1
    return found + block[start:].split("\n")


def _encoding_of(data: bytes) -> str:
    """The first that fits. Statistics of letters go astray on numbers, so the library's get one byte."""
    matches = charset_normalizer.from_bytes(data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS)
    return matches[0].encoding
