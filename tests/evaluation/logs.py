"""A shop's log, parted by hand."""

from shortlist.data.demo import demo

ITEMS, USERS, _EVENTS = demo(users=300, items=240, events=6000)
EVENTS = _EVENTS[["user", "item", "time", "rating"]]
CUT = EVENTS["time"].quantile(0.8)
TRAIN, TEST = EVENTS[EVENTS["time"] < CUT], EVENTS[EVENTS["time"] >= CUT]
AT = {"type": "time", "at": CUT}

BLEND = {
    "recall": [{"type": "item_cf", "limit": 20}, {"type": "popular", "limit": 20}],
    "filter": [{"type": "seen"}],
    "rank": {"weights": {"item_cf": 0.7, "popular": 0.3}},
}


def untimed(metrics):
    return {name: value for name, value in metrics.items() if not name.startswith(("fit", "latency"))}


def sets(frame):
    return frame.groupby("user")["item"].agg(set).to_dict()
