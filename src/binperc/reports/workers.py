"""Thresholds computed in other processes. These get activations, never the function that made them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from contextlib import contextmanager

from binperc.experiments.processes import new_executor, starting_workers, workers_that_fit
from binperc.reports.question import Question
from binperc.reports.rows import Row, each_row

Answers = Iterator[tuple[int, list[Row]]]  # a question's place in the list, and its rows


@contextmanager
def computing(questions: Sequence[Question], keys: Sequence[str], workers: int) -> Iterator[Answers]:
    """Starts at once, and gives the answers as they come. With no workers, each is computed when it is asked for."""
    if workers == 0 or not questions:
        yield enumerate(_rows(question, keys) for question in questions)
        return
    with starting_workers():
        executor = new_executor(workers_that_fit(min(workers, len(questions))))
    try:
        with starting_workers():
            places = {executor.submit(_rows, question, keys): place for place, question in enumerate(questions)}
        yield ((places[future], _result(future, questions[places[future]], keys)) for future in as_completed(places))
    finally:
        executor.shutdown(kill_workers=True)


def _rows(question: Question, keys: Sequence[str]) -> list[Row]:
    return list(each_row(question, keys))


def _result(future: Future[list[Row]], question: Question, keys: Sequence[str]) -> list[Row]:
    if isinstance(future.exception(), BrokenExecutor):
        reason = "a worker process died: try again with fewer workers, or with 0"
        return [Row(key, question, None, reason) for key in keys]
    return future.result()
