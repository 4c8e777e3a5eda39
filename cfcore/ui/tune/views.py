"""The four ways to tune. Each shows validation data; only a winner meets the test split."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Param, Value
from cfcore.text import capitalized, plural
from cfcore.ui.common import lineup, samples
from cfcore.ui.common import setup as setup_view
from cfcore.ui.framework import choices, forms, jobs, navigation, notices, state, widgets
from cfcore.ui.framework.choices import MODEL, SWEPT, SWEPT_TOO
from cfcore.ui.framework.internals import Container
from cfcore.ui.tune import charts
from cfcore.workflows import tune
from cfcore.workflows.rounds import Round, largest_sample
from cfcore.workflows.setup import Setup

_NOTHING = "none"
_FIRST_SWEPT = "factors", "k", "regularization"
_CONTENDERS = (
    "toppop nncosngbr_raw puresvd:factors=20 puresvd:factors=50 puresvd:factors=150 rp3beta ials"
)


def _steps(declared: Param, spec: ModelSpec, most: int) -> Sequence[Value]:
    options = declared.options(spec.implicit)
    return options if declared.choices else options[:: -(-len(options) // most)]


def chosen_goal(data: Dataset) -> Goal:
    """Until a goal is chosen here, it is what Evaluate measures."""
    measure, is_drawn = choices.MEASURE.text, setup_view.rules(data).sampling == "drawn"
    if measure == "recall" or measure not in Goal.params()["metric"].options(data.implicit):
        measure = RECALLS["sampled" if is_drawn else setup_view.protocol(data)].name
    return state.settings(Goal, data.implicit, metric=measure)


def frontier_goal(data: Dataset, goal: Goal) -> Goal:
    """The trade-off is one of recalls, so only their protocol and N can be chosen."""
    protocol = widgets.switch(choices.PROTOCOL, default=setup_view.protocol(data))
    with st.container(width=130):
        forms.settings_form(Goal(n=goal.n), data, ["n"])
    return Goal(metric=RECALLS[protocol].name, n=goal.n)


def _show_problems(trials: Sequence[Trial]) -> None:
    for problem in dict.fromkeys(trial.problem for trial in trials if trial.problem):
        notices.caption(f"Some settings could not run: {problem}")


def _latest(setup: Setup, rounds: Sequence[Round[Trial]], ended: bool) -> tuple[Setup, list[Trial]]:
    """The sample and the trials of the last round."""
    if not rounds:
        return setup, []
    with st.container():
        samples.sample_size(rounds[-1], ended)
    return rounds[-1].setup, rounds[-1].outcomes


def _searched_sample(setup: Setup, specs: Sequence[ModelSpec]) -> Setup:
    sample = jobs.result("searched sample", largest_sample, setup, specs)
    if sample.study.is_sample:
        notices.caption(
            f"Each trial tests a random {plural(sample.study.user_count('all'), setup.loaded.words.user)}."
        )
    return sample


def sweep(setup: Setup, goal: Goal, spec: ModelSpec) -> None:
    labels = {name: spec.param(name).label for name in goal.tunable(spec)}
    with st.container(horizontal=True):
        first = widgets.select(
            SWEPT, labels, next((name for name in _FIRST_SWEPT if name in labels), None)
        )
        others = {name: label for name, label in labels.items() if name != first}
        second = widgets.select(SWEPT_TOO, {_NOTHING: "Nothing else"} | others)
    swept = [spec.param(name) for name in (first, second) if name != _NOTHING]
    grid = {
        declared.name: _steps(declared, spec, 14 if len(swept) == 1 else 6) for declared in swept
    }
    # What the sweep replaces anyway is left out, so that adopting the winner does not start it again.
    rounds, ended = jobs.stream(
        "sweep", 1, tune.sweep_rounds, setup, goal, spec.without(*grid), grid
    )
    setup, trials = _latest(setup, rounds, ended)
    verdict = st.container()
    if trials:
        captions = {
            declared.label: list(map(declared.caption, grid[declared.name])) for declared in swept
        }
        widgets.chart(charts.sweep(trials, captions, goal), "sweep")
        _conclude(setup, goal, spec, trials, ended, verdict)


def search(setup: Setup, goal: Goal, spec: ModelSpec) -> None:
    labels = {name: spec.param(name).label for name in goal.tunable(spec)}
    help = "Each within the range of its slider. The rest stays as in the sidebar."
    names = st.multiselect(
        "Search over", labels, list(labels), format_func=labels.__getitem__, help=help, wrap=True
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        budget, minutes = int(widgets.slider(choices.TRIALS)), int(widgets.slider(choices.MINUTES))
        if st.button(
            "Start the search", type="primary", icon=":material/play_arrow:", disabled=not names
        ):
            jobs.start("search", (setup, goal), spec, names, budget, 60 * minutes)
    # The search stays on show when its winner becomes the sidebar's model.
    request = jobs.started("search", (setup, goal))
    if request is None:
        st.caption(
            "Optuna starts from the sidebar's settings, and learns from each trial where to look next."
        )
        return
    notices.caption(f"The search that started from {request[0].title}:")
    setup = _searched_sample(setup, [request[0]] * request[2])
    trials, ended = jobs.stream("search", request[2], tune.search, setup, goal, *request)
    verdict = st.container()
    if trials:
        widgets.chart(charts.search_progress(trials, goal), "search")
        _conclude(setup, goal, spec, trials, ended, verdict)


def whole_lineup(setup: Setup, goal: Goal, specs: Sequence[ModelSpec], own: ModelSpec) -> None:
    """Tune every model on the same budget. Nothing here meets the test split: that is left to Evaluate.

    The settings of the sidebar's model, `own`, are only where its search starts.
    """
    all_open = next((spec for spec in specs if spec.settings == own.settings), None)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        budget, minutes = int(widgets.slider(choices.TRIALS)), int(widgets.slider(choices.MINUTES))
        request = setup, goal, specs, budget, 60 * minutes, all_open
        if st.button(
            "Tune them all", type="primary", icon=":material/play_arrow:", disabled=not specs
        ):
            jobs.start("line-up search", request)
    if jobs.started("line-up search", request) is None:
        notices.caption(
            f"Each gets this budget: {', '.join(spec.title for spec in specs)}. Settings in brackets stay as they "
            "are, except that the search of the sidebar's model only starts from its own."
        )
        return
    total = sum(budget if goal.tunable(spec) else 1 for spec in specs) + len(
        specs
    )  # A step ends each search.
    sample = _searched_sample(setup, list(specs) * budget)
    steps, ended = jobs.stream(
        "line-up search", total, tune.search_lineup_in_steps, sample, *request[1:]
    )
    tried = [(step.spec, step.trial) for step in steps if step.trial]
    finished = [step.spec for step in steps if step.trial is None]
    trials = tune.by_model(tried)
    best = {spec: min(own_trials, key=goal.loss) for spec, own_trials in trials.items()}
    if ended:
        _send_winners({spec: best[spec] for spec in finished}, specs)
        for note in tune.notes_on_budgets([pair for pair in tried if pair[0] in finished]):
            notices.caption(note)
    if trials:
        rows = [
            {
                "Model": spec.title,
                "Trials": len(own_trials),
                "Before": own_trials[0].value,
                "After": best[spec].value,
            }
            | {"Best settings": best[spec].spec.details}
            for spec, own_trials in trials.items()
        ]
        notices.caption(f"{capitalized(goal.title)} on validation data:")
        widgets.table(pd.DataFrame(rows).astype({"Before": float, "After": float}), rows=15)
        _show_problems([trial for _, trial in tried])


def _send_winners(winners: Mapping[ModelSpec, Trial], specs: Sequence[ModelSpec]) -> None:
    """Offer to evaluate the best trial of each model whose search has finished, and name the other `specs`."""
    unfinished = [spec.title for spec in specs if spec not in winners]
    if unfinished:
        notices.warning(
            f"The search was stopped before these had their budget, so they are not sent: {', '.join(unfinished)}."
        )
    if winners and st.button(
        "Send the winners to Evaluate", type="primary", icon=":material/arrow_forward:"
    ):
        sent = [trial.spec.shortened() for trial in winners.values()]
        lineup.use(sent)
        navigation.go_to("evaluate")


def contenders(implicit: bool) -> list[ModelSpec]:
    return [MODELS.parse(text, implicit) for text in _CONTENDERS.split()]


def frontier(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> None:
    # Each model is drawn through all penalties, so its own makes no difference.
    specs = list(dict.fromkeys(spec.without("popularity_penalty").shortened() for spec in specs))
    rounds, ended = jobs.stream("frontier", 1, tune.frontier_rounds, setup, goal, specs)
    _, trials = _latest(setup, rounds, ended)
    _show_problems(trials)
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
    widgets.chart(charts.frontier(trials, goal), "frontier")
    st.caption(
        "Each line follows one model from no popularity penalty (the large marker) to a strong one. "
        "Nothing beats a ringed point on both counts."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        captions = {
            trial.spec.text: f"{trial.spec.title}: head {trial.recall['head']:.3f}, tail {trial.recall['tail']:.3f}"
            for trial in front
        }
        help = "From the best head to the best tail."
        picked = st.selectbox(
            "Best trade-offs", list(captions), format_func=captions.__getitem__, help=help
        )
        st.button("Use in the sidebar", on_click=_adopt, args=(picked, specs))


def _adopt(picked: str, drawn: Sequence[ModelSpec]) -> None:
    """The sidebar's former model joins the line-up, so that the chart stays as it is."""
    choices.CONTENDERS.set(" ".join(spec.text for spec in drawn))
    MODEL.set(picked)


