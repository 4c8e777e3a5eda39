"""The steps on judging lists: the top-N test, the long tail, and ranking against predicting."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.lessons import RankedCase, accuracies, movielens_setup, one_case
from cfcore.models.registry import MODELS
from cfcore.params import Param
from cfcore.ui.framework import choices, jobs, notices, plot, widgets
from cfcore.ui.learn import charts, layout
from cfcore.ui.learn.layout import Cell
from cfcore.workflows.evaluate import USUAL_N
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions, recommend

_CASE_NUMBER = Param(1, "Case", "Which case is shown.", limits=(1, 10**6), name="case")
_CASE_MODELS = "puresvd", "item_knn", "toppop", "nncosngbr_raw", "svdpp"
# The models that the lecture has introduced by the step on the long tail, under those names.
_TAIL_MODELS = {
    "toppop": "TopPop",
    "user_knn": "User-based kNN",
    "item_knn": "Item-based kNN",
    "mf": "Matrix factorization",
    "puresvd": "PureSVD",
}
# What the forms of item kNN are measured against: one model for the recall, and one for the RMSE.
_REFERENCES = {"toppop": "TopPop", "movieavg": "Film's mean rating"}
_LISTED_FILMS = 5


class _Variant(NamedTuple):
    """One form of item kNN: its name on the page, its SPEC, and its score in LaTeX."""

    title: str
    spec: str
    formula: str


_AVERAGE = r"b_{ui} + \frac{\sum_j w_{ij} (r_{uj} - b_{uj})}{\sum_j w_{ij}}"
# The second shows how much of the third's gain comes from its sum, and not from its similarity.
_VARIANTS = {
    "corngbr": _Variant("CorNgbr", "corngbr", _AVERAGE),
    "averaged": _Variant("NNCosNgbr averaged", "nncosngbr:combine=weighted", _AVERAGE),
    "nncosngbr": _Variant("NNCosNgbr", "nncosngbr", r"b_{ui} + \sum_j w_{ij} (r_{uj} - b_{uj})"),
    "nncosngbr_raw": _Variant("NNCosNgbr raw", "nncosngbr_raw", r"\sum_j w_{ij}\, r_{uj}"),
}


def show_top_n_test() -> layout.Link:
    """Draw the step that ranks one hidden favourite among a thousand unrated films."""
    setup = movielens_setup()
    data = setup.loaded.data
    case_number = int(choices.CASE.parsed(_CASE_NUMBER.read) or 1)
    controls = layout.introduce(
        "People see a short list, not predicted stars. So hide a **favourite**, a film that "
        f"someone gave five stars. Mix it with {setup.study.rules.negatives:,} films that they "
        f"never rated, and let the model sort them all. In the top {USUAL_N}, it is a **hit**. "
        f"The share of hits over all such cases is **recall@{USUAL_N}**."
    )
    with controls, widgets.toolbar():
        titles = {name: MODELS[name].title for name in _CASE_MODELS}
        method = MODELS[widgets.select(choices.CASE_MODEL, titles)]
        st.button(
            "Another case",
            icon=":material/casino:",
            on_click=choices.CASE.set,
            args=(str(case_number + 1),),
        )
    case = jobs.result("lesson", one_case, setup, method.spec(), case_number)
    favourite = layout.film(data.items.labels[case.items[case.rank - 1]])
    outcome = "a hit" if case.rank <= USUAL_N else "a miss"
    notices.finding(
        f"User {data.users.labels[case.user]} loved {favourite}. "
        f"{method.title} ranks it {case.rank:,} of {len(case.items):,}: {outcome}."
    )
    left, right = layout.panels()
    with left:
        plot.show(charts.case_among_negatives(case, USUAL_N, layout.chart_height()), "one-case")
    with right:
        _show_top_of_ranking(data, case)
    return layout.Link("See the recall over all cases", "playground", {"model": method.name})


def _show_top_of_ranking(data: Dataset, case: RankedCase) -> None:
    """Show a table of one ranking's top N films, and of the hidden favourite, which is marked."""
    rows = []
    for rank in np.unique([*range(1, USUAL_N + 1), case.rank]):
        title = layout.film(data.items.labels[case.items[rank - 1]])
        texts = title, f"{rank:,}", f"{case.scores[rank - 1]:.2f}"
        rows.append([Cell(text, "marked" if rank == case.rank else "") for text in texts])
    layout.table(["Film", "Rank", "Score"], rows)


