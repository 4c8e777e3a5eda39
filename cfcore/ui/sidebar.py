"""The one sidebar: the data set and the model."""

import streamlit as st

from cfcore.data.catalog import DATA_SETS, is_built_in
from cfcore.data.dataset import Dataset
from cfcore.data.filters import Filters
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.ui import forms, notices, sources, state, widgets
from cfcore.ui.choices import DATA, MODEL, REPEATS

_UP_FRONT = "similarity", "k", "factors", "regularization", "beta", "popularity_penalty"


def data_section(is_data_page: bool) -> None:
    name, offers = sources.chosen(), sources.offers()
    spec = DATA_SETS.parse(name) if is_built_in(name) else None
    shown = spec.method.name if spec else name
    widgets.dropdown(DATA.label, DATA.name, offers, shown, sources.choose, help=DATA.help)
    if spec and spec.settings.params():
        with st.expander("Shape the data", expanded=is_data_page):
            forms.spec_form(spec, "synthetic", None, DATA.set)
    with st.expander("Upload your own", expanded=name == sources.UPLOAD, icon=":material/upload:"):
        widgets.take_files(
            "Ratings",
            "ratings",
            sources.upload,
            "CSV, Excel, Parquet, JSON or a zip. Select a titles file along with it if you have one. "
            "Only this tab sees it.",
            several=True,
        )


def filter_section(data: Dataset) -> Filters:
    filters = state.settings(Filters, data.implicit)
    with st.expander(
        "Filters" if filters == Filters() else "Filters (on)", icon=":material/filter_alt:", key="filters"
    ):
        forms.settings_form(filters, data)
    return filters


def model_section(data: Dataset, is_shown: bool) -> ModelSpec:
    spec, keep = forms.chosen_model(MODEL, data), MODEL.set
    if not is_shown:
        return spec
    forms.method_select(MODEL, spec, forms.suitable(MODELS, data, REPEATS.text == "include"))
    notices.caption(spec.method.summary)
    forms.spec_form(spec, "model", data, keep, _UP_FRONT)
    if rest := [name for name in spec.settings.params() if name not in _UP_FRONT]:
        with st.expander("More settings", icon=":material/tune:"):
            forms.spec_form(spec, "model", data, keep, rest)
    return spec
