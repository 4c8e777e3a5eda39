"""The walkthrough on a table of one's own."""

import pytest

ALL_FIVES = ",Alien,Brazil,Casablanca\nAnn,5,4,\nBen,5,5,5"
NO_ANN = ",Alien,Brazil,Casablanca\nAnn,,,\nBen,3,2,1\nCleo,5,5,4"
OWN = "Tea\tRum\tGin\nZoë\t8\t2\t3\nYan\t9\t\t2\nXia\t1\t9\t8"


def test_a_pasted_table_travels_in_the_link_and_opens_on_a_missing_cell(visit):
    tab = visit("learn", step="2")
    tab.app.text_area[0].set_value(OWN)
    assert "for Yan and Rum: 5.50 by plain average" in tab.click("Use this table").text
    assert visit("learn", **tab.link).text == tab.text
    assert "Ann and Dune" in tab.click("Reset").text


def test_a_table_that_cannot_be_read_leaves_the_last_one(visit):
    tab = visit("learn", step="2", table=OWN)
    tab.app.text_area[0].set_value(OWN.replace("9", "nine"))
    assert "'nine', in the row of Yan, is no rating" in tab.click("Use this table").text
    assert "for Yan and Rum" in tab.text


def test_small_data_of_the_sidebar_can_be_taken(visit):
    tab = visit("learn", data="toy", min_item_ratings="4").click("Take the sidebar's data")
    assert tab.link["table"] == ",Alien,Casablanca\nAnn,5,2\nBen,3,1\nCleo,5,4\nDev,1,4"
    assert "Take the sidebar's data" not in [button.label for button in visit("learn").app.button]


def test_sentences_follow_the_numbers(visit):
    assert "answers disagree" in visit("learn").text
    agreeing = visit("learn", table=",a,b,c\nAnn,5,4,1\nBen,5,4,2\nCleo,1,,5", me="Ann").text
    assert "answers agree" in agreeing
    assert "Ben, by all four" in agreeing
    alone = visit("learn", step="2", table=NO_ANN, me="Ann").text
    assert "This user has no neighbors" in alone
    assert "No neighbor rated" not in alone
    assert "Others predict" not in alone
    assert (
        "everyone has the same mean"
        in visit("learn", step="2", table=",a,b,c\nAnn,5,1,\nBen,2,4,3").text
    )


@pytest.mark.parametrize("step", ["1", "2", "factors"])
@pytest.mark.parametrize(
    "table", [ALL_FIVES, NO_ANN, ",a,b\nx,0,0\ny,0,0", ",name,_index\n0,-3,\n1,,7"]
)
def test_odd_tables_work_in_every_step(visit, step, table):
    tab = visit("learn", step=step, table=table)
    assert tab.charts or tab.pictures
    assert not tab.app.error
    assert "nan" not in tab.text
