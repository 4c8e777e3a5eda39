"""Predict: one score, term by term, and a user's scores beside their ratings."""

import streamlit as st

from cfcore.models.base import Queries
from cfcore.text import number
from cfcore.ui import notices, pickers, shell, widgets
from cfcore.ui.views import predictions

lab = shell.enter()
data, settings = lab.data, lab.model.settings
is_rating = settings.predicts_ratings

with st.container(horizontal=True):
    with st.container(width=pickers.user_width(data)):
        user = pickers.pick_user(data)
    rated, ratings = data.by_user.row(user)
    item = pickers.pick(data, "item", lambda: predictions.telling_item(data, rated))

query = Queries.of_user(data, user)
explained, notes = lab.compute("explanation", (lab.model, user, item), lambda: predictions.explain(lab, query, item))
who, what = data.users.names[user], data.items.names[item]
voters = f", from {predictions.plural(explained.voters, 'vote')}" if explained.voters else ""
if is_rating:
    notices.conclusion(f"{who} would give {what} a {predictions.stars(data, explained.score)}{voters}.")
else:
    notices.conclusion(f"{what} scores {number(explained.score, 3)} for {who}{voters}.")
    st.caption("This model ranks. Its scores order one user's items, and are not ratings.")
if item in rated:
    notices.caption(
        f"{who} has already " + ("chosen it." if data.implicit else f"rated it {ratings[rated == item][0]:g}.")
    )
for note in notes:
    notices.caption(note)

if widgets.tabs("part", {"why": "How it adds up", "all": "All items, beside the known ones"}) == "why":
    predictions.explanation(data, explained, is_rating)
    if (more := widgets.detail("Every term")).open:
        with more:
            predictions.terms_table(explained)
else:
    scores = lab.compute("scores", (lab.model, user), lambda: settings.fit(data).scores(query)[0])
    predictions.beside_known(data, user, scores, is_rating)
