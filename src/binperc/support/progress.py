"""How a long call reports its progress."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # called with (steps done, steps at most)
ProgressByName = Callable[[str], Progress]  # starts the report of a stage with this name


def no_progress(done: int, total: int) -> None:
    """Reports nothing."""
