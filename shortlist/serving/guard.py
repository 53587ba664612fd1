"""Who may ask what. This stands before every route."""

import hmac
import re
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from shortlist.serving.routes import refusal
from shortlist.serving.settings import api_keys, is_loopback

_OPEN = {"/", "/healthz", "/openapi.json", "/console/console.js", "/console/console.css"}
_WRITTEN = "/v1/events", "/v1/items", "/v1/users"


class Gatekeeper:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._keys = app, api_keys()
        self._has_keys = any(self._keys.values())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (objection := self._objection(scope["path"], dict(scope["headers"]))):
            await refusal(*objection)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _objection(self, path: str, headers: dict[bytes, bytes]) -> tuple[int, str] | None:
        host = headers.get(b"host", b"")
        # A foreign page can have its own name resolve to this machine, and would then count as the same origin.
        if not self._has_keys and not _is_local(host):
            return 403, "Host: without API keys, only localhost is served"
        is_foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site") and path != "/"
        if is_foreign or headers.get(b"origin", b"://" + host).partition(b"://")[2] != host:
            return 403, "Origin: other sites' pages may not call this service"
        if not self._has_keys or path in _OPEN:
            return None
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        uses = [use for use, keys in self._keys.items() if any(hmac.compare_digest(given, key) for key in keys)]
        if scheme.lower() != b"bearer" or not uses:
            return 401, "Authorization: give an API key, as `Bearer KEY`"
        needed = "write" if path.startswith(_WRITTEN) else "read"
        return None if needed in uses else (403, f"Authorization: this needs a {needed} key")


@lru_cache(maxsize=16)
def _is_local(host: bytes) -> bool:
    return is_loopback(re.sub(r":\d+$", "", host.decode("latin-1").lower()).strip("[]"))
