"""Taking an evaluation away, and bringing a saved one back."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd
import streamlit as st

from cfcore.data.catalog import DATA_SETS
from cfcore.data.dataset import Dataset
from cfcore.data.reading import File
from cfcore.evaluation import tables
from cfcore.evaluation.experiment import DATA_DIFFERS, Experiment
from cfcore.evaluation.study import Result
from cfcore.models.recommend import recommend_all
from cfcore.models.registry import ModelSpec
from cfcore.text import to_csv
from cfcore.ui import notices, sources, state, widgets
from cfcore.ui.lab import Lab
from cfcore.ui.views.report import html_report
from cfcore.ui.views.setup import Setup


@dataclass
class _Opened:
    """An experiment, and the digest of the other data that it was found to be running on."""

    experiment: Experiment | None = None
    digest: str = ""


def downloads(lab: Lab, setup: Setup, results: Sequence[Result], protocol: str, n: int) -> None:
    specs = tuple(result.spec for result in results)
    experiment = Experiment(
        lab.recipe,
        setup.split_text,
        setup.test_name,
        setup.rules,
        specs,
        lab.data.implicit,
        setup.split.digest,
        protocol,
        n,
    )
    with st.container(horizontal=True):
        widgets.download(
            "Report",
            "cf-lab-report.html",
            lambda: html_report(lab, setup, experiment, results, protocol, n),
            "One page with interactive charts, which opens offline.",
        )
        widgets.download(
            "Experiment", "cf-lab-experiment.json", experiment.to_json, "Reopen it here, or rerun it with cfcore run."
        )
        widgets.download_csv("Curves", "curves.csv", lambda: tables.curves(results), "Every point of every curve.")
        widgets.download_csv(
            "Per-user metrics", "per-user.csv", lambda: pd.concat(tables.per_user(result, n) for result in results)
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {spec.title: spec for spec in specs}
        spec = titles[
            st.selectbox("Lists from", titles, help="Fitted on all the ratings, with none held out.", width=320)
        ]
        widgets.download(f"Everyone's top {n}", "recommendations.csv", lambda: _all_lists(lab.data, spec, n))
    st.caption("The same table from Python. Files are looked for in the working folder.")
    st.code(experiment.to_python())


def _all_lists(data: Dataset, spec: ModelSpec, count: int) -> bytes:
    """Scored and written a few thousand users at a time, so that only the text is ever whole."""
    content = io.BytesIO()
    for index, chunk in enumerate(recommend_all(spec.settings.fit(data), count)):
        content.write(to_csv(chunk, header=index == 0).encode("utf-8" if index else "utf-8-sig"))
    return content.getvalue()


def opener() -> None:
    with st.popover("Open", icon=":material/folder_open:"):
        widgets.take_files(
            "A saved experiment", "experiment", _open, "Save one under Take it with you, at the end of this page."
        )


def _open(files: list[File]) -> None:
    """Only choices are set. A path in the file is never read: it can only match what is already on offer."""
    experiment = Experiment.from_json(files[0].content)
    recipe = experiment.recipe
    if recipe.is_named:
        name = DATA_SETS.parse(recipe.sources[0]).shortened().text
    else:
        name = served if (served := f"file:{PurePath(recipe.sources[0]).name}") in sources.served() else sources.UPLOAD
    sources.choose(name)
    sources.link_options(recipe.options)
    state.put_settings(recipe.filters)
    state.put_settings(experiment.rules)
    state.put("split", experiment.split)
    state.put("test", experiment.test and PurePath(experiment.test).name)
    state.put("models", " ".join(spec.text for spec in experiment.models))
    state.put("with_own", "no")
    state.own(_Opened).experiment, state.own(_Opened).digest = experiment, ""
    held = state.own(sources.Files).read.get(name)
    if name == sources.UPLOAD and (not held or held[0].recipe.sources != recipe.sources):
        notices.post(f"This experiment was saved with {', '.join(recipe.sources)}. Upload that in the sidebar.")


def check_opened(setup: Setup) -> None:
    """Warn while an opened experiment's split is being run on other data."""
    opened = state.own(_Opened)
    if experiment := opened.experiment:
        opened.digest = opened.digest or setup.split.digest
        if experiment.matches(setup.split) or (opened.digest, experiment.split) != (
            setup.split.digest,
            setup.split_text,
        ):
            opened.experiment = None
        else:
            saved_with = " and ".join(filter(None, [*experiment.recipe.sources, experiment.test]))
            notices.warning(f"{DATA_DIFFERS} It was saved with {saved_with}.")
