"""Looking items up by their titles."""

import difflib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.data import Data
from shortlist.errors import ShortlistError

MATCHES = ("exact", "name", "words", "near")
"""The title itself; the title but for a year or an article; one with all of the words; one spelt nearly so."""
_LONGEST = 300
_NEAR = 0.7
_COMPARED = 300


class Titles:
    def __init__(self, data: Data) -> None:
        if "title" not in data.item_attributes.columns:
            raise ShortlistError("the items have no titles; name their column in `data.items.columns.title`")
        self._ids, self._codes = data.items, data.best_sellers
        self._titles = data.item_attributes.columns["title"].take(self._codes)
        self._whole, self._names = _spellings(self._titles.fill_null(""))

    def find(self, text: str, n: int) -> pd.DataFrame:
        if not isinstance(text, str) or len(text) > _LONGEST or n < 1:
            raise ShortlistError(f"find takes a title of up to {_LONGEST} characters, and an `n` from 1")
        whole, name = (spelling[0].as_py() for spelling in _spellings(pa.array([text])))
        found: dict[int, str] = {}
        tests = (
            pc.equal(self._whole, whole),
            pc.equal(self._names, name),
            self._count(whole.split()) == len(whole.split()),
        )
        for match, test in zip(MATCHES, tests if whole else (), strict=False):
            found |= {place: match for place in np.flatnonzero(test)[:n].tolist() if place not in found}
        if not found and whole:
            found = dict.fromkeys(self._near(name), "near")
        places = list(found)[:n]
        items, titles = self._ids.ids(self._codes[places]), [self._titles[place].as_py() for place in places]
        return pd.DataFrame({"item": items, "title": titles, "match": [found[place] for place in places]})

    def _count(self, parts: list[str]) -> Any:
        """For each title, how many of these occur in it."""
        return sum(
            (np.asarray(pc.match_substring(self._whole, part)) for part in parts), np.zeros(len(self._whole), int)
        )

    def _near(self, name: str) -> list[int]:
        shared = self._count([name[at : at + 2] for at in range(len(name) - 1)])
        overlap = shared / (len(name) + np.asarray(pc.utf8_length(self._names)))
        places = np.sort(np.argsort(-overlap, kind="stable")[:_COMPARED]).tolist()
        ratios = {place: difflib.SequenceMatcher(None, name, self._names[place].as_py()).ratio() for place in places}
        return sorted((place for place in places if ratios[place] >= _NEAR), key=lambda place: -ratios[place])


def _spellings(titles: Any) -> tuple[Any, Any]:
    """Without case, accents and punctuation, and then also without a year and an article."""

    def words(text: Any) -> Any:
        return pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[^\pL\pN]+", " "))

    plain = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(titles, "NFKD")), r"\pM|['\x{2019}]", "")
    name = pc.replace_substring_regex(plain, r"\s*\(\d{4}\)\s*$", "")
    return words(plain), words(pc.replace_substring_regex(name, r"^(the|an?) |, (the|an?)$", ""))
