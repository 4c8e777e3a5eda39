"""Choosing the members' curves, so that held-out items get the highest softmax likelihood.

For a user with the candidates c, each of which stands for n_c items and has the blended score f_c,
the chance of item i is exp(f_i) / Σ n_c exp(f_c). The loss is the mean over the users of −log of
that, averaged over their held-out items, plus a ridge penalty. It is convex in the weights.
"""

import numpy as np

from cfcore.models.blend.sample import Sample
from cfcore.models.blend.scorers import Curve
from cfcore.runtime.arrays import Floats, Rows, starts_of
from cfcore.runtime.progress import checkpoint

_PERCENTILES = 20, 80  # A curve's p and q are these percentiles of a member's absolute scores.
# Scores this far below a member's highest are 0 but for rounding, and would make p meaningless.
_NEGLIGIBLE_SHARE = 1e-9
_TOLERANCE = 1e-4  # The search ends once the gradient is this small.
_USUAL_STEPS = 12  # The progress bar is full after this many.
_MOST_STEPS = 50


def learn_curves(sample: Sample, regularization: float) -> list[Curve]:
    """Return the best curve for each member. `regularization` is the weight of the penalty."""
    from scipy.optimize import minimize  # It is slow to import, and needed nowhere else.

    unweighted = [_unweighted_curve(scores) for scores in sample.scores.T]
    features = [
        part
        for curve, scores in zip(unweighted, sample.scores.T, strict=True)
        for part in curve.parts(scores)
    ]
    loss = _Loss(sample, np.column_stack(features), regularization / len(sample.lengths))
    best = minimize(
        loss.value_and_gradient,
        np.zeros(len(features)),
        method="trust-exact",
        jac=True,
        hess=loss.hessian,
        options={"gtol": _TOLERANCE, "maxiter": _MOST_STEPS},
    )
    weights = best.x.reshape(-1, 2).tolist()
    return [curve._replace(a=a, b=b) for curve, (a, b) in zip(unweighted, weights, strict=True)]


def _unweighted_curve(scores: Floats) -> Curve:
    """Return a curve with the p and the q of a member's scores, and weights of 0."""
    sizes = np.abs(scores)
    sizes = sizes[sizes < np.finfo(np.float32).max]  # A plug-in's ±inf arrives as this maximum.
    sizes = sizes[sizes > _NEGLIGIBLE_SHARE * sizes.max(initial=0)]
    if not len(sizes):
        return Curve(p=1.0, q=1.0)
    p, q = np.percentile(sizes, _PERCENTILES).tolist()
    return Curve(p, q)


class _Loss:
    """The loss and its derivatives, as functions of the weights of the features.

    Attributes:
        features: Candidates × features.
        lengths: Each user's number of candidates.
        starts: Where each user's candidates start, and where the last user's end.
        log_shares: The logarithm of the number of items that each candidate stands for.
        liked_mean: The mean over the users of the mean features of their held-out items.
        ridge: The weight of the penalty.
        step_count: How often the loss has been worked out, which is the search's progress.
    """

    def __init__(self, sample: Sample, features: Floats, ridge: float) -> None:
        self.features = features.astype(float)
        self.lengths = sample.lengths
        self.starts = starts_of(sample.lengths)
        self.log_shares = np.log(sample.shares)
        self.liked_mean = equal_user_weights(sample, sample.is_liked.astype(float)) @ self.features
        self.ridge = ridge
        self.step_count = 0

    def _chances(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return each candidate's share of its user's softmax, and each user's log denominator."""
        firsts = self.starts[:-1]
        logits = self.features @ weights + self.log_shares
        highest = np.maximum.reduceat(logits, firsts)
        chances = np.exp(logits - np.repeat(highest, self.lengths))
        totals = np.add.reduceat(chances, firsts)
        return chances / np.repeat(totals, self.lengths), highest + np.log(totals)

    def value_and_gradient(self, weights: Floats) -> tuple[float, Floats]:
        """Return the loss at some weights, and its gradient there."""
        self.step_count += 1
        checkpoint("Learning the weights", min(self.step_count / _USUAL_STEPS, 1))
        chances, log_totals = self._chances(weights)
        value = log_totals.mean() - self.liked_mean @ weights + self.ridge * weights @ weights / 2
        expected_mean = chances @ self.features / len(self.lengths)
        return float(value), expected_mean - self.liked_mean + self.ridge * weights

    def hessian(self, weights: Floats) -> Floats:
        """Return the second derivatives: the mean covariance of the features under the softmax."""
        chances, _ = self._chances(weights)
        by_user = Rows.of(self.starts, np.arange(len(chances)), chances, len(chances))
        expected = by_user.to_scipy() @ self.features
        scaled = self.features * np.sqrt(chances)[:, None]
        covariance = (scaled.T @ scaled - expected.T @ expected) / len(self.lengths)
        return np.asarray(covariance + self.ridge * np.eye(len(weights)))


def equal_user_weights(sample: Sample, amounts: Floats) -> Floats:
    """Return the weights for a mean over the candidates in which every user counts equally.

    They add up to 1. Within one user, they are in proportion to the candidates' `amounts`.
    """
    totals = np.add.reduceat(amounts, starts_of(sample.lengths)[:-1])
    return np.asarray(amounts / np.repeat(totals, sample.lengths) / len(totals))
