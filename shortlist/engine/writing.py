"""A config as YAML."""

import os
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from shortlist.engine.document import Document, Loader, Location
from shortlist.engine.steps import Config


class _Dumper(yaml.SafeDumper):
    """Quotes just the words that the loader would take for something else."""

    yaml_implicit_resolvers = Loader.yaml_implicit_resolvers

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_multi_representer(os.PathLike, lambda dumper, path: dumper.represent_str(os.fspath(path)))  # type: ignore[type-abstract]
_Dumper.add_multi_representer(timedelta, lambda dumper, span: dumper.represent_str(f"{span.total_seconds():f}s"))
_Dumper.add_multi_representer(type, lambda dumper, kind: dumper.represent_str(f"{kind.__module__}:{kind.__name__}"))
for _kind in np.generic, np.ndarray:
    _Dumper.add_multi_representer(_kind, lambda dumper, numbers: dumper.represent_data(numbers.tolist()))


def as_yaml(node: Any, one_line: bool = False) -> str:
    options: dict[str, Any] = {"default_flow_style": one_line or None, "width": 2**30 if one_line else 116}
    return str(yaml.dump(node, Dumper=_Dumper, sort_keys=False, allow_unicode=True, **options)).removesuffix("...\n")


def moved(document: Document, config: Config | None, folder: Path) -> dict[str, Any]:
    """The content, with relative paths that start from another folder."""
    stages = {step.location for step, _ in config.steps()} if config else set()

    def walk(node: Any, at: Location) -> Any:
        owner = at[:-1] if at[-1:] == ("path",) else None
        if isinstance(node, str | os.PathLike) and (_is_table(at) or owner in stages or _is_table(owner or ())):
            return _from(folder, document.base, os.fspath(node))
        if isinstance(node, Mapping):
            return {key: walk(value, (*at, key if isinstance(key, str) else str(key))) for key, value in node.items()}
        return [walk(value, (*at, index)) for index, value in enumerate(node)] if isinstance(node, list) else node

    return dict(walk(document.content, ()))


def without_frames(node: Any) -> Any:
    """A table that is a DataFrame keeps only its options, which hold for the one that `fit` is then given."""
    if isinstance(node, dict):
        return {key: without_frames(value) for key, value in node.items() if not hasattr(value, "columns")}
    return list(map(without_frames, node)) if isinstance(node, list) else node


def _is_table(at: Location) -> bool:
    return at[:1] == ("data",) and at[1:2] != ("dataset",) and (len(at) == 2 or (len(at) == 4 and at[2] == "join"))


def _from(folder: Path, base: Path, path: str) -> str:
    if path.startswith(("$", "~")) or Path(path).is_absolute() or folder.resolve() == base.resolve():
        return path
    return Path(os.path.relpath(base.resolve() / path, folder.resolve())).as_posix()
