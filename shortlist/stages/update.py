"""What a stage is told when the data changes after its fit."""

from collections.abc import Collection
from dataclasses import dataclass

from shortlist.data.events import Events
from shortlist.kernels.arrays import Codes


@dataclass(frozen=True)
class Update:
    items: Codes
    """Those that are new, changed or removed."""
    attributes: Collection[str]
    """The names of those that changed, statistics among them."""
    catalogue: bool
    """Whether items came or went."""
    users: Codes
    """Those whose histories changed, with -1 for each that the fit did not know."""
    before: Events
    """A row for each of them."""
    after: Events

    def touches(self, *attributes: str | None) -> bool:
        """Whether a state that reads the catalogue and these attributes is out of date."""
        return self.catalogue or any(name in self.attributes for name in attributes)
