"""The lecture: its steps on a table of one's own, and those on MovieLens."""

import re
from html import unescape

import pytest

from cfcore import api
from cfcore.ui.learn.page import STEPS

ALL_FIVES = ",Alien,Brazil,Casablanca\nAnn,5,4,\nBen,5,5,5"
NO_ANN = ",Alien,Brazil,Casablanca\nAnn,,,\nBen,3,2,1\nCleo,5,5,4"
OWN = "Tea\tRum\tGin\nZoë\t8\t2\t3\nYan\t9\t\t2\nXia\t1\t9\t8"
TOY = (
    ",Alien,Brazil,Casablanca,Dune,Emma\n"
    "Ann,5,4,2,,1\nBen,3,2,1,{},\nCleo,5,5,4,{},3\nDev,1,,4,{},5"
)
TABLE_STEPS = "1", "2", "factors", "puresvd"


def rows(tab):
    """The cells of the step's table of results, by the name of their row."""
    lines = re.findall("<tr>(.*?)</tr>", tab.html)
    cells = [list(map(unescape, re.findall("<bdi>(.*?)</bdi>", line))) for line in lines]
    return {name: figures for name, *figures in cells}


def evaluated(*models):
    return api.evaluate(api.load("movielens-small"), list(models)).table()


@pytest.mark.parametrize(
    ("step", "finding", "page"),
    [
        ("1", "Cleo by MSD, Cosine, Jaccard, Jaccard on likes; Ben by Pearson", "neighbors"),
        ("2", "Ann would give Dune a 3.33 by the plain average", "predict"),
        ("shrinkage", "Forrest Gump is The Big Green, on 2 shared raters", "playground"),
        ("factors", "Ann would give Dune a 3.4.", "explore"),
        ("3", "no neighbor can vote on 79%", "data"),
        ("puresvd", "turns the 0 for Ann and Dune into a score of 2.1", "playground"),
        ("4", "of 1,001: a ", "playground"),
        ("5", "TopPop finds 73% of the favourites in the short head, and 0.7%", "evaluate"),
        ("k", "k = 20 finds the most favourites", "playground"),
        ("ranking", "Summing the votes finds 42%", "evaluate"),
    ],
)
def test_each_step_has_its_finding_as_the_heading_and_a_link_that_works(visit, step, finding, page):
    tab = visit("learn", step=step)
    assert finding in tab.headline
    assert len(tab.headline) <= 170
    ((label, target, link),) = tab.leads
    assert target == page
    followed = tab.follow(label)
    assert not followed.app.warning
    assert not followed.app.error
    assert link.items() <= followed.link.items()


def test_next_and_previous_walk_through_all_steps(visit):
    tab = visit("learn")
    assert tab.control("previous step").disabled
    for name in list(STEPS)[1:]:
        assert tab.click(f"Next: {STEPS[name].title}").link["step"] == name
    assert not tab.shows("next step")
    assert tab.click("Previous").link["step"] == "k"


@pytest.mark.parametrize("data", ["upload", "file:gone.csv", "movielens-1m", "toy"])
def test_the_lecture_needs_nothing_of_the_sidebars_data(visit, data):
    tab = visit("learn", data=data, min_user_ratings="1000", step="shrinkage")
    assert "The Big Green" in tab.headline
    assert not (tab.app.error or tab.app.warning or tab.app.info)
    assert [tab.shows(name) for name in ("step", "data", "model")] == [True, False, False]
    assert tab.link["data"] == data


def test_a_steps_link_leaves_other_data_and_settings_behind(visit):
    tab = visit("learn", step="shrinkage", data="toy", model="ease", negatives="10", present="yes")
    assert tab.set("shrunk_by", "25").leads[0][2] == {
        "step": "shrinkage",
        "present": "yes",
        "model": "item_knn:shrinkage=25",
        "slider": "shrinkage",
        "item": "356",
    }


def test_one_click_repeats_the_study_beside_the_sidebars_model(visit):
    tab = visit("learn", step="ranking", data="toy", negatives="10").click("Repeat the 2010 study")
    assert tab.link["split"] == "holdout:fraction=0.014"
    assert not {"data", "negatives"} & set(tab.link)
    assert len(tab.open("All figures").table("RMSE")) == 9 + 1


def test_a_pasted_table_travels_in_the_link_and_opens_on_a_missing_cell(visit):
    tab = visit("learn", step="2")
    tab.app.text_area[0].set_value(OWN)
    assert "Yan would give Rum a 5.50 by the plain" in tab.click("Use this table").headline
    assert visit("learn", **tab.link).text == tab.text
    assert "Ann would give Dune" in tab.click("Reset").headline


def test_a_table_that_cannot_be_read_leaves_the_last_one(visit):
    tab = visit("learn", step="2", table=OWN)
    tab.app.text_area[0].set_value(OWN.replace("9", "nine"))
    assert "'nine', in the row of Yan, is no rating" in tab.click("Use this table").text
    assert "Yan would give Rum" in tab.headline


