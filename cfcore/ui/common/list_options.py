"""The controls that filter a list of recommendations."""

from cfcore.data.dataset import Dataset
from cfcore.evaluation.rules import Rules
from cfcore.ui.framework import choices, state, widgets
from cfcore.ui.framework.choices import GENRE
from cfcore.workflows.recommend import (
    ListOptions,
    item_genres,
)


def controls(data: Dataset) -> ListOptions:
    genres = [GENRE.default, *item_genres(data).cat.categories[:1000]]
    genre = (
        widgets.select(GENRE, dict(zip(genres, genres, strict=True)))
        if len(genres) > 1
        else GENRE.default
    )
    has_repeats = data.implicit or data.events.has_repeats
    repeats = widgets.switch(choices.REPEATS) if has_repeats else "exclude"
    return ListOptions(
        repeats=repeats,
        genre=None if genre == GENRE.default else genre,
        tail_only=widgets.toggle(choices.TAIL_ONLY),
        n=int(widgets.slider(choices.LENGTH)),
        head_share=state.settings(Rules, data.implicit).head_share,
    )
