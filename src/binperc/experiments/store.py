"""The store of runs: one SQLite file with a row a run. docs/store.md lists its columns."""

import functools
import json
import logging
import math
import operator
import os
import sqlite3
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import pandas as pd

from binperc.errors import BinpercError, InputError
from binperc.experiments import store_format
from binperc.experiments.store_format import FIELDS, VERSION, as_cells, columns_of, unused_name
from binperc.experiments.task import (
    ERROR,
    RETRIED,
    TASK_FIELDS,
    TIME_LIMIT,
    UNSET,
    Outcome,
    Task,
    options_from_json,
    unpacked_weights,
)
from binperc.files.paths import FileName, as_path, require_writable
from binperc.model.alphabet import checked_alphabet
from binperc.model.ensemble import NUMERIC_OPTIONS, OPTIONS
from binperc.support import checks

_log = logging.getLogger(__name__)

# SQLite hears no Ctrl-C while it waits for a lock, so it waits only briefly, again and again.
_SECONDS_A_TRY, _SECONDS_IN_SILENCE, _SECONDS_OF_PATIENCE = 0.1, 0.5, 120.0
_APPLICATION = int.from_bytes(b"bprc")
_COLUMNS = columns_of(FIELDS)
_task_fields = operator.attrgetter("key", *TASK_FIELDS)
_FIRST = ["activation", "n", "alpha", "seed", "solver", "solved", "status", "violations", "iterations", "seconds"]
_alphabet = functools.lru_cache(checked_alphabet)
_WEIGHTS = ["weights", "second_weights"]
_ORDER = [
    *("activation", "labels", "patterns", *UNSET, "n", "alpha", "seed"),
    *("solver", "settings", "revision", "max_iterations"),
]
# These are columns of the table even if no run has them.
_USUAL_MEASURES = {"rate": "float64", "rate_iterations": "Int64", "learned_noise": "float64"}
_TYPES = (
    dict.fromkeys(["violations", "iterations"], "Int64")
    | dict.fromkeys(["alpha", "overlap", "seconds", "time_limit", *NUMERIC_OPTIONS], "float64")
    | dict.fromkeys(["teacher_overlap", "margin", "distance", "generalization_error", "pair_overlap"], "float64")
    | dict.fromkeys(["generator", "n", "p", "seed", "max_iterations"], "int64")
    | {"solved": "bool"}
    | _USUAL_MEASURES
)
# A run that came to its end is never replaced.
_INSERT = f"""INSERT INTO runs ({", ".join(_COLUMNS)}) VALUES ({", ".join("?" * len(_COLUMNS))})
    ON CONFLICT (key) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in columns_of(Outcome._fields))}
    WHERE status IN {RETRIED}"""
_MERGE = f"""{_INSERT} AND (excluded.status NOT IN {RETRIED}
    OR status = '{TIME_LIMIT}' AND excluded.status = status AND excluded.time_limit > time_limit)"""
_ALIKE = "WHERE (solver, patterns) = (?, ?)"


class LockedError(BinpercError):
    """Another program holds the store."""


