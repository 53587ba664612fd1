"""Everything that stages are fitted on."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shortlist.data.attributes import Attributes
from shortlist.data.events import Events
from shortlist.data.ids import Id, Ids
from shortlist.errors import some
from shortlist.kernels.arrays import Codes, Flags, frozen
from shortlist.kernels.rows import Rows


@dataclass(frozen=True, eq=False)
class Data:
    """All arrays are read-only, and users and items are codes."""

    users: Ids
    items: Ids
    events: Events
    """A row for each user, then one for each visitor who has a basket and no id."""
    seeds: Events
    """The same rows, with each liked item once."""
    baskets: Rows | None
    """The liked items of each basket, if the log names both baskets and users."""
    catalogue: Flags
    """For each item, whether it may be recommended."""
    item_attributes: Attributes
    user_attributes: Attributes
    newest: float
    """The time that models measure age from: that of the newest event that is not in the future."""
    report: list[str]
    """What was read, skipped and not matched."""
    files: list[str]
    """The fingerprints of the files that were read."""

    def requires(self, role: str, **options: object) -> Iterator[tuple[str, str]]:
        """For a stage's `check`: those of the options that are set, if the events lack a `time` or `rating`."""
        if {"time": self.events.times, "rating": self.events.ratings}[role] is None:
            problem = f"the events have no {role}; name its column in `data.events.columns.{role}`"
            yield from ((option, problem) for option, value in options.items() if value)

    def baskets_or_users(self) -> Rows:
        """The baskets that hold a liked item. A log that names none has one for each user."""
        rows = self.seeds if self.baskets is None else self.baskets
        return Rows(frozen(np.concatenate(([0], rows.offsets[1:][rows.lengths > 0]))), rows.items)

    def in_catalogue(self, ids: Sequence[Id], address: str) -> Codes:
        """The codes of the ids that an option lists. Those that the catalogue lacks are logged and left out."""
        codes = self.items.codes(ids)
        listed = (codes >= 0) & self.catalogue[codes]
        if absent := [ids[index] for index in np.flatnonzero(~listed).tolist()]:
            logging.getLogger("shortlist").warning("%s: the catalogue lacks %s.", address, some(absent))
        return codes[listed]
