"""The fitted user kNN and item kNN, which share the kernels of `voting`.

Those kernels let the neighbors of a *row* vote on each *column*. In user kNN the queries are
the rows and the items the columns. In item kNN it is the reverse.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import UnsupportedError
from cfcore.models.base import SMALLER_DATA, Model, NeighborFinder
from cfcore.models.explanation import Explanation, WorkedSimilarity
from cfcore.models.knn.centering import (
    WITH_OFFSET,
    column_offsets,
    deviations,
    known_offsets_and_units,
    offsets_and_units,
)
from cfcore.models.knn.explaining import explain_vote
from cfcore.models.knn.keys import unpack
from cfcore.models.knn.neighbor_graph import (
    GRAPH_BLOCK,
    all_neighbors,
    all_weights,
    graph_as_matrix,
    lists_in_graph,
    weights_from,
)
from cfcore.models.knn.pair import work_out
from cfcore.models.knn.similarity import (
    NO_POSITION,
    ComparedRows,
    SimilarityMatrix,
)
from cfcore.models.knn.voting import (
    Centering,
    ColumnGroup,
    VoteSettings,
    group_columns,
    vote_on_all,
    vote_on_pairs,
)
from cfcore.models.knn.weighing import (
    NeighborLists,
    NeighborSearch,
    neighbor_lists,
    unsorted_neighbors,
)
from cfcore.models.linalg.products import add_sparse_product
from cfcore.models.queries import Queries, Subject, position_of_subject
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached, if_cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks

# A search keeps this many neighbors of each user or item, so that it serves every k up to that.
# Among few enough users or items it keeps more, which covers every step of the slider.
_FEWEST_KEPT = 100
_KEPT_AMONG_FEW = 500
_FEW_PROFILES = 20_000
_GROUPING_BYTES_PER_RATING = 48

_MOST_USER_KNN_QUERIES = 32  # In one block.
_MOST_SUMMED_QUERIES = 128  # In one block of item kNN whose votes just add up.
# Otherwise one walk down an item's neighbors serves a whole block of queries, so its blocks are
# this many times the usual size, up to a limit.
_WALK_BLOCK_FACTOR = 4
_MOST_WALKED_QUERIES = 2048
# Histories are short if the data has over this many items for each of their ratings.
_ITEMS_PER_RATING_IF_SHORT = 4


class _Neighborhoods(Model):
    """What user kNN and item kNN share.

    Attributes:
        comparison: The similarity between the users, or the items, that vote.
        center: The name of what is taken off each rating before it votes.
        rule: Who may vote, and how the votes are combined.
    """

    def __init__(self, comparison: SimilarityMatrix, center: str, rule: VoteSettings) -> None:
        super().__init__(comparison.data)
        self.comparison = comparison
        self.center = center
        self.rule = rule
        self.weight_title = f"{comparison.measure.title} similarity"

    def _comparison_of(self, kind: Kind) -> SimilarityMatrix:
        """Return this model's similarity between users or between items, whichever of them vote."""
        return self.comparison.settings.matrix(self.data, kind, self.comparison.search.signed)

    def similarity(self, kind: Kind, subject: Subject, other: int) -> WorkedSimilarity:
        """Return the measure's formula, worked out for a subject and another user or item.

        The subject is the position of a user or an item, or one person's history.
        """
        comparison = self._comparison_of(kind)
        profile = _profile_of(comparison, subject)
        return work_out(comparison, profile, position_of_subject(subject), other)

    def weights_between(self, kind: Kind, rows: Ints, columns: Ints) -> Floats:
        """Return rows × columns: the shrunk similarities between these users or items."""
        return self._comparison_of(kind).weights_between(rows, columns)

    def neighbors(self, kind: Kind, subject: Subject, count: int) -> pd.DataFrame:
        """Return the table of the `count` users or items that are most similar to a subject.

        The subject is the position of a user or an item, or one person's history.
        """
        comparison = self._comparison_of(kind)
        profile = _profile_of(comparison, subject)
        return comparison.neighbors_of(profile, position_of_subject(subject), count)

    def neighbor_finder(self, kind: Kind, among: Ints, count: int) -> NeighborFinder:
        """Return a function that finds up to `count` neighbors each, at the positions `among`."""
        comparison = self._comparison_of(kind)
        search, indices = comparison.among(among)

        def find(positions: Ints) -> Rows:
            profiles = comparison.known.take(positions)
            lists = neighbor_lists(search, *profiles, indices[positions], count)
            found_indices, weights = unpack(lists.keys)
            return Rows.of(lists.starts, among[found_indices], weights, len(indices))

        return find

    def _voter_finder(
        self, search: NeighborSearch, profiles: ComparedRows, selves: Ints
    ) -> Callable[[Ints], NeighborLists]:
        """Return a function that finds the neighbors within reach of some rows of `profiles`.

        `selves` has each profile's own position in the search, which is passed over. A profile is
        one user's or item's ratings. The reach is how many neighbors may vote.
        """

        def neighbors_of(rows: Ints) -> NeighborLists:
            return unsorted_neighbors(search, *profiles.take(rows), selves[rows], self.rule.reach)

        return neighbors_of


