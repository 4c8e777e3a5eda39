"""The three ways to tune. Each shows validation data; only a winner meets the test split."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cfcore.evaluation.findings import can_tell
from cfcore.evaluation.study import SEGMENTS
from cfcore.evaluation.tuning import Goal, Trial, Tuner, best_tradeoffs, frontier_grid, tunable
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Param, Value
from cfcore.ui import jobs, notices, state, widgets
from cfcore.ui.charts import tuning as charts
from cfcore.ui.lab import Lab
from cfcore.ui.views.setup import Setup

_NOTHING = "none"
_FIRST_SWEPT = "factors", "k", "regularization"
_CONTENDERS = "toppop nncosngbr_raw puresvd:factors=20 puresvd:factors=50 puresvd:factors=150 rp3beta ials"


@dataclass(frozen=True)
class Bench:
    """What every way of tuning works with."""

    lab: Lab
    setup: Setup
    goal: Goal

    def tuner(self) -> Tuner:
        return Tuner(self.setup.split, self.setup.rules, self.goal)

    def run(
        self, slot: str, key: Hashable, tune: Callable[[Tuner], Iterable[Trial]], total: int
    ) -> tuple[list[Trial], bool]:
        trials, ended = jobs.stream(slot, (self.setup.key, self.goal, key), lambda: tune(self.tuner()), total)
        for problem in dict.fromkeys(trial.problem for trial in trials if trial.problem):
            notices.caption(f"Some settings could not run: {problem}")
        return trials, ended


@dataclass
class _Search:
    """The search that was started. It stays on show when its winner becomes the sidebar's model."""

    request: tuple[ModelSpec, tuple[str, ...], int, int] | None = None
    key: Hashable = None


