"""The candidates of the lessons' requests, with their features and whether they were wanted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shortlist.kernels.arrays import Bytes, Flags, Offsets, Scores
from shortlist.metrics.ranking import Hits
from shortlist.rankers.learned.features import Facts
from shortlist.rankers.learned.lessons import Lesson
from shortlist.rankers.learned.trees import Examples
from shortlist.stages import Batch, Candidates, Data, Rows, Signals, Upstream

_MISSES = 60
"""About this many unwanted candidates are kept of a request, times the root of its number of wanted ones."""
_ROWS = 1_500_000
"""No further lesson is begun with this many candidates at hand."""
_EXAMINED = 2000
"""At most this many requests of a lesson keep all their candidates."""

Ranking = Callable[[Batch, Candidates, Signals], Scores]


@dataclass(frozen=True)
class Exam(Examples):
    """The same with all their candidates, and what it takes to judge an order."""

    tiers: Bytes
    rival: Scores
    wanted: Offsets
    """For each request, how many items it wanted, found or not."""

    def ndcg(self, scores: Scores) -> float:
        """The sum over the requests, at 10."""
        lists = Rows(np.append(0, self.sizes.cumsum()), np.empty(0, np.int32))
        order = np.lexsort((-scores, self.tiers, lists.row_of))
        return float(Hits.of(lists, self.labels[order], self.wanted).accuracy([10])["ndcg@10"].sum())


@dataclass(frozen=True)
class Part:
    """What one batch gave."""

    training: Examples
    validation: Examples
    """Like `training`, of the requests that are set aside."""
    exam: Exam
    examined: int
    """How many requests the exam stands for."""
    off: Sequence[str]
    """The stages that were switched off."""

    @property
    def examples(self) -> tuple[Examples, Examples]:
        return self.training, self.validation


def gather(
    lessons: Iterable[Lesson], upstream: Upstream, facts_of: Callable[[Data], Facts], rival: Ranking | None
) -> list[Part]:
    parts: list[Part] = []
    for lesson in (lesson for lesson in lessons if len(lesson.users) and len(lesson.known.seeds.items)):
        study = partial(_study, lesson, facts_of(lesson.known), rival)
        parts += upstream.replay(lesson.known, lesson.users, lesson.sessions, study, lesson.times)
        if not lesson.aside.all() and count(some for part in parts for some in part.examples) >= _ROWS:
            break
    return parts


def count(examples: Iterable[Examples]) -> int:
    return sum(len(some.labels) for some in examples)


def _study(
    lesson: Lesson,
    facts: Facts,
    rival: Ranking | None,
    rows: Offsets,
    batch: Batch,
    found: Candidates,
    signals: Signals,
) -> Part:
    table, wanted, row = facts.table(batch, found, signals).T, lesson.wanted.pick(rows.astype(np.int32)), found.row_of
    labels = found.within(wanted, len(batch.data.items))
    hits = np.bincount(row, labels, len(found))
    draws = np.random.default_rng([batch.data.seed, int(rows[0])]).random(len(labels))
    sampled = labels | (draws < (_MISSES * np.sqrt(hits) / found.lengths.clip(1))[row])
    aside = lesson.aside[rows]
    sitting = aside & (rows % (lesson.aside.sum() // _EXAMINED + 1) == 0) & (rival is not None)

    def some(requests: Flags, candidates: Any = True) -> tuple[Scores, Flags, Offsets]:
        keep = (requests := requests & (hits > 0))[row] & candidates
        return np.ascontiguousarray(table[keep]), labels[keep], np.diff(found.offsets_of(keep))[requests]

    examined = sitting & (hits > 0)
    scores = rival(batch, found, signals)[examined[row]] if rival else np.empty(0, np.float32)
    exam = Exam(*some(sitting), found.tiers[examined[row]], scores, wanted.lengths[examined])
    return Part(
        Examples(*some(~aside, sampled)), Examples(*some(aside, sampled)), exam, int(sitting.sum()), signals.off
    )
