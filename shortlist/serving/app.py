"""The routes of the service."""

import gc
import logging
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

import shortlist
from shortlist.serving import messages
from shortlist.serving.console import add_console
from shortlist.serving.guard import Gatekeeper
from shortlist.serving.keeper import Keeper
from shortlist.serving.metrics import Metrics
from shortlist.serving.routes import Routes, refusal
from shortlist.serving.settings import VARIABLE, Settings


def worker() -> FastAPI:
    """What uvicorn calls in each process."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("shortlist").setLevel(logging.INFO)
    # A request lets go of the GIL in each kernel, and would wait 5 ms each time for a thread that is writing.
    sys.setswitchinterval(1e-4)
    app = application(Keeper(Settings.model_validate_json(os.environ[VARIABLE])))
    gc.freeze()  # a full collection of all that was imported would stall requests
    return app


def application(keeper: Keeper) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        keeper.stop()

    async def refuse(_: Request, error: HTTPException) -> Response:
        response = refusal(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    options: dict[str, Any] = {"docs_url": None, "redoc_url": None, "redirect_slashes": False}  # those pages use a CDN
    app = FastAPI(title="Shortlist", version=shortlist.__version__, lifespan=lifespan, **options)
    app.add_middleware(Gatekeeper)
    app.add_exception_handler(HTTPException, refuse)  # type: ignore[arg-type]
    routes = Routes(app, metrics := Metrics())
    _add_lists(routes, keeper, metrics)
    _add_changes(routes, keeper, metrics)
    _add_status(app, routes, keeper, metrics)
    add_console(app, routes, keeper)
    app.openapi = routes.document  # type: ignore[method-assign]
    return app


def _add_lists(routes: Routes, keeper: Keeper, metrics: Metrics) -> None:
    @routes.add("POST", "/v1/recommend", messages.Recommendations, quick=True)
    @routes.add("GET", "/v1/recommend", messages.Recommendations, quick=True)
    def recommend(message: messages.Recommend) -> Any:
        """One list. In a query, commas part ids, and a context is written as `context.NAME=VALUE`."""
        if len(result := keeper.engine.recommend(**vars(message))) < message.n:
            metrics.short_lists.inc()
        return result.to_dict()

    @routes.add("POST", "/v1/page", dict[str, messages.Recommendations], quick=True)
    def page(message: messages.Page) -> Any:
        """A shelf for each scene, with no item twice."""
        return {scene: result.to_dict() for scene, result in keeper.engine.recommend_page(**vars(message)).items()}

    @routes.add("POST", "/v1/explain", messages.Explanation)
    def explain(message: messages.Explain) -> Any:
        """A list, what each stage did, and why items are in it or not."""
        arguments = {name: value for name, value in message if name != "why"}
        return keeper.engine.explain(**arguments).to_dict(message.why)  # type: ignore[arg-type]


def _add_changes(routes: Routes, keeper: Keeper, metrics: Metrics) -> None:
    @routes.add("POST", "/v1/events", messages.Recorded)
    def record(message: list[messages.Event]) -> Any:
        """All or none. They are durable once this answers, and a retry is harmless for those that have an `id`."""
        metrics.events.inc(count := keeper.write(lambda engine: engine.record(message)))
        return {"recorded": count}

    @routes.add("PUT", "/v1/items")
    def upsert_items(message: list[messages.Item]) -> None:
        """All or none. Only the attributes that are named change."""
        keeper.write(lambda engine: engine.upsert_items(message))

    @routes.add("DELETE", "/v1/items/{item:path}")
    def remove_item(item: str) -> None:
        """Take an item out of the catalogue."""
        keeper.write(lambda engine: engine.remove_items(_meant(item, keeper.live.model.data.items.code(item) >= 0)))

    @routes.add("DELETE", "/v1/users/{user:path}")
    def forget(user: str) -> None:
        """Erase a user's stored events, and serve them as a visitor."""
        model = keeper.live.model
        keeper.write(lambda engine: engine.forget(_meant(user, model.knows(user, model.data.users.code(user)))))


def _meant(key: str, is_known: bool) -> str:
    """Deleting what is not there succeeds, and that would hide these slips."""
    if not is_known and (key.endswith("/") or "," in key):
        raise shortlist.ShortlistError(f"{key!r} is unknown; give one id, with no slash after it")
    return key


def _add_status(app: FastAPI, routes: Routes, keeper: Keeper, metrics: Metrics) -> None:
    @routes.add("GET", "/healthz", messages.Health, quick=True)
    def health() -> Any:
        """200 for as long as lists are served. The log has the cause of a fault."""
        store, files = "unavailable" if keeper.live.fault else "ok", "broken" if keeper.fault else "ok"
        return {
            "status": "ok" if store == files else "degraded",
            "version": keeper.version,
            "store": store,
            "files": files,
        }

    @app.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        metrics.faults.labels("store").set(bool(keeper.live.fault))
        metrics.faults.labels("files").set(bool(keeper.fault))
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)