def _steps(declared: Param, spec: ModelSpec, most: int) -> Sequence[Value]:
    options = declared.options(spec.implicit)
    return options if declared.choices else options[:: -(-len(options) // most)]


def _most_telling(spec: ModelSpec, names: Collection[str]) -> str | None:
    """Averaged votes make poor lists whatever k is, so that is the first thing to see."""
    wanted = ["combine"] * spec.settings.predicts_ratings + list(_FIRST_SWEPT)
    return next((name for name in wanted if name in names), None)


def sweep(bench: Bench) -> None:
    spec = bench.lab.model
    labels = {name: spec.param(name).label for name in tunable(spec)}
    for name in ("sweep", "across"):  # Another model has other parameters, which is no fault.
        if state.get(name) not in labels:
            state.put(name, None)
    with st.container(horizontal=True):
        first = widgets.select(
            "sweep",
            "Sweep",
            labels,
            "The rest stays as in the sidebar.",
            _most_telling(spec, labels),
        )
        if state.get("across") == first:
            state.put("across", None)
        others = {_NOTHING: "Nothing else"} | {name: label for name, label in labels.items() if name != first}
        second = widgets.select("across", "Against", others, "A second parameter makes a heat map.")
    swept = [spec.param(name) for name in (first, second) if name != _NOTHING]
    grid = {declared.name: _steps(declared, spec, 14 if len(swept) == 1 else 6) for declared in swept}
    # What the sweep replaces anyway is left out, so that adopting the winner does not start it again.
    base = replace(
        spec, given=tuple(pair for pair in spec.given if pair[0] not in grid or pair[0] in ("center", "combine"))
    )
    trials, ended = bench.run(
        "sweep", (base, *grid), lambda tuner: tuner.sweep(base, grid), prod(map(len, grid.values()))
    )
    verdict = st.container()
    if trials:
        captions = {declared.label: list(map(declared.caption, grid[declared.name])) for declared in swept}
        widgets.chart(charts.sweep(trials, captions, bench.goal), "sweep")
        _conclude(bench, trials, ended, verdict)


def search(bench: Bench) -> None:
    spec, started = bench.lab.model, state.own(_Search)
    names = st.multiselect(
        "Search over",
        tunable(spec),
        tunable(spec),
        format_func=lambda name: spec.param(name).label,
        help="Each within the range of its slider. The rest stays as in the sidebar.",
        wrap=True,
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        budget = int(widgets.slider("trials", "Trials", (10, 20, 30, 50, 100, 200), "How many settings to try.", 20))
        minutes = int(widgets.slider("minutes", "Minutes at most", (1, 2, 5, 10, 30), "No trial starts after this.", 2))
        if st.button("Start the search", type="primary", icon=":material/play_arrow:", disabled=not names):
            started.request, started.key = (spec, tuple(names), budget, minutes), (bench.setup.key, bench.goal)
            jobs.forget("search")
    if started.request is None or started.key != (bench.setup.key, bench.goal):
        st.caption("Optuna starts from the sidebar's settings, and learns from each trial where to look next.")
        return
    base, searched, budget, minutes = started.request
    notices.caption(f"The search that started from {base.title}:")
    trials, ended = bench.run(
        "search", started.request, lambda tuner: tuner.search(base, searched, budget, 60 * minutes), budget
    )
    verdict = st.container()
    if trials:
        widgets.chart(charts.search_progress(trials, bench.goal), "search")
        _conclude(bench, trials, ended, verdict)


def contenders(implicit: bool) -> list[ModelSpec]:
    return [MODELS.parse(text, implicit) for text in _CONTENDERS.split()]


def frontier(bench: Bench, specs: Sequence[ModelSpec]) -> None:
    total = sum(prod(map(len, frontier_grid(spec).values())) for spec in specs)
    trials, ended = bench.run("frontier", tuple(specs), lambda tuner: tuner.frontier(specs), max(total, 1))
    front = best_tradeoffs(trials)
    if not front:
        if ended:
            notices.info(
                "There is nothing to plot: it takes models, and validation cases in both the head and the tail."
            )
        return
    first, last = front[0].recall, front[-1].recall
    if len(front) == 1:
        notices.conclusion(f"{front[0].spec.title} is best on both the head and the tail.")
    else:
        notices.conclusion(
            f"Raising tail recall from {first['tail']:.3f} to {last['tail']:.3f} lowers head recall from "
            f"{first['head']:.3f} to {last['head']:.3f}."
        )
    widgets.chart(charts.frontier(trials, bench.goal), "frontier")
    st.caption(
        "Each line follows one model from no popularity penalty (the large marker) to a strong one. "
        "Nothing beats a ringed point on both counts."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        captions = {
            trial.spec.text: f"{trial.spec.title}: head {trial.recall['head']:.3f}, tail {trial.recall['tail']:.3f}"
            for trial in front
        }
        picked = st.selectbox(
            "Best trade-offs",
            list(captions),
            format_func=captions.__getitem__,
            help="From the best head to the best tail.",
        )
        st.button("Use in the sidebar", on_click=state.put, args=("model", picked))


def _conclude(bench: Bench, trials: Sequence[Trial], ended: bool, place: DeltaGenerator) -> None:
    """The winner, in `place` above the chart, and all trials below it."""
    with st.expander("All trials"):
        frame = pd.DataFrame(
            {"Model": trial.spec.text, "Goal": trial.value}
            | {SEGMENTS[name]: recall for name, recall in trial.recall.items()}
            for trial in trials
        )
        widgets.table(frame, digits=4)
    if not ended:
        return

    def judge() -> tuple[Trial, Trial, bool]:
        tuner = bench.tuner()
        best = tuner.best(trials)
        return best, tuner.on_test(best.spec), can_tell(tuner.validation, "all")

    with place:
        best, tested, is_enough = jobs.result(
            "winner", (bench.setup.key, bench.goal, *(trial.spec for trial in trials)), judge
        )
        winner, on_test = best.spec.shortened(), "n/a" if tested.value is None else f"{tested.value:.3f}"
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                notices.conclusion(f"Best of {len(trials)}: {winner.title}")
                notices.caption(
                    f"Its {bench.goal.title} is {best.value:.3f} on validation data, and {on_test} on the test split."
                )
                if not is_enough:
                    st.caption("There are too few validation cases to trust this choice.")
            is_used = winner.settings == bench.lab.model.settings
            st.button(
                "In the sidebar" if is_used else "Use in the sidebar",
                type="primary",
                disabled=is_used,
                on_click=state.put,
                args=("model", winner.text),
            )
