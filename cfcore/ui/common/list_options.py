"""The controls that filter a list of recommendations."""

from cfcore.data.dataset import Dataset
from cfcore.evaluation.rules import Rules
from cfcore.ui.framework import choices, state, widgets
from cfcore.ui.framework.choices import GENRE
from cfcore.workflows.recommend import ListOptions, item_genres

# The drop-down of genres lists no more than this.
_MOST_GENRES = 1000


def controls(data: Dataset) -> ListOptions:
    """Show the controls for a list's genre, repeats, segment and length, and return the choices."""
    genre = _select_genre(data)
    may_repeat = data.implicit or data.events.has_repeats
    repeats = widgets.switch(choices.REPEATS) if may_repeat else "exclude"
    tail_only = widgets.toggle(choices.TAIL_ONLY)
    length = int(widgets.slider(choices.LENGTH))
    head_share = state.settings(Rules, data.implicit).head_share
    return ListOptions(
        repeats=repeats, genre=genre, tail_only=tail_only, n=length, head_share=head_share
    )


def _select_genre(data: Dataset) -> str | None:
    """Show a drop-down of the data's genres, if it has any. Return the choice, or None for all."""
    genres = list(item_genres(data).cat.categories[:_MOST_GENRES])
    if not genres:
        return None
    genre = widgets.select(GENRE, {name: name for name in [GENRE.default, *genres]})
    return None if genre == GENRE.default else genre
