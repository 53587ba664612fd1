import itertools

import pytest

import shortlist
from shortlist.engine.limits import MAX_HISTORY

BOMB = "a0: &a0 [x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
MERGES = "a0: &a0 {k: x}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(30))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOMB, "at most 500,000 values"),
        (MERGES, "at most 500,000 values"),
        (CHAIN, "at most 100 deep"),
        ("recall: &a [*a]", "cannot contain itself"),
        ("recall: " + "[" * 5000, "at most 100 deep"),
        ("#" * 3_000_000, "at most 2,000,000 bytes"),
    ],
    ids=["aliases", "merges", "a chain", "a cycle", "brackets", "bytes"],
)
def test_a_config_past_a_limit_is_refused(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(shortlist.ShortlistError, match=message):
        shortlist.fit(tmp_path / "p.yaml")


def test_dicts_and_overrides_have_the_same_limits():
    part = [1] * 9
    for _ in range(30):
        part = [part] * 9
    with pytest.raises(shortlist.ShortlistError, match="at most 500,000 values"):
        shortlist.fit({"recall": part})
    with pytest.raises(shortlist.ShortlistError, match="at most 500,000 values"):
        shortlist.fit({}, overrides={"recall": BOMB})


@pytest.mark.parametrize("argument", ["history", "item", "exclude", "only"])
@pytest.mark.parametrize("call", ["recommend", "explain"])
def test_an_endless_argument_is_refused(shop, call, argument):
    with pytest.raises(shortlist.ShortlistError, match=f"^{argument} holds at most"):
        getattr(shop, call)(**{argument: itertools.count()})


def test_the_longest_history_is_served(shop):
    assert shop.recommend(history=[1, 2] * (MAX_HISTORY // 2)).items
