"""A config as it was written: YAML or a dict, with overrides, and the file and line of each address."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from shortlist.engine.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, check_size
from shortlist.errors import ShortlistError, nearest

Location = tuple[str | int, ...]
"""Keys and list positions, from the top of the config."""
Source = str | os.PathLike[str] | Mapping[str, Any]


class Loader(yaml.SafeLoader):
    """Reads a bare word as a number, flag or null only if that is how the value is spelt back.

    YAML 1.1 would turn the ids 007, no and 1.10 into 7, False and 1.1. Here they stay text, and an option that
    wants a number or a flag converts them.
    """

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def get_single_node(self) -> yaml.Node | None:
        """Aliases are not yet written out, so a bomb of them is still small."""
        check_size(tree := super().get_single_node())
        return tree


for _tag, _pattern in {
    "null": r"null|~|",
    "bool": r"true|false",
    "int": r"0|-?[1-9][0-9]{0,99}",
    "float": r"(?=.{3,15}$)-?(0(?!\.0000)|[1-9][0-9]*)\.([0-9]*[1-9]|0)",
    "merge": r"<<",
}.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


@dataclass
class Document:
    content: dict[str, Any]
    file: Path | None = None
    tree: yaml.Node | None = None
    problems: list[tuple[int, str]] = field(default_factory=list)
    """Each with its line, or 0."""

    @staticmethod
    def read(source: Source, overrides: Mapping[str, Any] | None = None) -> "Document":
        document = Document._parse(source)
        for address, value in (overrides or {}).items():
            document.override(address, value)
        return document

    @staticmethod
    def _parse(source: Source) -> "Document":
        if isinstance(source, Mapping):
            check_size({section: part for section, part in source.items() if section != "data"})
            return Document(_copied(source))
        if not isinstance(source, str | os.PathLike):
            raise ShortlistError(f"a config is a path or a dict, not {type(source).__name__}")
        file = Path(source)
        try:
            with file.open("rb") as stream:
                if len(written := stream.read(MAX_CONFIG_BYTES + 1)) > MAX_CONFIG_BYTES:
                    raise ShortlistError(f"{file}: a config has at most {MAX_CONFIG_BYTES:,} bytes")
            loader = Loader(written)
            tree = loader.get_single_node()
            repeats = list(_repeated_keys(tree, (), set()))  # before merge keys bring in more
            content = tree and loader.construct_document(tree)
        except OSError as error:
            raise ShortlistError(f"{file}: {error.strerror}") from None
        except RecursionError:
            raise ShortlistError(f"{file}: a config nests at most {MAX_CONFIG_DEPTH} deep") from None
        except ShortlistError as error:
            raise error.at(str(file)) from None
        except (yaml.YAMLError, ValueError) as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            if mark and "${" in (mark.get_snippet() or ""):
                problem = "inside {…} or […], put quotes around a value that holds ${NAME}"
            elif mark and ":\u00a0".encode() in written:
                problem = f"{problem}; the file has a no-break space after a colon, where YAML needs a plain one"
            raise ShortlistError(f"{file}{f':{mark.line + 1}' if mark else ''}: not valid YAML: {problem}") from None
        if not isinstance(content, dict):
            raise ShortlistError(f"{file}: a config is a mapping of sections, such as `data:` and `recall:`")
        document = Document(content, file, tree)
        for location, line, first in repeats:
            document.report(location, f"this key is repeated; it first stands on line {first}", line)
        return document

    @property
    def base(self) -> Path:
        """Where relative paths start."""
        return self.file.parent if self.file else Path()

    def override(self, address: str, value: Any) -> None:
        """Set the option at an address such as recall.item_cf.neighbors. Text is read as YAML."""
        self.content = self.changed({address: value_of(address, value)}).content

    def changed(self, values: Mapping[str, Any]) -> "Document":
        """A copy with these values at their addresses."""
        content = self.content
        for address, value in values.items():
            content = _with(content, address.split(".", 1 if address.startswith("defaults.") else -1), value, address)
        return Document(content, self.file, self.tree)

    def get(self, address: str) -> Any:
        """The value at an address, or None."""
        node: Any = self.content
        for key in address.split("."):
            node = _child({stage_name(entry): entry for entry in node} if isinstance(node, list) else node, key)
        return node

    def part(self, location: Location) -> "Document":
        """A mapping within this one, as a document of its own."""
        return Document(reduce(_child, location, self.content), self.file, self._follow(location)[0])

    def report(self, location: Location, problem: str, line: int | None = None) -> None:
        line = line or self._follow(location)[1]
        place = f"{self.file}:{line}: " if line else ""
        address = self.address(location)
        self.problems.append((line, f"{place}{address}{': ' if address else ''}{problem}"))

    def raise_problems(self, subject: str = "the config") -> None:
        lines = [text for _, text in sorted(self.problems, key=lambda problem: problem[0])]
        if len(lines) > 1:
            raise ShortlistError("\n  ".join([f"{subject} has {len(lines)} problems:", *lines]))
        if lines:
            raise ShortlistError(lines[0])

    def address(self, location: Location) -> str:
        words, node = [], self.content
        for key in location:
            node = _child(node, key)
            words.append(stage_name(node) or str(key) if isinstance(key, int) else str(key))
        return ".".join(words)

    def _follow(self, location: Location) -> tuple[yaml.Node | None, int]:
        """The node and the line of the deepest part of a location that the file has."""
        node, line = self.tree, self.tree.start_mark.line + 1 if self.tree else 0
        for key in location:
            if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                marked = node = node.value[key]
            elif isinstance(node, yaml.MappingNode) and (
                pairs := [pair for pair in node.value if pair[0].value == str(key)]
            ):
                marked, node = pairs[-1]
            else:
                break
            line = marked.start_mark.line + 1
        return node, line


def value_of(address: str, value: Any) -> Any:
    """Text is read as YAML."""
    try:
        return yaml.load(value, Loader) if isinstance(value, str) else value
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ShortlistError(f"{address}: not valid YAML: {getattr(error, 'problem', error)}") from None


def stage_name(entry: Any) -> str:
    """What a stage is called in addresses: its name, or else its type, of which `module:Class` gives the class."""
    if not isinstance(entry, Mapping):
        return ""
    return str(entry.get("name") or re.split(r"[:.]", str(entry.get("type") or ""))[-1].strip("'>"))


def _child(node: Any, key: str | int) -> Any:
    if isinstance(node, list) and isinstance(key, int):
        return node[key] if key < len(node) else None
    if not isinstance(node, dict):
        return None
    return node[key] if key in node else next((value for name, value in node.items() if str(name) == key), None)


def _copied(node: Any) -> Any:
    if isinstance(node, Mapping):
        return {key: _copied(value) for key, value in node.items()}
    return [_copied(value) for value in node] if isinstance(node, list | tuple) else node


def _with(node: Any, keys: Sequence[str], value: Any, address: str) -> Any:
    """A copy of `node` with one value changed. YAML's aliases may share the original with other places."""
    if not keys:
        return value
    if isinstance(node, list):
        names = [stage_name(entry) for entry in node]
        if keys[0] not in names:
            raise ShortlistError(f"{address}: there is no stage {keys[0]!r}; {nearest(keys[0], filter(None, names))}")
        return [
            _with(entry, keys[1:], value, address) if name == keys[0] else entry
            for name, entry in zip(names, node, strict=True)
        ]
    if isinstance(node, dict):  # a key such as user.age has dots of its own
        dotted = [size for size in range(2, len(keys) + 1) if ".".join(keys[:size]) in node]
        keys = [".".join(keys[: dotted[0]]), *keys[dotted[0] :]] if dotted else keys
    elif node is not None:
        raise ShortlistError(f"{address}: {node!r:.60} has no option {keys[0]!r}; set the whole value")
    return {**(node or {}), keys[0]: _with(_child(node, keys[0]), keys[1:], value, address)}


def _repeated_keys(
    node: yaml.Node | None, location: Location, visited: set[int]
) -> Iterator[tuple[Location, int, int]]:
    if id(node) in visited:
        return
    visited.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for index, child in enumerate(node.value):
            yield from _repeated_keys(child, (*location, index), visited)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, child in node.value:
            name, line = str(key.value) if isinstance(key, yaml.ScalarNode) else "?", key.start_mark.line + 1
            if name in lines:
                yield (*location, name), line, lines[name]
            lines.setdefault(name, line)
            yield from _repeated_keys(child, (*location, name), visited)
