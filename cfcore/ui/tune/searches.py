"""Running a search of one model or of several: its budget, its start, and its trials so far.

A job ends with its session. So the tab's workspace keeps the trials, and a reload finds them there.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import streamlit as st

from cfcore.evaluation.goal import Goal, Trial
from cfcore.models.registry import ModelSpec
from cfcore.runtime.cache import key_of
from cfcore.text import plural
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.workspace import SavedSearch
from cfcore.workflows.rounds import largest_sample
from cfcore.workflows.setup import Setup
from cfcore.workflows.tune import LineupStep

_SECONDS_PER_MINUTE = 60
_SAMPLE_SLOT = "searched sample"


class Budget(NamedTuple):
    """The number of trials and the seconds after which the search of one model ends."""

    trial_count: int
    seconds: int


@dataclass(frozen=True)
class Request:
    """A search that the visitor has asked for.

    Attributes:
        workflow: The function that yields its steps, given a set-up, a goal and the `arguments`.
        arguments: The further arguments of that function.
        specs: The models that it searches.
        trial_count: The most trials for each model.
    """

    workflow: Callable[..., Iterable[LineupStep]]
    arguments: tuple[Any, ...]
    specs: Sequence[ModelSpec]
    trial_count: int


class Progress(NamedTuple):
    """A search's steps so far, the set-up that its trials ran on, and whether it is over."""

    search: SavedSearch
    sample: Setup
    has_ended: bool

    @property
    def tried(self) -> list[tuple[ModelSpec, Trial]]:
        """Each trial so far, after the model whose search it belongs to."""
        return [(step.spec, step.trial) for step in self.search.steps if step.trial]


def start_button(slot: str, label: str) -> bool:
    """Show the button that asks for the search named `slot`, and return whether it was clicked.

    It is the primary button until there is a result. Then the one that adopts the winner is.
    """
    has_result = slot in workspace().searches
    look: Literal["primary", "secondary"] = "secondary" if has_result else "primary"
    return st.button(label, key=f"start {slot}", type=look, icon=":material/play_arrow:")


def options_popover() -> Any:
    """Show and return the popover for a search's budget and any further options."""
    return widgets.popover("Search options", "search options", "tune")


def choose_budget() -> Budget:
    """Show the sliders for a search's trials and minutes, and return the chosen budget."""
    trial_count = int(widgets.slider(choices.TRIALS))
    minutes = int(widgets.slider(choices.MINUTES))
    return Budget(trial_count, _SECONDS_PER_MINUTE * minutes)


def _test_key(setup: Setup, goal: Goal) -> Hashable:
    """Return what a search's results depend on beside its request.

    The models are no part of that, so a search stays on show when its winner is adopted.
    """
    return key_of((setup.study, goal))


def start(slot: str, setup: Setup, goal: Goal, request: Request) -> None:
    """Start a search as the job named `slot`, and let its fits take any time."""
    jobs.approve(_SAMPLE_SLOT)
    jobs.start(slot, _test_key(setup, goal), request)


def follow(slot: str, setup: Setup, goal: Goal) -> Progress | None:
    """Return how far the search named `slot` has come, or None if none ran for this test and goal.

    A running search shows its progress bar. One that a reload has cut short counts as over.
    """
    test_key = _test_key(setup, goal)
    saved_searches = workspace().searches
    has_ended = True
    if started := jobs.started(slot, test_key):
        saved_searches[slot], has_ended = _run(slot, setup, goal, *started)
    search = saved_searches.get(slot)
    if search is None or search.test_key != test_key:
        return None
    sample = setup.with_rules(search.rules)
    if sample.study.is_sample:
        size = plural(sample.study.user_count("all"), setup.loaded.words.user)
        notices.caption(f"Each trial tests a random {size}.")
    return Progress(search, sample, has_ended)


def _run(slot: str, setup: Setup, goal: Goal, request: Request) -> tuple[SavedSearch, bool]:
    """Start or continue a search, and return its steps so far and whether it has ended.

    It runs on the largest sample of users that there is time for.
    """
    specs = list(request.specs)
    sample = jobs.result(_SAMPLE_SLOT, largest_sample, setup, specs * request.trial_count)
    # A model with nothing to tune is tried once. One more step marks the end of each search.
    trial_counts = [request.trial_count if goal.tunable(spec) else 1 for spec in specs]
    step_count = sum(trial_counts) + len(specs)
    steps, has_ended = jobs.stream(
        slot, step_count, request.workflow, sample, goal, *request.arguments
    )
    return SavedSearch(_test_key(setup, goal), specs, sample.study.rules, steps), has_ended
