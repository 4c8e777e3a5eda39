"""What a data set calls its users, its items and what happens between them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Words:
    """Singular nouns that take an s in the plural, such as customer, product and purchase."""

    user: str = "user"
    item: str = "item"
    event: str = "rating"
