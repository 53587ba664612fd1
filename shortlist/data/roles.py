"""Finding the column that plays each role."""

import re

from shortlist.data.config import AttributeTable, Table
from shortlist.errors import ShortlistError, nearest

_USUAL = {
    "user": "userid customer customerid clientid memberid householdid visitorid reviewerid uid",
    "item": "itemid product productid movieid animeid articleid bookid trackid sku stockcode asin isbn iid",
    "time": "timestamp ts datetime date createdat eventtime orderdate invoicedate transactiontimestamp",
    "rating": "ratings stars",
    "event": "eventtype eventname action behavior behaviortype interaction interactiontype",
    "weight": "quantity qty",
    "basket": "basketid orderid cartid transactionid invoice invoiceno invoiceid",
    "friend": "friendid follows followee followeeid followed contact trustee",
    "title": "name itemname productname",
    "added": "addedat dateadded createdat",
}


def spelt(headers: list[str], *spellings: str) -> list[int]:
    """The headers that match a spelling, whatever their case, spaces and punctuation."""
    bare = [re.sub(r"[\W_]", "", text.lower()) for text in (*headers, *spellings)]
    return [at for at, header in enumerate(bare[: len(headers)]) if header in bare[len(headers) :]]


def usual(headers: list[str], role: str) -> list[int]:
    """The headers that are the role's name, or one of its usual spellings."""
    return spelt(headers, role, *_USUAL.get(role, "").split())


def named(headers: list[str], wanted: str) -> list[int]:
    return [at for at, header in enumerate(headers) if header == wanted] or spelt(headers, wanted)


def bind(address: str, name: str, table: Table, headers: list[str], own: int, warnings: list[str]) -> dict[str, int]:
    """The position of each role that is mapped, or that has one column of a usual spelling.

    The first `own` headers are the table's, and come before those that were joined to it.
    """
    mapped = {
        role: wanted
        for role, wanted in table.columns.items()
        if table.shape != "wide" and not (table.inherited and isinstance(wanted, str) and not named(headers, wanted))
    }
    positions = {
        role: position_of(f"{address}.{role}", name, headers, wanted)
        for role, wanted in mapped.items()
        if wanted is not None
    }
    for role in table.required_roles + table.optional_roles:
        if role in mapped:
            continue
        is_key = isinstance(table, AttributeTable) and role in table.required_roles
        free = ["" if at in positions.values() else header for at, header in enumerate(headers)]
        fitting = usual(free[:own], role) or spelt(free[:own], "id") * is_key or usual(free, role)
        matches = [at for at in fitting if spelt([headers[at]], role)] or fitting
        if len(matches) == 1:
            positions[role] = matches[0]
            for rival in set(fitting) - set(matches):
                warnings.append(f"{address}.{role}: took {headers[matches[0]]} of {name}, not {headers[rival]}.")
        elif matches:
            doubt = f"{' and '.join(headers[at] for at in matches)} of {name} could each be the {role}"
            if role in ("user", "item"):
                raise ShortlistError(f"{address}.{role}: {doubt}; name one")
            warnings.append(f"{address}.{role}: {doubt}, so none is used; name one")
    needs_user = "basket" in table.optional_roles and "basket" not in positions
    if missing := [role for role in table.required_roles + ("user",) * needs_user if role not in positions]:
        raise ShortlistError(
            f"{address}: name the {' and the '.join(missing)} column of {name}, as in {{{missing[0]}: HEADER}}, or by "
            f"position from 0 if it has no headers; its columns are {', '.join(headers) or 'none'}"
        )
    return positions


def position_of(address: str, name: str, headers: list[str], wanted: int | str) -> int:
    if isinstance(wanted, int):
        if wanted >= len(headers):
            problem = f"{name} has no column {wanted}: there are {len(headers)}, counted from 0"
            raise ShortlistError(f"{address}: {problem}; is its `separator` right?")
        return wanted
    if len(matches := named(headers, wanted)) != 1:
        problem = "several columns" if matches else "no column"
        raise ShortlistError(f"{address}: {name} has {problem} {wanted!r}; {nearest(wanted, headers)}")
    return matches[0]
