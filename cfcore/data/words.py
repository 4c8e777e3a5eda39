"""The nouns that suit a data set: a shop has customers and products, not users and items."""

import re
from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text
from cfcore.data.reading import Reading
from cfcore.text import plural

# Each noun has a pattern that points to it in a column's name. The first that fits is taken.
_USER_NOUNS = {
    "customer": "cust|client|buyer|shopper|kunde|고객|구매자",
    "student": "student|pupil|학생|학번",
    "member": "member",
    "reviewer": "reviewer",
    "reader": "reader",
    "listener": "listener",
    "viewer": "viewer",
    "player": "player",
    "visitor": "visitor",
    "critic": "critic",
}
_ITEM_NOUNS = {
    "product": "prod|sku|stock|asin|lineitem|artikel|상품|제품",
    "film": "film|영화",
    "book": "book|isbn|도서",
    "movie": "movie",
    "song": "song",
    "track": "track",
    "artist": "artist",
    "album": "album",
    "game": "game",
    "article": "article",
    "recipe": "recipe",
    "video": "video",
    "course": "course",
    "hotel": "hotel",
    "restaurant": "restaurant",
    "place": "place",
    "joke": "joke",
    "beer": "beer",
    "wine": "wine",
}
_PLAYS_COLUMN = re.compile("play|listen|재생", re.IGNORECASE)
_PURCHASES_COLUMN = re.compile("quantity|qty|purchase|수량", re.IGNORECASE)
_VERBS = {"rating": "rated", "purchase": "bought", "play": "played", "interaction": "chose"}


@dataclass(frozen=True)
class Words:
    """What to call a data set's parts. All are singular nouns whose plurals add an s.

    Attributes:
        user: The noun for a user, such as "customer".
        item: The noun for an item, such as "product".
        event: The noun for an event: "rating", "purchase", "play" or "interaction".
    """

    user: str = "user"
    item: str = "item"
    event: str = "rating"

    @staticmethod
    def of(data: Dataset, reading: Reading | None) -> "Words":
        """Choose the nouns for `data` by the names of the columns that it was read from.

        Without a `reading`, as for a built-in data set, they are the general ones.
        """
        event = "interaction" if data.implicit else "rating"
        if reading is None:
            return Words(event=event)
        options = reading.preview.options
        user = "basket" if options.layout == "baskets" else _noun_for(options.user, _USER_NOUNS)
        item = _noun_for(options.item, _ITEM_NOUNS)
        # Ratings that a filter has turned into likes are neither plays nor purchases.
        if reading.data.implicit:
            event = _implicit_event(options.rating or "", user)
        # After a swap, the names of the columns do not say who does what.
        if options.swap:
            return Words(event=event)
        defaults = Words("customer", "product") if event == "purchase" else Words()
        return Words(user or defaults.user, item or defaults.item, event)

    def sentence(self, data: Dataset) -> str:
        """Describe the data, as in "4,339 customers bought 3,665 products, from 2010 to 2011"."""
        users = plural(len(data.users), self.user)
        items = plural(len(data.items), self.item)
        verb = "held" if self.user == "basket" else _VERBS[self.event]
        text = f"{users} {verb} {items}"
        if not data.implicit:
            low, high = data.scale
            text += f" on a scale of {low:g} to {high:g}"
        if not data.has_dates:
            return f"{text}."
        times = np.asarray(data.events.times)
        first_year = date_text(np.nanmin(times), data.utc_offset)[: len("YYYY")]
        last_year = date_text(np.nanmax(times), data.utc_offset)[: len("YYYY")]
        if first_year == last_year:
            return f"{text}, in {first_year}."
        return f"{text}, from {first_year} to {last_year}."


def marked_entries(reading: Reading) -> str:
    """Describe the entries that were left out with the reason "marked", as in "8,905 returns".

    Those are rows of totals, values that mean "not rated", and counts of zero or less.
    """
    count = reading.dropped["marked"]
    if reading.total_count >= count:
        return plural(count, "total")
    if reading.preview.options.values != "counts":
        text = plural(count, "“not rated” value")
    elif Words.of(reading.data, reading).event == "purchase":
        text = plural(count, "return")
    else:
        text = f"{plural(count, 'count')} of zero or less"
    return f"{text} or totals" if reading.total_count else text


def _noun_for(column: str | None, patterns: dict[str, str]) -> str | None:
    """Return the first noun whose pattern occurs in a column's name, or None if none does.

    `patterns` maps each noun to a regular expression.
    """
    name = (column or "").lower()
    for noun, pattern in patterns.items():
        if re.search(pattern, name):
            return noun
    return None


def _implicit_event(counts_column: str, user_noun: str | None) -> str:
    """Return the noun for an event of implicit data, by its column of counts and its users."""
    if _PLAYS_COLUMN.search(counts_column):
        return "play"
    if user_noun == "customer" or _PURCHASES_COLUMN.search(counts_column):
        return "purchase"
    return "interaction"
