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

MAX_RATINGS = 12_000_000  # Settings that ask for more ratings are refused.
_BYTES_PER_RATING = 120  # Generating needs about this much memory for each rating.

# These decide who rates what.
_ACTIVITY_SIGMA = 0.8  # Users' activity is log-normal, with this spread of its logarithm.
# Popularity falls with an item's rank plus one for each this many items. That offset keeps the
# very top from being rated by everyone.
_ITEMS_PER_RANK_OFFSET = 500
_OWN_GROUP_APPEAL = 6  # How much likelier a user is to pick an item of their own taste group.

# A rating is the sum of a base, a bonus for the user's own taste group, and three normal terms with
# these standard deviations. It is then rounded to the scale.
_BASE_RATING = 3.1
_OWN_GROUP_BONUS = 1.0
_NOISE_SD = 0.7
_USER_BIAS_SD = 0.4
_ITEM_BIAS_SD = 0.4
_SCALE = (1, 5)

# Each further round draws somewhat more pairs than should be needed, so that few rounds are.
_DRAW_MARGIN = 1.2
_EXTRA_DRAWS = 100


@dataclass(frozen=True, kw_only=True)
class Synthetic(Settings):
    """The settings of generated data: its size, sparsity, popularity skew and taste groups."""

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
        "Users prefer the items of their own group. "
        "With one group there is nothing to personalize.",
        limits=(1, 100),
        steps=(1, 2, 3, 5, 10, 20),
    )
    seed: int = seed_param()

    @property
    def count(self) -> int:
        """The number of ratings to generate."""
        return max(1, round(self.users * self.items * (1 - self.sparsity)))


@cached
def generate(settings: Synthetic) -> Dataset:
    """Return generated ratings from 1 to 5, in which an item's genre is its taste group.

    Users and items that drew no rating are left out, as they would be from a file.
    """
    count = settings.count
    if count > MAX_RATINGS:
        raise InputError(
            f"That would be {count:,} ratings, and the limit is {MAX_RATINGS:,}. "
            "Raise the sparsity."
        )
    require_memory(
        _BYTES_PER_RATING * count, "Generating these ratings", "Choose fewer users or items."
    )
    users, items, ratings, item_groups = draw_ratings(settings)
    ids = pd.Index(np.arange(1, settings.items + 1)).astype("str")
    genres = "Group " + pd.Index(item_groups + 1).astype("str")
    details = pd.DataFrame({"title": "Item " + ids, "genres": genres}, index=ids)
    return Dataset.from_columns(users, items, ratings).with_item_details(details)


def draw_ratings(settings: Synthetic) -> tuple[Ints, Ints, Floats, Ints]:
    """Draw random ratings, in which users prefer the items of their own taste group.

    Returns:
        The user's id, the item's id and the value of each rating, and then the taste group of each
        item. Ids count from 1, and groups from 0.
    """
    random = np.random.default_rng(settings.seed)
    user_groups = random.integers(settings.groups, size=settings.users)
    item_groups = random.integers(settings.groups, size=settings.items)
    users, items = np.divmod(
        _draw_pairs(settings, user_groups, item_groups, random), settings.items
    )

    is_own_group = user_groups[users] == item_groups[items]
    liking = _BASE_RATING + _OWN_GROUP_BONUS * is_own_group
    liking += random.normal(0, _NOISE_SD, settings.count)
    user_biases = random.normal(0, _USER_BIAS_SD, settings.users)
    item_biases = random.normal(0, _ITEM_BIAS_SD, settings.items)
    liking += user_biases[users] + item_biases[items]
    return users + 1, items + 1, liking.round().clip(*_SCALE), item_groups


def _draw_pairs(
    settings: Synthetic, user_groups: Ints, item_groups: Ints, random: np.random.Generator
) -> Ints:
    """Draw who rates what, as sorted and distinct numbers `user * settings.items + item`.

    Users are drawn by a log-normal activity. Items are drawn by a power-law popularity, which is
    raised in the user's own taste group. Rounds of draws go on until enough pairs are distinct.
    """
    count = settings.count
    activity = random.lognormal(0, _ACTIVITY_SIGMA, settings.users)
    ranks = np.arange(settings.items) + 1 + settings.items / _ITEMS_PER_RANK_OFFSET
    popularity = random.permutation(ranks**-settings.skew)

    pairs = np.empty(0, np.int64)
    draw_count = count
    while len(pairs) < count:
        checkpoint("Generating ratings", len(pairs) / count)
        count_before = len(pairs)
        batches: list[Ints] = [pairs]
        for group in np.unique(user_groups):
            member_activity = activity * (user_groups == group)
            size = int(draw_count * member_activity.sum() / activity.sum()) + 1
            appeal = popularity * np.where(item_groups == group, _OWN_GROUP_APPEAL, 1)
            batch = _draw_indices(member_activity, size, random) * settings.items
            batch += _draw_indices(appeal, size, random)
            batches.append(batch)
        pairs = np.sort(np.concatenate(batches))
        is_distinct = np.append(True, pairs[1:] != pairs[:-1])
        pairs = pairs[is_distinct]

        # The next round is sized by how many draws this one needed for each new pair.
        new_count = max(len(pairs) - count_before, 1)
        missing_count = count - len(pairs)
        needed_draws = int(_DRAW_MARGIN * missing_count * draw_count / new_count)
        draw_count = min(count, needed_draws + _EXTRA_DRAWS)
    chosen = random.permutation(len(pairs))[:count]
    return pairs[np.sort(chosen)]


def _draw_indices(weights: Floats, size: int, random: np.random.Generator) -> Ints:
    """Draw `size` indices into `weights` with replacement, each in proportion to its weight."""
    counts = random.multinomial(size, weights / weights.sum())
    return random.permutation(np.repeat(np.arange(len(weights)), counts))
