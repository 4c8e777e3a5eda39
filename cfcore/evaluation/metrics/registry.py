"""Every metric, by the name that `--metric` uses."""

from cfcore.errors import InputError
from cfcore.evaluation.metrics import accuracy, variety
from cfcore.evaluation.metrics.accuracy import FullRecall, ListAccuracy, RatingError, SampledRecall
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.metrics.variety import Coverage, Gini, ItemMean

RECALLS = {
    "sampled": SampledRecall(
        "recall", "sampled recall", "The share of the held-out items that make the top N among a sample of others."
    ),
    "full": FullRecall(
        "full_recall", "full recall", "The share of the held-out items that make the top N of the whole catalogue."
    ),
}
LIST_METRICS: list[Metric] = [
    ListAccuracy("ndcg", "nDCG", "Hits near the top count more. 1 is the best possible order.", accuracy.ndcg),
    ListAccuracy("precision", "list precision", "The share of a list that is hits.", accuracy.precision),
    ListAccuracy(
        "list_recall", "list recall", "The share of a user's held-out items that are in their list.", accuracy.recall
    ),
    ListAccuracy("map", "MAP", "The mean of the precision at each hit.", accuracy.average_precision),
    ListAccuracy("hit_rate", "hit rate", "The share of the users whose list has a hit.", accuracy.any_hit),
    ListAccuracy("mrr", "MRR", "The mean of 1 / the place of a list's first hit.", accuracy.reciprocal_rank),
    Coverage("coverage", "coverage", "The share of the catalogue that is in someone's list."),
    Gini("gini", "Gini", "0 where all items are listed equally often, and near 1 where a few fill every list."),
    ItemMean("novelty", "novelty", "How little known the listed items are, in bits.", variety.novelty),
    ItemMean("tail_share", "tail share", "The share of the listed items that are in the long tail.", variety.in_tail),
]
RATING_ERRORS = [
    RatingError("rmse", "RMSE", "The root of the mean squared error of the predicted ratings.", 2),
    RatingError("mae", "MAE", "The mean absolute error of the predicted ratings.", 1),
]
METRICS: dict[str, Metric] = {metric.name: metric for metric in (*RECALLS.values(), *LIST_METRICS, *RATING_ERRORS)}


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"There is no metric '{name}'. Choose one of: {', '.join(METRICS)}.")
    return METRICS[name]
