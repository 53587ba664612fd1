import io
import json
import os
import shutil
import subprocess

import pandas as pd
import pytest

import shortlist
from tests.conftest import lacking
from tests.evaluation.logs import BLEND, EVENTS, ITEMS

NAME = "=<img src=x onerror=document.title=1>$\\frac$\x1b[2J商品"


@pytest.fixture(scope="module")
def report():
    config = BLEND | {"mix": [{"type": "diversify", "by": "brand"}]}
    return shortlist.evaluate({NAME: config, "_other": BLEND}, events=EVENTS, items=ITEMS)


def test_every_form_has_the_figures(report):
    ndcg = report.metrics["ndcg@10"]
    assert json.loads(report.to_json())["pipelines"][NAME]["metrics"]["ndcg@10"] == ndcg
    assert pd.read_csv(io.StringIO(report.to_csv())).iloc[0, :2].tolist() == ["'" + NAME, pytest.approx(ndcg)]
    for text in str(report), report._repr_html_():
        assert f"{ndcg:.4f}" in text
        assert "Held out: the latest 20% of the events" in text
        assert "popularity" in text
    assert "\x1b" not in str(report)


def test_a_browser_draws_the_page_from_its_file_alone(report, tmp_path):
    if not (chromium := shutil.which("chromium")):
        lacking("Chromium is not installed")
    probe = "document.title = [...document.images].map(image => image.naturalWidth > 0)"
    (tmp_path / "report.html").write_text(f"{report.to_html()}<script>onload = () => {probe}</script>", "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [chromium, *flags, "--dump-dom", (tmp_path / "report.html").as_uri()]
    page = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert "<title>true,true,true,true</title>" in page
    assert "&lt;img src=x" in page