def _profile_of(comparison: SimilarityMatrix, subject: Subject) -> ComparedRows:
    """Return a subject's ratings in the form in which a similarity compares them.

    The subject is the position of a user or an item, or one person's history.
    """
    if isinstance(subject, Queries):
        return comparison.of_histories(subject.history)
    return comparison.known.between(subject, subject + 1)


def _has_few_profiles(comparison: SimilarityMatrix) -> bool:
    """Return whether the compared users or items are so few that many neighbors of each fit."""
    return comparison.known.rows.height <= _FEW_PROFILES


def _kept_count(comparison: SimilarityMatrix, k: int) -> int:
    """Return how many neighbors of each user or item to search for, when k of them are needed."""
    return max(k, _KEPT_AMONG_FEW if _has_few_profiles(comparison) else _FEWEST_KEPT)


def _own_positions(queries: Queries) -> Ints:
    """Return, for each query, the user position that a search for its neighbors passes over."""
    if queries.users is None:
        return np.full(len(queries), NO_POSITION, np.int64)
    return queries.users


@cached
def _deviations_by_item(data: Dataset, center: str) -> Rows:
    """Return the ratings as they vote in user kNN, centered, as items × users."""
    return deviations(data, "user", data.by_item, center)


@cached
def _item_groups(data: Dataset, center: str, k: int) -> list[ColumnGroup]:
    """Return user kNN's centered ratings, in groups of items with about as many raters."""
    by_item = _deviations_by_item(data, center)
    with reserved(_GROUPING_BYTES_PER_RATING * len(data), "User kNN", f"{SMALLER_DATA}."):
        return group_columns(by_item, k)


def _nearest_users(
    comparison: SimilarityMatrix, history: Rows, selves: Ints, k: int
) -> NeighborLists:
    """Return the best k users for each row of `history`, except its own position in `selves`."""
    return neighbor_lists(comparison.search, *comparison.of_histories(history), selves, k)


_cached_nearest_users = cached(_nearest_users)


