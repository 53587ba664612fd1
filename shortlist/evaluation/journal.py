"""Finished work, kept so that a run that was interrupted can go on."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import shortlist
from shortlist.errors import ShortlistError, counted
from shortlist.evaluation.entrants import digest
from shortlist.workers import Mapper, Task

_HEADER = '{"journal": "shortlist"}'


class Journal:
    """A line of JSON for each outcome, under a hash of all that it depends on. Without a path, nothing is written."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._path, self._outcomes = None if path is None else Path(path), dict[str, Any]()
        if self._path and not self._path.parent.is_dir():
            raise ShortlistError(f"{path}: there is no folder {self._path.parent}")
        if not self._path or not self._path.exists():
            return
        try:
            header, *lines = self._path.read_bytes().split(b"\n")
        except OSError as error:
            raise ShortlistError(f"could not keep a journal in {path}: {error.strerror}") from None
        if header.strip() not in (_HEADER.encode(), b"") or (lines and not header):
            raise ShortlistError(f"{path} is not a journal, and will not be written to")
        for line in lines:
            with suppress(ValueError):  # a line that was being written when the run ended
                self._outcomes |= json.loads(line)
        logging.getLogger("shortlist").info("Resuming: %s has %s.", path, counted(len(self._outcomes), "result"))

    def outcomes(self, tasks: Sequence[tuple[Any, Task]], run: Mapper[Task, Any]) -> Iterator[Any]:
        """Each task comes after its causes, and is run unless its outcome is known. An error is not kept."""
        keys = [digest([shortlist.__version__, causes]) for causes, _ in tasks]
        new = {key: task for key, (_, task) in zip(keys, tasks, strict=True) if key not in self._outcomes}
        fresh, errors = run(new.values()), {}
        for key in keys:
            if key not in self._outcomes and key not in errors:
                if isinstance(outcome := next(fresh), ShortlistError):
                    errors[key] = outcome
                else:
                    self._keep(key, outcome)
            yield errors.get(key) or self._outcomes[key]

    def _keep(self, key: str, outcome: Any) -> None:
        self._outcomes[key] = outcome
        if self._path:
            with self._path.open("a") as file:
                file.write(f"{'' if file.tell() else _HEADER}\n{json.dumps({key: outcome})}")
