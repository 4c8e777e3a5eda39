"""`content` against scikit-learn's TF-IDF, and in languages that do not separate their words."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from cfcore import api
from cfcore.errors import InputError
from cfcore.models.registry import fit
from tests.helpers import assert_model_gives, dataset_of, random_table


@pytest.mark.parametrize("implicit", [False, True])
def test_a_score_is_the_weighted_sum_of_cosines_also_for_an_item_without_ratings(implicit):
    table = random_table(3)
    random = np.random.default_rng(0)
    words = ["Red", "red", "MUG", "tea-pot", "Café", "2010", "heart"]
    details = pd.DataFrame(
        {
            "title": [" ".join(random.choice(words, 3)) for _ in table.T],
            "genres": random.choice(["Home|Gift", "Gift", ""], len(table.T)),
            "brand": random.choice(["Acme", "Zenith Ltd."], len(table.T)),
        },
        index=[str(item) for item in range(len(table.T))],
    )
    data = dataset_of(table, implicit).with_item_details(details)
    vectors = TfidfVectorizer().fit_transform(details.agg(" ".join, axis="columns")).toarray()
    votes = ~np.isnan(table) if implicit else np.nan_to_num(table - 3)
    expected = votes @ vectors @ vectors.T
    assert data.popularity[4] == 0
    assert expected[:, 4].any()
    assert_model_gives(fit("content", data), expected)


@pytest.mark.parametrize(
    "titles",
    [
        ["해리포터와 마법사의 돌", "해리포터의 비밀", "반지의제왕"],
        ["哈利波特与魔法石", "哈利波特与密室", "指环王"],
        ["ハリーポッターと賢者の石", "ハリーポッター2", "指輪物語"],
        ["แฮร์รี่พอตเตอร์กับศิลา", "แฮร์รี่พอตเตอร์๒", "มังงะ"],
        ["हैरी पॉटर और पारस", "हैरी पॉटर", "महाभारत"],
        ["ＨＡＲＲＹ Potter", "harry again", "Other"],
    ],
)
def test_related_titles_are_found_in_any_script(titles):
    loaded = api.load(pd.DataFrame({"user": [1, 2, 3], "item": [1, 2, 3], "title": titles}))
    assert api.neighbors(loaded, "content", item=1)["id"].tolist() == ["2"]


def test_ids_that_are_names_serve_as_titles_and_codes_do_not():
    def load(items):
        return api.load(pd.DataFrame({"user": [1, 2, 3], "item": items}))

    named = load(["Red mug", "Blue mug", "Doormat"])
    assert api.recommend(named, "content", user=1)["reason"][0] == "described like Red mug"
    with pytest.raises(InputError, match="titles, genres or details"):
        api.recommend(load(["sku-1", "sku-2", "sku-3"]), "content", user=1)
