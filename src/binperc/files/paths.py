"""Opening files to read, and writing them whole or not at all."""

import gzip
import os
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from binperc.errors import InputError, TooLargeError
from binperc.model.instance import MOST_ROWS

FileName = str | os.PathLike[str]

LARGEST_FILE = 12 * 10**9  # bytes, once unpacked
MOST_ENTRIES = 500_000_000
SQLITE = b"SQLite format 3\0"
_FORECAST_ERROR = 1.25  # how far a size that is judged from a file's start may overshoot
_PACKED_SAMPLE, _UNPACKED_SAMPLE = 2**19, 10**8  # bytes of a gzip file from which its size is judged
_TELLING_CHARACTERS = 2**17


class Source(NamedTuple):
    data: BinaryIO  # unpacked
    raw: BinaryIO
    size: float  # once unpacked; of a large gzip file, an estimate

    def peek(self, count: int) -> bytes:
        self.data.seek(0)
        head = self.data.read(count)
        self.data.seek(0)
        return head


def as_path(name: FileName) -> Path:
    if not isinstance(name, str | os.PathLike) or not os.fspath(name) or "\0" in str(name):
        raise InputError(f"expected the name of a file, not {name!r}")
    return Path(os.path.expanduser(name))  # noqa: PTH111  # pathlib's raises on a name such as ~draft.csv


def suffix(name: FileName) -> str:
    """In lower case, and without a final .gz."""
    return Path(as_path(name).name.lower().removesuffix(".gz")).suffix


def refuse_if_too_large(size: float = 0, entries: float = 0, rows: float = 0) -> None:
    if size > LARGEST_FILE or entries > MOST_ENTRIES:
        raise TooLargeError(
            f"the file is past the limit of {LARGEST_FILE / 1e9:.0f} GB unpacked and {MOST_ENTRIES:,} entries"
        )
    if rows > MOST_ROWS:
        raise TooLargeError(f"the file is past the limit of {MOST_ROWS:,} rows")


@contextmanager
def faults_of(name: FileName) -> Iterator[None]:
    """Errors gain the file's name."""
    path = as_path(name)
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the file is damaged or cut short") from None
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror or error}") from None


@contextmanager
def reading(name: FileName) -> Iterator[Source]:
    """The file, gzipped or not."""
    with faults_of(path := as_path(name)), ExitStack() as stack:
        if path.exists() and not path.is_file():
            raise InputError("it is a folder" if path.is_dir() else "it is not a regular file: save it first")
        raw = stack.enter_context(path.open("rb"))
        source = Source(raw, raw, path.stat().st_size)
        refuse_if_too_large(source.size)
        if source.peek(2) == b"\x1f\x8b":
            source = _unpacked(source, cast("BinaryIO", stack.enter_context(gzip.GzipFile(fileobj=raw))))
        yield source


def _unpacked(source: Source, data: BinaryIO) -> Source:
    """A gzip file states its size only modulo 4 GB, so we judge from its start."""
    while source.raw.tell() < _PACKED_SAMPLE and data.tell() < _UNPACKED_SAMPLE and data.read(2**20):
        pass
    size = source.size * data.tell() / source.raw.tell()
    refuse_if_too_large(size / _FORECAST_ERROR)
    data.seek(0)
    return Source(data, source.raw, size)


def forecast(count: int, characters: int, size: float) -> float:
    """The least that a count will grow to in a file of this size, judging by the characters read so far."""
    return max(count, count * size / characters / _FORECAST_ERROR) if characters > _TELLING_CHARACTERS else count


@contextmanager
def damage_reported(kind: str) -> Iterator[None]:
    """Parsers raise errors of every type on a broken file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"the {kind} file is damaged or cut short ({error})") from None


def is_database(name: FileName) -> bool:
    with reading(name) as source:
        return source.peek(len(SQLITE)) == SQLITE


@contextmanager
def _failure_to_write_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror or error}") from None


def require_writable(name: FileName) -> Path:
    """Fail before a long computation, not after it."""
    path = as_path(name)
    with _failure_to_write_reported(path):
        with suppress(FileNotFoundError):
            if stat.S_ISDIR(path.stat().st_mode):
                raise InputError(f"can't write {path}: it is a folder")
        folder = path.resolve().parent if path.is_symlink() and not path.exists() else path.parent
        if not folder.is_dir():
            raise InputError(f"can't write {path}: there is no folder {folder}")
        if not os.access(path if path.exists() else folder, os.W_OK):
            raise InputError(f"can't write {path}: permission denied")
    return path


def require_replaceable(name: FileName) -> Path:
    """Writable, and not a store of runs, which may hold weeks of work."""
    path = require_writable(name)
    with _failure_to_write_reported(path):
        if path.is_file():
            with path.open("rb") as old:
                if old.read(len(SQLITE)) == SQLITE:
                    raise InputError(
                        f"{path} is a store of runs or another database, and would be lost: choose another name"
                    )
            if not os.access(path.resolve().parent, os.W_OK):  # where its successor is drafted
                raise InputError(f"can't write {path}: permission denied for its folder")
    return path


def is_same_file(first: FileName, second: FileName) -> bool:
    """Through links of either kind, and whether or not it exists yet. A device, such as /dev/null, is no file."""
    one, other = as_path(first), as_path(second)
    try:
        return one.samefile(other) and one.is_file()
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def make_folder(name: FileName) -> Path:
    path = as_path(name)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"can't make the folder {path}: {error.strerror}") from None
    return path


@contextmanager
def writing(name: FileName) -> Iterator[BinaryIO]:
    """The file gets its name only when it is complete. It is gzipped if the name ends in .gz."""
    path = require_replaceable(name)
    is_stream = path.exists() and not path.is_file()  # such as a pipe, which can't be replaced
    target = path if is_stream else path.resolve()
    draft = target if is_stream else target.with_name(f".binperc-{secrets.token_hex(6)}.part")
    try:
        with draft.open("wb") as raw:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed:
                    yield cast("BinaryIO", packed)
            else:
                yield raw
            if not is_stream:
                raw.flush()
                os.fsync(raw.fileno())
        if not is_stream:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror or error}") from None
    finally:
        if not is_stream and os.path.lexists(draft):
            draft.unlink()


def write_text(name: FileName, text: str) -> None:
    with writing(name) as out:
        out.write(text.encode())
