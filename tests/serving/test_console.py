"""The console in Chromium, against a real service that asks for keys."""

import shutil

import pytest
import yaml

from tests.conftest import ROOT, lacking
from tests.serving.servers import Server, eventually

KEYS = {"SHORTLIST_READ_KEYS": "r" * 32, "SHORTLIST_WRITE_KEYS": "w" * 32}
READ, WRITE = KEYS.values()
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = '<img src=x onerror="alert(1)"><b>Tent</b> &amp; <script>alert(2)</script>'
LONG_ID = str(2**53 + 1)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        lacking("no chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--no-first-run"])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    config = yaml.safe_load((ROOT / "configs/shop.yaml").read_text())
    config["scenes"]["budget"] = {"filter": [{"type": "require", "where": {"price": {"lte": "$context.budget"}}}]}
    small = {"type": "learned", "trees": 3, "requests": 300}
    config["scenes"]["learned"] = {"recall": ["best_sellers", "arrivals"], "rank": small}
    (folder := tmp_path_factory.mktemp("console")).joinpath("shop.yaml").write_text(yaml.safe_dump(config))
    with Server(folder, "shop.yaml", env=KEYS) as running:
        running.client.headers["authorization"] = f"Bearer {READ}"
        yield running


@pytest.fixture
def locked(browser, server):
    """No test may raise an error in the page, open an alert or ask another origin. Refusals are no such errors."""
    page, errors, urls = browser.new_page(viewport={"width": 1366, "height": 768}), [], []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: errors.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.url)
    yield page
    page.close()
    assert not [error for error in errors if not any(f"status of {code}" in error for code in (401, 403, 422))]
    assert all(url.startswith(f"{server.url}/") for url in urls)


@pytest.fixture
def page(locked):
    enter(locked, "Read API key", READ)
    locked.wait_for_selector("#list li")
    locked.get_by_label("User", exact=True).fill("1")
    return locked


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def settled(page, selector):
    page.wait_for_selector("#result[aria-busy=false]")
    return page.locator(selector)


def shown(page, where="#list"):
    return [int(item) for item in settled(page, f"{where} li").evaluate_all("all => all.map(li => li.dataset.item)")]


def test_only_a_read_key_opens_it_and_the_tab_keeps_the_key(locked):
    for key, status in (("wrong", 401), (WRITE, 403)):
        with locked.expect_response(lambda response, status=status: response.status == status):
            enter(locked, "Read API key", key)
        locked.get_by_text("That is not a read key").wait_for()
        assert locked.locator("#list li").count() == 0
    enter(locked, "Read API key", READ)
    assert len(shown(locked)) == 10
    locked.reload()
    assert len(shown(locked)) == 10
    assert not locked.get_by_role("dialog").is_visible()


def test_the_list_is_the_one_that_is_served(page, server):
    assert shown(page) == server.items(user=1)
    page.get_by_role("button", name="Another user").click()
    assert (user := page.get_by_label("User", exact=True).input_value()) != "1"
    page.get_by_label("Scene").select_option("home")
    page.get_by_label("Length").select_option("20")
    assert shown(page) == server.items(user=user, scene="home", n=20)
    assert page.locator("#history li").count() > 0
    page.get_by_role("button", name="Visitor").click()
    assert shown(page) == server.items(scene="home", n=20)
    assert page.locator("#history li").count() == 0


def test_the_funnel_and_the_reasons_are_those_of_explain(page, server):
    told = server.client.post("/v1/explain", json={"user": 1}).json()
    counts = ["off" if stage["count"] is None else f"{stage['count']:,}" for stage in told["stages"]]
    assert settled(page, "#funnel .value").all_inner_texts() == counts
    page.locator("#list summary").first.press("Enter")
    assert told["why"][0]["text"].partition("Its score")[0] in page.locator("#list li").first.inner_text()


def test_a_scene_asks_for_the_item_or_the_context_that_it_needs(page, server):
    page.get_by_label("Scene").select_option("product")
    assert "Pick one under" in settled(page, "#problem").inner_text()
    assert shown(page) == []
    page.get_by_label("Items on the page").fill("Alder Classic Turntable")
    page.get_by_role("button", name="Alder Classic Turntable 139").wait_for()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert shown(page) == server.items(user=1, scene="product", item=139)
    page.get_by_role("button", name="Remove Alder Classic Turntable").click()
    page.get_by_label("Scene").select_option("budget")
    assert "Add it under" in settled(page, "#problem").inner_text()
    enter(page, "Context", " budget = 20 ")
    assert shown(page) == server.items(user=1, scene="budget", **{"context.budget": 20}) != []
    assert page.locator("#problem").inner_text() == ""


