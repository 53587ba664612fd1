"""The pipelines of an evaluation, with their tables opened."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from shortlist import workers
from shortlist.data.cells import is_list
from shortlist.data.data import Data
from shortlist.data.files import files_at, fingerprint
from shortlist.data.loading import Tables, open_tables
from shortlist.data.tables import Bound
from shortlist.engine.config import parse_config
from shortlist.engine.document import Document
from shortlist.engine.fitting import check_against, fit_stages
from shortlist.engine.model import Model
from shortlist.engine.sources import Origin, parse_data
from shortlist.engine.steps import Config
from shortlist.engine.writing import without_frames
from shortlist.errors import ShortlistError, nearest
from shortlist.workers import Mapper

BASELINE = "popularity"


@dataclass(frozen=True, eq=False)
class Opened:
    tables: Tables

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {section: checksum(table) for section, table in self.tables.items()}

    @cached_property
    def identity(self) -> str:
        """All that the data depends on."""
        readings = {"path", "frame", "url", "query", "join", "inherited"}
        options = [table.options.model_dump(mode="json", exclude=readings) for table in self.tables.values()]
        return digest([self.checksums, options])


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    document: Document
    config: Config
    opened: Opened

    @staticmethod
    def of(name: str, document: Document, given: Mapping[str, Any], first: "Entrant | None" = None) -> "Entrant":
        """A config that has no `data` of its own, or the same as the first, shares the first's."""
        shares = first and ("data" not in document.content or _same_section(document, first.document))
        sources = None if shares else parse_data(document, given)
        config = parse_config(document)
        if first and not sources:
            return Entrant(name, document, config, first.opened)
        assert sources is not None
        opened = Opened(open_tables(sources, document.base))
        if first and not _same_events(opened.tables["events"], first.opened.tables["events"]):
            raise ShortlistError(
                f"{name} reads other events than {first.name}, so they cannot be held out alike; `liked`, `weights` "
                "and the minimum counts may differ, but not the rows"
            )
        return Entrant(name, document, config, opened)

    def check_scene(self, scene: str | None) -> None:
        if scene not in self.config.scenes:
            raise ShortlistError(
                f"{self.name} has no scene {scene!r}; {nearest(scene, filter(None, self.config.scenes))}"
            )

    def baseline(self, scene: str | None) -> "Entrant":
        """Best sellers, behind the same filters."""
        plain = parse_config(Document({"recall": [{"type": "popular"}]}))
        filtered = replace(plain.scenes[None], filter=self.config.scenes[scene].filter)
        filters = [step.stage.model_dump(mode="json", by_alias=True) for step in filtered.filter]
        content = plain.content | {key: self.config.content[key] for key in ("defaults", "depth", "seed")}
        content["filter"] = filters
        config = replace(self.config, scenes={None: filtered, scene: filtered}, content=content)
        return replace(self, name=BASELINE, config=config)

    def fit(self, data: Data, earlier: Model | None = None) -> Model:
        check_against(self.document, self.config, data)
        return fit_stages(self.config, data, Origin(None, []), earlier)

    @property
    def identity(self) -> str:
        """All that its lists depend on, with the content of the files that its stages name."""
        contents = [hashlib.sha256(file.read_bytes()).hexdigest() for file in self._stage_files]
        return digest([self.config.content, self.opened.identity, contents])

    @property
    def files(self) -> list[str]:
        """The fingerprints of all that it reads."""
        own = map(fingerprint, filter(None, [self.document.file, *self._stage_files]))
        return [*own, *(file for table in self.opened.tables.values() for file in table.files)]

    @property
    def _stage_files(self) -> list[Path]:
        paths = [getattr(step.stage, "path", None) for step, _ in self.config.steps()]
        return [file.path for path in paths if path for file in files_at(path, Path()) if file.path.is_file()]


@contextmanager
def one_by_one(work: Callable[[Entrant], Any], usual: Opened) -> Iterator[Mapper[Entrant, Any]]:
    """Gives what maps `work` over entrants, here or on the cluster. For one that cannot run, the outcome is the error.

    The `usual` tables go to each worker once, and not with each entrant.
    """

    def light(entrant: Entrant) -> tuple[str, Document, Config, Opened | None]:
        document = replace(entrant.document, content=without_frames(entrant.document.content))
        return entrant.name, document, entrant.config, None if entrant.opened is usual else entrant.opened

    def attempt(task: tuple[str, Document, Config, Opened | None]) -> Any:
        try:
            return work(Entrant(*task[:3], task[3] or usual))
        except ShortlistError as error:
            return error

    with workers.current().in_turn(attempt) as run:
        yield lambda entrants: run(map(light, entrants))


def named(configs: Any) -> dict[str, Any]:
    """One config, a list of them, or a mapping of names to them."""
    is_config = isinstance(configs, Mapping) and configs.keys() & {"recall", "data"}
    if isinstance(configs, Mapping) and not is_config:
        pairs = [(str(name), config) for name, config in configs.items()]
    else:
        listed = list(configs) if isinstance(configs, list | tuple) else [configs]
        stems = [Path(config).stem if isinstance(config, str | os.PathLike) else "pipeline" for config in listed]
        names = [f"{stem} {at}" if stems.count(stem) > 1 else stem for at, stem in enumerate(stems, 1)]
        pairs = list(zip(names, listed, strict=True))
    if not pairs:
        raise ShortlistError("give at least one config")
    return {own_name(name): config for name, config in pairs}


def own_name(name: str) -> str:
    return f"{name} (given)" if name == BASELINE else name


def checksum(table: Bound) -> str:
    """Of the values that were read, wherever they came from."""
    summary = hashlib.sha256()
    for name, column in sorted((table.roles | table.attributes).items()):
        values = column.values.to_pandas()
        values = (
            values.map(lambda parts: str(list(parts)), na_action="ignore") if is_list(column.values.type) else values
        )
        summary.update(name.encode() + pd.util.hash_pandas_object(values, index=False).to_numpy().tobytes())
    return summary.hexdigest()


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _same_section(one: Document, other: Document) -> bool:
    sections = [document.content.get("data") for document in (one, other)]
    written = [json.dumps(section, sort_keys=True, default=_path_or_identity) for section in sections]
    return written[0] == written[1] and one.base.resolve() == other.base.resolve()


def _path_or_identity(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else id(value)


def _same_events(one: Bound, other: Bound) -> bool:
    shared = {"user", "item", "time"} & one.roles.keys() & other.roles.keys()
    return one is other or all(one.roles[role].values.equals(other.roles[role].values) for role in shared)
