"""Which models a blend is made of. That depends on what the data has, and never on its results.

The members and their settings were chosen on validation data from the sets in `docs/results.md`.
"""

from dataclasses import replace

from cfcore.data.dataset import Dataset
from cfcore.data.folds import Splitter
from cfcore.data.item_words import has_texts
from cfcore.models.blend.priors import FadingPopularity, ShrunkMean
from cfcore.models.blend.scorers import Member
from cfcore.models.blend.walk import Walk
from cfcore.models.linalg.gram_inverse import inversion_nanoseconds
from cfcore.models.linear.content import Content
from cfcore.models.linear.ease import MOST_ITEMS_FOR_ALL, Ease
from cfcore.models.linear.graph import Graph
from cfcore.models.linear.sequence import Sequence
from cfcore.models.recency import BuyAgain
from cfcore.models.simple import TopPop

_RECENT = 3.0  # The half-life of the members that look at the recent history.
# A blend fits EASE twice, so it takes all items only if that costs one core at most this long.
_QUICK_INVERSION_NANOSECONDS = 8e9
_ALL_NEIGHBORS = 10**9  # More than any catalogue has, so EASE uses all items.
_SEQUENCE = Sequence(smoothing=0.1, gap_power=1)

# The kinds of evidence that several members go by.
_TOGETHER = "What goes together"
_NEXT = "What comes next"
_POPULAR = "What is popular"
_WORDS = "Titles and details"
_AGAIN = "What the user had before"


def members_for(
    data: Dataset, splitter: Splitter, repeats: bool, with_content: bool
) -> list[Member]:
    """Return the members that suit some data. The first is the one to use where nothing is known.

    Args:
        data: The training data, without users and items that have no rating.
        splitter: How the validation data is cut from it.
        repeats: Whether a list may hold items of the history.
        with_content: Whether the items' words may be used.
    """
    ease = _ease_for(data)
    members = [
        Member("EASE", _TOGETHER, ease),
        Member("Graph filter", _TOGETHER, Graph(), is_averaged=True),
        Member("Popularity", _POPULAR, TopPop()),
    ]
    if not data.implicit:
        members.append(Member("Item's mean rating", "How well items are rated", ShrunkMean()))
    uses_content = with_content and has_texts(data.items)
    if uses_content:
        members.append(Member("Content", _WORDS, Content(), is_averaged=True))
    if data.has_times:
        members += _members_for_order(ease, uses_content)
    if data.has_dates and splitter.in_time:
        members.append(Member("Popularity right now", _POPULAR, FadingPopularity(share=0.01)))
        members.append(Member("Popularity of late", _POPULAR, FadingPopularity(share=0.05)))
    if repeats:
        members.append(Member("Buy again", _AGAIN, BuyAgain()))
        members.append(Member("Buy again, recent items", _AGAIN, BuyAgain(half_life=_RECENT)))
    return members


def _members_for_order(ease: Ease, uses_content: bool) -> list[Member]:
    """Return the members that need to know the order of a history."""
    by_title = {
        "Sequence, next step": Sequence(window=1, smoothing=0.3, half_life=0.3),
        "Sequence, latest items": replace(_SEQUENCE, half_life=0.5),
        "Sequence, recent items": replace(_SEQUENCE, half_life=_RECENT),
        "Sequence, older items too": replace(_SEQUENCE, half_life=20),
        "Sequence, long window": Sequence(window=50, gap_power=0, half_life=5),
        "Walk of one step": Walk(half_life=_RECENT),
        "Walk of two steps": Walk(half_life=_RECENT, has_second_step=True),
    }
    members = [
        Member(title, _NEXT, settings, is_averaged=True) for title, settings in by_title.items()
    ]
    recent_ease = replace(ease, half_life=_RECENT)
    members.append(Member("EASE, recent items", _TOGETHER, recent_ease, is_averaged=True))
    if uses_content:
        recent_content = Content(half_life=_RECENT)
        members.append(Member("Content, recent items", _WORDS, recent_content, is_averaged=True))
    return members


def _ease_for(data: Dataset) -> Ease:
    """Return EASE with nothing left at `auto`, so that it is the same model in both of its fits."""
    is_quick = inversion_nanoseconds(data.by_user) <= _QUICK_INVERSION_NANOSECONDS
    if is_quick and len(data.items) <= MOST_ITEMS_FOR_ALL:
        plain = Ease(neighbors=_ALL_NEIGHBORS, dropout=0, beta=0, alpha=0)
        return replace(plain, regularization=plain.auto_values(data)["regularization"])
    return Ease().as_on_large_catalogue(data)
