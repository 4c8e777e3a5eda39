"""A row of cards on which a visitor rates titles: those searched for, or else well-known ones."""

from html import escape

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.starters import starter_items
from cfcore.text import in_sentence
from cfcore.ui.common.list_entries import shown_title
from cfcore.ui.common.own_ratings import OwnRatings
from cfcore.ui.framework import forms, notices, widgets
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.workspace import RatingEditor
from cfcore.workflows.search import search

_CARD_COUNT = 4
# This stands in for an item's id where a place in the row has no card.
_EMPTY_PLACE = ""
# A card has a button for at most this many levels of the rating scale.
_MOST_LEVELS = 5
# A finer scale is cut down to its whole stars if it has at least this many.
_FEWEST_WHOLE_LEVELS = 4


def show(data: Dataset, own: OwnRatings, controls: Container) -> None:
    """Show a row of titles from `data` whose ratings go into `own`, and a search in `controls`.

    A well-known title gives way to the next once it is rated. A match of the search stays, so that
    a rating can be looked up and changed.
    """
    ratings = own.usable()
    editor = own.editor_state()
    levels = _levels(own.data)
    with controls:
        _show_search_box(editor, _prompt(own.data, levels))
        place_for_skip = st.empty()

    matches = _search(data, editor.search_text)
    candidates = matches or _unrated_starters(data, ratings)
    unskipped = [item_id for item_id in candidates if item_id not in editor.skipped]
    waiting = unskipped or candidates
    next_cards = waiting[:_CARD_COUNT]
    editor.cards = next_cards if matches else _refilled(editor.cards, next_cards)
    _show_skip_button(place_for_skip, editor, bool(matches), has_more=len(waiting) > _CARD_COUNT)

    for place, item_id in zip(st.columns(_CARD_COUNT, gap="xsmall"), editor.cards, strict=False):
        if item_id == _EMPTY_PLACE:
            continue
        title = escape(shown_title(data.items.names[data.items.position(item_id)]))
        with place.container(border=True, gap="xxsmall"):
            # Its height is fixed, so that the buttons stay in place from one title to the next.
            st.html(f'<div class="card-title" title="{title}">{title}</div>')
            _show_rating_buttons(own, item_id, ratings.get(item_id), levels)


def _levels(data: Dataset) -> list[float]:
    """Return the ratings that a card offers, spread evenly from the lowest to the highest.

    They are whole stars where the scale has enough of those. Implicit data has only a like.
    """
    if data.implicit:
        return [1.0]
    levels = forms.rating_levels(data)
    whole_levels = [level for level in levels if level.is_integer()]
    has_whole_stars = len(whole_levels) >= _FEWEST_WHOLE_LEVELS and whole_levels[-1] == levels[-1]
    if len(levels) > _MOST_LEVELS and has_whole_stars:
        levels = whole_levels
    last_index = len(levels) - 1
    indices = [round(step * last_index / (_MOST_LEVELS - 1)) for step in range(_MOST_LEVELS)]
    return list(dict.fromkeys(levels[index] for index in indices))


def _prompt(data: Dataset, levels: list[float]) -> str:
    """Return the label of the search box, which asks for likes or for ratings on these levels."""
    if data.implicit:
        return "Pick a few that you like"
    return f"Rate a few titles ({levels[-1]:g} is best)"


def _show_search_box(editor: RatingEditor, label: str) -> None:
    """Show the box that searches for titles to rate. A new search brings skipped titles back."""

    def search_for(text: str) -> None:
        editor.search_text = text
        editor.skipped.clear()

    st.text_input(
        label,
        editor.search_text,
        placeholder="Search for any title",
        icon=":material/search:",
        help="Type a few words of a title and press Enter, or start with those below.",
        **widgets.bound("own item", editor.search_text, search_for),
    )


def _search(data: Dataset, text: str) -> list[str]:
    """Return the ids of the items that match a text, and say on the page if there are none.

    A blank text is no search, and gives neither ids nor a message.
    """
    if not text.strip():
        return []
    item_ids = data.items.ids[search(data, "item", text)].tolist()
    if not item_ids:
        notices.caption(f"No title matches '{in_sentence(text)}'.")
    return item_ids


def _unrated_starters(data: Dataset, ratings: dict[str, float]) -> list[str]:
    """Return the ids of well-known and varied items that are not among the visitor's `ratings`."""
    item_ids = data.items.ids[starter_items(data)]
    return [item_id for item_id in item_ids if item_id not in ratings]


def _refilled(cards: list[str], wanted: list[str]) -> list[str]:
    """Return a row of the `wanted` item ids, in which those among the old `cards` keep their place.

    The others fill the free places from the left. Any places that remain are empty.
    """
    newcomers = iter(item_id for item_id in wanted if item_id not in cards)
    places = cards + [_EMPTY_PLACE] * (_CARD_COUNT - len(cards))
    return [item_id if item_id in wanted else next(newcomers, _EMPTY_PLACE) for item_id in places]


def _show_skip_button(
    place: Container, editor: RatingEditor, is_searching: bool, has_more: bool
) -> None:
    """Show the button that passes over the cards on show.

    `is_searching` says whether those are matches of a search, and `has_more` whether further titles
    are waiting. If none is, the button ends the search and starts again with the well-known titles.
    """

    def skip() -> None:
        if has_more:
            editor.skipped = editor.skipped | set(editor.cards)
        else:
            editor.skipped = set()
            editor.search_text = ""

    label = "More matches" if is_searching and has_more else "Other titles"
    place.button(label, icon=":material/refresh:", on_click=skip)


def _show_rating_buttons(
    own: OwnRatings, item_id: str, rating: float | None, levels: list[float]
) -> None:
    """Show a button for each level that rates an item, with the one of its `rating` pressed.

    A rating between the levels, such as an imported half star, gets a button of its own.
    """
    editor = own.editor_state()

    def rate(level: float | None) -> None:
        editor.imported = None
        own.change({item_id: level})

    def caption(level: float) -> str:
        return "I like it" if own.data.implicit else f"{level:g}"

    st.segmented_control(
        "Your rating",
        levels if rating is None else sorted({*levels, rating}),
        format_func=caption,
        default=rating,
        wrap=False,
        label_visibility="collapsed",
        width="stretch",
        **widgets.bound(f"rate {item_id}", rating, rate),
    )
