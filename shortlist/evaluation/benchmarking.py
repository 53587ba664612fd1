"""Data sets × pipelines × splits, from one file."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field

from shortlist.data.config import DataConfig
from shortlist.data.loading import open_tables
from shortlist.data.options import Names
from shortlist.data.splits import Split
from shortlist.engine.config import parse_config
from shortlist.engine.document import Document, Source
from shortlist.engine.sources import given_tables, parse_data
from shortlist.engine.steps import Config
from shortlist.engine.validation import validated
from shortlist.errors import ShortlistError, nearest
from shortlist.evaluation.entrants import BASELINE, Entrant, Opened, own_name
from shortlist.evaluation.evaluating import compare
from shortlist.evaluation.folds import Splitter
from shortlist.evaluation.journal import Journal
from shortlist.evaluation.layout import Section
from shortlist.evaluation.protocol import Protocol
from shortlist.evaluation.report import Report
from shortlist.evaluation.results import Results
from shortlist.evaluation.sections import number
from shortlist.workers import Progress, Workers

_Name = Annotated[str, BeforeValidator(str)]


class _Terms(Protocol):
    splits: Annotated[list[Split], Field(min_length=1)] | None = None
    """In place of `split`, several to run in turn."""


class _Dataset(_Terms):
    """Its terms replace those at the top."""

    data: Any
    pipelines: Annotated[Names, Field(min_length=1)] | None = None
    """The default is all."""
    set: dict[str, Any] = {}
    """Address → value, for each pipeline."""


class _Plan(_Terms):
    datasets: Annotated[dict[_Name, Any], Field(min_length=1)]
    pipelines: Annotated[dict[_Name, Any], Field(min_length=1)]
    """Each a config or the path of one. Its `data` is not read."""


@dataclass(frozen=True)
class _Job:
    dataset: str
    sources: DataConfig
    pipelines: dict[str, tuple[Document, Config]]
    protocols: dict[str, Protocol]


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Results):
    reports: dict[tuple[str, str], Report]
    """By data set and split."""
    failures: dict[tuple[str, str], str]
    """The same for those on which nothing could run, each with the reason."""

    def was_made_from(self, file: Path) -> bool:
        return any(report.was_made_from(file) for report in self.reports.values())

    def sections(self) -> Iterator[Section]:
        names = dict.fromkeys(one.name for report in self.reports.values() for one in report.pipelines[:-1])
        columns = [["", "", "pipeline", *names, BASELINE]]
        for run, report in self.reports.items():
            values = {one.name: number(one.metrics[report.headline]) for one in report.pipelines}
            values |= dict.fromkeys(report.failures, "failed")
            columns.append([*run, report.headline, *(values.get(name, "") for name in columns[0][3:])])
        for (dataset, split), report in self.reports.items():
            yield from (replace(part, title=f"{dataset}, {split}: {part.title}") for part in report.brief())
        lines = [f"{dataset}, {split} could not run: {reason}" for (dataset, split), reason in self.failures.items()]
        yield Section("Summary", lines, list(zip(*columns, strict=True)))

    def to_frame(self) -> pd.DataFrame:
        """A row for each data set, split and pipeline."""
        rows = [
            {"dataset": dataset, "split": split, **row}
            | {"seed": report.provenance["seed"], "version": report.provenance["versions"]["shortlist"]}
            | {f"{table}_checksum": checksum for table, checksum in report.provenance["checksums"].items()}
            for (dataset, split), report in self.reports.items()
            for row in report.to_frame().to_dict("records")
        ]
        return pd.DataFrame(rows)

    def to_dict(self) -> dict[str, Any]:
        runs = {run: report.to_dict() for run, report in self.reports.items()}
        runs |= {run: {"error": reason} for run, reason in self.failures.items()}
        return {"runs": [{"dataset": dataset, "split": split, **run} for (dataset, split), run in runs.items()]}


def benchmark(
    plan: Source,
    *,
    datasets: Any = None,
    overrides: Mapping[str, Any] | None = None,
    journal: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    cluster: Any = None,
) -> Benchmark:
    """Evaluate pipelines on data sets. What cannot run is reported, and the rest goes on.

    Args:
        plan: A YAML file or a dict, with `datasets`, `pipelines`, `splits` and the other options of `evaluate`.
        datasets: The names of those to run. The default is all.
        overrides: Changes to the plan, by address.
        journal: A file in which finished work is kept, and found by a later run.
    """
    document, notebook, reports, failures = Document.read(plan, overrides), Journal(journal), {}, {}
    jobs = {job.dataset: job for job in _jobs(document)}
    chosen = list(jobs) if datasets is None else [datasets] if isinstance(datasets, str) else list(datasets)
    for name in set(chosen) - jobs.keys():
        raise ShortlistError(f"there is no data set {name!r}; {nearest(name, jobs)}")
    with Workers(threads, progress, cluster).active():
        for job in map(jobs.__getitem__, chosen):
            opened = cache(partial(_opened, job.sources, document.base))
            for split, protocol in job.protocols.items():
                logging.getLogger("shortlist").info("%s, %s", job.dataset, split)
                try:
                    entrants = [Entrant(name, *pipeline, opened()) for name, pipeline in job.pipelines.items()]
                    reports[job.dataset, split] = compare(entrants, Splitter(entrants[0], protocol), notebook, True)
                except ShortlistError as error:
                    logging.getLogger("shortlist").warning("%s, %s could not run: %s", job.dataset, split, error)
                    failures[job.dataset, split] = str(error)
    if not reports:
        raise ShortlistError(next(iter(failures.values()), "name at least one data set"))
    return Benchmark(reports, failures)


def _opened(sources: DataConfig, base: Path) -> Opened:
    return Opened(open_tables(sources, base))


def _jobs(document: Document) -> Iterator[_Job]:
    """All that can be checked without the data is checked before any work starts."""
    plan = validated(document, (), _Plan, document.content)
    document.raise_problems("the benchmark")
    assert plan is not None
    pipelines = {
        name: document.part(("pipelines", name))
        if isinstance(one, Mapping)
        else Document.read(document.base / str(one))
        for name, one in plan.pipelines.items()
    }
    for pipeline in pipelines.values():
        parse_config(pipeline)
    for name, written in plan.datasets.items():
        own = validated(document, ("datasets", name), _Dataset, written)
        for unknown in set((own and own.pipelines) or ()) - pipelines.keys():
            document.report(("datasets", name, "pipelines"), f"there is no {unknown!r}; {nearest(unknown, pipelines)}")
        document.raise_problems("the benchmark")
        assert own is not None
        sources = parse_data(section := document.part(("datasets", name)), {})
        section.raise_problems("the benchmark")
        assert sources is not None
        chosen = {own_name(one): pipelines[one].changed(own.set) for one in own.pipelines or pipelines}
        configs = {one: (pipeline, parse_config(pipeline)) for one, pipeline in chosen.items()}
        yield _Job(name, sources, configs, _protocols(plan, own, document))


def _protocols(plan: _Plan, own: _Dataset, document: Document) -> dict[str, Protocol]:
    """By the name of their split."""
    ways = {"split", "splits", "test"}
    holder = own if own.model_fields_set & ways else plan
    if len(holder.model_fields_set & ways) > 1:
        raise ShortlistError("give one of `split`, `splits` and `test`")
    terms = {name: getattr(part, name) for part in (plan, own) for name in part.model_fields_set - ways}
    terms = {name: value for name, value in terms.items() if name in Protocol.model_fields}
    if holder.test is not None:
        return {"test": Protocol.of(terms | {"test": given_tables(document.base, test=holder.test)["test"]})}
    splits: Sequence[Split | None] = holder.splits or [holder.split]
    return {split.label if split else "default split": Protocol.of(terms | {"split": split}) for split in splits}
