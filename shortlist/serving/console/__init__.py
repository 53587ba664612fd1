"""The console's page, and what it asks for. Ids travel as text, since JavaScript would round a long one."""

from importlib.resources import files
from typing import Any

import numpy as np
from fastapi import FastAPI, Response
from pydantic import Field

from shortlist.data.data import Data
from shortlist.engine.engine import explained
from shortlist.engine.explaining import Explanation
from shortlist.engine.model import Model
from shortlist.engine.previewing import previewed, weights_of
from shortlist.engine.steps import Scene, Step
from shortlist.serving.keeper import Keeper
from shortlist.serving.messages import Message, Preview
from shortlist.serving.routes import Routes

_FILES = {
    "/": ("index.html", "text/html"),
    "/console/console.js": ("console.js", "text/javascript"),
    "/console/console.css": ("console.css", "text/css"),
}
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}
_SAMPLE = 50
_HISTORY = 30


class Search(Message):
    text: str = Field(max_length=300)


def add_console(app: FastAPI, routes: Routes, keeper: Keeper) -> None:
    for path, (name, kind) in _FILES.items():
        page = Response(files(__name__).joinpath(name).read_bytes(), headers=_HEADERS, media_type=kind)
        app.router.add_route(path, lambda _, page=page: page, include_in_schema=False)  # type: ignore[misc]

    @routes.add("GET", "/console/outline", listed=False)
    def outline() -> Any:
        data = (model := keeper.live.model).data
        sample = np.unique(np.linspace(0, len(data.users) - 1, min(len(data.users), _SAMPLE)).astype(np.int32))
        users = zip(data.users.ids(sample), sample.tolist(), strict=True)
        return {
            "scenes": [{"name": name, **_outline(scene)} for name, scene in model.config.scenes.items()],
            "users": [str(user) for user, code in users if model.knows(user, code)],
            "counts": {"users": len(data.users), "items": int(data.catalogue.sum()), "events": len(data.events.items)},
            "faults": [fault for fault in (keeper.fault, keeper.live.fault) if fault],
        }

    @routes.add("GET", "/console/items", listed=False)
    def search(message: Search) -> Any:
        """By id and by title. Without any text, the best sellers."""
        data, text = keeper.live.model.data, message.text.strip()
        found = [text] if text else data.items.ids(data.best_sellers[:10])
        found += keeper.engine.find(text)["item"].tolist() if text and "title" in data.item_attributes.columns else []
        return [_card(data, code) for code in dict.fromkeys(data.items.codes(found).tolist()) if code >= 0]

    @routes.add("POST", "/console/preview", listed=False)
    def preview(message: Preview) -> Any:
        """The list that is served and, if anything is changed, the one that would be."""
        model, arguments = keeper.live.model, dict(message)
        user, n, why, weights, off = map(arguments.pop, ("user", "n", "why", "weights", "off"))
        served = explained(model, user, n, arguments)
        answer = {"history": _history(served, model), "served": _told(served, why, model), "preview": None}
        if weights is not None or off:
            changed, steps = previewed(model, message.scene, weights, off)
            answer["preview"] = _told(explained(changed, user, n, arguments, steps), why, model)
        return answer


def _outline(scene: Scene) -> dict[str, Any]:
    def described(step: Step[Any]) -> dict[str, Any]:
        options = step.stage.model_dump(mode="json", exclude_defaults=True, exclude={"type", "name", "path", "columns"})
        return {"address": step.address, "name": step.name, "type": step.stage.type, "options": options}

    sections = {section: list(map(described, getattr(scene, section))) for section in ("recall", "filter", "mix")}
    return sections | {"ranker": scene.rank.stage.type, "weights": weights_of(scene)}


def _card(data: Data, code: int) -> dict[str, Any]:
    codes, table = np.array([code], np.int32), data.item_attributes
    attributes = {name: table.values(name, codes)[0] for name in table.columns}
    return {"item": str(data.items.ids(codes)[0]), "title": attributes.pop("title", None), "attributes": attributes}


def _history(explanation: Explanation, model: Model) -> dict[str, Any]:
    """The latest events first."""
    events, data = explanation.history, model.data
    kinds = [*data.interest.kinds.array.tolist(), None]
    columns = [events.items, *map(events.filled, ("times", "ratings", "kinds"))]  # type: ignore[arg-type]
    rows = zip(*(column[::-1][:_HISTORY].tolist() for column in columns), strict=True)
    latest = [
        _card(data, item) | {"time": time, "rating": rating, "event": kinds[kind]} for item, time, rating, kind in rows
    ]
    return {"count": len(events.items), "events": latest}


def _told(explanation: Explanation, asked: list[Any], model: Model) -> dict[str, Any]:
    told, items = explanation.to_dict([*explanation.result.items, *asked]), model.data.items
    whys = [why | {"item": str(why["item"]), "because": _cards(why["because"], model.data)} for why in told.pop("why")]
    rows = [
        row | _card(model.data, items.code(row["item"])) | {"why": why}
        for row, why in zip(told["items"], whys, strict=False)
    ]
    return told | {"items": rows, "asked": whys[len(rows) :]}


def _cards(because: dict[str, list[Any]], data: Data) -> dict[str, Any]:
    return {name: [_card(data, code) for code in data.items.codes(ids).tolist()] for name, ids in because.items()}
