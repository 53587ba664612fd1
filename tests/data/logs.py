"""One small log, and what must come of it however it is kept."""

import pandas as pd

from shortlist.data.config import DataConfig
from shortlist.data.loading import load_data

CLEAN = "user,item,rating,time\nann,café,4.5,1600000000\nann,b,3,1500000000\nbob,b,1,1600000000\n"
FRAME = pd.DataFrame(
    {
        "user": ["ann", "ann", "bob"],
        "item": ["café", "b", "b"],
        "rating": [4.5, 3, 1],
        "time": pd.to_datetime([1.6e9, 1.5e9, 1.6e9], unit="s"),
    }
)
HISTORIES = {"ann": [("b", 3, 1.5e9), ("café", 4.5, 1.6e9)], "bob": [("b", 1, 1.6e9)]}


def load(**tables):
    return load_data(DataConfig.model_validate(tables))


def histories(data):
    events = data.events
    columns = data.items.ids(events.items), events.ratings.tolist(), events.filled("times").tolist()
    rows = list(zip(*columns, strict=True))
    return {user: rows[slice(*events.offsets[code : code + 2])] for code, user in enumerate(data.users.array.tolist())}
