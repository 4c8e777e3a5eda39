"""A table that is pasted into Learn is read rightly or refused, and never shifted."""

import random

import numpy as np
import pandas as pd
import pytest

from cfcore.errors import InputError
from cfcore.exploring.small_table import read_table

GAP = np.nan
TABLE = pd.DataFrame(
    [[GAP, 4.5, 3], [1, GAP, 2], [5, 4, GAP]], ["Ann Lee", "Bo", "Cy"], ["Up", "Star Wars", "Ran"]
)
ROWS = "Ann Lee      4.5        3\nBo       1              2\nCy       5   4"


@pytest.mark.parametrize(
    "text",
    [
        "         Up  Star Wars  Ran\n" + ROWS,
        "Critic   Up  Star Wars  Ran\n" + ROWS,
        "Up  Star Wars  Ran\n" + ROWS,
        "         Up  Star Wars  Ran\n-------  --  ---------  ---\n" + ROWS,
        TABLE.to_string(),
        TABLE.to_string(na_rep=""),
        TABLE.to_string(na_rep="–"),
        'Up "Star Wars" Ran\nAnn Lee – 4.5 3\nBo 1 · 2\nCy 5 4 ?',
        'name Up "Star Wars" Ran\nAnn Lee – 4,5 3\nBo 1 - 2\nCy 5 4 ?',
        "| | Up | Star Wars | Ran |\n|---|:-:|--:|-|\n| **Ann Lee** | | 4.5 | 3 |\n"
        "| Bo | 1 | – | 2 |\n| Cy | 5 | 4 | |",
        " | Up | Star Wars | Ran\n-|-|-|-\nAnn Lee | | 4.5 | 3\nBo | 1 | | 2\nCy | 5 | 4 |",
        ",Up,Star Wars,Ran\nAnn Lee,not seen,★★★★½,3 stars\nBo,1,,2\nCy,5,4",
    ],
)
def test_gaps_and_names_of_two_words_keep_their_places(text):
    pd.testing.assert_frame_equal(read_table(text), TABLE)


def test_wide_letters_and_numbered_people_are_read():
    table = read_table("        기생충  올드보이\n김철수          4\nBo      5")
    assert table.fillna(0).to_numpy().tolist() == [[0, 4], [5, 0]]
    table = read_table("        Up  Matrix, The\nUser 1      4\nUser 2  5")
    assert table.fillna(0).to_dict("index") == {
        "User 1": {"Up": 0, "Matrix, The": 4},
        "User 2": {"Up": 5, "Matrix, The": 0},
    }


@pytest.mark.parametrize(
    "text",
    [
        "Up Star Wars\nAnn 4 5\nBo 1 2",
        "Up Toy Story\nAnn 4.5 3.5\nBob 1.5 2.5",
        "Up Her Ran\nAnn 4 5 3\nBo 1 2",
        "Up Her Ran\nAnn 4 5 3\nBob 1 2",
        "    Star Wars Up\nAnn 4         5\nBo  1         2",
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(text):
    with pytest.raises(InputError, match="do not tell which item"):
        read_table(text)


@pytest.mark.parametrize("align", [str.ljust, str.rjust, str.center])
@pytest.mark.parametrize("corner", ["", "name", "Critic"])
def test_any_aligned_table_is_read_rightly(align, corner):
    chance = random.Random(0)
    for _ in range(15):
        items = chance.sample(["Up", "Star Wars", "Her", "The Big Sleep", "Toy Story 2", "M"], 4)
        people = chance.sample(["Al", "Ann Lee", "Maximilian", "Zoë"], 3)
        cells = [chance.choices(["", "", "1", "4.5", "10"], k=4) for _ in people]
        widths = [max(len(item), 3) for item in items]
        lines = [
            "  ".join([name.ljust(10), *map(align, row, widths)])
            for name, row in zip([corner, *people], [items, *cells], strict=True)
        ]
        expected = pd.DataFrame(cells, people, items).replace("", "nan").astype(float)
        pd.testing.assert_frame_equal(read_table("\n".join(lines)), expected)
