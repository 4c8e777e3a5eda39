"""What Playground shows for one setting of a model: its test, its neighbors and its list.

Each comes from the workflow behind Evaluate, Neighbors or Recommend, so the pages agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError, message_of
from cfcore.evaluation.study import Result
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.workflows.neighbors import Neighbors, Subject, nearest
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions, Recommendations, recommend
from cfcore.workflows.setup import Setup

# The page lists this many neighbors, and this many recommendations.
LISTED = 5
# The models beside which any other is drawn: the floor that popularity sets, and a strong one.
_REFERENCES = "toppop", "puresvd"
# At most this many of a model's neighbors are looked up, to say how weak the last one is.
_MOST_NEIGHBORS = 500


@dataclass(frozen=True)
class Question:
    """All that Playground asks about a model, whatever its settings.

    Attributes:
        setup: The test, on a sample of the users if the data is large.
        subject: The position of the item or the user whose neighbors to list, or else a history.
        query: The person to recommend for.
        options: What their list may hold.
    """

    setup: Setup
    subject: Subject
    query: Queries
    options: ListOptions

    @property
    def data(self) -> Dataset:
        """All the ratings. The neighbors and the list rest on them, with none held out."""
        return self.setup.loaded.data


@dataclass(frozen=True)
class Step:
    """What is known about one setting of a model. A part is None until it has been worked out.

    Attributes:
        spec: The model with that setting.
        references: The test results of the models that it is drawn beside.
        result: Its own test result.
        neighbors: The subject's neighbors, or a sentence on why there are none.
        recommendations: The person's list, or a sentence on why there is none.
    """

    spec: ModelSpec
    references: tuple[Result, ...] = ()
    result: Result | None = None
    neighbors: Neighbors | str | None = None
    recommendations: Recommendations | str | None = None

    @property
    def is_whole(self) -> bool:
        """Whether every part has been worked out."""
        return self.recommendations is not None


def step_in_stages(question: Question, spec: ModelSpec) -> Iterator[Step]:
    """Work out a step part by part, the quickest first, and yield what is known after each part.

    A reference that cannot run is left out. If the model itself cannot, this raises `InputError`.
    """
    study = question.setup.study
    step = Step(spec)
    for name in _REFERENCES:
        if name == spec.method.name:
            continue
        outcome = study.attempt(MODELS[name].spec(spec.implicit), with_errors=False)
        if isinstance(outcome, Result):
            step = replace(step, references=(*step.references, outcome))
            yield step
    step = replace(step, neighbors=_neighbors(question, spec))
    yield step
    outcome = study.attempt(spec, with_errors=False)
    if not isinstance(outcome, Result):
        raise InputError(f"{spec.method.title}: {outcome.problem}")
    step = replace(step, result=outcome)
    yield step
    yield replace(step, recommendations=_recommendations(question, spec))


def whole_step(question: Question, spec: ModelSpec) -> Step:
    """Return a step with all its parts."""
    *_, step = step_in_stages(question, spec)
    return step


def _neighbors(question: Question, spec: ModelSpec) -> Neighbors | str:
    """Return the subject's neighbors that a model uses, or a sentence on why it has none."""
    settings = spec.settings
    count = min(settings.capabilities.neighbor_count or LISTED, _MOST_NEIGHBORS)
    try:
        return nearest(question.data, spec, settings.kind, question.subject, count)
    except InputError as error:
        return message_of(error)


def _recommendations(question: Question, spec: ModelSpec) -> Recommendations | str:
    """Return a model's list for the person, or a sentence on why it cannot make one."""
    try:
        return recommend(question.data, spec, question.query, question.options)
    except InputError as error:
        return message_of(error)
