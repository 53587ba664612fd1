"""The forms that results take."""

import io
import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from shortlist.data.export import replacing, writable, write_text
from shortlist.errors import ShortlistError
from shortlist.evaluation import layout


class Results(ABC):
    """What can be printed, saved, and shown in a notebook."""

    suffixes: ClassVar[tuple[str, ...]] = ".html", ".json", ".csv"

    @abstractmethod
    def was_made_from(self, file: Path) -> bool: ...

    @abstractmethod
    def sections(self) -> Iterator[layout.Section]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    def to_json(self) -> str:
        return json.dumps(_without_nan(self.to_dict()), allow_nan=False, default=str)

    def to_csv(self) -> str:
        write_text([pa.RecordBatch.from_pandas(self.to_frame(), preserve_index=False)], file := io.BytesIO(), ",")
        return file.getvalue().decode()

    def to_html(self) -> str:
        """A page that needs no other file."""
        return layout.page(self.sections())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the form that the suffix names."""
        if self.was_made_from(target := writable(path, self.suffixes)):
            raise ShortlistError(f"{path} is a file that the results are made from, and will not be replaced")
        with replacing(target) as file:
            file.write(self._written(target).encode())

    def __str__(self) -> str:
        return layout.text(self.sections())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return layout.html(self.sections())

    def _written(self, target: Path) -> str:
        return {".html": self.to_html, ".json": self.to_json, ".csv": self.to_csv}[target.suffix.lower()]()


def _without_nan(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nan(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_without_nan(value) for value in node]
    return None if isinstance(node, float) and not math.isfinite(node) else node
