"""The one sidebar: the data set and the model."""

import streamlit as st

from cfcore.data.catalog import DATA_SETS, is_built_in
from cfcore.data.dataset import Dataset
from cfcore.data.filters import Filters
from cfcore.models.registry import ModelSpec
from cfcore.ui.common import sources
from cfcore.ui.framework import forms, notices, state, widgets
from cfcore.ui.framework.choices import DATA, MODEL, REPEATS
from cfcore.ui.framework.uploads import UPLOAD


def data_section(is_data_page: bool) -> None:
    """Draw the choice of the data set, the settings of generated data, and the upload."""
    name = sources.chosen()
    offers = sources.offers()
    spec = DATA_SETS.parse(name) if is_built_in(name) else None
    shown = spec.method.name if spec else name
    widgets.dropdown(DATA.label, DATA.name, offers, shown, sources.choose, help=DATA.help)
    if spec and spec.settings.params():
        with st.expander("Shape the data", expanded=is_data_page):
            forms.spec_form(spec, "synthetic", None, DATA.set)
    with st.expander("Upload your own", expanded=name == UPLOAD, icon=":material/upload:"):
        widgets.take_files(
            "Ratings",
            "ratings",
            sources.upload,
            "CSV, Excel, Parquet, JSON or a zip. Select files of titles or users along with it, "
            "or several people's profiles. Only this tab sees them.",
            several=True,
        )


def filter_section(data: Dataset) -> Filters:
    """Draw the folded filters, and return the ones that are chosen."""
    filters = state.settings(Filters, data.implicit)
    label = "Filters" if filters == Filters() else "Filters (on)"
    section = widgets.detail(label, "filters", "filter_alt")
    if section.open:
        with section:
            forms.settings_form(filters, data)
    return filters


def model_section(data: Dataset, is_shown: bool) -> ModelSpec:
    """Return the chosen model. If `is_shown`, draw its choice and its parameters too."""
    spec = forms.chosen_model(MODEL, data)
    if is_shown:
        forms.model_select(MODEL, spec, data, REPEATS.text == "include", MODEL.name)
        notices.caption(spec.method.summary)
        _model_parameters(spec, data)
    return spec


def _model_parameters(spec: ModelSpec, data: Dataset) -> None:
    """Draw a model's parameters: the prominent ones and those for lists in view, the rest folded.

    In a model that predicts ratings by one score and orders lists by another, headings say which of
    the two each group of parameters shapes.
    """
    settings = spec.settings
    params = settings.params().values()
    for_both = [declared for declared in params if declared.affects == "both"]
    prominent = [declared.name for declared in for_both if declared.is_prominent]
    others = [declared.name for declared in for_both if not declared.is_prominent]
    for_list = [declared.name for declared in params if declared.affects == "list"]
    for_stars = [declared.name for declared in params if declared.affects == "stars"]

    def draw(names: list[str]) -> None:
        forms.spec_form(spec, "model", data, MODEL.set, names)

    def draw_folded(label: str, key: str, icon: str, names: list[str]) -> None:
        if not names:
            return
        section = widgets.detail(label, key, icon)
        if section.open:
            with section:
                draw(names)

    has_two_scores = settings.predictor is not None and bool(for_stars)
    if not has_two_scores:
        draw(prominent + for_list)
        draw_folded("More settings", "more settings", "tune", others + for_stars)
        return
    st.caption("**For the stars and the list**")
    draw(prominent)
    st.caption("**For the list**")
    draw(for_list)
    if settings.predicts_ratings:
        stars_label = "For the stars, which order the list"
    else:
        stars_label = "For the stars alone"
    draw_folded(stars_label, "star settings", "star", for_stars)
    draw_folded("More for both", "more settings", "tune", others)
