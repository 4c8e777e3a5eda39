"""Predict: one score, term by term, and a user's scores beside their ratings."""

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.text import number, plural
from cfcore.ui.common import pickers, predictions, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.pickers import Person
from cfcore.ui.framework import choices, jobs, links, notices, widgets
from cfcore.workflows.predict import Prediction, all_scores, predict


def show(lab: Lab) -> None:
    """Draw the Predict page."""
    data = lab.data
    with st.container(horizontal=True, vertical_alignment="bottom"):
        person = pickers.pick_person(lab)
        rated, _ = person.query.history.row(0)
        item = pickers.pick(lab, "item", lambda: predictions.starting_item(data, rated))
    pickers.require_history(person)
    what_if.show_reminder(person.edit)

    prediction = jobs.result("prediction", predict, data, lab.model, person.query, item)
    item_name = data.items.names[item]
    _headline(prediction, person, item_name)
    with st.container(horizontal=True):
        notices.notes([*prediction.notes, *_note_if_known(data, person, item)])
        links.onward("user", person.id, person.name, "predict")
        links.onward("item", data.items.ids[item], item_name, "predict")

    views = {"why": "How it adds up"}
    if prediction.votes:
        views["votes"] = "The votes that order the list"
    views["all"] = "All items, beside the known ones"
    view = widgets.tabs(choices.PREDICT_VIEW, views)
    if view == "all":
        scores, best = jobs.result(
            "scores", all_scores, data, lab.model, person.query, predictions.MOST_LISTED
        )
        is_rating = prediction.prediction is not None
        predictions.beside_known(data, person.query, scores, best, is_rating)
    elif view == "votes" and prediction.votes:
        _breakdown(data, prediction.votes)
    else:
        _breakdown(data, prediction)


def _headline(prediction: Prediction, person: Person, item_name: str) -> None:
    """Show the predicted rating as a sentence, or the score of a model that only ranks."""
    votes = f", from {plural(prediction.voters, 'vote')}" if prediction.voters else ""
    if prediction.prediction is not None:
        rating = f"{prediction.prediction:.2f}"
        notices.conclusion(f"{person.name} would give {item_name} a {rating}{votes}.")
        return
    whom = person.name if person.id else "you"
    notices.conclusion(f"{item_name} scores {number(prediction.score, 3)} for {whom}{votes}.")
    st.caption("This model ranks. Its scores order one user's items, and are not ratings.")


def _note_if_known(data: Dataset, person: Person, item: int) -> list[str]:
    """Return a sentence if the person already has the item at this position, and else none."""
    rated, ratings = person.query.history.row(0)
    if item not in rated:
        return []
    has = "has" if person.id else "have"  # The person without an id is called "You".
    if data.implicit:
        return [f"{person.name} {has} already chosen it."]
    return [f"{person.name} {has} already rated it {ratings[rated == item].sum():g}."]


def _breakdown(data: Dataset, prediction: Prediction) -> None:
    """Show how a score adds up, with a table of every term on request."""
    is_rating = prediction.prediction is not None
    predictions.explanation(data, prediction.explanation, is_rating)
    section = widgets.detail("Every term")
    if section.open:
        with section:
            predictions.terms_table(prediction.explanation)