def show_long_tail() -> layout.Link:
    """Draw the step that sets each model's recall in the long tail against that in the head."""
    setup = movielens_setup()
    study = setup.study
    layout.introduce(
        f"The {study.head_items} most-rated films, the **short head**, hold "
        f"{study.rules.head_share:.0%} of all ratings. The rest are the **long tail**, where a "
        "recommendation is news. **TopPop** gives everyone the most-rated films. A test that "
        "mixes head and tail flatters it, so count the two apart."
    )
    specs = [MODELS[name].spec() for name in _TAIL_MODELS]
    table = jobs.result("lesson", accuracies, setup, specs).set_axis(list(_TAIL_MODELS))
    toppop = table.loc["toppop"]
    best_in_tail = _TAIL_MODELS[str(table["tail"].idxmax())]
    notices.finding(
        f"TopPop finds {toppop['head']:.0%} of the favourites in the short head, and "
        f"{toppop['tail']:.1%} in the long tail. "
        f"{best_in_tail} finds the most there: {table['tail'].max():.0%}."
    )
    left, right = layout.panels()
    height = layout.chart_height()
    with left:
        titles = list(_TAIL_MODELS.values())
        plot.show(charts.recall_in_head_and_tail(titles, table, USUAL_N, height), "head-and-tail")
    with right:
        popularity = study.split.fold().train.popularity
        plot.show(charts.ratings_per_film(popularity, study.head_items, height), "ratings-per-film")
    return layout.Link(
        "Compare the curves for head and tail", "evaluate", {"models": " ".join(_TAIL_MODELS)}
    )


def show_predicting_or_ranking() -> layout.Link:
    """Draw the step that shows why an average predicts ratings well, and a sum makes good lists."""
    setup = movielens_setup()
    with layout.introduce(
        "**CorNgbr** is item-based kNN with Pearson, built to predict ratings. It averages the "
        "votes, so one neighbor can put an obscure film on top. **NNCosNgbr** uses cosine and "
        "drops the denominator, so many votes count for more than one. **Raw** sums the ratings r "
        "themselves, without taking off the baseline b, the rating that one would expect."
    ):
        captions = {name: variant.title for name, variant in _VARIANTS.items()}
        chosen = _VARIANTS[widgets.select(choices.LIST_MODEL, captions)]
        st.latex(rf"\text{{score}} = \textstyle {chosen.formula}")
    texts = {name: variant.spec for name, variant in _VARIANTS.items()}
    texts |= {name: name for name in _REFERENCES}
    specs = [MODELS.parse(text) for text in texts.values()]
    table = jobs.result("lesson", accuracies, setup, specs).set_axis(list(texts))
    recalls = table["all"]
    notices.finding(
        f"CorNgbr, with an RMSE of {table['rmse']['corngbr']:.3f}, finds {recalls['corngbr']:.0%} "
        f"of the favourites, and TopPop {recalls['toppop']:.0%}. Summing the votes finds "
        f"{recalls['nncosngbr']:.0%}, and summing raw ratings {recalls['nncosngbr_raw']:.0%}."
    )
    left, right = layout.panels()
    with left:
        titles = [*captions.values(), *_REFERENCES.values()]
        figure = charts.recall_beside_error(titles, table, USUAL_N, layout.chart_height())
        plot.show(figure, "recall-and-rmse")
    with right:
        _show_typical_list(setup.loaded.data, chosen)
    return layout.Link(
        "Compare their curves",
        "evaluate",
        {"model": "corngbr", "models": "toppop corngbr nncosngbr nncosngbr_raw"},
    )


def _show_typical_list(data: Dataset, variant: _Variant) -> None:
    """Show the top of a model's list for the user who has the median number of ratings."""
    user = int(np.argsort(data.by_user.lengths, kind="stable")[len(data.users) // 2])
    query = Queries.of_user(data, user)
    options = ListOptions(n=_LISTED_FILMS)
    top = jobs.result("lesson list", recommend, data, MODELS.parse(variant.spec), query, options)
    rows = [
        [layout.film(data.items.labels[item]), f"{explained.voters}", f"{data.popularity[item]:,}"]
        for item, explained in zip(top.table.index, top.explanations, strict=True)
    ]
    heading = f"{variant.title}'s list for user {data.users.labels[user]}"
    layout.table([heading, "Neighbors voting", "Times rated"], rows)
    st.caption(
        "w is the similarity. NNCosNgbr averaged keeps the denominator, and differs in nothing "
        "else. The raw form also has no shrinkage, and fewer neighbors."
    )
