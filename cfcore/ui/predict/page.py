"""Predict: one score, term by term, and a user's scores beside their ratings."""

from html import escape

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.models.registry import ModelSpec
from cfcore.reporting.names import name_among
from cfcore.text import in_sentence, number, plural
from cfcore.ui.common import members, pickers, predictions, sliders, what_if
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.pickers import Person
from cfcore.ui.framework import changes, choices, jobs, links, notices, widgets
from cfcore.workflows.members import members_of
from cfcore.workflows.predict import Prediction, all_scores, predict
from cfcore.workflows.queries import Queries

_SCORE_DIGITS = 3


def show(lab: Lab) -> None:
    """Draw the Predict page."""
    data = lab.data
    with widgets.toolbar():
        person = pickers.pick_person(lab)
        rated, _ = person.query.history.row(0)
        item = pickers.pick(lab, "item", lambda: predictions.starting_item(data, rated))
    pickers.require_history(person)
    what_if.show_reminder(person.edit)

    repeats = choices.REPEATS.among() == "include"
    subject = data, person.query, item, repeats
    prediction = jobs.result("prediction", _predict, *subject, lab.model)
    notes_place = st.container(horizontal=True, vertical_alignment="center", key="notes")
    view = widgets.tabs(choices.PREDICT_VIEW, _views(prediction))
    shown = _shown_part(prediction, view)
    notices.finding(_finding(shown, person, in_sentence(data.items.names[item])))
    with notes_place:
        if earlier := _earlier(data, person, item, repeats, prediction):
            description, earlier_prediction = earlier
            _show_change(description, _shown_part(earlier_prediction, view), shown)
        links.show_pages_about("user", person.id, person.name, "predict")
        links.show_pages_about("item", data.items.ids[item], data.items.names[item], "predict")
        # A blend's notes have a view of their own.
        fit_notes = [] if prediction.explanation.parts else prediction.notes
        notices.notes([*fit_notes, *_note_if_known(data, person, item)])

    if view == "all":
        scores, best = jobs.result(
            "scores", all_scores, data, lab.model, person.query, predictions.MOST_LISTED, repeats
        )
        is_rating = prediction.prediction is not None
        predictions.beside_known(data, person.query, scores, best, is_rating)
    elif view == "members":
        members.show(jobs.result("members", members_of, data, lab.model, repeats))
    else:
        _breakdown(data, shown)
    sliders.prepare_next_steps(lab, _predict, *subject)


def _predict(
    data: Dataset, query: Queries, item: int, repeats: bool, spec: ModelSpec
) -> Prediction:
    """Return a model's prediction. The model comes last, as `prepare_next_steps` passes it."""
    return predict(data, spec, query, item, repeats)


def _views(prediction: Prediction) -> dict[str, str]:
    """Return {name: label} for the views that suit a model's prediction."""
    views = {"why": "Breakdown"}
    if prediction.votes:
        views["votes"] = "Ranking score"
    if prediction.explanation.parts:
        views["members"] = "What the blend relies on"
    is_rating = prediction.prediction is not None
    views["all"] = "Predicted and actual ratings" if is_rating else "Scores of all items"
    return views


def _shown_part(prediction: Prediction, view: str) -> Prediction:
    """Return the score that orders the lists if that is the `view`, and else the prediction."""
    return prediction.votes if view == "votes" and prediction.votes else prediction


def _figure(prediction: Prediction) -> str:
    """Return a predicted rating with two decimals, or else the score of a model that only ranks."""
    if prediction.prediction is None:
        return number(prediction.score, _SCORE_DIGITS)
    return f"{prediction.prediction:.2f}"


def _finding(prediction: Prediction, person: Person, item_name: str) -> str:
    """Return the predicted rating as a sentence, or the score of a model that only ranks."""
    source = ""
    if prediction.voters and prediction.spec.settings.capabilities.similarity_measure:
        source = f", from {plural(prediction.voters, 'neighbor')}"
    name = in_sentence(person.name)
    if prediction.prediction is not None:
        sentence = f"{name} would give {item_name} a {_figure(prediction)}{source}."
        unclipped = f"{prediction.score:.2f}"
        if unclipped == _figure(prediction):
            return sentence
        return f"{sentence} The formula gives {unclipped}, which is off the scale."
    whom = name if person.id else "you"
    return (
        f"{item_name} scores {_figure(prediction)} for {whom}{source}. "
        "A score orders the list, and is not a rating."
    )


def _earlier(
    data: Dataset, person: Person, item: int, repeats: bool, now: Prediction
) -> tuple[str, Prediction] | None:
    """Return a description and the prediction from before the latest change, or None.

    The change is one of the model, or else the what-if edit. The description says what the earlier
    prediction was made with, such as "the real history".
    """
    if shown := changes.before("prediction", (data, person.query, item), now.spec, now):
        return name_among(shown.model, [shown.model, now.spec]), shown.value
    if person.edit:
        unedited = jobs.result("unedited", _predict, data, person.unedited, item, repeats, now.spec)
        return "the real history", unedited
    return None


def _show_change(description: str, earlier: Prediction, now: Prediction) -> None:
    """Show the `earlier` figure, which `description` accounts for, beside the present one."""

    def named(prediction: Prediction) -> str:
        kind = "score" if prediction.prediction is None else "★"
        return f"{kind} {_figure(prediction)}"

    st.html(
        f'<div class="change">Before: <b>{named(earlier)}</b> with {escape(description)} '
        f"→ now <b>{named(now)}</b></div>",
        width="content",
    )


def _note_if_known(data: Dataset, person: Person, item: int) -> list[str]:
    """Return a sentence if the person already has the item at this position, and else none."""
    rated, ratings = person.query.history.row(0)
    if item not in rated:
        return []
    name = in_sentence(person.name)
    has = "has" if person.id else "have"  # The person without an id is called "You".
    if data.implicit:
        return [f"{name} {has} already chosen it."]
    return [f"{name} {has} already rated it {ratings[rated == item].sum():g}."]


def _breakdown(data: Dataset, prediction: Prediction) -> None:
    """Show how a score adds up, with a table of every term on request."""
    is_rating = prediction.prediction is not None
    weight_name = predictions.weight_name(prediction.spec)
    predictions.explanation(data, prediction.explanation, is_rating, weight_name=weight_name)
    if prediction.spec.settings.capabilities.similarity_measure:
        notices.caption(
            "u is the user, i the item, and j or v a neighbor. r is a rating, w a similarity, "
            "m the middle of the scale and b a baseline. A bar marks a mean."
        )
    with widgets.secondary("terms"):
        section = widgets.detail("Every term")
        if section.open:
            with section:
                predictions.terms_table(prediction.explanation, weight_name)
