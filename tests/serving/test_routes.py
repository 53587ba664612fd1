import json
import subprocess
import sys

import pytest
import yaml

import shortlist
from tests.samples import EVERY_STAGE
from tests.serving.servers import Server

NOW = "2030-01-01"
CONFIG = EVERY_STAGE | {
    "scenes": {"cart": {"recall": ["apriori", "popular"]}, "fresh": {"recall": ["new_items"]}},
    "filter": [*EVERY_STAGE["filter"], {"type": "require", "where": {"stock": {"gt": 0}}}],
}


@pytest.fixture(scope="module")
def engine():
    return shortlist.fit(CONFIG)


@pytest.fixture(scope="module")
def server(engine, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("routes") / "shop").mkdir()
    (folder / "pipeline.yaml").write_text(yaml.safe_dump(CONFIG))
    with Server(folder, "pipeline.yaml") as running:
        yield running


@pytest.mark.parametrize(
    ("query", "arguments"),
    [
        ("user=1&n=5&offset=2", {"user": 1, "n": 5, "offset": 2}),
        ("history=101,150&history=0&exclude=139", {"history": ["101", "150", "0"], "exclude": ["139"]}),
        ("item=101&scene=cart&context.country=DE", {"item": 101, "scene": "cart", "context": {"country": "DE"}}),
        ("only=&user=nobody", {"only": [], "user": "nobody"}),
    ],
)
def test_both_methods_give_pythons_answer(server, engine, query, arguments):
    expected = engine.recommend(now=NOW, **arguments).to_dict()
    assert server.client.get(f"/v1/recommend?{query}&now={NOW}").json() == expected
    assert server.client.post("/v1/recommend", json=arguments | {"now": NOW}).json() == expected


def test_pages_and_explanations_are_pythons(server, engine):
    page = engine.recommend_page(["cart", "fresh"], 1, {"cart": 3}, now=NOW)
    asked = {"scenes": ["cart", "fresh"], "user": 1, "n": {"cart": 3}, "now": NOW}
    assert server.client.post("/v1/page", json=asked).json() == {name: one.to_dict() for name, one in page.items()}
    told = server.client.post("/v1/explain", json={"user": 1, "why": [113], "now": NOW}).json()
    assert told["why"] == json.loads(json.dumps(engine.explain(1, now=NOW).to_dict([113])["why"]))


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("POST /v1/recommend", '{"usr": 1}', 422, "usr: there is no such field; did you mean 'user'?"),
        ("POST /v1/recommend", '{"user": [1]}', 422, "user: give a number or text"),
        ("POST /v1/recommend", '{"history": [{"item": 1, "rating": "x"}]}', 422, "history[0].rating"),
        ("POST /v1/recommend", '{"scene": "crat"}', 422, "did you mean 'cart'?"),
        ("POST /v1/recommend", "[" * 100_000, 422, "body: Invalid JSON"),
        ("POST /v1/recommend", " " * 5_000_000, 413, "at most 4,000,000 bytes"),
        ("GET /v1/recommend?n=1001", None, 422, "n: "),
        ("GET /v1/recommend?user=1&user=2", None, 422, "user: give it once"),
        ("POST /v1/events", '[{"user": 1, "item": 2}, {"item": 2}]', 422, "[1].user"),
        ("PUT /v1/items", '[{"item": 1, "stock": "many"}]', 422, "items[0]: stock: 'many' is not a number"),
        ("GET /v1/events", None, 405, "Not Allowed"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_field(server, route, body, status, message):
    response = server.client.request(*route.split(), content=body, headers={"content-type": "application/json"})
    assert (response.status_code, message in response.json()["error"]) == (status, True), response.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "evil.example"}, 403),
        ({"host": "127.0.0.1.evil.example:80"}, 403),
        ({"origin": "http://evil.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"host": "localhost:80", "origin": "http://localhost:80"}, 200),
        ({"host": "[::1]:80"}, 200),
    ],
    ids=str,
)
def test_a_foreign_page_is_refused(server, headers, status):
    assert server.client.post("/v1/events", json=[], headers=headers).status_code == status


def test_changes_show_in_the_next_list_and_in_the_metrics(server):
    client, (first, second, third, *_) = server.client, server.items(user=7, scene="cart")
    assert client.post("/v1/events", json=[{"user": "a/b", "item": first, "id": 1}] * 2).json() == {"recorded": 1}
    assert client.put("/v1/items", json=[{"item": second, "stock": 0}]).status_code == 204
    assert client.delete(f"/v1/items/{third}").status_code == 204
    asked = {"user": "a/b", "only": [first, second, third]}
    assert server.items(**asked) == []
    assert client.delete("/v1/users/a%2Fb").status_code == 204
    assert server.items(**asked) == [first]
    metrics = client.get("/metrics").text
    assert "shortlist_events_recorded_total 1.0" in metrics
    assert 'shortlist_request_seconds_count{route="DELETE /v1/users/{user}",status="204"} 1.0' in metrics


def test_schemathesis_finds_no_server_error(server, tmp_path):
    checks = "not_a_server_error,response_schema_conformance,status_code_conformance"
    options = ["--checks", checks, "--max-examples", "40", "--seed", "1", "--generation-database", "none"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options]
    run = subprocess.run([*command, "--phases", "coverage,fuzzing"], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "Tested: 10" in run.stdout) == (0, True), run.stdout + run.stderr
    assert server.client.get("/healthz").json()["status"] == "ok"
