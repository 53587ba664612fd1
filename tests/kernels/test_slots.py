"""The mixer, against a slot-by-slot search in plain Python."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlist.engine.mixer import mix
from shortlist.engine.steps import Step
from shortlist.kernels.arrays import scratch
from shortlist.stages import Candidates, Cap, Floor, Pin, Repel, Rows, Scale

GROUPS = 4
RULE = Step(None, "mix.rule", ())


def random_case(seed, kinds, size=None):
    random = np.random.default_rng(seed)
    size = int(random.integers(25)) if size is None else size
    scores = random.integers(-3, 12, size).astype(np.float32)
    tiers = np.sort(random.choice(3, size, p=[0.7, 0.2, 0.1])).astype(np.uint8)
    items = random.permutation(size).astype(np.int32)

    def groups():
        owners, codes = (axis.astype(np.int32) for axis in (random.random((size, GROUPS)) < 0.3).nonzero())
        return Rows.grouped(owners, codes, size)

    def upto(most):
        return int(random.integers(1, most + 1))

    def flip():
        return bool(random.random() < 0.5)

    def positions():
        return (random.permutation(12)[: upto(3)] + 1).tolist()

    makers = {
        Scale: lambda: Scale(random.choice(np.float32([0.5, 1, 2]), size)),
        Pin: lambda: Pin(
            random.choice(np.float32([np.nan] * 9 + [1, 2]), size), positions() if flip() else None, flip()
        ),
        Cap: lambda: Cap(groups(), GROUPS, upto(3), upto(6) if flip() else None, flip(), flip()),
        Repel: lambda: Repel(groups(), GROUPS, random.choice([0.25, 0.5]), upto(3)),
        Floor: lambda: Floor((random.random(size) < 0.3).astype(np.float32), upto(2), 3 + upto(3)),
    }
    candidates = Candidates(np.array([0, size]), items, tiers, [], [], [], np.empty((0, size), np.float32), scores)
    return candidates, [makers[kind]() for kind in kinds]


def mixed(candidates, constraints, n, offset=0):
    lists = mix(candidates, [(RULE, constraint) for constraint in constraints], offset, n)
    assert not any(space.any() for space in scratch(1))
    return lists.picks.tolist(), lists.unhonoured()


def groups_of(constraint, candidate):
    return set(constraint.groups.items[slice(*constraint.groups.offsets[candidate : candidate + 2])])


def exceeds(cap, slots, slot, candidate):
    window = cap.window or 1000
    starts = range(slot - window + 1, slot + 1) if cap.sliding and cap.window else [slot - slot % window]
    return any(
        sum(group in groups_of(cap, other) for at, other in slots.items() if start <= at < start + window) >= cap.most
        for start in starts
        for group in groups_of(cap, candidate)
    )


def by_search(candidates, constraints, n):
    def of(kind):
        return [constraint for constraint in constraints if isinstance(constraint, kind)]

    def scaled(candidate, *penalties):
        score, factor = candidates.scores[candidate], np.prod([*penalties, *(s.factors[candidate] for s in of(Scale))])
        return score * factor if score >= 0 else score / factor

    def standing(candidate, *penalties):
        tier = candidates.tiers[candidate]
        return tier, -scaled(candidate, *penalties), candidate if tier == 2 else candidates.items[candidate]

    def cost(candidate):
        penalties = []
        for repel in of(Repel):
            before = [slots[at] for at in range(max(slot - repel.window, 0), slot)]
            penalties += [repel.penalty] * any(groups_of(repel, candidate) & groups_of(repel, at) for at in before)
        return sum(exceeds(cap, slots, slot, candidate) for cap in of(Cap)), standing(candidate, *penalties)

    slots, free, ending = {}, set(range(len(candidates.items))), False
    for pin in of(Pin):
        wanted = [candidate for candidate in free if not np.isnan(pin.preferences[candidate])]
        wanted.sort(key=standing if pin.by_score else lambda at: (-pin.preferences[at], candidates.items[at]))  # noqa: B023
        for position, candidate in zip(pin.positions or [1] * 99, wanted, strict=False):
            slots[min(set(range(position - 1, 99)) - set(slots))] = candidate
            free.remove(candidate)
    for slot in range(n):
        if slot in slots:
            continue
        allowed = [
            candidate
            for candidate in free
            if candidates.tiers[candidate] < 2
            and not any(exceeds(cap, slots, slot, candidate) for cap in of(Cap) if not cap.relax)
        ]
        if allowed and not ending:
            slots[slot] = min(allowed, key=cost)
            free.remove(slots[slot])
        elif later := [at for at in slots if at > slot]:
            ending, slots[slot] = True, slots.pop(min(at for at in later if at >= len(slots)))
        else:
            break
    return [slots[slot] for slot in range(n) if slot in slots]


@settings(max_examples=1500)
@given(st.integers(0, 2**32), st.lists(st.sampled_from([Scale, Pin, Cap, Repel]), max_size=4), st.integers(1, 30))
def test_the_mixer_equals_a_plain_search(seed, kinds, n):
    candidates, constraints = random_case(seed, kinds)
    assert mixed(candidates, constraints, n)[0] == by_search(candidates, constraints, n)


@settings(max_examples=500)
@given(st.integers(0, 2**32), st.lists(st.sampled_from([Scale, Pin, Cap, Repel, Floor]), max_size=5), st.integers(1, 9))
def test_pages_neither_repeat_nor_skip(seed, kinds, n):
    candidates, constraints = random_case(seed, kinds)
    pages = [pick for offset in range(0, 30, n) for pick in mixed(candidates, constraints, n, offset)[0]]
    assert pages == mixed(candidates, constraints, 99)[0]
    assert len(set(pages)) == len(pages)


@settings(max_examples=500)
@given(st.integers(0, 2**32), st.sampled_from([[Floor], [Floor, Floor], [Floor, Repel, Scale]]))
def test_floors_are_met_while_members_last(seed, kinds):
    candidates, constraints = random_case(seed, kinds, size=150)
    picks, unhonoured = mixed(candidates, constraints, 12)
    assert len(picks) == 12
    assert not unhonoured
    for floor in constraints[: kinds.count(Floor)]:
        for start in range(0, 12 - floor.window + 1, floor.window):
            assert floor.members[picks[start : start + floor.window]].sum() >= floor.least


def test_a_floor_steps_in_as_late_as_it_can_and_says_when_it_cannot():
    items = np.arange(8, dtype=np.int32)
    scores, tiers = -items.astype(np.float32), np.zeros(8, np.uint8)
    candidates = Candidates(np.array([0, 8]), items, tiers, [], [], [], np.empty((0, 8), np.float32), scores)
    floor = Floor((items == 7).astype(np.float32), least=1, window=3)
    assert mixed(candidates, [floor], 3) == ([0, 1, 7], {})
    assert mixed(candidates, [floor], 6) == ([0, 1, 7, 2, 3, 4], {"mix.rule: the minimum was not met": 1})
