"""From a config to a model, fitting only what an earlier model does not have."""

import json
import logging
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from shortlist.data.conditions import Reference
from shortlist.data.data import Coverage, Data
from shortlist.engine.config import parse_config
from shortlist.engine.document import Document
from shortlist.engine.model import Model
from shortlist.engine.replaying import before_ranking, replay
from shortlist.engine.sources import Origin, names_other_files, parse_data
from shortlist.engine.state import encode, freeze, state_type
from shortlist.engine.steps import Config, Scene, Step
from shortlist.engine.switches import switch_problems
from shortlist.engine.validation import report_problems
from shortlist.errors import ShortlistError
from shortlist.stages import Filter, Ranker, Rule, Upstream


def fit_model(
    document: Document, tables: Mapping[str, Any], earlier: Model | None = None, reread: bool = True, store: Any = None
) -> Model:
    """Unless they are to be `reread`, the files that unchanged stages name are not needed."""
    model = fit_stages(*prepare(document, tables, earlier, store), earlier, reread)
    for line in model.verdicts:
        if line not in model.review:
            logging.getLogger("shortlist").info("%s", line)
    for finding in model.review:
        logging.getLogger("shortlist").warning("%s", finding)
    return model


def fit_stages(config: Config, data: Data, origin: Origin, earlier: Model | None = None, reread: bool = False) -> Model:
    known, stale = dict[Any, Any](), dict[Any, Any]()
    if earlier and data.events is earlier.data.events:
        for step, scene in earlier.config.steps():
            kept = stale if reread and getattr(step.stage, "path", None) else known
            kept[_key(step, scene, earlier.config)] = earlier.states[step.address]
    states, review, changed, lesson = {}, [], set[Step[Any]](), cache(data.without_bots)
    for step, scene in config.steps():
        learns_anew = isinstance(step.stage, Ranker) and step.stage.learns and changed & {*scene.before_ranking}
        if (key := _key(step, scene, config)) not in known or learns_anew:
            refit = partial(fit_stages, before_ranking(config, scene), origin=origin)
            known[key] = fit_step(
                step,
                replace(scene.upstream, replay=partial(replay, refit)),
                data if isinstance(step.stage, Filter | Rule) else lesson(),
            )
            if (
                key in stale
                and step in scene.before_ranking
                and _differ(stale[key], known[key], state_type(step.stage))
            ):
                changed.add(step)
        states[step.address] = known[key]
        review += review_step(step, scene, known[key], data)
    return Model(config, data, states, origin, review)


def prepare(
    document: Document, tables: Mapping[str, Any], earlier: Model | None, store: Any = None
) -> tuple[Config, Data, Origin]:
    """Validate a config, read its data unless an earlier model has it, and check the one against the other."""
    origin, sources = Origin.of(document, tables), None
    same_section = earlier and origin.section is not None and origin.section == earlier.origin.section
    same_section = same_section and earlier and not names_other_files(document, earlier.origin, earlier.data.files)
    if earlier and not tables and (same_section or "data" not in document.content):
        origin = earlier.origin
    elif earlier and (lost := [name for name in earlier.origin.replaced if name not in tables]):
        raise ShortlistError(f"the data has to be read again, so pass `{lost[0]}=` as the first fit did")
    else:
        sources = parse_data(document, tables)
    config = parse_config(document)
    if sources:
        from shortlist.data.loading import load_data  # serving needs none of the readers

        data = load_data(sources, document.base, config.seed, store)
        if earlier and not _differ(_essence(data), _essence(earlier.data), Data):
            data = replace(earlier.data, coverage=data.coverage)
    else:
        assert earlier is not None
        data = earlier.data if config.seed == earlier.data.seed else earlier.data.reseeded(config.seed)
    check_against(document, config, data)
    return config, data, origin


def check_against(document: Document, config: Config, data: Data) -> None:
    for location, step in {step.location: step for step, _ in config.steps()}.items():
        report_problems(document, location, step.stage.check(data))
        report_problems(document, location, switch_problems(step.stage.when, data) if step.stage.when else ())
    for name in config.defaults:
        try:
            data.kind_of(Reference.parse(name))
        except ShortlistError as error:
            document.report(("defaults", name), str(error))
    document.raise_problems()


def fit_step(step: Step[Any], upstream: Upstream, data: Data) -> Any:
    try:
        return freeze(step.stage.fit(data, upstream) if isinstance(step.stage, Ranker) else step.stage.fit(data))
    except ShortlistError as error:
        raise error.at(step.address) from error


def review_step(step: Step[Any], scene: Scene, state: Any, data: Data) -> list[str]:
    findings = list(step.stage.review(state, data))
    if isinstance(step.stage, Ranker):
        findings += step.stage.review_names(scene.upstream)
    return [f"{step.address}{option and '.'}{option}: {finding}" for option, finding in findings]


def _key(step: Step[Any], scene: Scene, config: Config) -> tuple[type, str]:
    """All that a state depends on, apart from the data."""
    causes: list[Any] = [step.stage.model_dump(mode="json", exclude=set(step.stage.serving_options))]
    if isinstance(step.stage, Ranker):
        causes.append(repr(scene.upstream))
    if isinstance(step.stage, Ranker) and step.stage.learns:
        before = [other.stage.model_dump(mode="json") for other in scene.before_ranking]
        switched = any(other.stage.when for other in scene.before_ranking)
        causes += [config.depth, before, switched and config.content["defaults"]]
    return type(step.stage), json.dumps(causes)


def _essence(data: Data) -> Data:
    """Without what only says where it was read from."""
    return replace(data, report=[], files=[], coverage=Coverage())


def _differ(one: Any, other: Any, hint: Any) -> bool:
    def checksum(array: Any) -> str:
        if isinstance(array, np.ndarray):
            return f"{array.dtype} {zlib.crc32(np.ascontiguousarray(array).data)}"
        return f"{array.type} {zlib.crc32(repr(array.to_pylist()).encode())}"

    return json.dumps(encode(one, hint, checksum)) != json.dumps(encode(other, hint, checksum))