def test_a_preview_marks_the_difference_and_changes_nothing_that_is_served(page, server):
    served = server.items(user=1)
    page.get_by_role("slider", name="fresh").fill("0.6")
    preview = shown(page)
    assert preview != served == server.items(user=1)
    assert "preview only" in page.locator("#difference").inner_text()
    assert shown(page, "#dropped") == [item for item in served if item not in preview] != []
    for place, item in enumerate(preview):
        move = served.index(item) - place if item in served else None
        badges = ["new"] if move is None else [f"{'up' if move > 0 else 'down'} {abs(move)}"] * bool(move)
        assert page.locator("#list li").nth(place).locator(".badge").all_inner_texts() == badges
    page.get_by_role("button", name="Reset").click()
    assert shown(page) == served
    assert page.get_by_role("slider", name="fresh").input_value() == "0.05"
    assert page.locator("#difference").inner_text() == ""


def test_a_ranker_that_is_no_blend_is_said_to_give_way_to_one(page):
    assert "plain blend" not in page.locator("#controls").inner_text()
    page.get_by_label("Scene").select_option("learned")
    assert "plain blend" in page.locator("#controls").inner_text()
    served = shown(page)
    page.get_by_role("slider", name="arrivals").fill("2")
    assert [] != shown(page) != served


def test_a_rule_can_be_switched_off(page, server):
    page.get_by_label("Scene").select_option("home")
    page.get_by_role("switch", name="launch").press("Space")
    assert 139 not in shown(page)
    assert server.items(user=1, scene="home")[0] == 139
    page.get_by_role("button", name="Why is Alder Classic Turntable dropped?").click()
    assert "Served: In the list" in settled(page, "#verdict").inner_text()
    page.get_by_role("switch", name="launch").check()
    assert shown(page)[0] == 139


@pytest.mark.parametrize(
    ("text", "answer"), [("113", "was removed by filter.recalled"), ("zzzz", "neither the events nor the catalogue")]
)
def test_why_not(page, text, answer):
    enter(page, "Why not this item?", text)
    assert answer in page.locator("#verdict p").inner_text()


def test_a_late_answer_does_not_replace_a_newer_one(page, server):
    held = []
    assert shown(page) == server.items(user=1)
    page.route("**/preview", lambda route: held.append(route), times=1)
    page.get_by_label("User", exact=True).fill("2")
    eventually(lambda: page.wait_for_timeout(10) or held)
    page.get_by_label("User", exact=True).fill("3")
    assert shown(page) == server.items(user=3) != server.items(user=2)
    held[0].continue_()
    page.wait_for_timeout(500)
    assert shown(page) == server.items(user=3)


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("slider", name="fresh").fill("1")
    assert shown(page, "#dropped")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_markup_stays_text_and_a_long_id_stays_whole(page, server):
    writer = {"authorization": f"Bearer {WRITE}"}
    first = server.items(user=1)[0]
    items = [{"item": first, "title": MARKUP, "brand": MARKUP}, {"item": LONG_ID, "title": MARKUP, "stock": 0}]
    server.client.put("/v1/items", json=items, headers=writer).raise_for_status()
    server.client.post("/v1/events", json=[{"user": LONG_ID, "item": first}], headers=writer).raise_for_status()
    page.get_by_label("User", exact=True).fill(LONG_ID)
    assert settled(page, "#history .title").all_inner_texts() == [MARKUP]
    page.get_by_label("User", exact=True).fill("1")
    assert MARKUP in settled(page, "#list .title").all_inner_texts()
    enter(page, "Why not this item?", LONG_ID)
    assert f"{MARKUP} [{LONG_ID}]" in page.locator("#verdict p").inner_text()
    page.get_by_label("Items on the page").fill(LONG_ID)
    page.get_by_role("button", name=MARKUP).click()
    assert MARKUP in settled(page, ".chip").inner_text()
    assert page.locator("body :is(img, script, .title b)").count() == 0


def test_a_broken_config_is_shown(page, server):
    assert page.locator("#faults").inner_text() == ""
    server.log.with_name("shop.yaml").write_text("recall: [{type: nonsense}]")
    (fault,) = eventually(lambda: server.client.get("/console/outline").json()["faults"])
    page.reload()
    assert page.locator("#faults p").text_content() == fault
