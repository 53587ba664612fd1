"""From a plain function and its annotations to a route and its entry in the OpenAPI document.

pydantic reads each message straight from its bytes. FastAPI's own way would take as long as a list does.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, get_type_hints

from fastapi import FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from shortlist.errors import ShortlistError, StoreUnavailable, nearest
from shortlist.serving.messages import Refusal
from shortlist.serving.metrics import Metrics

Handler = TypeVar("Handler", bound=Callable[..., Any])

MAX_BODY = 4_000_000
_LISTS = "history", "item", "exclude", "only"
_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_MORE_HEADERS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}


class Routes:
    def __init__(self, app: FastAPI, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._schemas: dict[str, Any] = {}
        self._paths: dict[str, Any] = {}

    def add(
        self, method: str, path: str, answer: Any = None, *, quick: bool = False, listed: bool = True
    ) -> Callable[[Handler], Handler]:
        """The handler's `message` is the body, or else the query. One that is not `quick` runs on a thread."""

        def register(handler: Handler) -> Handler:
            kind = get_type_hints(handler, include_extras=True).get("message")
            reader, has_body = kind and TypeAdapter(kind), method in ("POST", "PUT")

            async def respond(request: Request) -> Response:
                arguments = dict(request.path_params)
                if reader and has_body:
                    arguments["message"] = reader.validate_json(await _body(request))
                elif reader:
                    arguments["message"] = reader.validate_python(_query(request))
                outcome = handler(**arguments) if quick else await run_in_threadpool(handler, **arguments)
                return Response(status_code=204) if outcome is None else _json(200, outcome)

            address = path.replace(":path", "")
            endpoint = self._endpoint(f"{method} {address}", respond, list(getattr(kind, "model_fields", ())))
            self._app.router.add_route(path, endpoint, [method], include_in_schema=False)
            if listed:
                about = {"operationId": f"{method.lower()}_{handler.__name__}", "description": handler.__doc__}
                self._paths.setdefault(address, {})[method.lower()] = about | self._described(
                    path, kind, has_body, answer
                )
            return handler

        return register

    def document(self) -> dict[str, Any]:
        whole = get_openapi(title=self._app.title, version=self._app.version, routes=self._app.routes)
        parts = {"schemas": self._schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
        return whole | {"paths": whole["paths"] | self._paths, "components": parts, "security": [{}, {"key": []}]}

    def _endpoint(self, name: str, respond: Callable[[Request], Awaitable[Response]], keys: list[str]) -> Any:
        async def endpoint(request: Request) -> Response:
            began = time.perf_counter()
            try:
                response = await respond(request)
            except ValidationError as error:
                response = refusal(422, _problem(error, keys))
            except ShortlistError as error:
                response = refusal(503 if isinstance(error, StoreUnavailable) else 422, str(error))
            except HTTPException as error:
                response = refusal(error.status_code, error.detail)
            except Exception:
                self._metrics.observe(name, 500, time.perf_counter() - began)
                raise
            self._metrics.observe(name, response.status_code, time.perf_counter() - began)
            return response

        return endpoint

    def _described(self, path: str, kind: Any, has_body: bool, answer: Any) -> dict[str, Any]:
        responses = {"4XX": self._content(Refusal, "Refused"), "503": self._content(Refusal, "The store is down")}
        described: dict[str, Any] = {
            "responses": responses
            | ({"200": self._content(answer, "Done")} if answer else {"204": {"description": "Done"}})
        }
        if has_body:
            return described | {"requestBody": self._content(kind, "JSON") | {"required": True}}
        text = {"type": "string"}
        if "{" in path:
            name = path.partition("{")[2].partition(":")[0]
            return described | {"parameters": [{"name": name, "in": "path", "required": True, "schema": text}]}
        parameters = [
            {"name": name, "in": "query", "schema": {"type": "array", "items": text} if name in _LISTS else own}
            for name, schema in (kind.model_json_schema()["properties"] if kind else {}).items()
            if name != "context" and (own := schema if schema.get("type") == "integer" else text)
        ]
        return described | {"parameters": parameters}

    def _content(self, kind: Any, description: str) -> dict[str, Any]:
        schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
        self._schemas |= schema.pop("$defs", {})
        return {"description": description, "content": {"application/json": {"schema": schema}}}


def refusal(status: int, reason: str) -> Response:
    return _json(status, {"error": reason[:2000]}, _MORE_HEADERS.get(status))


def _json(status: int, content: Any, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, _HEADERS | (headers or {}), "application/json")


async def _body(request: Request) -> bytes:
    """A browser asks for leave before it sends JSON to another site, and never gets it."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Content-Type: send application/json")
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > MAX_BODY or int(request.headers.get("content-length", 0)) > MAX_BODY:
                raise HTTPException(413, f"a body has at most {MAX_BODY:,} bytes; send less at a time")
            chunks.append(chunk)
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut off") from None
    return b"".join(chunks).removeprefix(b"\xef\xbb\xbf")


def _query(request: Request) -> dict[str, Any]:
    """As on the command line, commas part ids, and | the values of a context."""
    found: dict[str, Any] = {}
    facts: dict[str, list[str]] = {}
    for name, text in request.query_params.multi_items():
        if name.startswith("context."):
            facts.setdefault(name.partition(".")[2], []).extend(text.split("|"))
        elif name in _LISTS:
            found.setdefault(name, []).extend(filter(None, text.split(",")))
        elif name in found or name == "context":
            raise ShortlistError(f"{name}: " + ("give it once" if name in found else "write context.NAME=VALUE"))
        else:
            found[name] = text
    context = {key: values if len(values) > 1 else values[0] for key, values in facts.items()}
    return found | {"context": context} if context else found


def _problem(error: ValidationError, keys: list[str]) -> str:
    """The first, after its field. A union adds the names of its members to a location, which mean nothing outside."""
    problems = error.errors(include_url=False, include_input=False)
    first = next((one for one in problems if not one["type"].endswith("_type")), problems[0])
    is_member = ("int", "str", "float", "bool", "SessionEvent", "constrained-int").__contains__
    words = [word for word in first["loc"] if not is_member(word) and "[" not in str(word)]
    place = "".join(f"[{word}]" if isinstance(word, int) else f".{word}" for word in words).lstrip(".") or "body"
    if first["type"] == "extra_forbidden":
        return f"{place}: there is no such field; {nearest(words[-1], keys)}"
    is_union = (
        sum(one["loc"][:-1] == first["loc"][:-1] and is_member(one["loc"][-1:] and one["loc"][-1]) for one in problems)
        > 1
    )
    return f"{place}: {'give a number or text' if is_union and first['type'].endswith('_type') else first['msg']}"
