"""Lists for many requests, a block at a time."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from shortlist.data.ids import Id, Ids, canonical, each
from shortlist.data.recent import LiveData
from shortlist.engine.grouping import groups, request_blocks
from shortlist.engine.mixer import Lists
from shortlist.engine.model import Model
from shortlist.engine.request import Request
from shortlist.errors import ShortlistError, counted
from shortlist.kernels.arrays import Offsets
from shortlist.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("request", "user", "item", "rank", "score", "sources")


class Batches:
    """Iterate to compute the lists, as Arrow record batches in the order of the requests. Then `notes` is complete."""

    def __init__(
        self,
        model: Model,
        users: Any,
        table: Any,
        arguments: Mapping[str, Any],
        sources: bool,
        attributes: Sequence[str],
        workers: Workers,
    ) -> None:
        self._model, self._workers, data = model, workers, model.data
        self._arguments = arguments
        self._shared, self._table = Request(model.config, data, **self._arguments), None
        self._sources, self._attributes = sources, [] if attributes is None else each(attributes)
        for name in self._attributes:
            for _, problem in data.item_attributes.requires(attributes=name):
                raise ShortlistError(f"attributes: {problem}")
        self._codes, self._users = np.arange(len(data.users), dtype=np.int32), data.users.values
        if table is not None:
            from shortlist.engine.request_table import RequestTable

            if users is not None:
                raise ShortlistError("give `users` or `requests`, not both")
            self._table = RequestTable(table, data.items)
            self._ask_for(self._table.users)
        elif users is not None:
            if None in (ids := [canonical(user) for user in each(users)]):
                raise ShortlistError(f"users: the id at position {ids.index(None)} is blank")
            self._ask_for(ids)
        elif isinstance(data, LiveData):
            self._ask_for([*model.user_ids()])
        self.notes: list[str] = []

    def _ask_for(self, ids: list[Id | None]) -> None:
        known = self._model.data.users
        # With one known id among them, they come back as text if the log's ids are text.
        asked, codes = Ids.of([*ids, *known.array[:1].tolist()])
        self._codes, self._users = known.codes(ids), asked.values.take(pa.array(codes, mask=codes < 0)[: len(ids)])

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        tally: Counter[str] = Counter()
        tasks = request_blocks(len(self._codes), self._model)
        for lists, notes in self._workers.spread(self._block, tasks, "Recommending"):
            tally.update(notes)
            yield lists
        total = counted(len(self._codes), "list")
        self.notes = self._shared.notes if self._table is None else []
        self.notes = self.notes + [f"{note} ({count:,} of {total})" for note, count in tally.items() if count]
        for note in self.notes:
            logging.getLogger("shortlist").warning("%s", note)

    def to_frame(self) -> "pd.DataFrame":
        table = pa.Table.from_batches(list(self))
        frame: pd.DataFrame = table.to_pandas(use_threads=False, integer_object_nulls=True)
        for field in table.schema:
            if pa.types.is_nested(field.type):
                frame[field.name] = table[field.name].to_pylist()
        frame.attrs["notes"] = self.notes
        return frame

    def _block(self, block: range) -> tuple[pa.RecordBatch, Counter[str]]:
        import pyarrow.compute as pc

        none = np.empty(0, np.int64)
        parts, notes = [self._record(none, none, none, np.empty(0, np.float32), [])], Counter[str]()
        for rows, request, lists in self._run(block, notes):
            lengths, items = np.diff(lists.offsets), lists.candidates.items.take(lists.picks)
            ranks = np.arange(len(items)) + request.offset + 1 - lists.offsets[:-1].repeat(lengths)
            scores, sources = lists.candidates.scores.take(lists.picks), lists.sources() if self._sources else []
            parts.append(self._record(rows.repeat(lengths), items, ranks, scores, sources))
            notes[f"the list is short of {counted(request.n, 'item')}"] += int(np.count_nonzero(lengths < request.n))
            notes.update(lists.unhonoured())
        record = parts[-1]
        if len(parts) > 2:
            record = pa.concat_batches(parts)
            record = record.take(pc.sort_indices(record["request"]))
        return record.drop_columns(["request"] * (self._table is None)), notes

    def _run(self, block: range, notes: Counter[str]) -> Iterator[tuple[Offsets, Request, Lists]]:
        codes, ids = self._codes[block.start : block.stop], self._users[block.start : block.stop].to_pylist()
        notes["an unknown user was served as a visitor"] += sum(
            user is not None and not self._model.knows(user, code)
            for user, code in zip(ids, codes.tolist(), strict=True)
        )
        requests = [self._shared] * len(block) if self._table is None else [self._request(row) for row in block]
        for request in () if self._table is None else requests:
            notes.update({re.sub(r"(?<=passed over unknown).*", " values", note) for note in request.notes})
        for group in groups(self._model, requests, codes, ids):
            lists = group.board.pipeline(group.off).run(group.batch, group.requests)
            yield group.rows + block.start, group.requests[0], lists

    def _request(self, row: int) -> Request:
        assert self._table is not None
        try:
            return Request(self._model.config, self._model.data, **self._table.arguments(row, self._arguments))
        except ShortlistError as error:
            raise error.at(self._table.place(row)) from None

    def _record(self, rows: Any, items: Any, ranks: Any, scores: Any, sources: list[list[str]]) -> pa.RecordBatch:
        data = self._model.data
        columns = {"request": rows, "user": self._users.take(rows), "item": data.items.values.take(items)}
        columns |= {"rank": ranks, "score": scores}
        if self._sources:
            columns["sources"] = pa.array(sources, pa.list_(pa.string()))
        for name in self._attributes:
            columns[f"item.{name}" if name in _COLUMNS else name] = data.item_attributes.columns[name].take(items)
        return pa.record_batch(columns)
