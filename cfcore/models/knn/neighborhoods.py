"""The fitted neighborhood models. They differ only in whether a query is a row or a column."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import UnsupportedError
from cfcore.models.base import SMALLER_DATA, Model
from cfcore.models.explanation import Explanation, Votes, WorkedSimilarity
from cfcore.models.knn.centering import (
    WITH_OFFSET,
    column_offsets,
    deviations,
    known_offsets_and_units,
    offsets_and_units,
)
from cfcore.models.knn.keys import unpack
from cfcore.models.knn.pair import work_out
from cfcore.models.knn.similarity import (
    GRAPH_BLOCK,
    NO_POSITION,
    ComparedRows,
    SimilarityMatrix,
    all_neighbors,
    joined,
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
from cfcore.runtime.arrays import Floats, Ints, Rows, starts_of
from cfcore.runtime.cache import cached, if_known
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks
from cfcore.text import number

_FEWEST_KEPT = 100  # So that one search for all items' neighbors serves every k up to this.


class _Neighborhoods(Model):
    def __init__(self, comparison: SimilarityMatrix, center: str, rule: VoteSettings) -> None:
        super().__init__(comparison.data)
        self.comparison, self.center, self.rule = comparison, center, rule
        self.weight_title = f"{comparison.measure.title} similarity"

    def _comparison_of(self, kind: Kind) -> SimilarityMatrix:
        return self.comparison.settings.comparison(self.data, kind, self.comparison.search.signed)

    def similarity(self, kind: Kind, subject: Subject, other: int) -> WorkedSimilarity:
        """Return the measure's formula, worked out for a subject and another user or item."""
        comparison = self._comparison_of(kind)
        profile = _profile_of(comparison, subject)
        return work_out(comparison, profile, position_of_subject(subject), other)

    def weights_between(self, kind: Kind, rows: Ints, columns: Ints) -> Floats:
        """Return rows × columns: the shrunk similarities between these users or items."""
        return self._comparison_of(kind).weights_between(rows, columns)

    def neighbors(self, kind: Kind, subject: Subject, count: int) -> pd.DataFrame:
        """Return the table of the `count` users or items that are most similar to a subject."""
        comparison = self._comparison_of(kind)
        profile = _profile_of(comparison, subject)
        return comparison.neighbors_of(profile, position_of_subject(subject), count)

    def _searching(
        self, search: NeighborSearch, profiles: ComparedRows, selves: Ints
    ) -> Callable[[Ints], NeighborLists]:
        return lambda rows: unsorted_neighbors(
            search, *profiles.take(rows), selves[rows], self.rule.reach
        )

    def _explain(
        self,
        nearest: tuple[Ints, Floats],
        column: Rows,
        deviation: Floats,
        offset: float,
        unit: float,
    ) -> Explanation:
        """`nearest` are positions and weights, `column` the ratings that could vote, and `deviation` those centered."""
        rule, kind, (neighbors, weights) = self.rule, self.comparison.kind, nearest
        voting = np.flatnonzero(np.isin(neighbors, column.columns))[: rule.k]
        fallback = None
        if len(voting) < rule.min_voters:
            fallback = _too_few(kind, len(neighbors), len(voting), rule.min_voters)
            voting, offset = voting[:0], offset + rule.fallback
        entries = np.searchsorted(column.columns, neighbors[voting])
        counted = np.sign(weights[voting]) if rule.equal else weights[voting]
        products, divisor = (
            counted * deviation[entries],
            np.abs(counted).sum() if rule.divided else 1,
        )
        votes = Votes(
            self.data.axis(kind),
            neighbors[voting],
            column.values[entries],
            weights[voting],
            deviation[entries],
            unit * products / (divisor or 1),
        )
        label = {"none": "Global mean", "baseline": "Baseline"}.get(
            self.center, f"{kind.title()}'s mean"
        )
        start = {label: offset} if self.center in WITH_OFFSET or fallback else {}
        if fallback:
            start = start if self.center in WITH_OFFSET or rule.divided else {"No votes": 0.0}
            return Explanation(_formula(kind, self.center, rule), start, votes, fallback=fallback)
        total = number(products.sum())
        voted = rf"\frac{{{total}}}{{{number(divisor)}}}" if rule.divided else f"({total})"
        scaled = rf"{number(unit)} \cdot {voted}" if self.center == "zscore" else voted
        worked = f"{number(offset)} + {scaled}" if start else scaled if rule.divided else ""
        return Explanation(_formula(kind, self.center, rule), start, votes, worked=worked)


def _profile_of(comparison: SimilarityMatrix, subject: Subject) -> ComparedRows:
    """Return a subject's ratings in the form in which a similarity compares them."""
    if isinstance(subject, Queries):
        return comparison.of_histories(subject.history)
    return comparison.known.between(subject, subject + 1)


