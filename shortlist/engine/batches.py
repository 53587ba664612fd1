"""Lists for many users, a block at a time."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from shortlist.data.ids import Ids, canonical, each
from shortlist.engine.pipeline import Pipeline
from shortlist.engine.request import Request
from shortlist.errors import ShortlistError, counted
from shortlist.workers import Workers, blocks

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("user", "item", "rank", "score", "sources")


class Batches:
    """Iterate to compute the lists, as Arrow record batches in the order of the users. Then `notes` is complete."""

    def __init__(
        self,
        pipeline: Pipeline,
        request: Request,
        users: Any,
        sources: bool,
        attributes: Sequence[str],
        workers: Workers,
    ) -> None:
        self._pipeline, self._request, self._workers = pipeline, request, workers
        self._sources, self._attributes = sources, [] if attributes is None else each(attributes)
        data = pipeline.data
        for name in self._attributes:
            for _, problem in data.item_attributes.requires(attributes=name):
                raise ShortlistError(f"attributes: {problem}")
        self._codes, self._users = np.arange(len(data.users), dtype=np.int32), data.users.values
        if users is not None:
            ids = [canonical(user) for user in each(users)]
            if None in ids:
                raise ShortlistError(f"users: the id at position {ids.index(None)} is blank")
            self._codes = data.users.codes(ids)
            # With one known id among them, they come back as text if the log's ids are text.
            asked, codes = Ids.of([*ids, *data.users.array[:1].tolist()])
            self._users = asked.values.take(codes[: len(ids)])
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        tally: Counter[str] = Counter()
        # A plugin may score all items for each request of a block, so a wide catalogue gets narrow blocks.
        most = min(max(2**25 // len(self._pipeline.data.items), 32), 2048)
        for lists, notes in self._workers.map(self._block, blocks(len(self._codes), most), "Recommending"):
            tally.update(notes)
            yield lists
        total = counted(len(self._codes), "list")
        self.notes = self._request.notes + [f"{note} ({count:,} of {total})" for note, count in tally.items() if count]
        for note in self.notes:
            logging.getLogger("shortlist").warning("%s", note)

    def to_frame(self) -> "pd.DataFrame":
        table = pa.Table.from_batches(list(self))
        frame: pd.DataFrame = table.to_pandas(use_threads=False)
        for field in table.schema:
            if pa.types.is_nested(field.type):
                frame[field.name] = table[field.name].to_pylist()
        frame.attrs["notes"] = self.notes
        return frame

    def _block(self, block: range) -> tuple[pa.RecordBatch, dict[str, int]]:
        data, request, users = self._pipeline.data, self._request, self._codes[block.start : block.stop]
        lists = self._pipeline.run(request.batch(users), request)
        lengths, items = np.diff(lists.offsets), lists.candidates.items.take(lists.picks)
        rows = np.repeat(np.arange(len(users)), lengths)
        columns = {
            "user": self._users.take(rows + block.start),
            "item": data.items.values.take(items),
            "rank": np.arange(request.offset + 1, request.offset + 1 + len(items)) - lists.offsets[rows],
            "score": lists.candidates.scores.take(lists.picks),
        }
        if self._sources:
            columns["sources"] = pa.array(lists.sources(), pa.list_(pa.string()))
        for name in self._attributes:
            columns[f"item.{name}" if name in _COLUMNS else name] = data.item_attributes.columns[name].take(items)
        counts = {
            "an unknown user was served as a visitor": int(np.count_nonzero(users < 0)),
            f"the list is short of {counted(request.n, 'item')}": int(np.count_nonzero(lengths < request.n)),
        }
        return pa.record_batch(columns), counts | lists.unhonoured()
