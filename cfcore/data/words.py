"""The data's own words: a shop has customers who buy products, and not users who interact with items."""

import re
from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.dates import date_text
from cfcore.data.reading import Reading
from cfcore.text import plural

# Each word, with what in a column's name points to it. The first that fits is taken.
_USERS = {
    "customer": "cust|client|buyer|shopper|kunde|고객|구매자",
    "student": "student|pupil|학생|학번",
    **{
        word: word
        for word in (
            "member",
            "reviewer",
            "reader",
            "listener",
            "viewer",
            "player",
            "visitor",
            "critic",
        )
    },
}
_ITEMS = {
    "product": "prod|sku|stock|asin|lineitem|artikel|상품|제품",
    "film": "film|영화",
    "book": "book|isbn|도서",
    **{
        word: word
        for word in (
            "movie",
            "song",
            "track",
            "artist",
            "album",
            "game",
            "article",
            "recipe",
            "video",
        )
    },
    **{word: word for word in ("course", "hotel", "restaurant", "place", "joke", "beer", "wine")},
}
_VERBS = {"rating": "rated", "purchase": "bought", "play": "played", "interaction": "chose"}


@dataclass(frozen=True)
class Words:
    """Singular nouns, whose plurals all add an s."""

    user: str = "user"
    item: str = "item"
    event: str = "rating"

    @staticmethod
    def of(data: Dataset, reading: Reading | None) -> "Words":
        """By the names of the columns that the data was read from."""
        if reading is None:
            return Words(event="interaction" if data.implicit else "rating")
        options = reading.preview.options
        user, item = _word(_USERS, options.user), _word(_ITEMS, options.item)
        user = "basket" if options.layout == "baskets" else user
        if not reading.data.implicit:
            event = "interaction" if data.implicit else "rating"
        elif re.search("(?i)play|listen|재생", options.rating or ""):
            event = "play"
        else:
            is_shop = user == "customer" or re.search(
                "(?i)quantity|qty|purchase|수량", options.rating or ""
            )
            event = "purchase" if is_shop else "interaction"
        # After a swap the names of the columns no longer say who does what.
        if options.swap:
            return Words(event=event)
        usual = Words("customer", "product") if event == "purchase" else Words()
        return Words(user or usual.user, item or usual.item, event)

    def sentence(self, data: Dataset) -> str:
        """Such as "4,339 customers bought 3,665 products, from 2010 to 2011"."""
        verb = "held" if self.user == "basket" else _VERBS[self.event]
        said = f"{plural(len(data.users), self.user)} {verb} {plural(len(data.items), self.item)}"
        if not data.implicit:
            said += " on a scale of {:g} to {:g}".format(*data.scale)
        if not data.has_dates:
            return f"{said}."
        times = np.asarray(data.events.times)
        first = date_text(np.nanmin(times), data.utc_offset)[:4]
        last = date_text(np.nanmax(times), data.utc_offset)[:4]
        return f"{said}, in {first}." if first == last else f"{said}, from {first} to {last}."


def _word(words: dict[str, str], column: str | None) -> str | None:
    return next(
        (word for word, signs in words.items() if re.search(signs, (column or "").lower())), None
    )