def _own_positions(queries: Queries) -> Ints:
    """Return, for each query, the user position that a search for its neighbors passes over."""
    if queries.users is None:
        return np.full(len(queries), NO_POSITION, np.int64)
    return queries.users


def _too_few(kind: Kind, neighbors: int, voters: int, min_voters: int) -> str:
    if voters:
        return f"Only {voters} of the required {min_voters} neighbors could vote."
    if not neighbors:
        return f"This {kind} has no neighbors."
    return (
        "No neighbor rated this item."
        if kind == "user"
        else "The user rated none of this item's neighbors."
    )


def _formula(kind: Kind, center: str, rule: VoteSettings) -> str:
    row, other, pair = ("u", "v", "vi") if kind == "user" else ("i", "j", "uj")
    weight, rating = f"w_{{{row}{other}}}", f"r_{{{pair}}}"
    before, deviation = {
        "none": ("", rating),
        "middle": ("", f"({rating} - m)"),
        "mean": (rf"\bar r_{row} + ", rf"({rating} - \bar r_{other})"),
        "zscore": (
            rf"\bar r_{row} + \sigma_{row}",
            rf"({rating} - \bar r_{other}) / \sigma_{other}",
        ),
        "baseline": ("b_{ui} + ", f"({rating} - b_{{{pair}}})"),
    }[center]
    total = (
        rf"\sum_{other} "
        + (rf"\operatorname{{sign}}({weight})" if rule.equal else weight)
        + rf"\,{deviation}"
    )
    divisor = r"\text{voters}" if rule.equal else rf"\sum_{other} |{weight}|"
    return before + (rf"\frac{{{total}}}{{{divisor}}}" if rule.divided else total)


@cached
def _deviations_by_item(data: Dataset, center: str) -> Rows:
    return deviations(data, "user", data.by_item, center)


@cached
def _item_groups(data: Dataset, center: str, k: int) -> list[ColumnGroup]:
    by_item = _deviations_by_item(data, center)
    with reserved(48 * len(data), "User kNN", f"{SMALLER_DATA}."):
        return group_columns(by_item, k)


class UserNeighborhoods(_Neighborhoods):
    """Finds a query's neighbors when it is scored, so that no users × users table is ever held."""

    @property
    def block_size(self) -> int:
        return min(super().block_size, 32)

    @cached_property
    def groups(self) -> list[ColumnGroup]:
        return _item_groups(self.data, self.center, self.rule.k)

    def prepare(self) -> None:
        _ = self.groups

    def _centering(self, queries: Queries) -> Centering:
        offsets, units = offsets_and_units(self.data, "user", queries.history, self.center)
        return Centering(
            offsets, units, column_offsets(self.data, "user", self.data.by_item, self.center)
        )

    def scores(self, queries: Queries) -> Floats:
        profiles, centering = (
            self.comparison.of_histories(queries.history),
            self._centering(queries),
        )
        selves = _own_positions(queries)
        lists = neighbor_lists(self.comparison.search, *profiles, selves, self.rule.reach)
        return vote_on_all(lists, 0, self.groups, self.rule, centering)

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        profiles, by_item = (
            self.comparison.of_histories(queries.history),
            _deviations_by_item(self.data, self.center),
        )
        neighbors_of = self._searching(self.comparison.search, profiles, _own_positions(queries))
        return vote_on_pairs(neighbors_of, wanted, by_item, self.rule, self._centering(queries))

    def explain(self, query: Queries, item: int) -> Explanation:
        offsets, units, item_offsets = self._centering(query)
        return self._explain(
            self.comparison.ranked(
                self.comparison.of_histories(query.history), query.user, self.rule.reach
            ),
            self.data.by_item.between(item, item + 1),
            _deviations_by_item(self.data, self.center).row(item)[1],
            float(offsets[0] + item_offsets[item]),
            float(units[0]),
        )


@cached
def _votes_for(comparison: SimilarityMatrix, k: int) -> Rows:
    """For each item, the items that have it among their best k, with the weights."""
    return joined(all_neighbors(comparison, max(k, _FEWEST_KEPT)), k).transposed()


def _lists_in(graph: list[NeighborLists], k: int, items: Ints) -> NeighborLists:
    """The best k neighbors of some items."""
    found = (
        (*graph[block], row) for block, row in zip(*np.divmod(items, GRAPH_BLOCK), strict=True)
    )
    lists = [keys[starts[row] : starts[row + 1]][:k] for starts, keys, row in found]
    return NeighborLists(starts_of(list(map(len, lists))), np.concatenate(lists))


