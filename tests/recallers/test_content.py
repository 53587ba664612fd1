import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from shortlist.data.demo import demo
from tests.recallers import dense
from tests.samples import chart, fit, raw_scores

ITEMS = demo(1, 150, 1)[0]
LOG = chart(101, 102)
STAGE = {"type": "content", "fields": ["title", "tags"], "stop_words": ["Classic"]}
VECTORIZER = TfidfVectorizer(stop_words=["classic"])
VECTORS = VECTORIZER.fit_transform(ITEMS["title"] + " " + ITEMS["tags"].str.join(" ")).toarray()


def cosines(vector):
    return pd.Series(cosine_similarity([vector], VECTORS)[0], ITEMS["item"])


def test_scores_are_scikit_learns_cosines_for_items_with_no_events_too():
    scores, words = raw_scores(LOG, STAGE, items=ITEMS), VECTORIZER.transform(["eco tent"]).toarray()[0]
    assert scores(item=140) == dense.positive(cosines(VECTORS[39]).drop(140))
    assert scores(user=0) == dense.positive(cosines(VECTORS[0] + VECTORS[1]))
    interests = {"interests": ["Eco", "tent, kites"]}
    assert scores(context=interests) == dense.positive(cosines(words))
    assert scores(history=[140], context=interests) == dense.positive(cosines(words + VECTORS[39]))
    assert scores(item=140, context=interests) == scores(item=140)
    assert scores() == scores(context={"interests": "kites"}) == {}


def test_as_a_signal_it_scores_every_candidate():
    rank = {"signals": [STAGE], "weights": {"content": 1, "popular": 0}, "normalize": "none"}
    result = fit(LOG, items=ITEMS, rank=rank).recommend(history=[140], n=100)
    assert result.scores == pytest.approx(cosines(VECTORS[39])[result.items].tolist(), abs=1e-6)


def test_chinese_titles_match_without_spaces():
    items = pd.DataFrame({"item": range(4), "title": ["华为智能手机", "苹果手机壳", "红富士苹果", "运动鞋"]})
    engine = fit(chart(0), "content", items=items)
    assert engine.recommend(item=0).items == [1]
    assert engine.recommend(context={"interests": "鞋"}).items == [3]
    assert engine.explain(history=[0, 3]).why(1).because == {"content": [0]}


def test_vowel_marks_belong_to_words_and_a_stop_word_stops_only_itself():
    titles = ["हिंदी किताबें", "हिंदी गाने", "İstanbul", "istanbul map", "二手手机", "手表", "二手车"]
    items = pd.DataFrame({"item": range(7), "title": titles})
    engine = fit(chart(0), {"type": "content", "stop_words": ["二手"]}, items=items)
    assert [engine.recommend(item=item, n=1).items for item in (0, 2, 5)] == [[1], [3], [4]]
