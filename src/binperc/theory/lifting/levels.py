"""Naming a level of lifted duality."""

from binperc.errors import OutOfRangeError
from binperc.support import checks


def checked_level(level: int, partial: bool, highest: int, why: str) -> tuple[int, bool]:
    level, partial = checks.integer("level", level, low=1), checks.flag("partial", partial)
    if level > highest:
        raise OutOfRangeError(f"level must be at most {highest}, not {level}: {why}")
    if partial and level != 2:
        raise OutOfRangeError("partial=True is a form of level 2: give level=2")
    return level, partial


def level_name(level: int, partial: bool) -> str:
    return f"level {level} partial" if partial else f"level {level}"
