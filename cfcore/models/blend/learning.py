"""Learning a blend on validation data, and guarding against one that a single member beats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.folds import Splitter
from cfcore.data.statistics import default_relevance
from cfcore.errors import InputError
from cfcore.models.base import Task
from cfcore.models.blend.likelihood import equal_user_weights, learn_curves
from cfcore.models.blend.model import BlendModel, LearnedBlend
from cfcore.models.blend.sample import LIST_LENGTH, Sample, draw_sample, ndcg
from cfcore.models.blend.scorers import Curve, Member
from cfcore.models.capabilities import Capabilities
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.models.scoring import Scorer
from cfcore.runtime.arrays import Ints, Rows
from cfcore.runtime.progress import checkpoint, fits_announced
from cfcore.text import plural

# With fewer validation users, no weights are learned. With fewer still, no member is chosen either.
FEWEST_USERS = 150
_FEWEST_USERS_TO_CHOOSE = 30
_CHECKING_SHARE = 1 / 3  # This share of the users compares the blend with its best member.
_ALONE = Curve(p=1.0, q=1.0, a=1.0)  # It rises throughout, and so keeps a member's own order.


@dataclass(frozen=True)
class Validation:
    """How a blend is learned.

    Attributes:
        splitter: How the validation data is cut from the training data.
        task: What the lists are wanted for.
        most_users: How many validation users are used at most.
        regularization: The weight of the ridge penalty on the members' weights.
    """

    splitter: Splitter
    task: Task
    most_users: int
    regularization: float


def learn(data: Dataset, members: Sequence[Member], validation: Validation) -> LearnedBlend:
    """Learn the members' curves from `data` alone, or settle for the best member."""
    rest, liked = _hold_out(data, validation)
    users = np.random.default_rng(0).permutation(np.flatnonzero(liked.lengths))
    users = users[: validation.most_users]
    too_few = f"The validation data has only {plural(len(users), 'user')} with a case"
    if len(users) < _FEWEST_USERS_TO_CHOOSE:
        return _member_alone(members, 0, f"{too_few}, too few to learn from.")

    scorers = fit_members(members, rest, validation.task)
    rankers = [Ranker(scorer, validation.task.repeats) for scorer in scorers]
    sample = draw_sample(rankers, users, liked)
    if len(users) < FEWEST_USERS:
        best = int(sample.ndcgs.mean(axis=0).argmax())
        return _member_alone(members, best, f"{too_few}, too few to learn weights from.")

    # The weights and the best member are both chosen without the users who then compare them.
    learning_count = round((1 - _CHECKING_SHARE) * len(users))
    learning = sample.first_users(learning_count)
    best = int(learning.ndcgs.mean(axis=0).argmax())
    trial = _learned_from(learning, members, validation)
    blend_ndcg = _mean_ndcg(trial, scorers, users[learning_count:], liked, validation.task)
    member_ndcg = float(sample.ndcgs[learning_count:, best].mean())
    comparison = (
        f"On {len(users) - learning_count:,} validation users who did not set the weights, the "
        f"blend has an nDCG@{LIST_LENGTH} of {blend_ndcg:.3f}, and its best member "
        f"({members[best].title}) has {member_ndcg:.3f}."
    )
    if member_ndcg > blend_ndcg:
        return _member_alone(members, best, comparison)
    return replace(_learned_from(sample, members, validation), note=comparison)


def fit_members(members: Sequence[Member], data: Dataset, task: Task) -> list[Scorer]:
    """Fit each member. None raises `TooLongError`, since the blend's estimate covers them all."""
    scorers = []
    with fits_announced():
        for index, member in enumerate(members):
            checkpoint("Fitting the members", index / len(members))
            scorers.append(member.fit(data, task))
            scorers[-1].prepare()
    return scorers


def _hold_out(data: Dataset, validation: Validation) -> tuple[Dataset, Rows]:
    """Return the data without its validation part, and the cases in that part as users × items.

    A case is a liked item of a user who has a history in the rest. Data that is too small to split
    has none.
    """
    try:
        split = validation.splitter.split(data)
        rest, held_out, is_repeat = split.fold(split.fold_count - 1)
    except InputError:
        return data, data.by_user.where(np.zeros(len(data), bool))
    task = validation.task
    relevant = default_relevance(data) if task.relevant is None else task.relevant
    has_history = rest.by_user.lengths[held_out.row_indices] > 0
    is_case = has_history & (held_out.values >= relevant) & (task.repeats | ~is_repeat)
    return rest, held_out.where(is_case)


def _learned_from(
    sample: Sample, members: Sequence[Member], validation: Validation
) -> LearnedBlend:
    """Return the blend with the curves that suit a sample best.

    A member's lift is its mean term for the held-out items, less that for the whole catalogue.
    """
    curves = learn_curves(sample, validation.regularization)
    over_held_out = equal_user_weights(sample, sample.is_liked.astype(float))
    over_catalogue = equal_user_weights(sample, sample.shares)
    contrast = over_held_out - over_catalogue
    lifts = [
        float(contrast @ curve.terms(scores))
        for curve, scores in zip(curves, sample.scores.T, strict=True)
    ]
    return LearnedBlend(tuple(members), tuple(curves), tuple(lifts))


def _member_alone(members: Sequence[Member], index: int, cause: str) -> LearnedBlend:
    """Return a blend of one member, with a note that starts with the `cause`."""
    member = members[index]
    note = f"{cause} So the blend is “{member.title}” alone."
    return LearnedBlend((member,), (_ALONE,), lifts=(1.0,), note=note)


def _mean_ndcg(
    blend: LearnedBlend, scorers: Sequence[Scorer], users: Ints, liked: Rows, task: Task
) -> float:
    """Return a blend's mean nDCG for some validation users, with all items ranked."""
    model = BlendModel(blend, scorers)
    ranker = Ranker(Scorer(model, Capabilities()), task.repeats)
    lists, _ = ranker.lists(Queries.of_users(model.data, users), LIST_LENGTH)
    return float(ndcg(lists, liked.take(users)).mean())
