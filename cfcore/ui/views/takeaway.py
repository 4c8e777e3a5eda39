"""Taking an evaluation away, and bringing a saved one back."""

from dataclasses import dataclass
from pathlib import PurePath

import streamlit as st

from cfcore.data.catalog import DATA_SETS
from cfcore.data.reading import File
from cfcore.text import csv_chunks
from cfcore.ui import choices, notices, sources, state, widgets
from cfcore.ui.uploads import UPLOAD
from cfcore.workflows.evaluate import Evaluation, Experiment, Setup
from cfcore.workflows.recommend import ListRules, recommend_all


@dataclass
class _Opened:
    """An experiment, and the digest of the split that it was first run on here."""

    experiment: Experiment | None = None
    digest: str = ""


def downloads(evaluation: Evaluation, protocol: str, n: int) -> None:
    experiment, data = evaluation.experiment(protocol, n), evaluation.setup.loaded.data
    with st.container(horizontal=True):
        help = "One page with interactive charts, which opens offline."
        widgets.download("Report", "cf-lab-report.html", lambda: evaluation.report(protocol, n), help)
        help = "Reopen it here, or rerun it with cfcore run."
        widgets.download("Experiment", "cf-lab-experiment.json", experiment.to_json, help)
        widgets.download_csv("Curves", "curves.csv", evaluation.curves, "Every point of every curve.")
        widgets.download_csv("Per-user metrics", "per-user.csv", lambda: evaluation.per_user(n))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        specs, rules = (
            {each.spec.title: each.spec for each in evaluation.results},
            ListRules(n=n, repeats=experiment.rules.repeats),
        )
        spec = specs[
            st.selectbox("Lists from", specs, help="Fitted on all the ratings, with none held out.", width=320)
        ]
        widgets.download(
            f"Everyone's top {n}",
            "recommendations.csv",
            lambda: "".join(csv_chunks(recommend_all(data, spec, rules))).encode("utf-8-sig"),
        )
    st.caption("The same table from Python. Files are looked for in the working folder.")
    st.code(experiment.to_python())


def opener() -> None:
    with st.popover("Open", icon=":material/folder_open:"):
        widgets.take_files(
            "A saved experiment", "experiment", _open, "Save one under Take it with you, at the end of this page."
        )


def _open(files: list[File]) -> None:
    """Only choices are set. A path in the file is never read: it can only match what is already on offer."""
    experiment = Experiment.from_json(files[0].content)
    recipe = experiment.recipe
    if recipe.method:
        name = DATA_SETS.parse(recipe.sources[0]).shortened().text
    else:
        name = served if (served := f"file:{PurePath(recipe.sources[0]).name}") in sources.served() else UPLOAD
    is_here = sources.expect(name, recipe)
    state.set_settings(recipe.filters)
    state.set_settings(experiment.rules)
    choices.SPLIT.set(experiment.split)
    choices.TEST_FILE.set(experiment.test and PurePath(experiment.test).name)
    choices.LINEUP.set(" ".join(spec.text for spec in experiment.models))
    choices.WITH_OWN.set("no")
    choices.PROTOCOL.set(experiment.protocol)
    choices.AT.set(str(experiment.n))
    state.own(_Opened).experiment, state.own(_Opened).digest = experiment, ""
    if not is_here:
        notices.post(f"This experiment was saved with {', '.join(recipe.sources)}. Upload that in the sidebar.")


def check_opened(setup: Setup) -> None:
    """Say why the figures of an opened experiment may differ, for as long as its split is on show."""
    opened, digest = state.own(_Opened), setup.study.split.digest if state.own(_Opened).experiment else ""
    opened.digest = opened.digest or digest
    if opened.experiment and (opened.digest, opened.experiment.split) == (digest, setup.split):
        for note in opened.experiment.notes(setup.study):
            notices.warning(note)
    else:
        opened.experiment = None