class Store:
    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self._name = connection, name
        store_format.prepare(connection)

    def settled(self, time_limit: float | None, *, retry_failed: bool) -> set[str]:
        """The keys of the runs that needn't be done again. A time-out stands only if it had at least this much time."""
        with self._reading(["key", "status", "time_limit"]) as found:
            return {
                key
                for key, status, its_limit in found
                if status not in RETRIED
                or (not retry_failed and (status == ERROR or (its_limit or 0) >= (time_limit or math.inf)))
            }

    def errors(self) -> set[str]:
        """The keys of the runs that ended in one."""
        with self._reading(["key"], "WHERE status = ?", [ERROR]) as found:
            return {key for (key,) in found}

    def solved(self) -> set[str]:
        """The keys of the runs that are."""
        with self._reading(["key"], "WHERE solved") as found:
            return {key for (key,) in found}

    def activations(self) -> list[str]:
        with self._reading(["DISTINCT activation"], "ORDER BY activation") as found:
            return [activation for (activation,) in found]

    def revisions_like(self, task: Task) -> set[str]:
        """Of the runs with this task's solver and patterns. Another revision may have had other default settings."""
        with self._reading(["DISTINCT revision"], _ALIKE, (task.solver, task.patterns)) as found:
            return {revision for (revision,) in found}

    def runs_like(self, task: Task) -> list[tuple[Task, Outcome]]:
        """Those with this task's solver, settings, patterns and revision."""
        values = task.solver, task.patterns, task.settings, task.revision
        with self._reading(FIELDS[1:], f"{_ALIKE} AND (settings, revision) = (?, ?)", values) as found:
            return [(Task(*row[: len(TASK_FIELDS)]), Outcome(*row[len(TASK_FIELDS) :])) for row in found]

    def add(self, runs: Iterable[tuple[Task, Outcome]], *, wait: bool = True) -> None:
        with self._writing(wait=wait):
            self._connection.executemany(_INSERT, (as_cells((*_task_fields(task), *ended)) for task, ended in runs))

    def absorb(self, other: "Store") -> None:
        with self._writing(), other._reading(FIELDS) as rows:
            self._connection.executemany(_MERGE, map(as_cells, rows))

    def table(self, keys: set[str] | None = None, *, weights: bool = False) -> pd.DataFrame:
        names = [name for name in FIELDS if weights or name not in _WEIGHTS]
        with self._reading(names) as found:
            table = pd.DataFrame([row for row in found if keys is None or row[0] in keys], columns=names)
        options = _spread(table.pop("options"), lambda text: OPTIONS | options_from_json(text), OPTIONS)
        measures = _spread(table.pop("measures"), json.loads, _USUAL_MEASURES)
        for name in measures.columns.intersection([*FIELDS, *OPTIONS]):  # a user's "seconds" is not ours
            measures = measures.rename(columns={name: unused_name(name, {*FIELDS, *OPTIONS, *measures})})
        table = pd.concat([table, options, measures], axis="columns").astype(_TYPES)
        if weights:
            entries = sum(int(table["n"][table[name].notna()].sum()) for name in _WEIGHTS)
            checks.fits_in_memory("the weights", 8 * entries, "leave weights=True out")
            for name in _WEIGHTS:
                table[name] = pd.Series(map(_weights_or_none, table[name], table["n"], table["alphabet"]), dtype=object)
        others = table.columns.drop([*_FIRST, "key"])
        return table[[*_FIRST, *others, "key"]].sort_values(_ORDER, ignore_index=True)

    @contextmanager
    def _transaction(self, kind: str, *, wait: bool = True) -> Iterator[int]:
        """Gives the file's format, which no other process can change until the transaction ends."""
        with self._connection:
            if (version := self._begin(kind, _SECONDS_OF_PATIENCE if wait else 0)) > VERSION:
                raise InputError(f"a newer binperc has just changed the store to format {version}: upgrade")
            yield version

    def _begin(self, kind: str, patience: float) -> int:
        """All waiting is done here: reading the format takes the reader's lock, and EXCLUSIVE all of a writer's."""
        began, has_told = time.monotonic(), False
        while True:
            try:
                self._connection.execute(f"BEGIN {kind}")
                return int(self._connection.execute("PRAGMA user_version").fetchone()[0])
            except sqlite3.OperationalError as error:
                self._connection.rollback()
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            if (waited := time.monotonic() - began) >= patience:
                raise LockedError(f"{self._name} is locked: close the program that holds it. Its runs are safe")
            if waited > _SECONDS_IN_SILENCE and not has_told:
                has_told = True
                _log.warning("waiting for %s, which another program has locked; Ctrl-C stops", self._name)

    @contextmanager
    def _reading(self, names: Sequence[str], where: str = "", values: Sequence[str] = ()) -> Iterator[sqlite3.Cursor]:
        """The rows as the newest format has them, with the file left as it is."""
        with self._transaction("DEFERRED") as version:
            yield store_format.select(self._connection, version, names, where, values)

    @contextmanager
    def _writing(self, *, wait: bool = True) -> Iterator[None]:
        """A store of an older format is migrated in the transaction of its first write, so both happen or neither."""
        with self._transaction("EXCLUSIVE", wait=wait) as version:
            if version < VERSION:
                store_format.migrate(self._connection, version)
            yield

    def _create(self) -> None:
        with self._transaction("DEFERRED") as version:
            if version:
                return
        with self._transaction("EXCLUSIVE") as version:
            if version == 0:  # or else another sweep was first
                self._connection.execute(f"PRAGMA application_id = {_APPLICATION}")
                store_format.migrate(self._connection, version)


