"""Where runs are done: in this process, in local worker processes, or on Dask."""

import math
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, ClassVar

from threadpoolctl import ThreadpoolController

from binperc.errors import BinpercError, InputError
from binperc.experiments.identity.revision import built_in_revision
from binperc.experiments.processes import new_executor, starting_workers, workers_that_fit
from binperc.experiments.task import ERROR, TIME_LIMIT, Job, Outcome, Plan, Procedure, Task, perform, timed_out, warm_up
from binperc.operators.devices import cards_for_workers, on_own_card, use_card, wants_a_card
from binperc.support import checks
from binperc.support.threads import cores
from binperc.support.users_code import pickled_with_its_modules

_MOST_WORKERS = 1024
_BYTES_PER_OWN_ENTRY = 24  # of a user's patterns: the function's matrix, the instance's copy and the solver's
_HEARTBEAT = 0.2  # seconds
_SECONDS_BETWEEN_COUNTS = 2  # of Dask's workers, which come and go
_SECONDS_TO_FETCH = 5  # a result from a Dask worker; if that takes longer, it is tried again later
_SECONDS_FOR_FIRST_WORKER = 10  # a cluster that was just asked for workers needs some time to start them
_SECONDS_TO_START, _SECONDS_TO_DRAW_AN_ENTRY = 15, 1e-7  # for a local worker, generously

Shape = tuple[int, int]  # P and N
Results = Iterator[list[tuple[Task, Outcome]]]


class Pool(ABC):
    def run(self, runs: Plan, time_limit: float | None) -> Results:
        """The runs that have ended, a few times a second."""
        if not runs:
            return
        names = {procedure: task.solver for task, procedure in runs}
        self._prepare(runs)
        packed = {procedure: self._packed(procedure, name) for procedure, name in names.items()}
        library = built_in_revision()
        yield from self._results(Job(task, packed[one], time_limit, library, one.device) for task, one in runs)

    def _prepare(self, runs: Plan) -> None:  # noqa: B027
        """Refuse runs that can't be done here, and get ready for the others."""

    def _packed(self, procedure: Procedure, name: str) -> Procedure | bytes:
        try:
            return pickled_with_its_modules(procedure)
        except Exception as error:
            raise InputError(f"the code for {name} can't be sent to workers ({error}): give workers=0") from None

    @abstractmethod
    def _results(self, jobs: Iterable[Job]) -> Results: ...

    def close(self) -> None:  # noqa: B027
        """Stop what is still running."""


class InProcess(Pool):
    def _prepare(self, runs: Plan) -> None:
        _require_memory(runs, 1, on_cards=True)

    def _packed(self, procedure: Procedure, name: str) -> Procedure:
        return procedure

    def _results(self, jobs: Iterable[Job]) -> Results:
        for job in jobs:
            yield [(job.task, perform(job))]


def _wants_a_card(task: Task, device: str) -> bool:
    return wants_a_card((task.p, task.n), device)


def _largest_for_a_card(runs: Plan) -> Shape | None:
    shapes = [(task.p, task.n) for task, one in runs if _wants_a_card(task, one.device)]
    return max(shapes, key=math.prod, default=None)


def _require_memory(runs: Plan, processes: int, *, on_cards: bool) -> None:
    def bytes_per_entry(task: Task, procedure: Procedure) -> int:
        if procedure.patterns is not None:
            return _BYTES_PER_OWN_ENTRY
        is_drawn_there = on_cards and _wants_a_card(task, procedure.device) and not task.ensemble.planting
        return 0 if is_drawn_there else 1

    largest = max(task.n * task.p * bytes_per_entry(task, procedure) for task, procedure in runs)
    if processes == 1:
        checks.fits_in_memory("the largest instance", largest)
    else:
        what = f"{processes} workers, each with the largest instance,"
        checks.fits_in_memory(what, largest, "use fewer workers, or reduce n or alpha", processes=processes)


