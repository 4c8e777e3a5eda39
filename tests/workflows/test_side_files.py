"""Outside lists and exclusions go by the same names and forms as ratings."""

import pandas as pd
import pytest

from cfcore.data.item_names import names_in, names_in_file
from cfcore.errors import InputError
from cfcore.evaluation.list_files import systems_in

ITEMS = ["70", "50", "60"]
TITLES = ["Amélie à Montréal", "Crème brûlée, La", "007"]


def listed(columns):
    (lists,) = systems_in("lists.csv", pd.DataFrame(columns))
    return lists.entries["item"].tolist()


@pytest.mark.parametrize(
    "header",
    [
        "user_id business_id rank",
        "user_id anime_id Position",
        "userID place_id place",
        "reviewer place rank",
        "id_student venue_id order",
        "고객번호 상품코드 순위",
        "uid iid pos",
        "customer_hash recommended slot",
        "user rec place",
        "user title rank",
    ],
)
def test_lists_are_read_under_the_names_of_ratings(header):
    user, item, rank = header.split()
    assert listed({rank: [3, 2, 1], item: ITEMS[::-1], user: "ann"}) == ITEMS


@pytest.mark.parametrize("score", ["score", "prediction", "rating", "ranking_score", "점수"])
def test_the_highest_score_comes_first(score):
    assert listed({"user": "ann", "place": ITEMS[::-1], score: [1, 2, 3]}) == ITEMS


def test_an_id_wins_over_a_name_and_a_score_over_a_rating():
    columns = {"user": "ann", "item_name": TITLES, "item_id": ITEMS}
    assert listed(columns | {"rating": [1, 2, 3], "score": [3, 2, 1]}) == ITEMS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("order", [["title", "reason"], ["reason", "title"]])
def test_exclusions_are_read_from_a_table(tmp_path, encoding, separator, order):
    text = pd.DataFrame({"title": TITLES, "reason": "old"})[order].to_csv(
        sep=separator, index=False
    )
    (tmp_path / "out.csv").write_text(text, encoding)
    assert names_in_file(tmp_path / "out.csv") == TITLES
    assert names_in(text) == TITLES


@pytest.mark.parametrize("header", [True, False])
def test_exclusions_are_read_from_excel(tmp_path, header):
    frame = pd.DataFrame({"sku": TITLES, "reason": "old"})
    frame.to_excel(tmp_path / "out.xlsx", index=False, header=header)
    assert names_in_file(tmp_path / "out.xlsx") == TITLES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Game, The (1997)", "Matrix, The (1999)"],
        ["Heat", "Game, The", "Matrix, The", "10,000 BC"],
        ["1:", "[REC]", '"Weird Al" Yankovic', "# 1; a|b"],
        ["356"],
    ],
)
def test_a_plain_list_keeps_every_line_whole(tmp_path, lines, encoding):
    (tmp_path / "out.txt").write_text("\n".join(lines), encoding)
    assert names_in_file(tmp_path / "out.txt") == lines
    assert names_in("\n".join(["title", *lines])) == lines


def test_an_empty_list_excludes_nothing_and_a_missing_one_is_refused(tmp_path):
    for text in "", "\n", "sku\n", "sku,reason\n":
        (tmp_path / "out.txt").write_text(text)
        assert names_in_file(tmp_path / "out.txt") == names_in(text) == []
    with pytest.raises(InputError, match=r"gone\.txt"):
        names_in_file(tmp_path / "gone.txt")
