"""All the figures of one pipeline on one fold."""

import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

from shortlist import workers
from shortlist.engine.engine import Engine
from shortlist.engine.live import Live
from shortlist.engine.predicting import rating_steps, ratings_of
from shortlist.evaluation.funnel import DISPLACED, OUTRANKED, PAGE, SHOWN, UNLISTED, UNRECALLED, Passage, follow
from shortlist.evaluation.replay import Replay
from shortlist.evaluation.truth import Truth
from shortlist.kernels.rows import Rows
from shortlist.metrics import variety
from shortlist.metrics.ranking import Hits
from shortlist.metrics.uncertainty import BUCKETS, Tally, ratio, tally

Key = tuple[str, ...]
Tallies = dict[Key, Tally]
"""By section and name, such as ("metrics", "ndcg@10"). That of rmse holds the squares."""

ERRORS = "rmse", "mae"
VARIETY = "coverage", "novelty", "diversity", "gini"

_TIMED_REQUESTS = 200
_DIVERSITY_LISTS = 5000


def measure(replay: Replay, job: str) -> Tallies:
    passages = list(replay.map(lambda group: follow(replay, group), job))
    truth, lists = replay.truth, replay.joined([(passage.rows, passage.shown) for passage in passages])
    metrics, cutoffs = dict[str, Tally](), truth.protocol.k
    for k in cutoffs:
        own = lists if k in replay.cutoffs else Replay(replay.model, truth, k).lists()
        metrics |= accuracy(own, truth, k) | showing(own, truth, k)
    metrics |= errors(replay) | _latency(replay)
    metrics |= {"short_lists": tally(lists.lengths < cutoffs[0]), "empty_lists": tally(lists.lengths == 0)}
    return {
        **{("metrics", name): value for name, value in metrics.items()},
        **dict(_segments(lists, truth)),
        **dict(_funnel(replay, passages)),
    }


def accuracy(lists: Rows, truth: Truth, k: int) -> dict[str, Tally]:
    hits = Hits.of(lists, lists.within(truth.relevant, truth.width), truth.relevant.lengths)
    return {name: tally(values, truth.buckets) for name, values in hits.accuracy([k]).items()}


def showing(lists: Rows, truth: Truth, k: int) -> dict[str, Tally]:
    lists = lists.first(k)
    exposure = np.bincount(lists.items, minlength=truth.width)[truth.catalogue]
    some = np.arange(0, len(lists), -(-len(lists) // _DIVERSITY_LISTS), dtype=np.int32)
    return {
        f"coverage@{k}": tally(variety.coverage(exposure)),
        f"novelty@{k}": tally(variety.novelty(lists, truth.shares), truth.buckets),
        f"diversity@{k}": tally(variety.diversity(lists.pick(some), *truth.traits), truth.buckets[some]),
        f"gini@{k}": tally(variety.gini(exposure)),
    }


def errors(replay: Replay) -> dict[str, Tally]:
    """Of the scene's first `rating` stage, on every held-out rating, relevant or not."""
    model, test = replay.model, replay.truth.test
    steps = [step for step in model.config.scenes[replay.truth.protocol.scene].steps if step in rating_steps(model)]
    rated = test.where(~np.isnan(test.events.filled("ratings")) & replay.truth.eligible[test.owners])
    if not steps or not len(rated.owners):
        return {}
    users, items = model.data.users.codes_of(test.users)[rated.owners], replay.from_truth[rated.events.items]
    misses = ratings_of(model, steps[0], users, items, None, workers.current()) - rated.events.filled("ratings")
    return {"rmse": tally(misses**2, rated.owners % BUCKETS), "mae": tally(abs(misses), rated.owners % BUCKETS)}


def _latency(replay: Replay) -> dict[str, Tally]:
    """Of single requests through `recommend`, one after another."""
    engine, seconds = Engine(Live(replay.model), workers.current()), []
    for row in np.linspace(0, len(replay.truth) - 1, _TIMED_REQUESTS).astype(int).tolist():
        arguments = replay.arguments(row)
        began = time.perf_counter()
        engine.recommend(**arguments)
        seconds.append(time.perf_counter() - began)
    median, slow = 1000 * np.quantile(seconds, (0.5, 0.95))
    return {"latency_ms": tally(median), "latency_p95_ms": tally(slow)}


def _segments(lists: Rows, truth: Truth) -> Iterator[tuple[Key, Tally]]:
    """For a segment of items, only its items are relevant, and only the users who have one count."""
    relevant, k = truth.relevant, truth.protocol.k[0]
    kept = {name: users[relevant.row_of] for name, users in truth.segments.items()}
    kept |= {"head items": truth.head[relevant.items], "tail items": ~truth.head[relevant.items]}
    for segment, keep in kept.items():
        wanted = relevant.keeping(keep)
        for name, values in Hits.of(lists, lists.within(wanted, truth.width), wanted.lengths).accuracy([k]).items():
            yield ("segments", segment, name), tally(values)


def _funnel(replay: Replay, passages: list[Passage]) -> Iterator[tuple[Key, Tally]]:
    truth, k = replay.truth, replay.truth.protocol.k[0]
    scene, counts = replay.model.config.scenes[truth.protocol.scene], Counter[Key]()
    reachable = np.zeros(len(truth), np.int64)
    for passage in passages:
        counts.update(passage.counts)
        reachable[passage.rows] = passage.reachable
    barriers = [UNLISTED, *[PAGE] * (truth.pages is not None), *(step.address for step in scene.filter)]
    keys: list[Key] = [("fates", fate) for fate in (*barriers, UNRECALLED, OUTRANKED, DISPLACED, SHOWN)]
    keys += [("recallers", step.name, figure) for step in scene.recall for figure in ("recall", "alone")]
    yield from ((key, ratio(counts[key], len(truth.relevant.items))) for key in keys)
    for name, values in Hits.at_the_top(reachable, truth.relevant.lengths).accuracy([k]).items():
        yield ("ceiling", name), tally(values)
    for step in scene.mix:
        lists = replay.joined(
            [(passage.rows, passage.without.get(step.address, passage.shown)) for passage in passages]
        )
        for name, value in (accuracy(lists, truth, k) | showing(lists, truth, k)).items():
            yield ("without", step.address, name), value.sum(axis=1, keepdims=True)
