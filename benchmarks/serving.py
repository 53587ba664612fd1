"""One worker under wrk, beside an empty FastAPI route. The whole pipeline on ml-1m, with a SQLite store."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
from fastapi import FastAPI

import shortlist
from benchmarks.suites import WHOLE_PIPELINE

EMPTY, SERVED, OTHER = (f"http://127.0.0.1:{port}" for port in (8761, 8762, 8763))
_ANY_USER = 'request = function() return wrk.format("GET", "/v1/recommend?user=" .. math.random(6040)) end'
_BATCH, _EVENTS = 1000, 1_000_000

empty = FastAPI()


@empty.get("/v1/recommend")
async def nothing() -> None:
    pass


@contextmanager
def running(url: str, *words: str) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-m", *words, "--port", url.rpartition(":")[2]]) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"{url}/v1/recommend")
                    break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def wrk(url: str, script: Path) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    text = subprocess.check_output(["wrk", "-t1", "-c16", "-d4s", "--latency", "-s", script, url], text=True)
    assert "Non-2xx" not in text and "errors" not in text, text
    (number, unit), (rate,) = re.findall(r"99%\s+([\d.]+)(\w+)", text)[0], re.findall(r"Requests/sec:\s+([\d.]+)", text)
    return float(rate), float(number) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]


def rates(script: Path) -> tuple[float, float, float]:
    """The medians of three turns: the empty route's rate, ours, and our 99th percentile."""
    return tuple(np.median([(wrk(EMPTY, script)[0], *wrk(SERVED, script)) for _ in range(3)], axis=0))


def recording_rate(items: list[int]) -> float:
    random = np.random.default_rng(0)
    pairs = zip(random.integers(1, 6041, _EVENTS).tolist(), random.choice(items, _EVENTS).tolist(), strict=True)
    events = [{"user": user, "item": item, "id": f"e{at}"} for at, (user, item) in enumerate(pairs)]
    bodies = [json.dumps(events[start : start + _BATCH]) for start in range(0, _EVENTS, _BATCH)]
    with httpx.Client(headers={"content-type": "application/json"}) as client:
        began = time.perf_counter()
        for body in bodies:
            client.post(f"{SERVED}/v1/events", content=body).raise_for_status()
    return _EVENTS / (time.perf_counter() - began)


def lags() -> Iterator[float]:
    """The seconds until another process has an event."""
    with httpx.Client() as client:
        for number in range(30):
            client.post(f"{SERVED}/v1/events", json=[{"user": f"u{number}", "item": 1}]).raise_for_status()
            began = time.perf_counter()
            while client.get(f"{OTHER}/v1/recommend?user=u{number}").json()["notes"]:
                time.sleep(0.002)
            yield time.perf_counter() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        engine, model, script = (
            shortlist.fit(WHOLE_PIPELINE, overrides={"data.dataset": "ml-1m"}),
            f"{folder}/model",
            Path(folder, "any.lua"),
        )
        engine.save(model)
        script.write_text(_ANY_USER)
        quiet = "--log-level", "warning", "--no-access-log", "--no-proxy-headers", "--no-server-header"
        with (
            running(EMPTY, "uvicorn", "benchmarks.serving:empty", *quiet),
            running(SERVED, "shortlist", "serve", model),
        ):
            before = rates(script)
            with running(OTHER, "shortlist", "serve", model):
                lag = max(lags())
            recorded, after = recording_rate(engine.items), rates(script)
    print("| Measure | Shortlist | Target |\n|---|--:|--:|")
    print(f"| Lists a second (empty route: {before[0]:,.0f}) | {before[1]:,.0f}, {before[1] / before[0]:.0%} | 25% |")
    print(f"| 99th percentile at 16 connections | {before[2]:.1f} ms | 10 ms |")
    print(f"| Events a second, with ids, in batches of {_BATCH:,} | {recorded:,.0f} | 20,000 |")
    print(f"| A list's time after {_EVENTS:,} recorded events | {before[1] / after[1]:.2f}× | 2× |")
    print(f"| The longest of 30 waits until another process has an event | {lag:.2f} s | 0.5 s |")
