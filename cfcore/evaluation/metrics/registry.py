"""Every metric, by the name that `--metric` uses. Tables and files take their columns from here."""

from cfcore.errors import InputError
from cfcore.evaluation.metrics import accuracy, variety
from cfcore.evaluation.metrics.accuracy import FullRecall, ListAccuracy, RatingError, SampledRecall
from cfcore.evaluation.metrics.base import Family, Metric
from cfcore.evaluation.metrics.variety import Coverage, Gini, ItemMean

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in [
        SampledRecall(
            "recall",
            "sampled recall",
            "The share of the held-out items that make the top N among a sample of others.",
        ),
        FullRecall(
            "full_recall",
            "full recall",
            "The share of the held-out items that make the top N of the whole catalogue.",
        ),
        ListAccuracy(
            "ndcg",
            "nDCG",
            "Hits near the top count more. 1 is the best possible order.",
            accuracy.ndcg,
        ),
        ListAccuracy(
            "precision",
            "list precision",
            "The share of a list that is hits.",
            accuracy.precision,
        ),
        ListAccuracy(
            "list_recall",
            "list recall",
            "The share of a user's held-out items that are in their list.",
            accuracy.recall,
        ),
        ListAccuracy(
            "map",
            "MAP",
            "The mean of the precision at each hit.",
            accuracy.average_precision,
        ),
        ListAccuracy(
            "hit_rate",
            "hit rate",
            "The share of the users whose list has a hit.",
            accuracy.any_hit,
        ),
        ListAccuracy(
            "mrr",
            "MRR",
            "The mean of 1 / the place of a list's first hit.",
            accuracy.reciprocal_rank,
        ),
        Coverage(
            "coverage",
            "coverage",
            "The share of the catalogue that is in someone's list.",
        ),
        Gini(
            "gini",
            "Gini",
            "0 where all items are listed equally often, and near 1 where a few fill every list.",
        ),
        ItemMean(
            "novelty",
            "novelty",
            "How little known the listed items are, in bits.",
            variety.novelty,
        ),
        ItemMean(
            "tail_share",
            "tail share",
            "The share of the listed items that are in the long tail.",
            variety.in_tail,
        ),
        RatingError(
            "rmse",
            "RMSE",
            "The root of the mean squared error of the predicted ratings.",
            power=2,
        ),
        RatingError(
            "mae",
            "MAE",
            "The mean absolute error of the predicted ratings.",
            power=1,
        ),
    ]
}
# The two recalls again, by their protocol: "sampled" or "full".
RECALLS = {metric.protocol: metric for metric in METRICS.values() if isinstance(metric, FullRecall)}


def metrics_of(family: Family) -> list[Metric]:
    """Return the metrics of one family, such as "list", in the order of their table columns."""
    return [metric for metric in METRICS.values() if metric.family == family]


def metric_named(name: str) -> Metric:
    """Return the metric of this name, or raise an InputError that lists the names that exist."""
    if name not in METRICS:
        raise InputError(f"There is no metric '{name}'. Choose one of: {', '.join(METRICS)}.")
    return METRICS[name]
