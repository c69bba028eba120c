"""Which thresholds a table has, from what the user typed."""

import itertools
import re
from collections.abc import Iterable, Sequence

from binperc.errors import InputError
from binperc.reports.question import Question
from binperc.reports.thresholds import AT_A_POINT, KINDS, LIMIT, is_slow, level_of
from binperc.support import checks
from binperc.theory.lifting.ladder import checked_top_level

_FIRST_LEVEL = 3  # of the lifted gaps
USUAL_LEVEL = 5


def checked_key(typed: object, added: Sequence[str] = ()) -> str:
    """`added` are the keys that a question's α and overlap allow."""
    if isinstance(typed, str):
        typed = re.sub(r"[\s-]", "_", typed.strip().lower())
        if (level := level_of(typed)) is not None:
            return f"lifted_gap_{checked_top_level(level)}"
    key = checks.choice("threshold", typed, [*KINDS, *_lifted_gaps(USUAL_LEVEL)])
    if key in AT_A_POINT and key not in added:
        raise InputError(f"{key} is a row only of one activation's thresholds, and only if {KINDS[key].needs} is given")
    return key


def chosen_keys(
    only: str | Iterable[str] | None, level: int | None, usual: Sequence[str] | None = None, added: Sequence[str] = ()
) -> list[str]:
    """Those in `only`, with the lifted gaps up to `level`. The slow ones come last.

    Without `only` they are the `usual` ones, or all, with the `added` ones and the algorithmic limit.
    """
    if level is not None and (level := checks.integer("level", level, low=1)) >= _FIRST_LEVEL:
        checked_top_level(level)
    if only is None:
        keys = [key for key in usual or KINDS if key not in (LIMIT, *AT_A_POINT) and not (level == 1 and "_2" in key)]
        keys += [*added, LIMIT]
    else:
        typed = only.split(",") if isinstance(only, str) else only if isinstance(only, Iterable) else [only]
        if not (keys := [checked_key(key, added) for key in typed]):
            raise InputError("only is empty: name a threshold, such as 'capacity', or leave it out")
    gaps = sorted({*filter(level_of, keys), *_lifted_gaps(level or 0)}, key=lambda key: level_of(key) or 0)
    named = [key for key in KINDS if key in keys]
    return [*itertools.filterfalse(is_slow, named), *gaps, *filter(is_slow, named)]


def table_keys(question: Question, only: str | Iterable[str] | None, level: int | None) -> list[str]:
    """Of one activation's table, which unless `only` is given has the lifted gaps too."""
    added = [key for key in AT_A_POINT if KINDS[key].needs in question.conditions]
    return chosen_keys(only, USUAL_LEVEL if level is None and only is None else level, added=added)


def _lifted_gaps(top: int) -> list[str]:
    return [f"lifted_gap_{level}" for level in range(_FIRST_LEVEL, top + 1)]
