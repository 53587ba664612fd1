"""A fitted pipeline, as its users hold it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shortlist.data.ids import Id
from shortlist.engine.batches import Batches
from shortlist.engine.mixer import Lists
from shortlist.engine.pipeline import Pipeline
from shortlist.engine.request import Request
from shortlist.engine.result import Result
from shortlist.engine.saving import save_pipeline
from shortlist.errors import ShortlistError, counted
from shortlist.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

Items = Id | Iterable[Id]
History = Iterable[Id | dict[str, Any]]
Time = date | str | float


class Engine:
    """Made by `shortlist.fit` or `shortlist.load`. Any number of threads may share one."""

    def __init__(self, pipeline: Pipeline, workers: Workers) -> None:
        self._pipeline, self._workers = pipeline, workers

    @property
    def report(self) -> list[str]:
        """What the fit read, skipped and could not match."""
        return list(self._pipeline.data.report)

    def was_fitted_on(self, file: str | os.PathLike[str]) -> bool:
        """Whether one of the fit's tables was read from this path."""
        from shortlist.data.files import fingerprint

        return fingerprint(Path(file)) in self._pipeline.data.files

    def __repr__(self) -> str:
        data, names = self._pipeline.data, ", ".join(stage.name for stage in self._pipeline.config.recall)
        return f"<Engine: {names}; {counted(len(data.users), 'user')}, {counted(int(data.catalogue.sum()), 'item')}>"

    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        history: History | None = None,
        item: Items | None = None,
        context: Mapping[str, Any] | None = None,
        exclude: Items | None = None,
        only: Items | None = None,
        offset: int = 0,
        now: Time | None = None,
    ) -> Result:
        """One list of up to `n` items.

        Args:
            user: Whose list it is. An unknown user, or none, is an ordinary visitor.
            n: How many items to return.
            history: A session, oldest first, which is appended to the user's events: ids, or dicts of `item`
                and any of `time`, `rating` and `weight`.
            item: An item page or a cart. Recall starts from these items alone, and never returns them.
            context: Facts about the request, for the stages that read them.
            exclude: Items to leave out.
            only: The items to choose from. They are all candidates, so this re-ranks a search page.
            offset: How many items of the list to skip, for a later page.
            now: The time of the request. The default is the clock's.
        """
        pipeline = self._pipeline
        request = Request(pipeline.data, pipeline.config.depth, n, offset, history, item, context, exclude, only, now)
        code = pipeline.data.users.code(user)
        lists = pipeline.run(request.batch(np.array((code,), np.int32)), request)
        notes = request.notes
        if code < 0 and user is not None:
            notes.append(f"user: {user!r} is unknown, and was served as a visitor")
        if lists.constraints:
            notes += lists.unhonoured()
        if len(lists.picks) < n:
            notes.append(_why_short(lists, request))
        return Result(lists, request, notes)

    def recommend_batch(self, users: Items | None = None, n: int = 10, **arguments: Any) -> "pd.DataFrame":
        """The lists of these users, or of everyone, in the columns user, item, rank (from 1) and score.

        Takes the arguments of `stream_batch`. The frame's `attrs["notes"]` say how many lists were short.
        """
        return self.stream_batch(users, n, **arguments).to_frame()

    def stream_batch(
        self,
        users: Items | None = None,
        n: int = 10,
        *,
        sources: bool = False,
        attributes: Sequence[str] = (),
        history: History | None = None,
        item: Items | None = None,
        context: Mapping[str, Any] | None = None,
        exclude: Items | None = None,
        only: Items | None = None,
        offset: int = 0,
        now: Time | None = None,
    ) -> Batches:
        """The same lists as Arrow record batches, computed as they are read.

        `sources` and the item `attributes` become further columns. The other arguments are `recommend`'s,
        and hold for every user.
        """
        pipeline = self._pipeline
        request = Request(pipeline.data, pipeline.config.depth, n, offset, history, item, context, exclude, only, now)
        return Batches(pipeline, request, users, sources, attributes, self._workers)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a folder. One that is there already is replaced whole, or not at all."""
        try:
            save_pipeline(self._pipeline, Path(path))
        except OSError as error:
            raise ShortlistError(f"could not save to {path}: {error.strerror or error}") from error


def _why_short(lists: Lists, request: Request) -> str:
    found, wanted = len(lists.candidates.items), request.offset + request.n
    short = f"the list has {len(lists.picks):,} of {counted(request.n, 'item')}"
    if found >= wanted:
        return f"{short}: the mix rules held back the other candidates"
    return (
        f"{short}: recall found only {found:,} that the filters allow; if the catalogue has more, raise a `limit` "
        "or add a catalogue-wide recaller such as `popular`"
    )
