"""Looking items up by their titles."""

import difflib
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shortlist.data.data import Data
from shortlist.errors import ShortlistError
from shortlist.recallers.content import UNSPACED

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
        whole, self._names = _spellings(self._titles.fill_null(""))
        self._whole = pc.replace_substring_regex(whole, "^(.*)$", r" \1 ")  # so that each word stands between spaces
        self._unspaced = pc.replace_substring(self._names, " ", "")

    def find(self, text: str, n: int) -> pd.DataFrame:
        if len(text := str(text)) > _LONGEST or n < 1:
            raise ShortlistError(f"find takes a title of up to {_LONGEST} characters, and an `n` from 1")
        whole, name = (spelling[0].as_py() for spelling in _spellings(pa.array([text])))
        found: dict[int, str] = {}
        words = [word if re.search(f"[{UNSPACED}]", word) else f" {word} " for word in whole.split()]
        tests = (
            pc.equal(self._whole, f" {whole} "),
            pc.equal(self._unspaced, name.replace(" ", "") or " "),
            self._count(words) == len(words),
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
        ratios = {place: _likeness(name, self._names[place].as_py()) for place in places}
        return sorted((place for place in places if ratios[place] >= _NEAR), key=lambda place: -ratios[place])


def _likeness(typed: str, name: str) -> float:
    """To the name or, counting a little less, to as many of its words in a row as were typed."""
    words, count = name.split(), len(typed.split())
    parts = {" ".join(words[at : at + count]): 0.9 for at in range(len(words))} | {name: 1}
    return max(share * difflib.SequenceMatcher(None, typed, part).ratio() for part, share in parts.items())


def _spellings(titles: Any) -> tuple[Any, Any]:
    """Without case, accents and punctuation, and then also without a year and an article."""

    def words(text: Any) -> Any:
        return pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[^\pL\pN\pM]+", " "))

    plain = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(titles, "NFKD")), "&", " and ")
    plain = pc.replace_substring_regex(plain, r"[\x{300}-\x{36f}'\x{2019}]", "")
    name = pc.replace_substring_regex(plain, r"\s*\(\d{4}\)\s*$", "")
    return words(plain), words(pc.replace_substring_regex(name, r"^(the|an?) |, (the|an?)$", ""))