class ItemNeighborhoods(_Neighborhoods):
    """Scoring all items needs every item's neighbors. With `neighborhood=rated`, one search serves every k."""

    @cached_property
    def graph(self) -> list[NeighborLists]:
        return all_neighbors(self.comparison, max(self.rule.reach, _FEWEST_KEPT))

    @property
    def known_graph(self) -> list[NeighborLists] | None:
        """A few scores are not worth finding every item's neighbors, but may use them once they are found."""
        return if_known(all_neighbors, self.comparison, max(self.rule.reach, _FEWEST_KEPT))

    @cached_property
    def votes_for(self) -> Rows:
        return _votes_for(self.comparison, self.rule.reach)

    @property
    def block_size(self) -> int:
        # A walk down an item's neighbors serves a whole block of users, so the more of them the better.
        return (
            min(super().block_size, 128)
            if self.rule.is_plain_sum
            else min(4 * super().block_size, 2048)
        )

    def prepare(self) -> None:
        _ = self.votes_for if self.rule.is_plain_sum else self.graph

    def inputs(self, history: Rows) -> Rows:
        """Return what each rating votes with, in a model whose votes just add up."""
        if not self.rule.is_plain_sum or self.center in WITH_OFFSET:
            raise UnsupportedError("With these settings, item kNN has no item weights.")
        return deviations(self.data, "item", history, self.center)

    def _columns(self, queries: Queries) -> tuple[Rows, Centering]:
        data, center = self.data, self.center
        offsets, units = known_offsets_and_units(data, "item", center)
        centering = Centering(offsets, units, column_offsets(data, "item", queries.history, center))
        return deviations(data, "item", queries.history, center), centering

    def scores(self, queries: Queries) -> Floats:
        by_query, centering = self._columns(queries)
        if self.rule.is_plain_sum:
            return self._summed(by_query, centering)
        groups, graph = group_columns(by_query, self.rule.k), self.graph
        scores = np.empty((len(queries), len(self.data.items)), np.float32)

        def vote(first: int, last: int) -> None:
            scores[:, first:last] = vote_on_all(
                graph[first // GRAPH_BLOCK], first, groups, self.rule, centering
            ).T

        in_blocks(vote, len(self.data.items), GRAPH_BLOCK)
        return scores

    def _summed(self, by_query: Rows, centering: Centering) -> Floats:
        """Where fixed neighbors just add up their votes, the scores are one sparse product."""
        scores = np.zeros((by_query.height, len(self.data.items)), np.float32)
        add_sparse_product(by_query, self.votes_for, scores)
        if self.center in WITH_OFFSET:
            offsets = centering.row_offsets + centering.column_offsets[:, None]
            scores[:] = offsets + centering.units * scores
        return scores

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        by_item = wanted.with_values(np.arange(len(wanted.columns))).transposed()
        (by_query, centering), selves = self._columns(queries), np.arange(len(self.data.items))
        if self.rule.reach >= len(selves) > 4 * len(by_query.columns):
            # Only rated items can vote, and no other takes a place from them, so a short history needs no others.
            search, places = self.comparison.among(rated := np.unique(by_query.columns))
            by_query = Rows.of(
                by_query.starts, places[by_query.columns], by_query.values, len(rated)
            )
            neighbors_of = self._searching(search, self.comparison.known, places)
        elif graph := self.known_graph:
            neighbors_of = partial(_lists_in, graph, self.rule.reach)
        else:
            neighbors_of = self._searching(self.comparison.search, self.comparison.known, selves)
        scores = np.empty(len(wanted.columns), np.float32)
        scores[by_item.values.astype(np.int64)] = vote_on_pairs(
            neighbors_of, by_item, by_query, self.rule, centering
        )
        return scores

    def _nearest(self, item: int, rated: Ints) -> tuple[Ints, Floats]:
        """Where only the `rated` items matter, the others are sought just to say why none of those can vote."""
        if graph := self.known_graph:
            return unpack(_lists_in(graph, self.rule.reach, np.array([item])).keys)
        profile = self.comparison.known.between(item, item + 1)
        if self.rule.reach >= len(self.data.items):
            search, places = self.comparison.among(rated)
            others, weights = unpack(
                neighbor_lists(search, *profile, places[[item]], len(rated)).keys
            )
            if len(others):
                return rated[others], weights
        return self.comparison.ranked(profile, item, self.rule.reach)

    def explain(self, query: Queries, item: int) -> Explanation:
        centered, (offsets, units, user_offsets) = self._columns(query)
        offset = float(offsets[item] + user_offsets[0])
        return self._explain(
            self._nearest(item, query.history.columns),
            query.history,
            centered.values,
            offset,
            float(units[item]),
        )
