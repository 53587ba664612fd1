"""`shortlist serve` as a real process, on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx

from tests.postgres import free_port


def eventually(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


class Server:
    def __init__(self, folder, target, *arguments, env=None):
        port = free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", folder / f"server-{port}.log"
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        command = [sys.executable, "-m", "shortlist", "serve", target, "--port", str(port), *arguments]
        with self.log.open("w") as log:
            options = {"cwd": folder, "env": os.environ | {"TMPDIR": str(folder)} | (env or {})}
            self.process = subprocess.Popen(command, stderr=log, start_new_session=True, **options)

    def __enter__(self):
        try:
            eventually(self._answers, 240)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def items(self, **query):
        response = self.client.get("/v1/recommend", params=query)
        assert response.status_code == 200, response.text
        return [row["item"] for row in response.json()["items"]]

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").is_success
