"""The steps on what neighborhoods need in real data: shrinkage, enough ratings, and a good k."""

import numpy as np
import pandas as pd
import streamlit as st

from cfcore.data.filters import SPARSE_FROM
from cfcore.exploring.lessons import KEPT_SHARES, accuracies, errors_by_sparsity, movielens_setup
from cfcore.models.registry import MODELS
from cfcore.text import plural
from cfcore.ui.framework import choices, jobs, notices, plot, widgets
from cfcore.ui.learn import charts, layout
from cfcore.workflows.evaluate import USUAL_N
from cfcore.workflows.neighbors import nearest

_FORREST_GUMP = "356"  # Its id in MovieLens.
_LISTED_NEIGHBORS = 5
# Weights that differ by less than this are a tie.
_TIE_TOLERANCE = 1e-6
_NEIGHBOR_COUNTS = 1, 2, 5, 10, 20, 50, 100, 200, 500


def show_shrinkage() -> layout.Link:
    """Draw the step that finds the films most similar to Forrest Gump, with a chosen shrinkage."""
    data = movielens_setup().loaded.data
    with layout.introduce(
        f"Now real data: {len(data):,} ratings from MovieLens. If only two people rated both of "
        "two films, their Pearson similarity can be a perfect 1 by chance. **Shrinkage** lowers a "
        "similarity that rests on few shared raters, and hardly changes one that rests on many."
    ):
        shrinkage = widgets.slider(choices.SHRUNK_BY)
    spec = MODELS.parse(f"item_knn:shrinkage={shrinkage}")
    film = data.items.ids.tolist().index(_FORREST_GUMP)
    neighbors = jobs.result("lesson", nearest, data, spec, "item", film, len(data.items)).table
    notices.finding(_shrinkage_finding(layout.film(data.items.labels[film]), shrinkage, neighbors))

    left, right = layout.panels()
    with left:
        rows = [
            [
                layout.film(neighbor["label"]),
                f"{neighbor['overlap']:,}",
                f"{neighbor['raw_similarity']:.2f}",
                f"{neighbor['similarity']:.2f}",
            ]
            for neighbor in neighbors.head(_LISTED_NEIGHBORS).to_dict("records")
        ]
        layout.table(["Most similar films", "Shared raters n", "Pearson", "Weight"], rows)
        st.latex(rf"\text{{weight}} = \text{{Pearson}} \times \frac{{n}}{{n + {shrinkage}}}")
    with right:
        figure = charts.weight_by_overlap(neighbors, _LISTED_NEIGHBORS, layout.chart_height())
        plot.show(figure, "weight-by-overlap")
    return layout.Link(
        "See what shrinkage does to the lists",
        "playground",
        {"model": spec.text, "slider": "shrinkage", "item": _FORREST_GUMP},
    )


def _shrinkage_finding(title: str, shrinkage: str, neighbors: pd.DataFrame) -> str:
    """Say which of the `neighbors` is nearest to the film with this title, and on what evidence."""
    first = neighbors.iloc[0]
    opening = "Without shrinkage" if shrinkage == "0" else f"With a shrinkage of {shrinkage}"
    sentence = (
        f"{opening}, the film most similar to {title} is {layout.film(first['label'])}, "
        f"on {plural(first['overlap'], 'shared rater')}."
    )
    tie_count = int((neighbors["similarity"] > first["similarity"] - _TIE_TOLERANCE).sum()) - 1
    if tie_count:
        sentence += f" It ties with {plural(tie_count, 'other')} at {first['similarity']:.2f}."
    return sentence


def show_sparsity() -> layout.Link:
    """Draw the step that throws ratings away, and compares user kNN with a factor model."""
    data = movielens_setup().loaded.data
    shares = {f"{share:.0%}": share for share in KEPT_SHARES}
    with layout.introduce(
        f"The MovieLens table is {data.sparsity:.1%} empty: that is its **sparsity**. Here we hide "
        "some ratings, and predict them from less and less of the rest. A neighbor must share "
        "films with you and have rated the one in question, while factors pool all ratings. "
        f"The dashed line marks **{SPARSE_FROM:.1%}**, from where CF Lab warns of sparse data."
    ):
        kept_share = shares[widgets.slider(choices.KEPT, shares)]
    table = jobs.result("lesson", errors_by_sparsity, data)
    row = table[table["kept"] == kept_share].iloc[0]
    notices.finding(
        f"With the table {row['sparsity']:.2%} empty, no neighbor can vote on "
        f"{row['no_voter']:.0%} of the predictions. User-based kNN has an RMSE of "
        f"{row['user_knn']:.3f}, and matrix factorization of {row['mf']:.3f}."
    )
    left, right = layout.panels()
    height = layout.chart_height()
    with left:
        plot.show(charts.predictions_without_voters(table, row["sparsity"], height), "no-voters")
    with right:
        plot.show(charts.errors_on_thinned_data(table, row["sparsity"], height), "thinned-errors")
    return layout.Link("See how sparse MovieLens is, and filter it", "data", {})


def show_choice_of_k() -> layout.Link:
    """Draw the step that tests kNN with ever more neighbors."""
    with layout.introduce(
        "With **too few** neighbors, one odd rating decides. With **too many**, neighbors that are "
        "hardly similar get a vote, and the list drifts toward what is popular. The best k depends "
        "on the data and on what you measure, so try several."
    ):
        kind = widgets.switch(choices.VOTER_KIND)
    specs = [MODELS.parse(f"{kind}_knn:k={k}") for k in _NEIGHBOR_COUNTS]
    table = jobs.result("lesson", accuracies, movielens_setup(), specs)
    recalls = table["tail"].to_numpy()
    errors = table["rmse"].to_numpy()
    best = int(np.argmax(recalls))
    most_accurate = int(np.argmin(errors))
    notices.finding(
        f"In the long tail, k = {_NEIGHBOR_COUNTS[best]} finds the most favourites: "
        f"{recalls[best]:.1%}, against {recalls[0]:.1%} at k = {_NEIGHBOR_COUNTS[0]} and "
        f"{recalls[-1]:.1%} at k = {_NEIGHBOR_COUNTS[-1]}. "
        f"The RMSE is lowest at k = {_NEIGHBOR_COUNTS[most_accurate]}."
    )
    left, right = layout.panels()
    height = layout.chart_height()
    with left:
        title = f"Recall@{USUAL_N} in the long tail"
        figure = charts.against_k(_NEIGHBOR_COUNTS, recalls, best, title, ".1%", height)
        plot.show(figure, "recall-by-k")
    with right:
        title = "RMSE (lower is better)"
        figure = charts.against_k(_NEIGHBOR_COUNTS, errors, most_accurate, title, ".3f", height)
        plot.show(figure, "rmse-by-k")
    return layout.Link(
        "Move k and watch the curves", "playground", {"model": specs[best].text, "slider": "k"}
    )
