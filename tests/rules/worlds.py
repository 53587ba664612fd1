"""Random catalogues, rules and requests, and what they mean in plain Python."""

import operator
import random
import re
from dataclasses import dataclass

import pandas as pd

from tests.samples import DAY, START

NOW = START + 100 * DAY
BRANDS, TAGS, COUNTRIES = ["Acme", "Bolt", "Cog", "007"], ["eco", "gift", "sale"], ["DE", "US"]
ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class Lacking(Exception):
    """A filter needs a value that the request does not have."""


@dataclass
class World:
    dice: random.Random
    items: dict
    users: dict
    events: list

    @staticmethod
    def of(seed):
        dice = random.Random(seed)

        def maybe(value):
            return value if dice.random() < 0.85 else None

        items = {
            item: {
                "brand": maybe(dice.choice(BRANDS)),
                "price": maybe(dice.randint(2, 12) / 2),
                "tags": dice.sample(TAGS, dice.randint(0, 2)) or None,
                "new": maybe(dice.random() < 0.4),
                "added": maybe(START + dice.randint(0, 99) * DAY),
            }
            for item in dice.sample(range(100, 200), dice.randint(8, 40))
        }
        items[99] = {"brand": "Acme", "price": 2.5, "tags": ["eco", "sale"], "new": True, "added": START}
        users = {
            user: {"country": maybe(dice.choice(COUNTRIES)), "likes": maybe(dice.choice(BRANDS))} for user in range(9)
        }
        events = [
            {"user": user, "item": dice.choice([*items, 1]), "time": START + dice.randint(0, 99) * DAY, "event": kind}
            for user in users
            for kind in ["buy", *dice.choices(["buy", "view", "impression"], k=dice.randint(0, 7))]
        ]
        return World(dice, items, users, events)

    @property
    def tables(self):
        items, users = (
            [{key: name, **row} for name, row in rows.items()]
            for key, rows in [("item", self.items), ("user", self.users)]
        )
        return {"events": pd.DataFrame(self.events), "items": pd.DataFrame(items), "users": pd.DataFrame(users)}

    def some_items(self, most):
        return self.dice.sample([*self.items, 1, 2], self.dice.randint(1, min(most, len(self.items))))

    def condition(self, depth=0):
        pick, ordering = self.dice.choice, self.dice.choice(list(ORDERINGS))
        if depth < 2 and self.dice.random() < 0.35:
            parts = [self.condition(depth + 1) for _ in range(2)]
            return pick([{"not": parts[0]}, {"any": parts}, {"all": parts}, parts[0] | parts[1]])
        return pick(
            [
                {"brand": pick([*BRANDS, BRANDS[:2], "$item.brand", "$user.likes", ["Cog", "$context.brands"]])},
                {"brand": {"not": pick([*BRANDS, "$context.brands"])}},
                {"brand": {"contains": pick(["o", "C"])}},
                {"price": {ordering: pick([2, 3.5, "$context.budget", "$item.price"])}},
                {"price": pick([2.5, [1, 3, 4.5], {"gt": 2, "lte": 5}])},
                {"tags": pick([*TAGS, TAGS[:2], "$item.tags", {"not": "eco"}, {"contains": "gift"}])},
                {"new": pick([True, False])},
                {"added": {ordering: pick(["$now-50d", START + 30 * DAY])}},
                {pick(["brand", "price", "tags"]): {"exists": pick([True, False])}},
                {"item": pick([self.some_items(9), "$context.wishes"])},
            ]
        )

    def when(self):
        options = [
            {"context.device": "mobile"},
            {"user.country": ["DE", "AT"]},
            {"not": {"user.country": "US"}},
            {"context.budget": {"gte": 3}},
            {"item": {"exists": True}},
            {"now": {"lt": NOW + DAY}},
        ]
        return {"when": self.dice.choice(options)} if self.dice.random() < 0.3 else {}

    def selection(self):
        return {"items": self.some_items(6)} if self.dice.random() < 0.3 else {"where": self.condition()}

    def config(self):
        pick, upto = self.dice.choice, self.dice.randint

        def positions():
            return self.dice.sample(range(1, 12), upto(1, 3))

        filters = [
            lambda: {"type": "seen", "within": pick([None, "40d"]), "events": pick([None, ["buy"]])},
            lambda: {"type": "blacklist", **self.selection()},
            lambda: {"type": "require", "where": {"any": [self.condition(), self.condition()]}},
        ]
        rules = [
            lambda: {"type": "promote", "positions": pick([None, positions(), positions()]), **self.selection()},
            lambda: {"type": "boost", "factor": pick([0.3, 2]), **self.selection()},
            lambda: {"type": "diversify", "by": pick(["brand", "tags"]), "method": pick(["penalty", "mmr"])},
            lambda: {"type": "spread", "by": pick(["brand", "tags"]), "max": upto(1, 3), "window": pick([None, 3, 5])},
            lambda: {"type": "spread", "by": "brand", "max": 1, "window": upto(2, 4), "relax": True},
            lambda: {"type": "quota", "min": upto(1, 2), "window": upto(3, 6), **self.selection()},
            lambda: {"type": "quota", "max": upto(0, 2), "window": upto(3, 6), **self.selection()},
            lambda: {"type": "explore", "positions": positions(), **self.selection()},
        ]
        popular = {"type": "popular", "limit": pick([None, None, 4]), "fallback": pick([True, False])}
        return {
            "recall": [{"type": "item_cf", **self.when()}, popular],
            "filter": [pick(filters)() | {"name": f"f{index}"} | self.when() for index in range(upto(0, 3))],
            "rank": self.when(),
            "mix": [pick(rules)() | {"name": f"m{index}"} | self.when() for index in range(upto(0, 5))],
            "defaults": pick([{}, {"user.likes": "Bolt", "item.brand": "Cog", "item.price": 4, "item.tags": []}]),
        }

    def request(self):
        pick = self.dice.choice
        context = {"device": "mobile", "budget": pick([2, "4.5"]), "brands": pick([[], "007", BRANDS[1:3]])}
        context["wishes"] = self.some_items(9)
        extras = {"item": self.some_items(2), "history": self.some_items(3), "exclude": self.some_items(5)}
        return {
            "user": pick([*self.users, 77, None]),
            "n": pick([3, 10, 25]),
            "now": pick([NOW, NOW + 2 * DAY]),
            "context": {key: value for key, value in context.items() if self.dice.random() < 0.85},
            **{key: value for key, value in extras.items() if self.dice.random() < 0.4},
            **({"only": self.some_items(30)} if self.dice.random() < 0.15 else {}),
        }