def _conclude(
    setup: Setup,
    goal: Goal,
    own: ModelSpec,
    trials: Sequence[Trial],
    ended: bool,
    place: Container,
) -> None:
    """The winner, in `place` above the chart, and all trials below it."""
    _show_problems(trials)
    with st.expander("All trials"):
        frame = pd.DataFrame(
            {"Model": trial.spec.title, "Goal": trial.value}
            | {SEGMENTS[name]: each for name, each in trial.recall.items()}
            for trial in trials
        )
        widgets.table(frame, digits=4)
    if not ended:
        return
    with place:
        tuning = jobs.result("winner", tune.conclude, setup, goal, trials)
        winner = tuning.best.spec.shortened()
        on_test = "n/a" if tuning.test.value is None else f"{tuning.test.value:.3f}"
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                notices.conclusion(f"Best of {len(trials)}: {tuning.best.spec.title}")
                figures = f"Its {goal.title} is {tuning.best.value:.3f} on validation data, and {on_test} in the test"
                sentences = [f"{figures} on {tuning.split}.", *tuning.notes]
                if setup.study.is_sample:
                    sentences.append("More users could still change this choice.")
                notices.caption(" ".join(sentences))
            is_used = winner.settings == own.settings
            label = "In the sidebar" if is_used else "Use in the sidebar"
            st.button(
                label, type="primary", disabled=is_used, on_click=MODEL.set, args=(winner.text,)
            )
