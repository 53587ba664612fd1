"""Keeping out named items."""

import numpy as np

from shortlist.stages import Batch, Data, Filter, IdList, Mask, Selection


class Blacklist(Filter):
    """Removes these items from every list."""

    items: IdList

    def fit(self, data: Data) -> Mask:
        flags = np.zeros(len(data.items), np.bool_)
        flags[data.in_catalogue(self.items, f"filter.{self.name}.items")] = True
        return Mask(flags)

    def remove(self, state: Mask, batch: Batch) -> Selection:
        return state
