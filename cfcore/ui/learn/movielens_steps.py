"""The last three steps of the walkthrough, on the bundled MovieLens ratings."""

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.catalog import DEFAULT_DATA
from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Recipe
from cfcore.evaluation.rules import Rules
from cfcore.exploring.lessons import KEPT_SHARES, RankedCase, errors_by_sparsity, one_case
from cfcore.models.registry import MODELS
from cfcore.params import Param
from cfcore.reporting.charts import curves
from cfcore.reporting.leaderboard import leaderboard
from cfcore.reporting.observations import error_lesson
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, links, navigation, notices, plot, widgets
from cfcore.ui.learn import charts
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.setup import Setup

# The length of the lists in these steps.
_N = 10
_CASE_NUMBER = Param(1, "Case", "Which case is shown.", limits=(1, 10**6), name="case")
_CASE_MODELS = "puresvd", "nncosngbr_raw", "toppop", "svdpp"
# The step on popularity expects TopPop to come first.
_COMPARED_MODELS = "toppop", "puresvd", "nncosngbr_raw", "corngbr", "svdpp", "movieavg"


def _movielens_setup() -> Setup:
    """Return a random holdout of the bundled ratings, with the default rules."""
    return Setup.of(Recipe((DEFAULT_DATA,)).load(), "holdout", None, Rules())


def why_sparsity_hurts() -> None:
    """Draw the step that throws ratings away, and compares user kNN with a factor model."""
    st.markdown(
        "Real tables are almost empty. Here we throw away more and more of MovieLens, "
        "and predict the same held-out ratings each time. "
        "A neighborhood needs someone who shares films with you **and** rated the one in question. "
        "A factor model pools all the ratings instead."
    )
    shares = {f"{share:.0%}": share for share in KEPT_SHARES}
    kept_share = shares[widgets.slider(choices.KEPT, shares)]
    table = jobs.result("lesson", errors_by_sparsity, _movielens_setup().loaded.data)
    row = table[table["kept"] == kept_share].iloc[0]
    notices.conclusion(
        f"At {row['sparsity']:.2%} empty, no neighbor can vote on {row['no_voter']:.0%} of the "
        f"predictions. User kNN's error is {row['user_knn']:.3f}, "
        f"the factor model's {row['mf']:.3f}."
    )
    left, right = st.columns(2)
    with left:
        plot.show(charts.predictions_without_voters(table, kept_share), "no-voters")
    with right:
        plot.show(charts.errors_on_thinned_data(table, kept_share), "thinned-errors")
    navigation.link("data", "Do it in full: see the sparsity of your data, and filter it")


def the_top_n_test(lab: Lab) -> None:
    """Draw the step that ranks one held-out favourite among a thousand unrated films."""
    st.markdown(
        "People see a short list, not predicted stars. "
        "So hide one film that someone gave five stars, "
        "mix it with **1000 films they never rated**, "
        f"and let the model sort them all. In the top {_N}, it is a **hit**. "
        f"The share of hits over all such cases is **recall@{_N}**."
    )
    case_number = int(choices.CASE.parsed(_CASE_NUMBER.read) or 1)
    setup = _movielens_setup()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: MODELS[name].title for name in _CASE_MODELS}
        method = MODELS[widgets.switch(choices.CASE_MODEL, titles)]
        st.button(
            "Another case",
            icon=":material/casino:",
            on_click=choices.CASE.set,
            args=(str(case_number + 1),),
        )
    case = jobs.result("lesson", one_case, setup, method.spec(), case_number)
    data = setup.loaded.data
    favourite = data.items.labels[case.items[case.rank - 1]]
    outcome = "a hit" if case.rank <= _N else "a miss"
    notices.conclusion(
        f"User {data.users.labels[case.user]} loved {favourite}. "
        f"{method.title} ranks it {case.rank:,} of {len(case.items):,}: {outcome}."
    )
    left, right = st.columns(2)
    with left:
        plot.show(charts.case_among_negatives(case, _N), "one-case")
    with right:
        # The other pages show the sidebar's data, in which these ids may mean something else.
        _top_of_the_ranking(data, case, has_links=lab.data.digest == data.digest)
    navigation.link("evaluate", "Do it in full: run every case, for every model")


def _top_of_the_ranking(data: Dataset, case: RankedCase, has_links: bool) -> None:
    """Show a table of one ranking's top N films, and of the held-out film, which is starred."""
    ranks = np.unique([*range(1, _N + 1), case.rank])
    items = case.items[ranks - 1]
    films = [
        f"★ {title}" if rank == case.rank else title
        for rank, title in zip(ranks, data.items.labels[items], strict=True)
    ]
    links.table(
        pd.DataFrame({"Rank": ranks, "Film": films, "Score": case.scores[ranks - 1]}),
        "item",
        data.items.ids[items] if has_links else [None] * len(items),
        "case",
        rows=_N + 1,
        columns={"Film": st.column_config.TextColumn(width=220)},
    )


def why_popularity_flatters() -> None:
    """Draw the step that shows TopPop's recall collapsing in the long tail."""
    st.markdown(
        "**TopPop** gives everyone the most-rated films. It looks good, "
        "because many held-out favourites *are* popular films. "
        "Count only the cases in the **long tail**, where a recommendation is news, "
        "and see what is left."
    )
    specs = [MODELS[name].spec() for name in _COMPARED_MODELS]
    evaluation = jobs.result("lesson", evaluate, _movielens_setup(), specs)
    results = evaluation.results
    toppop = evaluation.table().iloc[0]
    notices.conclusion(
        f"TopPop finds {toppop['recall_all']:.0%} of all favourites, "
        f"and {toppop['recall_tail']:.1%} of those in the long tail."
    )
    standings = evaluation.standings("recall", _N)
    widgets.picture(leaderboard(standings, highlighted=results[0]), "popularity")
    notices.conclusion(error_lesson(results, "sampled", _N))
    plot.show(curves.error_against_recall(results, "sampled", _N), "rmse-against-recall")
    navigation.link("evaluate", "Do it in full: compare the curves for the head and the tail")
