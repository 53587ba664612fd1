"""A config, validated: its data, its stages and their names."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError

from shortlist.data.config import MOVIELENS_LISTS, DataConfig
from shortlist.data.options import Options, Seed
from shortlist.engine.document import Document, Location, stage_name
from shortlist.engine.registry import find_stage
from shortlist.errors import ShortlistError, nearest
from shortlist.stages import Filter, Problems, Ranker, Recaller, Rule, Signal, Stage

MAX_LENGTH = 1_000_000
"""Of a list, with its offset."""

Model = TypeVar("Model", bound=BaseModel)
Kind = TypeVar("Kind", bound=Stage)


class _Outline(Options):
    """The top level. The sections are validated one by one, so that a fault in one hides none in another."""

    data: Any = None
    recall: Any = None
    filter: Any = None
    rank: Any = None
    mix: Any = None
    depth: int = Field(100, ge=1, le=MAX_LENGTH)
    seed: Seed = 0


@dataclass(frozen=True)
class Config:
    recall: list[Recaller]
    filter: list[Filter]
    signals: list[Signal]
    rank: Ranker
    mix: list[Rule]
    depth: int
    seed: int

    def stages(self) -> Iterator[tuple[str, Location, Recaller | Filter | Signal | Ranker | Rule]]:
        """Each stage, with its address and its place in the document."""
        sections: dict[Location, list[Any]] = {
            ("recall",): self.recall,
            ("filter",): self.filter,
            ("rank", "signals"): self.signals,
            ("mix",): self.mix,
        }
        for location, stages in sections.items():
            for index, stage in enumerate(stages):
                yield ".".join(map(str, (*location, stage.name))), (*location, index), stage
        yield "rank", ("rank",), self.rank

    def to_dict(self) -> dict[str, Any]:
        """Every option, defaults too, so that a saved model does not change when a default does."""

        def dump(stages: list[Any]) -> list[dict[str, Any]]:
            return [stage.model_dump(mode="json", by_alias=True) for stage in stages]

        return {
            "recall": dump(self.recall),
            "filter": dump(self.filter),
            "rank": {**dump([self.rank])[0], "signals": dump(self.signals)},
            "mix": dump(self.mix),
            "depth": self.depth,
            "seed": self.seed,
        }


def parse_config(document: Document, allowed: Collection[str] | None = None) -> Config:
    """Validate all but `data`, and raise every problem that the document has by then."""
    content = document.content
    outline = validated(document, (), _Outline, content)
    rank = content.get("rank") or {}
    if not isinstance(rank, Mapping):
        document.report(("rank",), "this is one stage, like {type: weighted, weights: {popular: 1}}")
        rank = {}

    def section(location: Location, entries: Any, kind: type[Kind], names: list[str]) -> list[Kind]:
        if not isinstance(entries or [], list):
            document.report(location, "this is a list of stages, each like `- {type: …}`")
            return []
        stages = []
        for index, entry in enumerate(entries or []):
            if (name := stage_name(entry)) and name in names:
                document.report((*location, index), f"two stages are called {name!r}; give one a `name`")
            names.append(name)
            stages.append(_stage(document, (*location, index), entry, kind, allowed))
        return [stage for stage in stages if stage is not None]

    signal_names: list[str] = []
    recall = section(("recall",), content.get("recall"), Recaller, signal_names)  # type: ignore[type-abstract]
    signals = section(("rank", "signals"), rank.get("signals"), Signal, signal_names)  # type: ignore[type-abstract]
    filters = section(("filter",), content.get("filter"), Filter, [])  # type: ignore[type-abstract]
    mix = section(("mix",), content.get("mix"), Rule, [])  # type: ignore[type-abstract]
    if not content.get("recall"):
        document.report(("recall",), "a pipeline needs a recaller, such as `recall: [{type: popular}]`")
    options = {"type": "weighted", **{key: value for key, value in rank.items() if key != "signals"}}
    ranker = _stage(document, ("rank",), options, Ranker, allowed)  # type: ignore[type-abstract]
    if ranker:
        report_problems(document, ("rank",), ranker.check_names([name for name in signal_names if name]))
    document.raise_problems()
    assert outline is not None and ranker is not None
    return Config(recall, filters, signals, ranker, mix, outline.depth, outline.seed)


def parse_data(document: Document, tables: Mapping[str, Any]) -> DataConfig | None:
    """Validate `data`, with these tables in place of its own. Problems are left in the document."""
    section = document.content.get("data") or {}
    if isinstance(section, dict):
        written = {"items": {"lists": MOVIELENS_LISTS}} | section if "dataset" in section else section
        section = section | {name: _replaced(written.get(name), table) for name, table in tables.items()}
        if "events" in tables:
            section.pop("dataset", None)
    return validated(document, ("data",), DataConfig, section)


def report_problems(document: Document, location: Location, problems: Problems) -> None:
    for option, problem in problems:
        document.report((*location, *filter(None, option.split(".", 1))), problem)


def _replaced(written: Any, table: Any) -> Any:
    """A path or a DataFrame keeps the written table's options; those of a file's layout only for a file of its kind."""
    if not isinstance(written, dict) or isinstance(table, dict):
        return table
    options = {key: value for key, value in written.items() if key not in ("path", "frame")} | {"inherited": True}
    is_path = isinstance(table, str | os.PathLike)
    if not is_path or PurePath(table).suffix != PurePath(str(written.get("path"))).suffix:
        options = {key: value for key, value in options.items() if key not in ("separator", "encoding")}
        if isinstance(columns := options.get("columns"), dict) and (is_path or 0 not in getattr(table, "columns", ())):
            options["columns"] = {role: header for role, header in columns.items() if not isinstance(header, int)}
    return options | {"path" if is_path else "frame": table}


def _stage(
    document: Document, location: Location, entry: Any, kind: type[Kind], allowed: Collection[str] | None
) -> Kind | None:
    if not isinstance(entry, Mapping) or not isinstance(entry.get("type"), str):
        if isinstance(entry, Mapping) and isinstance(entry.get("type"), type):
            document.report(location, "a `type` is text: name a class as `module:Class`")
            return None
        example = entry if isinstance(entry, str) else "…"
        document.report(location, f"a stage needs a `type`, as in {{type: {example}}}")
        return None
    try:
        model: Any = find_stage(entry["type"], kind, allowed)
    except ShortlistError as error:
        document.report((*location, "type"), str(error))
        return None
    stage: Kind | None = validated(document, location, model, {**entry, "name": stage_name(entry)})
    return stage


def validated(document: Document, location: Location, model: type[Model], value: Any) -> Model | None:
    try:
        return model.model_validate(value)
    except ValidationError as failure:
        reported = set()
        for error in failure.errors():
            path, owner = _follow(model, error["loc"])
            if path in reported:  # a union has an error for each of its members
                continue
            reported.add(path)
            if error["type"] == "extra_forbidden":
                problem = f"unknown key; {nearest(path[-1], [key for key in owner.model_fields if key not in ('frame', 'inherited')])}"
            elif error["type"] == "missing":
                problem = "this option is required"
            elif error["type"] == "value_error":
                problem = str(error["ctx"]["error"])
            elif error["type"] == "model_type":
                problem = f"should be a mapping of options, not {error['input']!r:.60}"
            else:
                problem = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r:.60}"
                if error["type"] == "literal_error":
                    choices = (
                        get_args(owner.model_fields[str(path[-1])].annotation) if path[-1] in owner.model_fields else ()
                    )
                    hint = nearest(error["input"], [choice for choice in choices if isinstance(choice, str)])
                    problem += f"; {hint}" if hint.endswith("?") else ""
            document.report((*location, *path), problem)
        return None


def _follow(model: type[BaseModel], location: Location) -> tuple[Location, type[BaseModel]]:
    """The keys of a pydantic error's location, without names of unions' members, and the model that has the last."""
    for depth, key in enumerate(location[:-1]):
        annotation = model.model_fields[str(key)].annotation if key in model.model_fields else None
        inner = [
            kind
            for kind in (annotation, *get_args(annotation))
            if isinstance(kind, type) and issubclass(kind, BaseModel)
        ]
        if not inner:
            return location[: depth + 2], model
        model = inner[0]
    return location, model