class _Workers(Pool):
    _tries: ClassVar[int]  # a run that is lost with its worker this often is taken to be the cause
    _are_shared: ClassVar[bool]  # whether a worker holds several runs, which are then all lost with it

    @abstractmethod
    def _capacity(self) -> int:
        """How many runs to have under way. It is asked at every heartbeat."""

    @abstractmethod
    def _submit(self, job: Job) -> Any:
        """Gives a future."""

    @abstractmethod
    def _ended(self, running: dict[Any, Job]) -> dict[Any, Outcome | None]:
        """By future, after a heartbeat at most. None for a run that was lost with its worker."""

    def _results(self, jobs: Iterable[Job]) -> Results:
        waiting, running, losses = deque(jobs), dict[Any, Job](), Counter[str]()
        suspects = deque[Job]()  # each runs alone at the end, so that none is blamed for another's crash
        ended: list[tuple[Task, Outcome]] = []
        while waiting or running or suspects:
            capacity = self._capacity()
            while (waiting and len(running) < capacity) or (suspects and not running):
                job = (waiting or suspects).popleft()
                running[self._submit(job)] = job
            yield ended  # only now, so that the workers are busy while the caller writes
            ended = []
            for future, outcome in self._ended(running).items():
                job = running.pop(future)
                if outcome is None:
                    losses[job.task.key] += 1
                    if losses[job.task.key] < self._tries:
                        (suspects if self._are_shared else waiting).appendleft(job)
                        continue
                    error = "its worker died again and again: the solver crashes, or the memory runs out"
                    outcome = Outcome(ERROR, time_limit=job.time_limit, error=error)
                ended.append((job.task, outcome))
        yield ended


class LocalWorkers(_Workers):
    """Each process has an executor of its own, so that one can die, or be killed, without the others."""

    _tries, _are_shared = 4, False

    def __init__(self, count: int, cards: Sequence[int] = ()) -> None:
        """With `cards`, each worker has one of them. Without, the runs that want one go to other workers that do."""
        self._wanted = self._count = count
        self._cards, self._card_of = cards, dict[Any, int]()
        self._on_cards: LocalWorkers | None = None
        self._room_on_cards = -1  # the entries of a matrix that those were counted for
        self._idle: list[Any] = []
        self._busy: dict[Future[Outcome], tuple[Any, float]] = {}

    def run(self, runs: Plan, time_limit: float | None) -> Results:
        """The cards' runs come first, and never go to a worker without one, where they would take far longer."""
        if not self._cards and (on_cards := self._workers_on_cards(runs)) is not None:
            yield from on_cards.run([(task, one) for task, one in runs if _wants_a_card(task, one.device)], time_limit)
            runs = [(task, one) for task, one in runs if not _wants_a_card(task, one.device)]
        yield from super().run(runs, time_limit)

    def _workers_on_cards(self, runs: Plan) -> "LocalWorkers | None":
        if (shape := _largest_for_a_card(runs)) is None:
            return None
        if math.prod(shape) > self._room_on_cards or self._on_cards is None:
            if self._on_cards is not None:
                self._on_cards.close()  # what they hold on the cards would count as taken
            device = "gpu" if any(one.device == "gpu" for _, one in runs) else "auto"
            cards = cards_for_workers(shape, device)[: self._wanted]
            self._on_cards, self._room_on_cards = LocalWorkers(len(cards), cards) if cards else None, math.prod(shape)
        return self._on_cards

    def _card_for(self, executor: Any) -> int | None:
        """A worker keeps its card, and a new one takes a place that none of the others has."""
        if self._cards and executor not in self._card_of:
            others = [*self._idle, *(other for other, _ in self._busy.values())]
            self._card_of = {other: self._card_of[other] for other in others}
            free = list(self._cards)
            for taken in self._card_of.values():
                free.remove(taken)
            self._card_of[executor] = free[0]
        return self._card_of.get(executor)

    def _capacity(self) -> int:
        return self._count

    def _prepare(self, runs: Plan) -> None:
        self._count = workers_that_fit(min(self._wanted, len(runs)), running=len(self._idle))
        _require_memory(runs, self._count, on_cards=bool(self._cards))
        for procedure, objective, n in {(procedure, task.objective, task.n) for task, procedure in runs}:
            warm_up(procedure.solver, objective, n)  # compiled once here, and not by every worker

    def _submit(self, job: Job) -> Future[Outcome]:
        while True:
            fresh = not self._idle
            try:
                with starting_workers():
                    executor = new_executor(1) if fresh else self._idle.pop()
                    future: Future[Outcome] = executor.submit(_perform_locally, job, self._card_for(executor))
            except BrokenExecutor:  # it died while idle
                if fresh:
                    raise
                continue
            # The worker keeps the time limit itself, unless compiled code holds its interpreter.
            preparation = _SECONDS_TO_START + _SECONDS_TO_DRAW_AN_ENTRY * job.task.n * job.task.p
            allowance = preparation + 2 * (job.time_limit or math.inf)
            self._busy[future] = executor, time.monotonic() + allowance
            return future

    def _ended(self, running: dict[Any, Job]) -> dict[Any, Outcome | None]:
        done, now = wait(running, _HEARTBEAT, FIRST_COMPLETED).done, time.monotonic()
        over = [future for future in running if future in done or now > self._busy[future][1]]
        return {future: self._collect(running[future], future) for future in over}

    def _collect(self, job: Job, future: Future[Outcome]) -> Outcome | None:
        outcome: Outcome | None = timed_out(job)
        if future.done():
            outcome = None if isinstance(future.exception(), BrokenExecutor) else future.result()
        executor = self._busy.pop(future)[0]
        if outcome is None or (outcome.status == TIME_LIMIT and outcome.weights is None):
            executor.shutdown(kill_workers=True)  # the function may still be running
        else:
            self._idle.append(executor)
        return outcome

    def close(self) -> None:
        for executor in [*self._idle, *(executor for executor, _ in self._busy.values())]:
            executor.shutdown(kill_workers=True)
        if self._on_cards is not None:
            self._on_cards.close()