def listed(value):
    return [] if value is None else value if isinstance(value, list) else [value]


@dataclass
class Judge:
    world: World
    config: dict
    request: dict

    def value(self, name):
        """A list of the request's values, or None."""
        scope, _, key = name.partition(".")
        if scope.startswith("now"):
            return [self.request["now"] - 50 * DAY * (scope != "now")]
        known = {*self.world.items, *(event["item"] for event in self.world.events)}
        page = [item for item in self.request.get("item", []) if item in known]
        if scope == "context":
            found = self.request["context"].get(key)
            found = float(found) if key == "budget" and found else found
        elif scope == "user":
            found = self.world.users.get(self.request["user"], {}).get(key)
        else:
            found = [
                value for item in page for value in listed(self.world.items.get(item, {}).get(key) if key else item)
            ]
            found = found or None
        found = self.config["defaults"].get(name) if found is None else found
        return None if found is None else listed(found)

    def holds(self, condition, subject):
        """True, False, or None if it hangs on a value that the request lacks."""
        verdicts = []
        for key, test in condition.items():
            if key == "not":
                verdicts.append(None if (inner := self.holds(test, subject)) is None else not inner)
            elif key in ("any", "all"):
                parts = [self.holds(part, subject) for part in test]
                decisive = key == "any"
                verdicts.append(decisive if decisive in parts else None if None in parts else not decisive)
            else:
                tests = test if isinstance(test, dict) else {"is": test}
                verdicts += [self.compare(key, subject(key), *pair) for pair in tests.items()]
        return False if False in verdicts else None if None in verdicts else True

    def compare(self, key, values, relation, operand):
        if relation == "exists":
            return bool(values) == operand
        parts = [self.value(part[1:]) if str(part).startswith("$") else [part] for part in listed(operand)]
        if None in parts:
            return False if relation == "not" and not values else None
        pairs = [(value, other) for value in values for part in parts for other in part]
        if relation == "not":
            return bool(values) and all(value != other for value, other in pairs)
        if (key, relation) == ("brand", "contains"):
            return any(other.lower() in value.lower() for value, other in pairs)
        return any(ORDERINGS.get(relation, operator.eq)(value, other) for value, other in pairs)

    def active(self, section):
        stages = self.config[section]
        return [s for s in stages if "when" not in s or self.holds(s["when"], lambda name: self.value(name) or [])]

    def selected(self, stage):
        if "items" in stage:
            return [item for item in stage["items"] if item in self.world.items]
        rows = {item: row | {"item": item} for item, row in self.world.items.items()}
        return [item for item, row in rows.items() if self.holds(stage["where"], lambda key: listed(row[key]))]  # noqa: B023

    def allowed(self):
        request, allowed = self.request, set(self.world.items)
        for stage in self.active("filter"):
            if any(self.value(name) is None for name in re.findall(r"\$([\w.]+)", str(stage.get("where")))):
                raise Lacking
            if stage["type"] == "seen":
                kinds, since = stage["events"] or ["buy", "view"], request["now"] - 40 * DAY if stage["within"] else 0
                own = [event for event in self.world.events if event["user"] == request["user"]]
                allowed -= {event["item"] for event in own if event["event"] in kinds and event["time"] >= since}
                allowed -= set(request.get("history", []))
            else:
                (allowed.intersection_update if stage["type"] == "require" else allowed.difference_update)(
                    self.selected(stage)
                )
        return (allowed - {*request.get("exclude", []), *request.get("item", [])}) & set(request.get("only", allowed))
