"""Parallel work: a function mapped over blocks of rows, in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from shortlist.errors import ShortlistError, require_extra

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Mapper = Callable[[Iterable[Task]], Iterator[Outcome]]
Progress = Callable[[str, int, int], None]
"""Called with the name of a job, the number of its steps that are done, and their total."""


@dataclass(frozen=True)
class Workers:
    threads: int | None = None
    """None is every core that the process may use."""
    progress: Progress | None = None
    cluster: Any = None
    """The address of a Dask scheduler, or a client of one."""

    def __post_init__(self) -> None:
        if self.threads is not None and (not isinstance(self.threads, int) or self.threads < 1):
            raise ShortlistError(f"threads must be a whole number from 1, not {self.threads!r}")
        if self.cluster is not None:
            require_extra("cluster", "distributed")

    def __reduce__(self) -> Any:
        """What holds these may travel to a cluster, where they mean nothing."""
        return Workers, ()

    @property
    def count(self) -> int:
        return self.threads or _cores()

    def map(
        self, function: Callable[[Task], Outcome], tasks: Sequence[Task], job: str | None = None
    ) -> Iterator[Outcome]:
        """Yield each task's outcome in order. Progress is reported for a `job` that has a name."""
        outcomes = self.stream(function, tasks) if len(tasks) > 1 else map(function, tasks)
        return self._reported(outcomes, job, len(tasks))

    def spread(
        self, function: Callable[[Task], Outcome], tasks: Sequence[Task], job: str | None = None
    ) -> Iterator[Outcome]:
        """Like `map`, on the cluster if there is one. So the function must change nothing that the caller reads."""
        if self.cluster is None:
            yield from self.map(function, tasks, job)
            return
        with self._remote(function, whole=False) as run:
            yield from self._reported(run(tasks), job, len(tasks))

    def in_turn(self, function: Callable[[Task], Outcome]) -> AbstractContextManager[Mapper[Task, Outcome]]:
        """For tasks that use all threads themselves: one at a time here, or on each worker of the cluster."""
        return nullcontext(partial(map, function)) if self.cluster is None else self._remote(function, whole=True)

    def stream(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """Like `map`, for tasks that are made as they are needed."""
        return _threaded(function, tasks, self.count) if self.count > 1 else map(function, tasks)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make these the workers that `current()` gives to the code that runs inside."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    @contextmanager
    def _remote(self, function: Callable[[Task], Outcome], whole: bool) -> Iterator[Mapper[Task, Outcome]]:
        from shortlist.cluster.remote import Remote, connected

        def run(task: Task, threads: int) -> Outcome:
            with Workers(threads).active():
                return function(task)

        with connected(self.cluster) as client:
            yield Remote(client, run, whole).map

    def _reported(self, outcomes: Iterator[Outcome], job: str | None, total: int) -> Iterator[Outcome]:
        for done, outcome in enumerate(outcomes, 1):
            if self.progress and job:
                self.progress(job, done, total)
            yield outcome


_active: ContextVar[Workers] = ContextVar("workers")


def current() -> Workers:
    """The workers of the fit that is running."""
    return _active.get(Workers())


def blocks(rows: int, most: int = 4096, least: int = 16) -> list[range]:
    """Cut rows into at least one block: enough to keep threads level, few enough to cost little."""
    size = min(max(rows // 48, least), most)
    return [range(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]


@cache
def _cores() -> int:
    import joblib  # unlike os.cpu_count, it knows a container's limits

    return int(joblib.cpu_count())


def _threaded(function: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int) -> Iterator[Outcome]:
    """Unlike Executor.map, run only a few tasks ahead of the consumer, so that a stream stays small."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="shortlist")
    running: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) > 4 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
