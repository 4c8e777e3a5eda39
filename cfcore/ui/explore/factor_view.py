"""The view of a model's factors: what each one means, and where a person lies on it."""

from html import escape

import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.factors import Factors, factors_of, user_percentiles
from cfcore.text import in_sentence, isolated, short_title
from cfcore.ui.common import pickers
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import charts
from cfcore.ui.framework import choices, jobs, links, navigation, notices, plot, widgets

# The overview lists this many factors, with so many titles at each end.
_FACTORS_IN_OVERVIEW = 20
_TITLES_AT_EACH_END = 3
# Titles are cut to this many characters.
_HEADLINE_TITLE_LENGTH = 48
_OVERVIEW_TITLE_LENGTH = 32


def show(lab: Lab) -> None:
    """Draw the chosen factor of the sidebar's model, above an overview of its first factors."""
    data = lab.data
    factors = jobs.result("factors", factors_of, data, lab.model)
    if not factors.names:
        notices.finding("The model finds no factor in this data.")
        return
    with widgets.toolbar():
        factor = _select_factor(factors)
        person = pickers.pick_person(lab)
    percentiles = None
    has_history = len(person.query.history.values) > 0
    if has_history:
        percentiles = jobs.result("percentiles", user_percentiles, data, factors.spec, person.query)

    notices.finding(_headline(data, factors, factor))
    notes = list(factors.notes)
    if percentiles is not None:
        notes.append(_describe_percentile(person, percentiles, factor))
    elif not has_history:
        navigation.link("recommend", "Rate a few titles to see where you stand")
    notices.notes(notes)
    _show_charts(data, factors, factor)
    _show_overview(data, factors, percentiles, person.name)


def _select_factor(factors: Factors) -> int:
    """Show a drop-down of the factors, and return the index of the chosen one.

    The index counts from 0, whereas the page and its links count from 1.
    """
    captions = {str(number): name for number, name in enumerate(factors.names, start=1)}
    default = str(_first_with_two_ends(factors) + 1)
    return int(widgets.select(choices.FACTOR, captions, default)) - 1


def _first_with_two_ends(factors: Factors) -> int:
    """Return the index of the first factor that has both negative and positive items, or else 0.

    The very first factor is often mere popularity, with one end alone.
    """
    values = factors.ends.groupby("factor")["value"]
    has_both_ends = (values.min() < 0) & (values.max() > 0)
    return int(min(has_both_ends.index[has_both_ends], default=0))


def _ends_of(factors: Factors, factor: int) -> pd.DataFrame:
    """Return the `item` and the `value` of the items at one factor's ends, the highest first."""
    return factors.ends[factors.ends["factor"] == factor]


def _extreme_items(factors: Factors, factor: int) -> tuple[list[int], list[int]]:
    """Return the items at a factor's negative end and its positive end, the most extreme first."""
    ends = _ends_of(factors, factor)
    negative_items = ends["item"][ends["value"] < 0].tolist()
    positive_items = ends["item"][ends["value"] > 0].tolist()
    return negative_items[::-1], positive_items


def _headline(data: Dataset, factors: Factors, factor: int) -> str:
    """Return a sentence that describes a factor by the most extreme item at each of its ends."""
    leaders = [items[0] for items in _extreme_items(factors, factor) if items]
    titles = [
        isolated(short_title(name, _HEADLINE_TITLE_LENGTH)) for name in data.items.names[leaders]
    ]
    name = f"Factor {factor + 1} of {factors.spec.method.title}"
    if len(titles) == 2:
        return f"{name} runs from {titles[0]} to {titles[1]}."
    if titles:
        return f"{name} has items at only one end, with {titles[0]} the furthest out."
    return f"{name} is 0 for every item."


def _describe_percentile(person: pickers.Person, percentiles: pd.DataFrame, factor: int) -> str:
    """Return a sentence with a person's value on a factor, and how it compares with other users'.

    `percentiles` has a row for each factor: that value, and the share of the users below it.
    """
    value, share_below = percentiles.iloc[factor]
    if share_below >= 0.5:
        comparison = f"higher than {share_below:.0%}"
    else:
        comparison = f"lower than {1 - share_below:.0%}"
    verb = "stands" if person.id else "stand"  # The visitor has no id, and is called "You".
    name = in_sentence(person.name)
    return f"{name} {verb} at {value:.3g}, {comparison} of the users."


def _show_charts(data: Dataset, factors: Factors, factor: int) -> None:
    """Show the items at a factor's ends and, if items have attributes, those that go with it."""
    ends = _ends_of(factors, factor)
    items = data.items.take(ends["item"].to_numpy())
    has_attributes = len(factors.correlations) > 0
    columns = st.columns([3, 2] if has_attributes else 1)
    with columns[0]:
        plot.show(charts.factor_ends(items, ends["value"].to_numpy()), "factor")
    if has_attributes:
        with columns[1]:
            plot.show(charts.factor_attributes(factors.correlations[factor]), "factor-attributes")


def _show_overview(
    data: Dataset, factors: Factors, percentiles: pd.DataFrame | None, person_name: str
) -> None:
    """Show a table of the first factors, with the titles at both ends of each.

    Between the ends, a mark shows a person's rank among the users, if there are `percentiles`.
    Those have a row for each factor, with the share of the users `below` the person.
    """
    rows = []
    for factor in range(min(len(factors.names), _FACTORS_IN_OVERVIEW)):
        share_below = None if percentiles is None else percentiles["below"][factor]
        rows.append(_overview_row(data, factors, factor, share_below))
    heading = (
        "" if percentiles is None else escape(short_title(person_name, _OVERVIEW_TITLE_LENGTH))
    )
    header = f"<tr><th></th><th>Negative end</th><th>{heading}</th><th>Positive end</th></tr>"
    st.html(f'<table class="factors">{header}{"".join(rows)}</table>')


def _overview_row(data: Dataset, factors: Factors, factor: int, share_below: float | None) -> str:
    """Return the HTML of a factor's table row: a link to it, and a scale between its two ends.

    The scale has a mark at `share_below`, from 0 at the left to 1, unless that is None.
    """
    address = navigation.address("explore", factor=str(factor + 1))
    link = navigation.anchor(f"Factor {factor + 1}", address)
    negative_items, positive_items = _extreme_items(factors, factor)
    negative_end = _linked_titles(data, negative_items[:_TITLES_AT_EACH_END])
    positive_end = _linked_titles(data, positive_items[:_TITLES_AT_EACH_END])
    mark = "" if share_below is None else f'<span style="left: {share_below:.1%}"></span>'
    scale = f'<div class="scale">{mark}</div>'
    return f"<tr><th>{link}</th><td>{negative_end}</td><td>{scale}</td><td>{positive_end}</td></tr>"


def _linked_titles(data: Dataset, items: list[int]) -> str:
    """Return the HTML of the short titles of the items at these positions, each as a link."""
    anchors = [
        links.anchor(short_title(name, _OVERVIEW_TITLE_LENGTH), "item", item_id)
        for name, item_id in zip(data.items.names[items], data.items.ids[items], strict=True)
    ]
    return " · ".join(f"<bdi>{anchor}</bdi>" for anchor in anchors)
