"""Fit each pipeline on each fold, and measure the lists that it serves."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from shortlist.data.loading import announce
from shortlist.engine.document import Document
from shortlist.engine.sources import given_tables
from shortlist.errors import ShortlistError
from shortlist.evaluation.entrants import BASELINE, Entrant, named, one_by_one
from shortlist.evaluation.folds import Fold, Splitter
from shortlist.evaluation.journal import Journal
from shortlist.evaluation.measuring import Tallies, measure
from shortlist.evaluation.profile import profile
from shortlist.evaluation.protocol import Protocol
from shortlist.evaluation.replay import Replay
from shortlist.evaluation.report import Report, versions
from shortlist.evaluation.scores import Scores
from shortlist.evaluation.truth import Truth
from shortlist.metrics.uncertainty import tally
from shortlist.workers import Mapper, Progress, Workers


def evaluate(
    configs: Any,
    *,
    events: Any = None,
    items: Any = None,
    users: Any = None,
    overrides: Mapping[str, Any] | None = None,
    journal: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    cluster: Any = None,
    **protocol: Any,
) -> Report:
    """Score pipelines on held-out events, beside a popularity baseline.

    Args:
        configs: A config as `fit` takes it, a list of them, or a dict of names to them.
        events: As for `fit`, like `items`, `users`, `overrides`, `threads`, `progress` and `cluster`.
        journal: A file in which finished work is kept, and found by a later run.
        protocol: `split` or `test`, `k`, `threshold`, `candidates`, `request`, and the other options of `Protocol`.
    """
    terms, given = Protocol.of(protocol), given_tables(events=events, items=items, users=users)
    with Workers(threads, progress, cluster).active():
        entrants: list[Entrant] = []
        for name, config in named(configs).items():
            entrants.append(Entrant.of(name, Document.read(config, overrides), given, next(iter(entrants), None)))
        return compare(entrants, Splitter(entrants[0], terms), Journal(journal))


def compare(entrants: Sequence[Entrant], splitter: Splitter, journal: Journal, tolerant: bool = False) -> Report:
    """If `tolerant`, a pipeline that cannot run is left out and noted, as long as another can."""
    first, protocol = splitter.first, splitter.protocol
    totals: dict[Entrant, Tallies] = {entrant: {} for entrant in entrants}
    sizes, notes, failures = [], dict[str, None](), dict[str, str]()

    def add(contestants: list[Entrant], number: int, run: Mapper[Entrant, Any]) -> None:
        tasks = [([entrant.identity, splitter.identity, number], entrant) for entrant in contestants]
        for entrant, outcome in zip(contestants, journal.outcomes(tasks, run), strict=True):
            if not isinstance(outcome, ShortlistError):
                measured, review = outcome
                notes.update(dict.fromkeys(f"{entrant.name}: {finding}" for finding in review))
                total = totals.setdefault(entrant, {})
                total |= {tuple(key): total.get(tuple(key), 0) + np.array(value) for key, value in measured}
            elif not tolerant or number or len(totals) == 1 or entrant.name == BASELINE:
                raise outcome.at(entrant.name) from None
            else:
                failures[entrant.name] = str(outcome)
                del totals[entrant]

    for number, fold in enumerate(splitter.folds()):
        truth = Truth(fold, fold.data(splitter.first), protocol, splitter.seed)
        sizes.append(truth.size)
        with one_by_one(partial(_contest, fold=fold, truth=truth), splitter.first.opened) as run:
            add(list(totals), number, run)
            if not number:
                announce(truth.known)
                notes.update(dict.fromkeys([*truth.known.report[1:], *truth.notes]))
                first = first if first in totals else next(iter(totals))
                add([first.baseline(protocol.scene)], number, run)
    basis = f"Diversity goes by {', '.join(truth.categories) or 'who had the items'}."
    lines = [fold.description, *protocol.describe(), truth.describe(sizes)]
    lines.append(f"{basis} The baseline, {BASELINE}, has the filters of {first.name}.")
    provenance = {"seed": splitter.seed, "checksums": splitter.checksums, "versions": versions()}
    scores = [Scores(one.name, total, protocol.k, splitter.seed, one.config.content) for one, total in totals.items()]
    files = [file for reader in (*entrants, splitter.given) if reader for file in reader.files]
    return Report(scores, failures, lines, protocol.terms, list(notes), profile(splitter.log), provenance, files)


def _contest(entrant: Entrant, fold: Fold, truth: Truth) -> Any:
    """The tallies and the stages' findings, as JSON."""
    entrant.check_scene(truth.protocol.scene)
    data, began = fold.data(entrant), time.perf_counter()
    model = entrant.fit(data)
    seconds = time.perf_counter() - began
    tallies = measure(Replay(model, truth), f"Evaluating {entrant.name}")
    tallies["metrics", "fit_seconds"] = tally(seconds)
    logging.getLogger("shortlist").info("Evaluated %s in %.1f s.", entrant.name, time.perf_counter() - began)
    return [(key, value.tolist()) for key, value in tallies.items()], model.verdicts + model.review