class UserNeighborhoods(_Neighborhoods):
    """User kNN. It finds a query's neighbors as it scores, so it holds no users × users table.

    Among few users, the neighbors that it has found are cached, and serve other values of k too.
    """

    @property
    def block_size(self) -> int:
        """The number of queries to score at once."""
        return min(super().block_size, _MOST_USER_KNN_QUERIES)

    @cached_property
    def groups(self) -> list[ColumnGroup]:
        """The centered ratings, in groups of items with about as many raters."""
        return _item_groups(self.data, self.center, self.rule.k)

    def prepare(self) -> None:
        """Group the ratings, which the scoring of all items needs."""
        _ = self.groups

    def _centering(self, queries: Queries) -> Centering:
        """Return the queries' offsets and units, and the items' offsets."""
        offsets, units = offsets_and_units(self.data, "user", queries.history, self.center)
        item_offsets = column_offsets(self.data, "user", self.data.by_item, self.center)
        return Centering(offsets, units, item_offsets)

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with the vote of each query's neighbors on each item."""
        selves = _own_positions(queries)
        if _has_few_profiles(self.comparison) and self.rule.reach <= _KEPT_AMONG_FEW:
            lists = _cached_nearest_users(self.comparison, queries.history, selves, _KEPT_AMONG_FEW)
        else:
            lists = _nearest_users(self.comparison, queries.history, selves, self.rule.reach)
        return vote_on_all(lists, 0, self.groups, self.rule, self._centering(queries))

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, which is queries × items."""
        profiles = self.comparison.of_histories(queries.history)
        by_item = _deviations_by_item(self.data, self.center)
        selves = _own_positions(queries)
        neighbors_of = self._voter_finder(self.comparison.search, profiles, selves)
        return vote_on_pairs(neighbors_of, wanted, by_item, self.rule, self._centering(queries))

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return one query's score for an item as the votes of the neighbors who rated it."""
        offsets, units, item_offsets = self._centering(query)
        profile = self.comparison.of_histories(query.history)
        _, item_deviations = _deviations_by_item(self.data, self.center).row(item)
        return explain_vote(
            self.data,
            "user",
            self.center,
            self.rule,
            nearest=self.comparison.ranked(profile, query.user, self.rule.reach),
            ratings=self.data.by_item.between(item, item + 1),
            deviations=item_deviations,
            offset=float(offsets[0] + item_offsets[item]),
            unit=float(units[0]),
        )


@cached
def _votes_for(comparison: SimilarityMatrix, k: int) -> Rows:
    """Return items × items, where row j has the weights of the items with j among their best k."""
    graph = all_neighbors(comparison, _kept_count(comparison, k))
    return graph_as_matrix(graph, k).transposed()


