"""Generated ratings with known structure, to see how each property of data moves the results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.params import Settings, param, seed_param
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import require_memory
from cfcore.runtime.progress import checkpoint

MAX_RATINGS = 12_000_000
_OWN_GROUP_APPEAL = 6  # How much likelier a user is to pick an item of their own taste group.


@dataclass(frozen=True, kw_only=True)
class Synthetic(Settings):
    users: int = param(
        1000,
        "Users",
        "How many users to generate.",
        limits=(2, 500_000),
        steps=(50, 200, 500, 1000, 2000, 5000, 20_000, 70_000),
    )
    items: int = param(
        1500,
        "Items",
        "How many items to generate.",
        limits=(2, 200_000),
        steps=(50, 200, 500, 1500, 3000, 10_000),
    )
    sparsity: float = param(
        0.96,
        "Sparsity",
        "The share of the users × items table that stays empty.",
        limits=(0.5, 0.99999),
        steps=(0.7, 0.8, 0.9, 0.96, 0.98, 0.99, 0.995, 0.999),
    )
    skew: float = param(
        0.9,
        "Popularity skew",
        "0 makes all items equally popular. Higher values shorten the head.",
        limits=(0.0, 1.5),
        steps=(0, 0.3, 0.6, 0.9, 1.2, 1.5),
    )
    groups: int = param(
        5,
        "Taste groups",
        "Users prefer the items of their own group. With one group there is nothing to personalize.",
        limits=(1, 100),
        steps=(1, 2, 3, 5, 10, 20),
    )
    seed: int = seed_param()

    @property
    def count(self) -> int:
        return max(1, round(self.users * self.items * (1 - self.sparsity)))


@cached
def generate(settings: Synthetic) -> Dataset:
    """Ratings from 1 to 5. Users and items that drew no rating are left out, as they would be from a file."""
    if (count := settings.count) > MAX_RATINGS:
        raise InputError(
            f"That would be {count:,} ratings, and the limit is {MAX_RATINGS:,}. Raise the sparsity."
        )
    require_memory(120 * count, "Generating these ratings", "Choose fewer users or items.")
    users, items, ratings, item_groups = draw_ratings(settings)
    ids = pd.Index(np.arange(1, settings.items + 1)).astype("str")
    genres = "Group " + pd.Index(item_groups + 1).astype("str")
    details = pd.DataFrame({"title": "Item " + ids, "genres": genres}, index=ids)
    return Dataset.from_columns(users, items, ratings).with_item_details(details)


def draw_ratings(settings: Synthetic) -> tuple[Ints, Ints, Floats, Ints]:
    """The columns of user ids, item ids and ratings, and then each item's taste group."""
    random, count = np.random.default_rng(settings.seed), settings.count
    user_groups, item_groups = (
        random.integers(settings.groups, size=n) for n in (settings.users, settings.items)
    )
    users, items = np.divmod(
        _draw_pairs(settings, count, user_groups, item_groups, random), settings.items
    )
    liking = 3.1 + 1.0 * (user_groups[users] == item_groups[items]) + random.normal(0, 0.7, count)
    liking += (
        random.normal(0, 0.4, settings.users)[users] + random.normal(0, 0.4, settings.items)[items]
    )
    return users + 1, items + 1, liking.round().clip(1, 5), item_groups


def _draw_pairs(
    settings: Synthetic,
    count: int,
    user_groups: Ints,
    item_groups: Ints,
    random: np.random.Generator,
) -> Ints:
    """Distinct user × items + item numbers, by log-normal activity and power-law popularity."""
    activity = random.lognormal(0, 0.8, settings.users)
    # The offset keeps the very top from being rated by everyone.
    popularity = random.permutation(
        (np.arange(settings.items) + 1 + settings.items / 500) ** -settings.skew
    )
    pairs, draws = np.empty(0, np.int64), count

    def draw(weights: Floats, size: int) -> Ints:
        return random.permutation(
            np.repeat(np.arange(len(weights)), random.multinomial(size, weights / weights.sum()))
        )

    while len(pairs) < count:
        checkpoint("Generating ratings", len(pairs) / count)
        drawn = [pairs]
        for group in np.unique(user_groups):
            members = activity * (user_groups == group)
            size = int(draws * members.sum() / activity.sum()) + 1
            appeal = popularity * np.where(item_groups == group, _OWN_GROUP_APPEAL, 1)
            drawn.append(draw(members, size) * settings.items + draw(appeal, size))
        before, pairs = len(pairs), np.sort(np.concatenate(drawn))
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
        draws = min(
            count, int(1.2 * (count - len(pairs)) * draws / max(len(pairs) - before, 1)) + 100
        )
    return pairs[np.sort(random.permutation(len(pairs))[:count])]
