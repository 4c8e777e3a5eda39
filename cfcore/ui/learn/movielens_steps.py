"""The last three steps of the walkthrough, on the bundled MovieLens ratings."""

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.catalog import DEFAULT_DATA
from cfcore.data.recipe import Recipe
from cfcore.evaluation.rules import Rules
from cfcore.exploring.lessons import KEPT_SHARES, one_case, thinned
from cfcore.models.registry import MODELS
from cfcore.params import Param
from cfcore.reporting import display
from cfcore.reporting.charts import curves
from cfcore.reporting.findings import error_lesson
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, links, navigation, notices, widgets
from cfcore.ui.learn import charts
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.setup import Setup

_N = 10
_CASE_NUMBER = Param(1, "Case", "Which case is shown.", limits=(1, 10**6), name="case")
_CASE_MODELS = "puresvd", "nncosngbr_raw", "toppop", "svdpp"
_COMPARED = "toppop", "puresvd", "nncosngbr_raw", "corngbr", "svdpp", "movieavg"


def _setup() -> Setup:
    return Setup.of(Recipe((DEFAULT_DATA,)).load(), "holdout", None, Rules())


def why_sparsity_hurts() -> None:
    st.markdown(
        "Real tables are almost empty. Here we throw away more and more of MovieLens, "
        "and predict the same held-out ratings each time. "
        "A neighborhood needs someone who shares films with you **and** rated the one in question. "
        "A factor model pools all the ratings instead."
    )
    shares = {f"{share:.0%}": share for share in KEPT_SHARES}
    kept = shares[widgets.slider(choices.KEPT, shares)]
    table = jobs.result("lesson", thinned, _setup().loaded.data)
    row = table[table["kept"] == kept].iloc[0]
    notices.conclusion(
        f"At {row['sparsity']:.2%} empty, no neighbor can vote on {row['no_voter']:.0%} of the predictions. "
        f"User kNN's error is {row['user_knn']:.3f}, the factor model's {row['mf']:.3f}."
    )
    for place, figure, name in zip(
        st.columns(2), charts.thinning(table, kept), ("no-voters", "thinned-errors"), strict=True
    ):
        with place:
            widgets.chart(figure, name)
    navigation.link("data", "Do it in full: see the sparsity of your data, and filter it")


def the_top_n_test(lab: Lab) -> None:
    st.markdown(
        "People see a short list, not predicted stars. So hide one film that someone gave five stars, "
        "mix it with **1000 films they never rated**, "
        f"and let the model sort them all. In the top {_N}, it is a **hit**. "
        f"The share of hits over all such cases is **recall@{_N}**."
    )
    number, setup = int(choices.CASE.parsed(_CASE_NUMBER.read) or 1), _setup()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.switch(
            choices.CASE_MODEL, {name: MODELS[name].title for name in _CASE_MODELS}
        )
        st.button(
            "Another case",
            icon=":material/casino:",
            on_click=choices.CASE.set,
            args=(str(number + 1),),
        )
    data, case = (
        setup.loaded.data,
        jobs.result("lesson", one_case, setup, MODELS[name].spec(), number),
    )
    labels, outcome = data.items.labels[case.items], "a hit" if case.rank <= _N else "a miss"
    notices.conclusion(
        f"User {data.users.labels[case.user]} loved {labels[case.rank - 1]}. "
        f"{MODELS[name].title} ranks it {case.rank:,} of {len(labels):,}: {outcome}."
    )
    left, right = st.columns(2)
    with left:
        widgets.chart(charts.case_among_negatives(case, _N), "one-case")
    with right:
        ranks = np.unique([*range(1, _N + 1), case.rank])
        films = [
            f"★ {labels[rank - 1]}" if rank == case.rank else labels[rank - 1] for rank in ranks
        ]
        frame = pd.DataFrame({"Rank": ranks, "Film": films, "Score": case.scores[ranks - 1]})
        # The other pages show the sidebar's data, in which these ids may mean something else.
        ids = (
            data.items.ids[case.items[ranks - 1]]
            if lab.data.digest == data.digest
            else [None] * len(ranks)
        )
        links.table(
            frame,
            "item",
            ids,
            "case",
            rows=_N + 1,
            columns={"Film": st.column_config.TextColumn(width=220)},
        )
    navigation.link("evaluate", "Do it in full: run every case, for every model")


def why_popularity_flatters() -> None:
    st.markdown(
        "**TopPop** gives everyone the most-rated films. It looks good, "
        "because many held-out favourites *are* popular films. "
        "Count only the cases in the **long tail**, where a recommendation is news, and see what is left."
    )
    evaluation = jobs.result(
        "lesson", evaluate, _setup(), [MODELS[name].spec() for name in _COMPARED]
    )
    results, (overall, tail) = (
        evaluation.results,
        evaluation.table()[["recall_all", "recall_tail"]].iloc[0],
    )
    notices.conclusion(
        f"TopPop finds {overall:.0%} of all favourites, and {tail:.1%} of those in the long tail."
    )
    widgets.picture(
        display.leaderboard(evaluation.standings("recall", _N), results[0]), "popularity"
    )
    notices.conclusion(error_lesson(results, "sampled", _N))
    widgets.picture(curves.error_against_recall(results, "sampled", _N), "rmse-against-recall")
    navigation.link("evaluate", "Do it in full: compare the curves for the head and the tail")