def test_sentences_follow_the_numbers(visit):
    agreeing = visit("learn", table=",a,b,c\nAnn,5,4,1\nBen,5,4,2\nCleo,1,,5", me="Ann")
    assert agreeing.headline == "Most similar to Ann: Ben, by every measure."
    alone = visit("learn", step="2", table=NO_ANN, me="Ann")
    assert alone.headline.startswith("No neighbor can vote on what Ann would give Alien")
    assert "This user has no neighbors" in alone.text


def test_jaccard_on_likes_counts_only_high_ratings(visit):
    tab = visit("learn", alike="liked", you="Cleo")
    # Ann likes two films, and Cleo those and two more. Between them they rated five, and both four.
    assert rows(tab)["Cleo"][-2:] == ["0.80", "0.50"]
    assert "frac{2}{4} = 0.50" in tab.text
    assert "rated 4 or more" in tab.text
    assert "rated 7 or more" in visit("learn", alike="liked", table=OWN).text


def test_the_prediction_follows_the_chosen_similarity(visit):
    tab = visit("learn", step="2")
    assert list(rows(tab)) == ["Neighbor", "Cleo", "Ben", "Dev"]
    assert "4.00 by the plain average" in tab.set("alike", "pearson").headline
    assert rows(tab)["Ben"] == ["0.98", "3.00", "2.25", "0.75"]
    # Only Cleo likes what Ann likes, and rated Dune 0.6 above her mean.
    assert "5.00 by the weighted one, and 3.60 after" in tab.set("alike", "liked").headline
    assert "Alien" in rows(tab.set("based_on", "item"))


def test_a_vote_beyond_the_scale_is_cut_to_it_and_explained(visit):
    tab = visit("learn", step="2", table=",a,b,c\nAnn,5,5,\nBen,1,2,5")
    assert "5.00 after mean-centering" in tab.headline
    assert "= 7.33" in tab.text
    assert "outside the scale, so the prediction is 5." in tab.text


def test_a_product_beyond_the_scale_is_cut_to_it_and_explained(visit):
    tab = visit("learn", step="factors", rank="2", table=TOY.format(5, 5, 2))
    assert tab.headline.endswith("Ann would give Dune a 5.0, since 6.1 is outside the scale.")


def test_factors_predict_nothing_for_an_item_that_nobody_rated(visit):
    tab = visit("learn", step="factors", table=TOY.format("", "", ""))
    assert "Nothing is known about Dune" in tab.headline
    assert rows(tab)["Ann"][-2] == "?"


def test_with_all_factors_puresvd_only_copies_the_zeros(visit):
    assert "leaves every gap at 0" in visit("learn", step="puresvd", rank="4").headline


@pytest.mark.parametrize("step", TABLE_STEPS)
@pytest.mark.parametrize(
    "table", [ALL_FIVES, NO_ANN, ",a,b\nx,0,0\ny,0,0", ",name,_index\n0,-3,\n1,,7"]
)
def test_odd_tables_work_in_every_step(visit, step, table):
    tab = visit("learn", step=step, table=table)
    assert tab.headline
    assert not (tab.app.error or tab.app.warning)
    assert "nan" not in tab.text + str(rows(tab))


def test_typed_names_stay_text_and_cannot_reorder_figures(visit):
    tab = visit("learn", step="2", table=",a,b,שלום\nAnn,5,4,\n<i>Ben,5,5,4")
    assert "\u2068שלום\u2069 a 4.00" in tab.headline
    assert "<i>" not in tab.html
    assert "<i>Ben" in rows(tab)


def test_shrinkage_lists_the_neighbors_that_python_gives(visit):
    tab = visit("learn", step="shrinkage", shrunk_by="100")
    first = api.neighbors(api.load("movielens-small"), "item_knn:shrinkage=100", item=356).iloc[0]
    assert tab.headline.endswith(f"is Ghost, on {first['overlap']} shared raters.")
    assert rows(tab)["Ghost"][1:] == [
        f"{first[name]:.2f}" for name in ("raw_similarity", "similarity")
    ]


def test_the_sparsity_charts_mark_where_data_counts_as_sparse(visit):
    first, second = visit("learn", step="3").charts
    for chart in (first, second):
        mark = chart["layout"]["shapes"][-1]
        assert (mark["label"]["text"], mark["x0"]) == ("99.5%", pytest.approx(0.005))


def test_the_curves_of_k_are_those_of_an_evaluation(visit):
    recall, error = (chart["data"][0] for chart in visit("learn", step="k").charts)
    expected = evaluated(*(f"user_knn:k={k}" for k in recall["x"]))
    assert recall["y"] == pytest.approx(expected["recall_tail"].tolist(), abs=1e-5)
    assert error["y"] == pytest.approx(expected["rmse"].tolist(), abs=1e-5)


def test_the_bars_of_the_last_step_are_those_of_an_evaluation(visit):
    (chart,) = visit("learn", step="ranking").charts
    models = "corngbr nncosngbr:combine=weighted nncosngbr nncosngbr_raw toppop movieavg"
    expected = evaluated(*models.split())["recall_all"].tolist()
    assert chart["data"][0]["x"] == pytest.approx(expected, abs=1e-5)
