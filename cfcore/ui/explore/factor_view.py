"""What each factor means, and where someone stands on it."""

from html import escape

import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.exploring.factors import Factors, factors_of, standing
from cfcore.text import short_title
from cfcore.ui.common import pickers
from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import charts
from cfcore.ui.framework import choices, jobs, links, navigation, notices, widgets

_IN_OVERVIEW, _TITLES_AT_AN_END = 20, 3


def show(lab: Lab) -> None:
    data = lab.data
    found = jobs.result("factors", factors_of, data, lab.model)
    if not found.names:
        notices.info("These ratings hold no factor.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {str(at + 1): name for at, name in enumerate(found.names)}
        factor = (
            int(widgets.select(choices.FACTOR, options, str(_first_with_two_ends(found) + 1))) - 1
        )
        person = pickers.pick_person(lab)
    has_history = len(person.query.history.values) > 0
    stands = (
        jobs.result("standing", standing, data, found.spec, person.query) if has_history else None
    )

    ends = found.ends[found.ends["factor"] == factor]
    notices.conclusion(_headline(data, factor, ends))
    notices.model(
        found.spec,
        [*found.notes, *([_stand(person, stands, factor)] if stands is not None else [])],
    )
    places = st.columns([3, 2] if len(found.correlations) else 1)
    with places[0]:
        widgets.chart(
            charts.factor_ends(data.items.take(ends["item"].to_numpy()), ends["value"].to_numpy()),
            "factor",
        )
    if len(found.correlations):
        with places[1]:
            widgets.chart(charts.factor_traits(found.correlations[factor]), "factor-traits")
    _overview(data, found, stands, person.name)


def _first_with_two_ends(found: Factors) -> int:
    """The very first factor is often mere popularity, with one end alone."""
    values = found.ends.groupby("factor")["value"]
    has_both = (values.min() < 0) & (values.max() > 0)
    return int(min(has_both.index[has_both], default=0))


def _headline(data: Dataset, factor: int, ends: pd.DataFrame) -> str:
    titles = [short_title(data.items.names[end[0]], 48) for end in _sides(ends) if end]
    if len(titles) == 2:
        return f"Factor {factor + 1} runs from {titles[0]} to {titles[1]}."
    return f"Factor {factor + 1} has one end alone, led by {titles[0] if titles else 'no item'}."


def _sides(ends: pd.DataFrame) -> tuple[list[int], list[int]]:
    """The items at the negative end and those at the positive one, the most extreme first."""
    return ends["item"][ends["value"] < 0].tolist()[::-1], ends["item"][ends["value"] > 0].tolist()


def _stand(person: pickers.Person, stands: pd.DataFrame, factor: int) -> str:
    value, below = stands.iloc[factor]
    side = f"higher than {below:.0%}" if below >= 0.5 else f"lower than {1 - below:.0%}"
    return (
        f"{person.name} {'stands' if person.id else 'stand'} at {value:.3g}, {side} of the users."
    )


def _overview(data: Dataset, found: Factors, stands: pd.DataFrame | None, name: str) -> None:
    """A row for each of the first factors: its two ends, and between them the person's rank among the users."""

    def linked_titles(items: list[int]) -> str:
        named = zip(data.items.names[items], data.items.ids[items], strict=True)
        return " · ".join(links.anchor(short_title(name, 32), "item", id) for name, id in named)

    rows = []
    for factor in range(min(len(found.names), _IN_OVERVIEW)):
        low, high = (
            linked_titles(side[:_TITLES_AT_AN_END])
            for side in _sides(found.ends[found.ends["factor"] == factor])
        )
        mark = (
            "" if stands is None else f'<span style="left: {stands["below"][factor]:.1%}"></span>'
        )
        link = navigation.anchor(
            f"Factor {factor + 1}", navigation.address("explore", factor=str(factor + 1))
        )
        rows.append(
            f'<tr><th>{link}</th><td>{low}</td><td><div class="scale">{mark}</div></td><td>{high}</td></tr>'
        )
    heading = "" if stands is None else escape(name)
    st.html(
        f'<table class="factors"><tr><th></th><th>Negative end</th><th>{heading}</th><th>Positive end</th></tr>'
        f"{''.join(rows)}</table>"
    )
