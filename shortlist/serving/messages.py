"""What requests and answers hold. The arguments are Python's, with limits that keep one caller from stalling others."""

from typing import Annotated, Any, Literal, Required

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    WithJsonSchema,
    with_config,
)
from typing_extensions import TypedDict

Id = StrictInt | StrictStr | StrictFloat
Checked = Annotated[Any, WithJsonSchema({"type": ["number", "string", "null"]})]
"""The engine checks it, and a union would double the cost of an event."""
Value = StrictBool | Id | None
Ids = Annotated[list[Id], Field(max_length=10_000)] | Id
Length = Annotated[int, Field(ge=1, le=1000)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


@with_config(ConfigDict(extra="allow", allow_inf_nan=False))
class SessionEvent(TypedDict, total=False):
    """Further keys are those that the pipeline's `liked` reads."""

    item: Required[Checked]
    time: Checked
    rating: float | None
    weight: float | None
    event: Checked


@with_config(ConfigDict(extra="allow", allow_inf_nan=False))
class Event(SessionEvent, total=False):
    user: Required[Checked]
    basket: Checked
    id: Checked


@with_config(ConfigDict(extra="allow", allow_inf_nan=False))
class Item(TypedDict):
    """Further keys are attributes."""

    item: Id


class _Asking(Message):
    user: Id | None = None
    history: Annotated[list[Id | SessionEvent], Field(max_length=10_000)] | None = None
    item: Ids | None = None
    context: Annotated[dict[str, Value | Annotated[list[Value], Field(max_length=1000)]], Field(max_length=100)] = {}
    exclude: Ids | None = None
    only: Ids | None = None
    now: Id | None = None


class Recommend(_Asking):
    n: Length = 10
    scene: str | None = None
    offset: int = Field(0, ge=0, le=10_000)


class Page(_Asking):
    scenes: list[str] = Field(min_length=1, max_length=20)
    n: Length | dict[str, Length] = 10


class Explain(Recommend):
    n: int = Field(10, ge=1, le=100)
    why: list[Id] = Field([], max_length=100, description="The default is the items of the list.")


class Preview(Explain):
    weights: dict[str, Annotated[float, Field(ge=-1e6, le=1e6)]] | None = None
    off: list[str] = Field([], max_length=1000, description="The addresses of stages.")


class Listed(Message):
    item: Id
    score: float | None
    title: str | None
    sources: list[str]


class Recommendations(Message):
    items: list[Listed]
    notes: list[str]


class Explanation(Recommendations):
    stages: list[dict[str, Any]]
    why: list[dict[str, Any]]


class Recorded(Message):
    recorded: int = Field(description="Without the events whose `id` was known.")


class Health(Message):
    status: Literal["ok", "degraded"]
    version: str = Field(description="It changes with each model or config that is picked up.")
    store: Literal["ok", "unavailable"]
    files: Literal["ok", "broken"]


class Refusal(Message):
    error: str
