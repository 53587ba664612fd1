"""What a server is started with. Its workers get the same from the environment."""

import ipaddress
import os
from pathlib import Path

from pydantic import BaseModel

from shortlist.errors import ShortlistError

VARIABLE = "SHORTLIST_SERVER"
METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where several workers keep their metrics. It is read when prometheus_client is imported."""
_KEYS = {"read": "SHORTLIST_READ_KEYS", "write": "SHORTLIST_WRITE_KEYS"}
_SHORTEST_KEY = 16


class Settings(BaseModel, frozen=True):
    model: Path
    store: str
    config: Path | None = None
    """Its stages take the place of the model's."""
    overrides: dict[str, str] = {}
    allow: list[str] | None = []
    """None is any plugin."""


def api_keys() -> dict[str, list[bytes]]:
    """For "read" and for "write". If there are none at all, none is asked for."""
    keys = {use: os.fsencode(os.environ.get(name, "")).replace(b",", b" ").split() for use, name in _KEYS.items()}
    for use in (use for use in keys if any(len(key) < _SHORTEST_KEY for key in keys[use])):
        raise ShortlistError(f"{_KEYS[use]}: a key has at least {_SHORTEST_KEY} characters; try `openssl rand -hex 16`")
    if {*keys["read"]} & {*keys["write"]}:
        raise ShortlistError(f"{' and '.join(_KEYS.values())} have a key in common; give each its own")
    return keys


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_address(host: str) -> None:
    if not any(api_keys().values()) and not is_loopback(host):
        raise ShortlistError(f"others can reach {host}, so set API keys in {' and '.join(_KEYS.values())}")
