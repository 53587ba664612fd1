"""Search for better options on validation events, and score the best of them once on the test events."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from shortlist.data.options import Options
from shortlist.data.splits import Split
from shortlist.engine.config import parse_config
from shortlist.engine.document import Document, Source
from shortlist.engine.sources import given_tables, parse_data
from shortlist.engine.validation import validated
from shortlist.errors import ShortlistError, nearest
from shortlist.evaluation.entrants import Entrant
from shortlist.evaluation.evaluating import compare
from shortlist.evaluation.folds import Splitter
from shortlist.evaluation.journal import Journal
from shortlist.evaluation.judging import Judge
from shortlist.evaluation.measuring import ERRORS, VARIETY
from shortlist.evaluation.protocol import Protocol
from shortlist.evaluation.space import Range, Space, grid, grid_size, guided, space_of
from shortlist.evaluation.trials import Tuning
from shortlist.metrics.ranking import ACCURACY
from shortlist.rankers.weighted import Weighted
from shortlist.workers import Progress, Workers

MAX_TRIALS = 100_000
_TRIALS = 100


class _Plan(Options):
    trials: int | None = Field(ge=1, le=MAX_TRIALS)
    method: Literal["grid", "optuna"] | None
    validation: Split | None


def tune(
    config: Source,
    search: Mapping[str, Any] | None = None,
    *,
    metric: str = "ndcg",
    trials: int | None = None,
    method: str | None = None,
    validation: Any = None,
    events: Any = None,
    items: Any = None,
    users: Any = None,
    overrides: Mapping[str, Any] | None = None,
    journal: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    cluster: Any = None,
    **protocol: Any,
) -> Tuning:
    """Find the best values for some options of a pipeline. The other arguments are those of `evaluate`.

    Args:
        search: Address → a list of values, or a range such as "10..500". The default is {"rank.weights.*": "0..1"}.
        metric: What to improve, such as recall@20 or rmse.
        trials: How many variants to try. The default is a whole grid, or 100.
        method: "grid" or "optuna". The default is a grid if there are only lists, and `trials` allows for all of it.
        validation: How validation events are held out of training. The default is the way of the test events.
    """
    options = Document({"trials": trials, "method": method, "validation": validation})
    plan = validated(options, (), _Plan, options.content)
    options.raise_problems("the search")
    assert plan is not None
    metric, terms = _aimed_at(metric, protocol)
    if metric in ERRORS and search is None:
        raise ShortlistError(f"weights cannot change {metric}; name the options of a `rating` stage in `search`")
    given, inner = given_tables(events=events, items=items, users=users), plan.validation or terms.split
    if terms.split and terms.split.type == "kfold":
        terms = terms.model_copy(update={"split": Split(type="random", share=1 / terms.split.folds)})
    with Workers(threads, progress, cluster).active():
        original = Entrant.of("original", Document.read(config, overrides), given)
        original.check_scene(terms.scene)
        start, search = _with_weights(original, search, terms.scene)
        space = space_of(search, lambda changes: _check(start.changed(changes), given))
        is_grid, count = _course(space, plan)
        splitter, notebook = Splitter(original, terms), Journal(journal)
        if inner is None or (inner.at is not None and plan.validation is None):
            inner = splitter.usual_split
        judge = Judge(original, start, given, metric, splitter, inner, notebook)
        with judge.sitting() as score:
            for done, _ in enumerate(grid(space, score) if is_grid else guided(space, score, splitter.seed, count), 1):
                if progress:
                    progress("Tuning", done, count)
        lines = [f"{count:,} trials by {'a grid' if is_grid else 'Optuna'}, scored within training.", judge.description]
        ranked = judge.ranked()
        tuned = replace(judge.entrant(ranked[0].changes), name="tuned")
        spelt = Document(original.config.content)
        before = {at: spelt.get(at) if start.get(at) is None else start.get(at) for at in space}
        report = compare([tuned, original], splitter, notebook)
    return Tuning(metric, judge.trials, ranked, before, lines, report, tuned)


def _aimed_at(metric: str, protocol: Mapping[str, Any]) -> tuple[str, Protocol]:
    """The metric with its k, and a protocol that reports that k."""
    (name, _, cutoff), terms = str(metric).partition("@"), Protocol.of(protocol)
    if metric in ERRORS:
        return metric, terms
    if name not in ACCURACY + VARIETY or (cutoff and not cutoff.isdecimal()):
        raise ShortlistError(f"metric: there is no {metric!r}; {nearest(name, ACCURACY + VARIETY + ERRORS)}")
    k = int(cutoff or terms.k[0])
    return f"{name}@{k}", Protocol.of(
        {**protocol, "k": list(dict.fromkeys([k, *terms.k * (protocol.get("k") is not None)]))}
    )


def _with_weights(original: Entrant, search: Any, scene: str | None) -> tuple[Document, dict[str, Any]]:
    """Expand `weights.*`. Weights that were left equal are written out, or setting one would set the others to 0."""
    document, scenes = original.document, original.config.scenes
    at = f"{document.address(scenes[scene].rank.location)}.weights"
    search, ranker = {f"{at}.*": "0..1"} if search is None else search, scenes[scene].rank.stage
    if not isinstance(search, Mapping) or not search:
        raise ShortlistError("search: map at least one address to its values, as in {'depth': [50, 100]}")
    if not any(address.startswith(f"{at}.") for address in search):
        return document, dict(search)
    if not isinstance(ranker, Weighted):
        raise ShortlistError(f"a {ranker.type} ranker has no weights; say in `search` what to tune")
    if not ranker.weights:
        sharing = (one for one in scenes.values() if one.rank.location == scenes[scene].rank.location)
        document = document.changed({at: {name: 1 for one in sharing for name in one.upstream.main}})
    if f"{at}.*" not in search:
        return document, dict(search)
    if len(names := scenes[scene].upstream.main) < 2 and len(search) == 1:
        raise ShortlistError("one signal has no weights to balance; say in `search` what to tune")
    others = {address: values for address, values in search.items() if address != f"{at}.*"}
    return document, {f"{at}.{name}": search[f"{at}.*"] for name in names} | others


def _check(document: Document, given: Mapping[str, Any]) -> None:
    parse_data(document, given)
    parse_config(document)


def _course(space: Space, plan: _Plan) -> tuple[bool, int]:
    """Whether to walk a grid, and how many trials to make."""
    size = grid_size(space)
    if plan.method == "optuna" or (plan.method is None and (math.isinf(size) or size > (plan.trials or size))):
        return False, plan.trials or _TRIALS
    for address in (address for address, part in space.items() if isinstance(part, Range)):
        raise ShortlistError(f"{address}: a grid needs a list of values, not a range")
    if size > (most := plan.trials or MAX_TRIALS):
        raise ShortlistError(f"the grid has {size:,} points, which is more than {most:,} trials; use the method optuna")
    return True, int(size)
