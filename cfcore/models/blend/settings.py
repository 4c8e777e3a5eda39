"""The settings of the blend, and the steps of its fit."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.splits import SPLITS, default_split
from cfcore.errors import InputError
from cfcore.models.base import USUAL_TASK, Model, ModelSettings, Task
from cfcore.models.blend.learning import FEWEST_USERS, Validation, fit_members, learn
from cfcore.models.blend.members import members_for
from cfcore.models.blend.model import BlendModel, LearnedBlend
from cfcore.models.blend.scorers import Member
from cfcore.models.capabilities import Capabilities
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.penalty import RankerSettings
from cfcore.params import Spec, param, split_specs
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import announce_fit

_AS_IN_THE_TEST = "auto"
# The nanoseconds on one core for each validation user: for each item and member, for each rating of
# the data, which the graph filter passes over, and for each member in learning the weights.
_CELL_NANOSECONDS = 5
_RATING_NANOSECONDS = 0.3
_LEARNING_NANOSECONDS = 60_000


@dataclass(frozen=True, kw_only=True)
class Blend(RankerSettings):
    """The settings of the blend. A subclass says how the SPECs of added members are read."""

    content: bool = param(
        True,
        "Use titles and details",
        "Let the members that compare the items' words take part.",
        is_prominent=True,
    )
    add: str | None = param(
        None,
        "Further members",
        "Models to blend in too, with spaces between them, such as: puresvd ials:factors=32",
        parse=str,
        unset="none",
        tunable=False,
    )
    validation: str = param(
        _AS_IN_THE_TEST,
        "Learn the weights for",
        "What is held out of the training data to learn the weights. "
        "Auto follows the test, or else what suits the data.",
        choices={
            _AS_IN_THE_TEST: "Auto",
            "holdout": "Random gaps",
            "time": "The coming period",
            "leave_last_out": "Each user's next item",
        },
        tunable=False,
    )
    regularization: float = param(
        0.3,
        "Regularization",
        "Keeps the members' weights small.",
        limits=(1e-6, 1e6),
        steps=(0.03, 0.1, 0.3, 1, 3, 10, 30),
    )
    users: int = param(
        6000,
        "Validation users",
        "How many users the weights are learned and checked on, at most.",
        limits=(FEWEST_USERS, 100_000),
        tunable=False,
    )
    run: int = 0  # The number of a test's repetition, which moves the added members' seeds.

    @abstractmethod
    def read_member(self, text: str, implicit: bool) -> Spec[ModelSettings]:
        """Return the model that a SPEC names. `implicit` says whether the data has no ratings."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(isinstance(spec.settings, Blend) for spec in self._added(implicit=False)):
            raise InputError("A blend cannot be a member of a blend.")

    def _added(self, implicit: bool) -> list[Spec[ModelSettings]]:
        """Return the models that the user has added, each once."""
        texts = split_specs(self.add or "")
        return list(dict.fromkeys(self.read_member(text, implicit) for text in texts))

    @property
    def has_seed(self) -> bool:
        """Whether an added member draws at random. The blend's own draws never change."""
        return any(spec.settings.has_seed for spec in self._added(implicit=False))

    def for_run(self, run: int) -> Self:
        """Return these settings for a test's repetition, in which added members have new seeds."""
        return replace(self, run=self.run + run) if self.has_seed else self

    @property
    def capabilities(self) -> Capabilities:
        """Those of a blend. It scores visitors, and so finds neighbors, if all its members do."""
        visitors = all(spec.settings.capabilities.visitors for spec in self._added(implicit=False))
        neighbors: tuple[Kind, ...] = ("item",) if visitors else ()
        return Capabilities(explanations=True, neighbors=neighbors, members=True, visitors=visitors)

    def fit(self, data: Dataset) -> Model:
        """Return the blend for the data's default set-up."""
        return self.fit_for(data, USUAL_TASK)

    def fit_for(self, data: Dataset, task: Task) -> Model:
        """Learn the weights on a part of the data, and fit the members again on all of it."""
        rated = _rated_part(data)
        learned = _learned(rated, *self._plan(rated, task))
        return BlendModel(learned, fit_members(learned.members, data, task))

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long it takes to learn the weights, and to fit the members twice."""
        return _seconds(data, *self._plan(data, USUAL_TASK))

    def _plan(self, data: Dataset, task: Task) -> tuple[list[Member], Validation]:
        """Return the members for some data and task, and how their weights are learned."""
        if self.validation != _AS_IN_THE_TEST:
            splitter = SPLITS.parse(self.validation).settings
        elif task.splitter:
            splitter = task.splitter.for_validation()
        else:
            splitter = SPLITS.parse(_usual_validation(data)).settings
        if splitter.in_time and not data.has_times:
            raise InputError(f"validation={self.validation} needs times, and this data has none.")
        # Under a random split no pair is held out as a repeat, so nothing could be learned of them.
        repeats = task.repeats and splitter.in_time
        members = members_for(data, splitter, repeats, self.content)
        members += [
            Member(f"Added: {spec.title}", "Added models", spec.settings.for_run(self.run))
            for spec in self._added(data.implicit)
        ]
        learning_task = replace(task, splitter=None, repeats=repeats)
        return members, Validation(splitter, learning_task, self.users, self.regularization)


def _usual_validation(data: Dataset) -> str:
    """Return the SPEC of the split that the weights are learned on outside a test.

    A log whose times are positions has no common clock to cut at. Random gaps in it would teach the
    blend to recommend what came before a history, so it learns each user's next item.
    """
    is_ordered_log = data.implicit and data.has_times and not data.has_dates
    return "leave_last_out" if is_ordered_log else default_split(data)


@cached
def _rated_part(data: Dataset) -> Dataset:
    """Return the data without the users and items that have no rating.

    Training data lists those that occur only in the test, and they must not affect the weights.
    """
    return data.without_unused()


def _seconds(data: Dataset, members: list[Member], validation: Validation) -> float:
    """Return about how long a blend of these members takes to fit."""
    fits = dict.fromkeys(member.settings.for_fit() for member in members)
    fitting = sum(settings.fit_seconds(data) for settings in fits)
    per_member = _CELL_NANOSECONDS * len(data.items) + _LEARNING_NANOSECONDS
    per_user = len(members) * per_member + _RATING_NANOSECONDS * len(data)
    user_count = min(validation.most_users, len(data.users))
    return 2 * fitting + seconds_on_all_cores(user_count * per_user)


@cached
def _learned(data: Dataset, members: list[Member], validation: Validation) -> LearnedBlend:
    """Announce the whole fit, and learn the blend."""
    announce_fit(_seconds(data, members, validation))
    return learn(data, members, validation)