def _perform_locally(job: Job, card: int | None) -> Outcome:
    if card is None:
        return perform(job._replace(device="cpu"))
    use_card(card)
    return perform(job)


class DaskWorkers(_Workers):
    """With Dask's own futures: those of its executor never end if a finished result is lost with its worker."""

    _tries, _are_shared = 2, True  # Dask itself tries four times before it calls a run lost

    def __init__(self, client: Any) -> None:
        self._client, self._futures = client, set[Any]()
        self._news = threading.Event()
        self._threads, self._counted = 0, -math.inf
        self._warn_after: float | None = time.monotonic() + _SECONDS_FOR_FIRST_WORKER  # None once it has been said
        self._largest: Shape | None = None  # of the runs that want a card

    def _prepare(self, runs: Plan) -> None:
        self._largest = _largest_for_a_card(runs)

    def _capacity(self) -> int:
        if time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
            self._count_workers()
        return 4 * self._threads + 16  # a queue for each, so that none waits for the caller

    def _count_workers(self) -> None:
        with self._scheduler_errors():
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        if self._threads:
            self._warn_after = self._counted
        elif self._warn_after is not None and self._counted > self._warn_after:
            self._warn_after = None
            warnings.warn(
                f"Dask has no workers at {time.strftime('%H:%M:%S')}: their jobs have ended, or are still queued. The "
                "sweep waits for new ones; if you stop it, the finished runs stay in the store",
                stacklevel=1,
            )

    def _submit(self, job: Job) -> Any:
        with self._scheduler_errors():
            future = self._client.submit(_perform_on_one_core, job, self._largest, pure=False)
            future.add_done_callback(lambda _: self._news.set())
        self._futures.add(future)
        return future

    def _ended(self, running: dict[Any, Job]) -> dict[Any, Outcome | None]:
        self._news.wait(_HEARTBEAT)
        self._news.clear()
        ended = {}
        with self._scheduler_errors():
            for future in running:
                with suppress(TimeoutError):  # the result was lost just now, and Dask does the run again
                    if future.done():
                        ended[future] = self._result(future)
                        self._futures.remove(future)
                        future.release()
        return ended

    def _result(self, future: Any) -> Outcome | None:
        from distributed import KilledWorker

        try:
            outcome: Outcome = future.result(timeout=_SECONDS_TO_FETCH)
        except KilledWorker:
            return None
        except CancelledError:
            self._client.nthreads()  # raises if the scheduler is gone
            return None
        return outcome

    @contextmanager
    def _scheduler_errors(self) -> Iterator[None]:
        try:
            yield
        except BinpercError:
            raise
        except Exception as error:
            raise BinpercError(f"Dask failed ({error!r}); the finished runs are kept, so run it again") from error

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self._client.cancel(list(self._futures))


def _perform_on_one_core(job: Job, largest: Shape | None) -> Outcome:
    """A card is claimed for the sweep's largest matrix, so that a small run can't crowd out a large one."""
    asked = job.device if _wants_a_card(job.task, job.device) else "cpu"
    with on_own_card(largest or (0, 0), asked) as device, _thread_pools().limit(limits=1):
        return perform(job._replace(device=device))


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


@contextmanager
def open_pool(workers: int | None = None, scheduler: Any = None) -> Iterator[Pool]:
    """`scheduler` is a Dask client, or its scheduler's address."""
    if scheduler is None:
        count = cores() if workers is None else checks.integer("workers", workers, high=_MOST_WORKERS)
        with closing(LocalWorkers(count) if count else InProcess()) as pool:
            yield pool
    elif workers is not None:
        raise InputError("give either workers or a Dask scheduler, not both")
    elif isinstance(scheduler, str):
        with _connect(scheduler) as client, closing(DaskWorkers(client)) as pool:
            yield pool
    elif hasattr(scheduler, "nthreads"):
        with closing(DaskWorkers(scheduler)) as pool:
            yield pool
    else:
        raise InputError(f"expected a Dask client or the address of a scheduler, not {scheduler!r}")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'binperc[cluster]'") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
