"""A problem in words, for titles and legends."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from binperc.experiments.parameters import symbol
from binperc.experiments.task import UNSET
from binperc.model.ensemble import OPTIONS
from binperc.operators.patterns import PATTERN_KINDS


def set_among(row: Mapping[Any, Any], names: Iterable[str] = OPTIONS) -> dict[str, Any]:
    """Those of these columns that a table's row has, and sets."""
    return {name: row[name] for name in names if pd.notna(row.get(name)) and row[name] != UNSET.get(name)}


def conditions(problem: Mapping[str, Any]) -> dict[str, Any]:
    """What a problem sets beyond its activation, labels and patterns."""
    return set_among(problem, ("alpha", *OPTIONS, "overlap"))


def value_in_words(value: object) -> str:
    if isinstance(value, tuple):
        return f"{{{', '.join(map(value_in_words, value))}}}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def problem_in_words(problem: Mapping[str, Any], *, of_collisions: bool = False) -> str:
    labels = problem.get("labels", "")
    parts = [
        problem.get("activation", ""),
        "collisions" if of_collisions else {"planted": "planted", "": ""}.get(labels, f"storage, {labels} labels"),
        patterns_in_words(problem.get("patterns", "gaussian")),
        *(f"{symbol(name)} = {value_in_words(value)}" for name, value in conditions(problem).items()),
    ]
    return ", ".join(filter(None, parts))


def patterns_in_words(patterns: str) -> str:
    """Empty for the usual ones."""
    return {"gaussian": "", "binary": "±1 patterns"}.get(patterns, f"patterns {patterns}")


def theory_label(name: str, patterns: Iterable[str]) -> str:
    """The theory isn't about a user's own patterns."""
    return name if set(patterns) <= set(PATTERN_KINDS) else f"{name}, if Gaussian"
