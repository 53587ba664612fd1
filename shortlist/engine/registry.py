"""From a stage's `type` to its class."""

import importlib
from collections.abc import Collection
from functools import reduce
from importlib.metadata import entry_points
from typing import get_args

from shortlist.errors import ShortlistError, nearest
from shortlist.stages import Stage

ENTRY_POINT = "shortlist.stages"

BUILT_IN = {
    "als": "shortlist.recallers.factorization:ALS",
    "bpr": "shortlist.recallers.factorization:BPR",
    "content": "shortlist.recallers.content:Content",
    "covisit": "shortlist.recallers.covisit:Covisit",
    "ease": "shortlist.recallers.ease:EASE",
    "embedding": "shortlist.recallers.embedding:Embedding",
    "rating": "shortlist.recallers.rating.stage:Rating",
    "repeat": "shortlist.recallers.repeat:Repeat",
    "rp3beta": "shortlist.recallers.rp3beta:RP3Beta",
    "social": "shortlist.recallers.social:Social",
    "apriori": "shortlist.recallers.apriori:Apriori",
    "item_cf": "shortlist.recallers.item_cf:ItemCF",
    "list": "shortlist.recallers.picks:Picks",
    "new_items": "shortlist.recallers.new_items:NewItems",
    "popular": "shortlist.recallers.popular:Popular",
    "user_cf": "shortlist.recallers.user_cf:UserCF",
    "blacklist": "shortlist.rules.blacklist:Blacklist",
    "frequency_cap": "shortlist.rules.frequency_cap:FrequencyCap",
    "require": "shortlist.rules.require:Require",
    "seen": "shortlist.rules.seen:Seen",
    "attribute": "shortlist.rankers.attribute:Attribute",
    "freshness": "shortlist.rankers.freshness:Freshness",
    "auto": "shortlist.rankers.learned.auto:Auto",
    "learned": "shortlist.rankers.learned.stage:Learned",
    "weighted": "shortlist.rankers.weighted:Weighted",
    "boost": "shortlist.rules.boost:Boost",
    "diversify": "shortlist.rules.diversify:Diversify",
    "explore": "shortlist.rules.explore:Explore",
    "promote": "shortlist.rules.promote:Promote",
    "quota": "shortlist.rules.quota:Quota",
    "spread": "shortlist.rules.spread:Spread",
}


def find_stage(name: str, kind: type[Stage], allowed: Collection[str] | None = None) -> type[Stage]:
    """A built-in, an installed entry point, or `module:Class` if that is `allowed` (None allows any)."""
    if ":" in name:
        module = name.partition(":")[0]
        if allowed is not None and not any(f"{module}.".startswith(f"{entry}.") or entry == name for entry in allowed):
            raise ShortlistError(
                f"loading would import {module}, which is not an installed plugin; if you trust it, "
                f"pass allow=[{module!r}], or --allow {module}"
            )
        path = name
    elif (path := BUILT_IN.get(name) or _installed().get(name, "")) == "":
        choices = [known for known, home in BUILT_IN.items() if issubclass(_import(home), kind)] + list(_installed())
        hint = "name a class of your own as `module:Class`" if "." in name else nearest(name, choices)
        if name in get_args(_import(BUILT_IN["rating"]).model_fields["model"].annotation):
            hint = f"write {{type: rating, model: {name}}}"
        raise ShortlistError(f"there is no {kind.__name__.lower()} {name!r}; {hint}")
    found = _import(path)
    if not issubclass(found, kind):
        raise ShortlistError(f"{name} is not a {kind.__name__.lower()}, so it cannot stand in this section")
    if lacking := found.__abstractmethods__:
        raise ShortlistError(f"{name} does not implement {', '.join(sorted(lacking))}")
    return found


def known_stages() -> dict[str, type[Stage]]:
    """The built-ins and the installed entry points."""
    return {name: _import(path) for name, path in (_installed() | BUILT_IN).items()}


def is_built_in(stage: Stage) -> bool:
    return f"{type(stage).__module__}:{type(stage).__qualname__}" in BUILT_IN.values()


def _installed() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=ENTRY_POINT)}


def _import(path: str) -> type[Stage]:
    module, _, attribute = path.partition(":")
    try:
        found = reduce(getattr, attribute.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise ShortlistError(f"could not import {path}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Stage)):
        raise ShortlistError(f"{path} is not a stage; derive it from a class of shortlist.stages")
    return found
