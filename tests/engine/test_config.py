import textwrap

import pandas as pd
import pytest

import shortlist
from tests.conftest import ROOT
from tests.samples import chart, fit, log_of


@pytest.fixture
def written(tmp_path):
    def write(text):
        chart("007", "no", "1e3", "1.10", "7").to_csv(tmp_path / "events.csv", index=False)
        (tmp_path / "pipeline.yaml").write_text(textwrap.dedent(text).lstrip(), encoding="utf-8")
        return tmp_path / "pipeline.yaml"

    return write


def test_every_problem_is_reported_at_once_with_its_place(written):
    path = written("""
        data:
          events: {path: events.csv, colums: {}}
        recall:
          - {type: item_cf, neighbours: 5}
          - type: user_cf
            neighbors: 0
            similarity: cosin
          - {type: populer}
        filter:
          - {type: seen}
          - {type: seen}
        rank:
          weights: {itemcf: 1}
        mix:
          - {type: promote}
        depth: 5
        depth: 6
        sead: 1
    """)
    with pytest.raises(shortlist.ShortlistError) as caught:
        shortlist.fit(path)
    assert str(caught.value).replace(f"  {path}:", "").splitlines() == [
        "the config has 10 problems:",
        "2: data.events.colums: unknown key; did you mean 'columns'?",
        "4: recall.item_cf.neighbours: unknown key; did you mean 'neighbors'?",
        "6: recall.user_cf.neighbors: should be greater than or equal to 1, not 0",
        "7: recall.user_cf.similarity: should be 'cosine', 'jaccard', 'pearson' or 'bm25', not 'cosin'; "
        "did you mean 'cosine'?",
        "8: recall.populer.type: there is no recaller 'populer'; did you mean 'popular'?",
        "11: filter.seen: two stages are called 'seen'; give one a `name`",
        "13: rank.weights.itemcf: there is no recaller or signal 'itemcf'; did you mean 'item_cf'?",
        "15: mix.promote: select the items with one of `items`, `path`, `where`, `source`",
        "17: depth: this key is repeated; it first stands on line 16",
        "18: sead: unknown key; did you mean 'seed'?",
    ]


def test_ids_in_yaml_stay_as_typed_and_paths_start_from_the_file(written):
    path = written("""
        data: {events: events.csv}
        recall: [{type: popular}]
        filter: [{type: blacklist, items: [007, no, 1e3, 1.10]}]
    """)
    assert shortlist.fit(path).recommend().items == ["7"]


def test_overrides_and_tables_replace_what_the_file_says(written):
    path = written("""
        data: {events: {path: nowhere.csv, columns: {user: who}}}
        recall: [{type: popular, name: top, limit: 3}]
    """)
    events = chart(*"abcd").rename(columns={"user": "who"})
    assert shortlist.fit(path, events=events, overrides={"recall.top.limit": "2"}).recommend().items == ["a", "b"]
    with pytest.raises(shortlist.ShortlistError, match="there is no stage 'tpo'; did you mean 'top'"):
        shortlist.fit(path, events=events, overrides={"recall.tpo.limit": 2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a config is a mapping"),
        ("recall: [", r"pipeline\.yaml:1: not valid YAML"),
        ("recall: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("data: {dataset: demo}", "recall: a pipeline needs a recaller"),
        ("recall: [{type: popular}]", "data: give either `events`, .* or a `dataset`"),
        ("recall: [popular]", r"as in \{type: popular\}"),
        ("recall: {type: popular}", "recall: this is a list of stages"),
        ("recall: [{type: seen}]", "seen is not a recaller"),
        ("recall: [{type: popular, within: 7}]", "7 is not a duration"),
        ("mix: [{type: promote, items: 1, positions: [2, 2]}]", "each only once"),
        ("filter: [{type: blacklist, items: '1,2'}]", r"in brackets: \[1,2\]"),
        ("data: {events: ${HOME}/e.csv}", "put quotes around"),
        ("seed: !!int abc", "not valid YAML"),
        ("data: {dataset: ml-100}", "did you mean 'ml-100k'"),
    ],
)
def test_a_bad_file_names_its_fault(written, text, message):
    with pytest.raises(shortlist.ShortlistError, match=message):
        shortlist.fit(written(text))


def test_options_are_checked_against_the_data_before_any_fit():
    recall = {"type": "item_cf", "half_life": "7d", "similarity": "pearson"}, {"type": "popular", "by": "age"}
    items = pd.DataFrame({"item": ["a"], "genres": ["x"]})
    with pytest.raises(shortlist.ShortlistError) as caught:
        fit(log_of(ann="a").drop(columns="time"), *recall, items=items, mix=[{"type": "diversify", "by": "genre"}])
    assert [line.split(";")[0].strip() for line in str(caught.value).splitlines()[1:]] == [
        "recall.item_cf.half_life: the events have no time",
        "recall.item_cf.similarity: the events have no rating",
        "recall.popular.by: the users have no attribute 'age'",
        "mix.diversify.by: the items have no attribute 'genre'",
    ]


def test_the_quickstart_keeps_its_rules():
    frame = shortlist.fit(ROOT / "configs/quickstart.yaml").recommend_batch()
    assert (frame.groupby("user").size() == 10).all()
    assert 113 not in set(frame["item"])
    assert set(frame["rank"][frame["item"] == 139]) == {3}


@pytest.mark.parametrize("name", ["ml-latest-small", "ml-100k", "ml-1m"])
def test_the_movielens_pipeline_keeps_its_rules(public_data, name):
    engine = shortlist.fit(ROOT / "configs/movielens.yaml", overrides={"data.dataset": name})
    frame = engine.recommend_batch(attributes=["title"])
    assert (frame.groupby("user").size() == 10).all()
    assert frame["title"].notna().all()
    assert 296 not in set(frame["item"])
    assert set(frame["rank"][frame["item"] == 2]) == {1}
    assert "Toy Story" in engine.recommend(only=1).titles[0]


def test_nobody_is_shown_a_film_that_they_rated(public_data):
    frame = shortlist.fit(ROOT / "configs/movielens.yaml").recommend_batch(n=100)
    ratings = pd.read_csv(public_data / "ml-latest-small/ratings.csv")
    assert len(frame) == 61_000
    assert frame.merge(ratings, left_on=["user", "item"], right_on=["userId", "movieId"]).empty


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    "data",
    [{"dataset": "ml-100k"}, {"items": {"path": "i.csv", "columns": {"title": "label"}, "lists": {"genres": "|"}}}],
)
def test_a_replaced_table_keeps_its_written_options(tmp_path, data, as_file):
    items = pd.DataFrame({"item": list("abc"), "Label": "x", "genres": ["p|q", "q", "r"]})
    if as_file:
        items.to_csv(items := tmp_path / "other.csv", index=False)
    engine = fit(
        chart(*"abcd"),
        items=items,
        data=data,
        mix=[{"type": "diversify", "by": "genres", "penalty": 0}],
        rank={"normalize": "none"},
    )
    assert engine.recommend().items == list("acb")
    assert engine.recommend().titles[0] == ("x" if "items" in data else None)


def test_a_no_break_space_is_named(tmp_path):
    (tmp_path / "p.yaml").write_text("recall:\n  - type:\u00a0popular\n    within: 30d\n", "utf-8")
    with pytest.raises(shortlist.ShortlistError, match="no-break space"):
        shortlist.fit(tmp_path / "p.yaml")