class ItemNeighborhoods(_Neighborhoods):
    """Item kNN. Scoring all items needs every item's neighbors, which are found on first use.

    With `neighborhood=rated`, one such search serves every k.
    """

    @cached_property
    def graph(self) -> list[NeighborLists]:
        """Every item's neighbors, best first, in blocks of `GRAPH_BLOCK` items."""
        return all_neighbors(self.comparison, _kept_count(self.comparison, self.rule.reach))

    @property
    def known_graph(self) -> list[NeighborLists] | None:
        """The `graph` if it is in the cache, and else None. A few scores are not worth its cost."""
        return if_cached(
            all_neighbors, self.comparison, _kept_count(self.comparison, self.rule.reach)
        )

    @cached_property
    def votes_for(self) -> Rows:
        """The weights with which ratings vote, as rated items × the items that they vote on."""
        if self._do_all_vote:  # The weights are symmetric, so they need no transposing.
            return all_weights(self.comparison)
        return _votes_for(self.comparison, self.rule.reach)

    @property
    def _do_all_vote(self) -> bool:
        """Whether a score adds up the votes of all of an item's neighbors."""
        return self.rule.adds_up_all(len(self.data.items))

    @property
    def _is_sum(self) -> bool:
        """Whether the scores are a sparse product of the centered ratings and `votes_for`."""
        return self.rule.is_plain_sum or self._do_all_vote

    @property
    def block_size(self) -> int:
        """The number of queries to score at once."""
        if self._is_sum:
            return min(super().block_size, _MOST_SUMMED_QUERIES)
        return min(_WALK_BLOCK_FACTOR * super().block_size, _MOST_WALKED_QUERIES)

    def prepare(self) -> None:
        """Find every item's neighbors, in the form that the scoring of all items needs."""
        _ = self.votes_for if self._is_sum else self.graph

    def inputs(self, history: Rows) -> Rows:
        """Return what each rating votes with, in a model whose votes just add up."""
        if not self.rule.is_plain_sum or self.center in WITH_OFFSET:
            raise UnsupportedError("With these settings, item kNN has no item weights.")
        return deviations(self.data, "item", history, self.center)

    def item_weights(self, items: Ints) -> Rows:
        """Return the weights with which each of these items votes, where votes just add up."""
        return self.votes_for.take(items)

    def _centered(self, queries: Queries) -> tuple[Rows, Centering]:
        """Return the queries' centered ratings, and the centering, in which items are the rows."""
        item_offsets, units = known_offsets_and_units(self.data, "item", self.center)
        query_offsets = column_offsets(self.data, "item", queries.history, self.center)
        by_query = queries.weighted(deviations(self.data, "item", queries.history, self.center))
        return by_query, Centering(item_offsets, units, query_offsets)

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with the vote of the query's ratings of each item's neighbors."""
        by_query, centering = self._centered(queries)
        if self._is_sum:
            return self._summed_scores(by_query, centering)
        groups = group_columns(by_query, self.rule.k)
        graph = self.graph
        scores = np.empty((len(queries), len(self.data.items)), np.float32)

        def score_items(first: int, last: int) -> None:
            lists = graph[first // GRAPH_BLOCK]
            scores[:, first:last] = vote_on_all(lists, first, groups, self.rule, centering).T

        in_blocks(score_items, len(self.data.items), GRAPH_BLOCK)
        return scores

    def _summed_scores(self, by_query: Rows, centering: Centering) -> Floats:
        """Return queries × items where votes just add up: the centered ratings × the weights."""
        scores = np.zeros((by_query.height, len(self.data.items)), np.float32)
        if self._do_all_vote and by_query.height == 1:  # Only the rated items need a search.
            rated, votes = by_query.row(0)
            by_rated = Rows.of(by_query.starts, np.arange(len(rated)), votes, len(rated))
            add_sparse_product(by_rated, weights_from(self.comparison, rated), scores)
        else:
            add_sparse_product(by_query, self.votes_for, scores)
        if self.center in WITH_OFFSET:
            offsets = centering.row_offsets + centering.column_offsets[:, None]
            scores[:] = offsets + centering.units * scores
        return scores

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, which is queries × items."""
        # The vote goes item by item, so each pair carries its index in `wanted` as its value.
        by_item = wanted.with_values(np.arange(len(wanted.columns))).transposed()
        by_query, centering = self._centered(queries)
        profiles = self.comparison.known
        item_count = len(self.data.items)
        are_histories_short = item_count > _ITEMS_PER_RATING_IF_SHORT * len(by_query.columns)
        if self.rule.reach >= item_count and are_histories_short:
            # Only rated items can vote, and no other takes a place from them, so the search need
            # cover no others.
            rated = np.unique(by_query.columns)
            search, indices = self.comparison.among(rated)
            columns = indices[by_query.columns]
            by_query = Rows.of(by_query.starts, columns, by_query.values, len(rated))
            neighbors_of = self._voter_finder(search, profiles, indices)
        elif graph := self.known_graph:
            neighbors_of = partial(lists_in_graph, graph, self.rule.reach)
        else:
            selves = np.arange(item_count)
            neighbors_of = self._voter_finder(self.comparison.search, profiles, selves)
        item_scores = vote_on_pairs(neighbors_of, by_item, by_query, self.rule, centering)
        scores = np.empty(len(wanted.columns), np.float32)
        scores[by_item.values.astype(np.int64)] = item_scores
        return scores

    def _nearest(self, item: int, rated: Ints) -> tuple[Ints, Floats]:
        """Return the positions and the weights of an item's neighbors, best first.

        Where the reach has no limit, those outside the user's `rated` items may be left out. They
        are then sought only if no rated item is a neighbor, to say why there is no vote. The reach
        is how many of the nearest neighbors may vote.
        """
        if graph := self.known_graph:
            return unpack(lists_in_graph(graph, self.rule.reach, np.array([item])).keys)
        profile = self.comparison.known.between(item, item + 1)
        if self.rule.reach >= len(self.data.items):
            search, indices = self.comparison.among(rated)
            lists = neighbor_lists(search, *profile, indices[[item]], len(rated))
            rated_indices, weights = unpack(lists.keys)
            if len(rated_indices):
                return rated[rated_indices], weights
        return self.comparison.ranked(profile, item, self.rule.reach)

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return one query's score for an item as the votes of its ratings of similar items."""
        centered, centering = self._centered(query)
        return explain_vote(
            self.data,
            "item",
            self.center,
            self.rule,
            nearest=self._nearest(item, query.history.columns),
            ratings=query.history,
            deviations=centered.values,
            offset=float(centering.row_offsets[item] + centering.column_offsets[0]),
            unit=float(centering.units[item]),
        )