def _spread(texts: pd.Series, parse: Callable[[str], dict[str, Any]], always: Collection[str]) -> pd.DataFrame:
    """A column of JSON objects as a column for each name. Most rows repeat a few texts."""
    codes, distinct = pd.factorize(texts)
    parsed = [parse(text) for text in distinct]
    names = [*always, *sorted({name for one in parsed for name in one}.difference(always))]
    return pd.DataFrame(parsed, columns=names).iloc[codes].reset_index(drop=True)


def _weights_or_none(packed: Any, n: int, values: Any) -> Any:
    return unpacked_weights(packed, n, _alphabet(values)) if isinstance(packed, bytes) else None


def _uri(path: PurePath) -> str:
    """SQLite takes no host, so a Windows share is written file:////server/share, and not as `Path.as_uri` has it."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _check_header(path: Path) -> None:
    """Refuse a file that isn't a store, and leave it untouched.

    Opening a database in the usual way may change it, so it is opened as immutable. And only SQLite may open it:
    closing any other descriptor of a file drops all of this process's locks on it.
    """
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path}: it is {'a folder' if path.is_dir() else 'not a regular file'}")
        with closing(sqlite3.connect(f"{_uri(path.absolute())}?mode=ro&immutable=1", uri=True)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # accepts a file that another sweep is just extending
            (application,) = connection.execute("PRAGMA application_id").fetchone()
            (version,) = connection.execute("PRAGMA user_version").fetchone()
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    except sqlite3.OperationalError as error:
        raise InputError(f"can't read {path}: {error}") from None
    except sqlite3.DatabaseError:
        application, version = None, 0
    if application != _APPLICATION:
        raise InputError(f"{path}: it is not a store of binperc's runs, and was left as it is")
    if version > VERSION:
        raise InputError(f"{path}: a newer binperc wrote it (format {version}, and this one reads {VERSION}): upgrade")


@contextmanager
def open_store(name: FileName | None, *, create: bool) -> Iterator[Store]:
    """With no name, the store lives in memory."""
    path = None if name is None else as_path(name)
    if path is not None:
        if create:
            require_writable(path)
        is_new = create and (not path.exists() or (path.is_file() and path.stat().st_size == 0))
        if not is_new:
            _check_header(path)
    connection = None
    try:
        file = ":memory:" if path is None else path.absolute()
        connection = sqlite3.connect(file, timeout=_SECONDS_A_TRY, isolation_level=None)
        store = Store(connection, str(path))
        if create:
            store._create()
        yield store
    except sqlite3.OperationalError as error:
        raise BinpercError(f"can't use {path} ({error}): the runs already stored are safe") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged ({error})") from None
    finally:
        if connection is not None:
            connection.close()


def load_runs(path: FileName, *, weights: bool = False) -> pd.DataFrame:
    """Every run in a store, a row each. With `weights`, a column holds each run's weights, or None.

    The file is left as it is, whatever its format.

    >>> import binperc as bp
    >>> _ = bp.sweep("sign", n=21, alpha=0.3, samples=2, store="loaded.db", workers=0)
    >>> bp.load_runs("loaded.db")["seed"].tolist()
    [0, 1]
    """
    with open_store(as_path(path), create=False) as store:
        return store.table(weights=checks.flag("weights", weights))


def load_several(paths: Sequence[FileName]) -> pd.DataFrame:
    if len(paths) == 1:
        return load_runs(paths[0])
    with open_store(None, create=True) as merged:
        for path in paths:
            with open_store(path, create=False) as other:
                merged.absorb(other)
        return merged.table()


def merge_runs(sources: Iterable[FileName], target: FileName) -> None:
    """Add the runs of other stores to `target`, which may be new.

    A finished run wins over an error or a time-out, and of two time-outs the one that had more time.

    >>> import binperc as bp
    >>> for seed, store in (0, "laptop.db"), (100, "cluster.db"):
    ...     _ = bp.sweep("sign", n=21, alpha=0.3, samples=2, seed=seed, store=store, workers=0)
    >>> bp.merge_runs(["laptop.db", "cluster.db"], "merged.db")
    >>> bp.load_runs("merged.db")["seed"].tolist()
    [0, 1, 100, 101]
    """
    paths = [as_path(sources)] if isinstance(sources, str | Path) else [as_path(source) for source in sources]
    for path in paths:
        _check_header(path)
    with open_store(as_path(target), create=True) as merged:
        for path in paths:
            if not path.samefile(as_path(target)):
                with open_store(path, create=False) as other:
                    merged.absorb(other)
