import numpy as np
import pandas as pd
import pytest

import shortlist
from shortlist.engine.document import Document
from shortlist.engine.engine import Engine
from shortlist.engine.live import Live
from shortlist.evaluation.entrants import Entrant
from shortlist.evaluation.folds import Splitter
from shortlist.evaluation.protocol import Protocol
from shortlist.workers import Workers
from tests.evaluation.logs import AT, BLEND, CUT, EVENTS, ITEMS, TEST, TRAIN

CURIOUS = {
    "recall": [
        *({"type": name} for name in ("user_cf", "covisit", "repeat", "new_items", "rating", "als")),
        {"type": "item_cf", "half_life": "30d"},
        {"type": "popular", "within": "30d"},
        {"type": "content", "fields": ["title"]},
    ],
    "filter": [{"type": "seen"}, {"type": "require", "where": {"stats.users": {"lt": 60}}}],
    "rank": {"signals": [{"type": "freshness"}]},
}


def folds(events, items=None, **terms):
    tables = {"events": events} | ({} if items is None else {"items": items})
    entrant = Entrant.of("one", Document.read(CURIOUS if items is not None else BLEND), tables)
    return entrant, list(Splitter(entrant, Protocol.of(terms)).folds())


def lists(events, items, **terms):
    entrant, (fold,) = folds(events, items, **terms)
    return Engine(Live(entrant.fit(fold.data(entrant))), Workers()).recommend_batch(range(1, 301), now=CUT)


def test_what_happens_after_the_cut_changes_no_list():
    later = pd.DataFrame({"item": [9001], "title": ["Classic Grinder"], "added": [CUT + pd.Timedelta("1D")]})
    other = TEST.assign(item=np.resize([101, 9001, 9002], len(TEST)), user=TEST["user"] % 7 + 298, rating=1.0)
    other = other.assign(time=other["time"] + pd.Timedelta("400D"))
    expected, items = lists(EVENTS, ITEMS, split=AT), ITEMS[list(later)]
    assert len(expected) == 3000
    pd.testing.assert_frame_equal(lists(pd.concat([other, TRAIN]), pd.concat([items, later]), split=AT), expected)
    pd.testing.assert_frame_equal(lists(TRAIN, ITEMS, test=other), lists(TRAIN, ITEMS, test=TEST))


def test_a_catalogue_that_is_read_from_the_events_is_cut_with_them(tmp_path):
    log = EVENTS.merge(ITEMS[["item", "title"]])
    changed, expected = log.assign(title=log["title"].where(log["time"] < CUT, "Classic")), lists(log, log, split=AT)
    changed.to_csv(tmp_path / "log.csv", index=False)
    pd.testing.assert_frame_equal(lists(changed, changed[["item", "title"]], split=AT), expected)
    pd.testing.assert_frame_equal(lists(tmp_path / "log.csv", f"{tmp_path}/./log.csv", split=AT), expected)


def test_a_test_table_that_is_in_the_events_in_disguise_is_refused():
    stranger = pd.DataFrame({"user": [1], "item": [9001]})
    for test in TEST.assign(time=TEST["time"].dt.floor("D")), pd.concat([TEST[["user", "item"]], stranger]):
        with pytest.raises(shortlist.ShortlistError, match="would know the answers"):
            folds(EVENTS, test=test)


def test_leave_last_parts_neither_a_basket_nor_a_row_from_its_copy():
    _, (fold,) = folds(pd.concat([EVENTS, EVENTS]), split="leave_last")
    assert np.array_equal(*fold.training.reshape(2, -1))
    log = EVENTS.assign(basket=EVENTS["time"].dt.date.astype(str))
    _, (fold,) = folds(log, split="leave_last")
    last, first = (log.groupby("user")["basket"].transform(end) for end in ("max", "min"))
    assert np.array_equal(~fold.training, (log["basket"] == last) & (last > first))


def test_a_test_table_that_the_events_hold_too_is_taken_out_of_them():
    _, (fold,) = folds(EVENTS, test=TEST)
    assert EVENTS[fold.training].equals(TRAIN)


@pytest.mark.parametrize("split", ["time", "leave_last", "random"])
def test_on_shuffled_data_nothing_beats_popularity(split):
    random = np.random.default_rng(0)
    noise = pd.DataFrame({"user": random.integers(3000, size=30_000), "time": random.permutation(30_000)})
    noise["item"] = random.permutation(np.resize(EVENTS["item"], len(noise)))
    names = "item_cf", "user_cf", "covisit", "als", "ease", "rp3beta", "repeat"
    report = shortlist.evaluate({name: {"recall": [{"type": name}]} for name in names}, events=noise, split=split)
    for name in names:
        assert report.compare(name).low <= 0, name


def test_equal_times_are_ordered_by_the_seed_and_not_by_the_file():
    ties = pd.DataFrame([(user, item, 5) for user in range(600) for item in range(3)], columns=["user", "item", "time"])

    def held(events, seed):
        return events[~folds(events, split="leave_last", seed=seed)[1][0].training].sort_index()

    assert held(ties, 0)["user"].tolist() == list(range(600))
    assert held(ties, 0)["item"].value_counts().between(160, 240).all()
    assert held(ties[::-1], 0).equals(held(ties, 0))
    assert not held(ties, 1).equals(held(ties, 0))


def test_the_default_is_by_time_and_never_parts_one_moment():
    _, (fold,) = folds(EVENTS)
    assert EVENTS["time"][fold.training].max() < EVENTS["time"][~fold.training].min()
    assert fold.training.mean() == pytest.approx(0.8, abs=0.005)


def test_leave_last_keeps_an_event_of_each_user():
    log = EVENTS.drop_duplicates(["user", "item", "time"])
    _, (fold,) = folds(log, split={"type": "leave_last", "count": 2})
    sizes, kept, held = log.groupby("user").size(), log[fold.training], log[~fold.training]
    assert held.groupby("user").size().to_dict() == dict.fromkeys(sizes.index[sizes > 2], 2)
    assert (held["time"] >= held["user"].map(kept.groupby("user")["time"].max())).all()


def test_folds_hold_out_each_pair_once_and_whole():
    _, parts = folds(EVENTS, split="kfold")
    held = np.array([~fold.training for fold in parts])
    assert (held.sum(axis=0) == 1).all()
    by_pair = EVENTS.assign(fold=held.argmax(axis=0)).groupby(["user", "item"])["fold"]
    assert (by_pair.nunique() == 1).all()
    assert np.ptp(by_pair.first().value_counts()) <= 1
