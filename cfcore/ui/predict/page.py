"""Predict: one score, term by term, and a user's scores beside their ratings."""

import streamlit as st

from cfcore.text import number, plural
from cfcore.ui.common import pickers, predictions, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, links, notices, widgets
from cfcore.workflows.predict import all_scores, predict


def show(lab: Lab) -> None:
    """Draw the Predict page."""
    data = lab.data

    with st.container(horizontal=True, vertical_alignment="bottom"):
        person = pickers.pick_person(lab)
        query, (rated, ratings) = person.query, person.query.history.row(0)
        item = pickers.pick(lab, "item", lambda: predictions.telling_item(data, rated))
    pickers.require_history(person)
    what_if.reminder(person.edit)

    found = jobs.result("prediction", predict, data, lab.model, query, item)
    who, what = person.name, data.items.names[item]
    voters = f", from {plural(found.voters, 'vote')}" if found.voters else ""
    if found.prediction is None:
        notices.conclusion(
            f"{what} scores {number(found.score, 3)} for {who if person.id else 'you'}{voters}."
        )
        st.caption("This model ranks. Its scores order one user's items, and are not ratings.")
    else:
        notices.conclusion(f"{who} would give {what} a {found.prediction:.2f}{voters}.")
    known = f"{who} {'has' if person.id else 'have'} already " + (
        "chosen it." if data.implicit else f"rated it {ratings[rated == item].sum():g}."
    )
    with st.container(horizontal=True):
        notices.model(found.spec, [*found.notes, *[known] * (item in rated)])
        links.onward("user", person.id, who, "predict")
        links.onward("item", data.items.ids[item], what, "predict")

    views = {
        "why": "How it adds up",
        "votes": "The votes that order the list",
        "all": "All items, beside the known ones",
    }
    view = widgets.tabs(
        choices.PREDICT_VIEW,
        {name: title for name, title in views.items() if found.votes or name != "votes"},
    )
    if view == "all":
        scores, best = jobs.result(
            "scores", all_scores, data, lab.model, query, predictions.MOST_LISTED
        )
        predictions.beside_known(data, query, scores, best, found.prediction is not None)
    else:
        shown = found.votes if found.votes and view == "votes" else found
        predictions.explanation(data, shown.explanation, shown.prediction is not None)
        if (more := widgets.detail("Every term")).open:
            with more:
                predictions.terms_table(shown.explanation)
