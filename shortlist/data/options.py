"""The base of everything that a config describes, and the kinds of value that its options take."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationInfo, WithJsonSchema

from shortlist.data.ids import Id, canonical, each
from shortlist.data.times import moment
from shortlist.errors import ShortlistError

_DURATION = r"\s*(\d+(?:\.\d+)?)\s*([smhdw])\s*"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def seconds_of(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if match := re.fullmatch(_DURATION, str(value)):
        return float(match[1]) * _SECONDS[match[2]]
    raise ValueError(f"{value!r} is not a duration; write one like 30m, 12h or 7d")


def _moment(value: object) -> float:
    try:
        return moment(value, "this")
    except ShortlistError as error:
        raise ValueError(str(error).removeprefix("this: ")) from None


def _ids(values: object) -> list[Id]:
    if isinstance(values, str) and "," in values:
        raise ValueError(f"write a list of ids in brackets: [{values}]")
    try:
        ids = [canonical(value) for value in each(values)]
    except ShortlistError as error:
        raise ValueError(str(error)) from None
    if any(str(value).startswith(("$context.", "$user.", "$item")) for value in ids):
        raise ValueError("these are fixed ids; for those of a request write `where: {item: $context.NAME}`")
    if None in ids:
        raise ValueError("an id is blank")
    return [value for value in dict.fromkeys(ids) if value is not None]


def _from_the_config(path: Any, info: ValidationInfo) -> Any:
    if not isinstance(path, str | os.PathLike):
        return path
    is_anchored = os.fspath(path).startswith(("$", "~"))
    return os.fspath(path if is_anchored else (info.context or {}).get("base", Path()) / path)


def one_or_many(one: dict[str, Any]) -> WithJsonSchema:
    """For the schema of a list that a single value may stand for."""
    return WithJsonSchema({"anyOf": [{"type": "array", "items": one}, one]})


Duration = Annotated[
    float,
    Field(gt=0),
    BeforeValidator(seconds_of),
    PlainSerializer(lambda seconds: f"{seconds:f}s"),
    WithJsonSchema({"type": "string", "pattern": f"^{_DURATION}$"}),
]
"""Seconds, written like 30m, 12h or 7d."""
Moment = Annotated[float, BeforeValidator(_moment), WithJsonSchema({"type": ["number", "string"]})]
"""Unix seconds, written as those or in ISO 8601."""
IdList = Annotated[tuple[Id, ...], BeforeValidator(_ids), one_or_many({"type": ["number", "string"]})]
"""Ids in the order given, without repeats. One id stands for a list of one."""
Names = Annotated[list[str], BeforeValidator(each), one_or_many({"type": "string"})]
FilePath = Annotated[str, BeforeValidator(_from_the_config)]
"""It starts from the config's folder. `reconfigure` reads the file of an option called `path` again."""
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
