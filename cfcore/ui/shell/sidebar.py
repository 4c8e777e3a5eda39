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

_UP_FRONT = "similarity", "k", "factors", "regularization", "beta", "days"


def data_section(is_data_page: bool) -> None:
    name, offers = sources.chosen(), sources.offers()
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
            "CSV, Excel, Parquet, JSON or a zip. Select files of titles or users along with it, or several people's "
            "profiles. Only this tab sees them.",
            several=True,
        )


def filter_section(data: Dataset) -> Filters:
    filters = state.settings(Filters, data.implicit)
    if (
        more := widgets.detail(
            "Filters" if filters == Filters() else "Filters (on)", "filters", "filter_alt"
        )
    ).open:
        with more:
            forms.settings_form(filters, data)
    return filters


def model_section(data: Dataset, is_shown: bool) -> ModelSpec:
    spec, keep = forms.chosen_model(MODEL, data), MODEL.set
    if not is_shown:
        return spec
    forms.model_select(MODEL, spec, data, REPEATS.text == "include", MODEL.name)
    notices.caption(spec.method.summary)
    declared, predictor = spec.settings.params(), spec.settings.predictor
    is_divided = predictor is not None and any(
        each.affects == "stars" for each in declared.values()
    )
    shaping = {
        part: [name for name, each in declared.items() if each.affects == part]
        for part in ("both", "stars", "list")
    }
    if is_divided:
        st.caption("**For the stars and the list**")
    forms.spec_form(
        spec, "model", data, keep, [name for name in _UP_FRONT if name in shaping["both"]]
    )
    if is_divided:
        st.caption("**For the list**")
    forms.spec_form(spec, "model", data, keep, shaping["list"])
    rest = [name for name in shaping["both"] if name not in _UP_FRONT]

    def folded(label: str, name: str, icon: str, names: list[str]) -> None:
        if names and (more := widgets.detail(label, name, icon)).open:
            with more:
                forms.spec_form(spec, "model", data, keep, names)

    if is_divided:
        label = (
            "For the stars, which order the list"
            if spec.settings.predicts_ratings
            else "For the stars alone"
        )
        folded(label, "star settings", "star", shaping["stars"])
        folded("More for both", "more settings", "tune", rest)
    else:
        folded("More settings", "more settings", "tune", rest + shaping["stars"])
    return spec
