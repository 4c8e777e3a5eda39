"""The upper part of the sidebar: the data set, its upload and its filters."""

import streamlit as st

from cfcore.data.catalog import DATA_SETS, is_built_in
from cfcore.data.dataset import Dataset
from cfcore.data.filters import Filters
from cfcore.ui.common import sources
from cfcore.ui.framework import forms, state, widgets
from cfcore.ui.framework.choices import DATA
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
