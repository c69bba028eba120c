"""The table `runs` in each format of the store.

A format only adds columns to the one before. So a migration rewrites no row, and leaves alone whatever a user has added
to the file: columns, indexes, triggers, views and tables.
"""

import functools
import json
import logging
import sqlite3
from collections.abc import Sequence
from typing import Any

from binperc.experiments.task import TASK_FIELDS, Outcome, as_json

_log = logging.getLogger(__name__)

VERSION = 3
_FIRST_FORMAT = """CREATE TABLE runs (
    key TEXT PRIMARY KEY, activation TEXT NOT NULL, labels TEXT NOT NULL, patterns TEXT NOT NULL,
    generator INTEGER NOT NULL, n INTEGER NOT NULL, alpha REAL NOT NULL, p INTEGER NOT NULL, seed INTEGER NOT NULL,
    solver TEXT NOT NULL, settings TEXT NOT NULL, revision TEXT NOT NULL, max_iterations INTEGER NOT NULL,
    status TEXT NOT NULL, solved INTEGER NOT NULL, violations INTEGER, iterations INTEGER, seconds REAL,
    time_limit REAL, precision TEXT, teacher_overlap REAL, rate REAL, rate_iterations INTEGER, error TEXT,
    version TEXT NOT NULL, weights BLOB
)"""
# The columns that each later format adds: the type of each, and its value in older rows.
_ADDED = {
    2: {
        "objective": ("TEXT NOT NULL", "'satisfy'"),
        **dict.fromkeys(["noise", "field_noise"], ("REAL NOT NULL", "0.0")),
        **dict.fromkeys(["overlap", "margin", "distance", "learned_noise"], ("REAL", "NULL")),
        **dict.fromkeys(["generalization_error", "pair_overlap"], ("REAL", "NULL")),
        "second_weights": ("BLOB", "NULL"),
    },
    3: dict.fromkeys(["options", "measures"], ("TEXT NOT NULL", "'{}'")),
}
# These two fields are JSON objects. Some of their entries have a column of their own, with this value where not set.
_OWN_COLUMNS: dict[str, dict[str, float | None]] = {
    "options": {"noise": 0.0, "field_noise": 0.0},
    "measures": {"rate": None, "rate_iterations": None, "learned_noise": None},
}

FIELDS = ("key", *TASK_FIELDS, *Outcome._fields)  # of a run, as the rest of binperc sees it
_cached = functools.lru_cache(maxsize=1024)  # most rows repeat a few options and measures


def columns_of(fields: Sequence[str]) -> list[str]:
    return [column for field in fields for column in (field, *_OWN_COLUMNS.get(field, ()))]


def as_cells(run: Sequence[Any]) -> list[Any]:
    """From the values of `FIELDS` to those of their columns."""
    pairs = zip(FIELDS, run, strict=True)
    return [cell for field, value in pairs for cell in (_split(field, value) if field in _OWN_COLUMNS else [value])]


@_cached
def _split(field: str, text: str) -> tuple[Any, ...]:
    entries = json.loads(text)
    apart = [entries.pop(name, unset) for name, unset in _OWN_COLUMNS[field].items()]
    return as_json(entries), *apart


@_cached
def _joined(field: str, text: str, *cells: Any) -> str:
    """In Python, since SQLite's own JSON rounds to 15 digits."""
    apart = zip(_OWN_COLUMNS[field].items(), cells, strict=True)
    return as_json(json.loads(text) | {name: cell for (name, unset), cell in apart if cell != unset})


def select(
    connection: sqlite3.Connection, version: int, fields: Sequence[str], rest: str, values: Sequence[str]
) -> Any:
    """A cursor over these fields, whatever the file's format. `rest` may name only columns of the first."""
    lacking = {name: usual for name, (_, usual) in _added_since(version).items()}

    def expression(field: str) -> str:
        cells = ", ".join(lacking.get(column, column) for column in columns_of([field]))
        return f"joined('{field}', {cells})" if field in _OWN_COLUMNS else cells

    return connection.execute(f"SELECT {', '.join(map(expression, fields))} FROM runs {rest}", values)


def prepare(connection: sqlite3.Connection) -> None:
    """For `select`."""
    connection.create_function("joined", -1, _joined)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """To the newest format, from an older one or from 0 for an empty file. Call it within a transaction."""
    if version == 0:
        connection.execute(_FIRST_FORMAT)
    taken = {name.lower() for _, name, *_ in connection.execute("PRAGMA table_xinfo(runs)")}
    for name, (kind, usual) in _added_since(version).items():
        if name in taken:  # by a user's column. SQLite renames it in their indexes, triggers and views too.
            new_name = unused_name(name, taken)
            connection.execute(f"ALTER TABLE runs RENAME COLUMN {name} TO {new_name}")
            _log.warning("the store's format %d has a column %s, so yours is now named %s", VERSION, name, new_name)
        connection.execute(f"ALTER TABLE runs ADD COLUMN {name} {kind} DEFAULT {usual}")
    connection.execute(f"PRAGMA user_version = {VERSION}")


def unused_name(name: str, taken: set[str]) -> str:
    """For something of a user's that has the name of something of ours."""
    return unused_name(f"own_{name}", taken) if name in taken else name


def _added_since(version: int) -> dict[str, tuple[str, str]]:
    return {name: column for later, added in _ADDED.items() if later > version for name, column in added.items()}
