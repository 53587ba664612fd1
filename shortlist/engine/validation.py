"""Validating options, and saying what is wrong with them in the config's own terms."""

import re
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from shortlist.engine.document import Document, Location
from shortlist.errors import nearest
from shortlist.stages import Problems

Model = TypeVar("Model", bound=BaseModel)


def report_problems(document: Document, location: Location, problems: Problems) -> None:
    for option, problem in problems:
        document.report((*location, *filter(None, option.split(".", 1))), problem)


def validated(document: Document, location: Location, model: type[Model], value: Any) -> Model | None:
    try:
        return model.model_validate(value, context={"base": document.base})
    except ValidationError as failure:
        reported = set()
        for error in failure.errors():
            path, owner = _follow(model, error["loc"])
            if path in reported:  # a union has an error for each of its members
                continue
            reported.add(path)
            document.report((*location, *path), _worded(error, owner, path))
        return None


def _worded(error: Any, owner: type[BaseModel], path: Location) -> str:
    if error["type"] == "extra_forbidden":
        return f"unknown key; {nearest(path[-1], [key for key, field in owner.model_fields.items() if field.repr])}"
    if error["type"] == "missing":
        return "this option is required"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "model_type":
        return f"should be a mapping of options, not {error['input']!r:.60}"
    problem = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r:.60}"
    hint = nearest(error["input"], re.findall(r"'(.+?)'", error["msg"])) if error["type"] == "literal_error" else ""
    return f"{problem}; {hint}" if hint.endswith("?") else problem


def _follow(model: type[BaseModel], location: Location) -> tuple[Location, type[BaseModel]]:
    """The keys of a pydantic error's location, without names of unions' members, and the model that has the last."""
    for depth, key in enumerate(location[:-1]):
        annotation = model.model_fields[str(key)].annotation if key in model.model_fields else None
        inner = [
            kind
            for kind in (annotation, *get_args(annotation))
            if isinstance(kind, type) and issubclass(kind, BaseModel)
        ]
        if not inner:
            is_member = bool(re.fullmatch(r"[\w-]+\[.*\]", str(location[depth + 1])))
            return location[: depth + 2 - is_member], model
        model = inner[0]
    return location, model
