"""Every model, by the name that a SPEC uses."""

from dataclasses import replace

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import ModelSettings
from cfcore.models.blend.settings import Blend
from cfcore.models.factors.ials import Ials
from cfcore.models.factors.latent import AsySvd, Mf, SvdPlusPlus
from cfcore.models.factors.puresvd import PureSvd
from cfcore.models.knn.settings import ItemKnn, UserKnn
from cfcore.models.linear.content import Content
from cfcore.models.linear.ease import Ease
from cfcore.models.linear.graph import Graph
from cfcore.models.linear.rp3beta import Rp3Beta
from cfcore.models.linear.sequence import Sequence
from cfcore.models.recency import BuyAgain, Trending
from cfcore.models.scoring import Scorer, fit_scorer
from cfcore.models.simple import Baseline, MovieAvg, Random, TopPop
from cfcore.params import Method, Registry, Spec, Value

ModelSpec = Spec[ModelSettings]
DEFAULT_MODEL = "item_knn"  # The one that the dashboard opens with.


class _BlendOfKnownModels(Blend):
    """The blend, to which any model of this registry can be added."""

    def read_member(self, text: str, implicit: bool) -> ModelSpec:
        """Return the built-in model or the plug-in that a SPEC names."""
        return MODELS.parse(text, implicit)


def _paper_knn(
    similarity: str, shrinkage: int, k: int, center: str, **more: str
) -> dict[str, Value]:
    """Return the preset that makes `item_knn` a model of Cremonesi, Koren and Turrin (2010)."""
    return {
        "similarity": similarity,
        "shrinkage": shrinkage,
        "k": k,
        "center": center,
        "rank_by": "score",
        **more,
    }


_NEIGHBORHOODS = "Neighborhoods"
_FACTORS = "Factor models"
_ITEM_WEIGHTS = "Item-to-item weights"
_BEYOND_RATINGS = "Order, content and blends"
_BASELINES = "Baselines"

MODELS: Registry[ModelSettings] = Registry(
    "model",
    [
        Method(
            "item_knn",
            "Item-based kNN",
            "The items that you rated vote on similar ones.",
            ItemKnn,
            group=_NEIGHBORHOODS,
        ),
        Method(
            "user_knn",
            "User-based kNN",
            "Users like you vote on each item.",
            UserKnn,
            group=_NEIGHBORHOODS,
        ),
        Method(
            "corngbr",
            "CorNgbr",
            "Item kNN with Pearson, built to predict ratings.",
            ItemKnn,
            _paper_knn("pearson", 100, 20, "baseline"),
            needs_ratings=True,
            group=_NEIGHBORHOODS,
        ),
        Method(
            "nncosngbr",
            "NNCosNgbr",
            "Item kNN that sums votes instead of averaging them.",
            ItemKnn,
            _paper_knn("cosine", 100, 100, "baseline", combine="sum"),
            needs_ratings=True,
            group=_NEIGHBORHOODS,
        ),
        Method(
            "nncosngbr_raw",
            "NNCosNgbr raw",
            "The same sum over raw ratings, built to rank.",
            ItemKnn,
            _paper_knn("cosine", 0, 50, "none", combine="sum", neighborhood="fixed"),
            group=_NEIGHBORHOODS,
        ),
        Method(
            "puresvd",
            "PureSVD",
            "The main directions of taste, with missing ratings as 0.",
            PureSvd,
            group=_FACTORS,
        ),
        Method(
            "ease",
            "EASE",
            "Item-to-item weights, learned by ridge regression.",
            Ease,
            group=_ITEM_WEIGHTS,
        ),
        Method(
            "graph",
            "Graph filter",
            "Cosine neighbors and factors in one, for large catalogues.",
            Graph,
            group=_ITEM_WEIGHTS,
        ),
        Method("ials", "iALS", "Factors that tell rated from unrated items.", Ials, group=_FACTORS),
        Method(
            "rp3beta",
            "RP3β",
            "A short random walk that steers away from popular items.",
            Rp3Beta,
            group=_ITEM_WEIGHTS,
        ),
        Method(
            "sequence",
            "Sequence",
            "What people choose next, after your latest items.",
            Sequence,
            needs_times=True,
            group=_BEYOND_RATINGS,
        ),
        Method(
            "content",
            "Content",
            "Items with the same words in their titles and details.",
            Content,
            needs_texts=True,
            group=_BEYOND_RATINGS,
        ),
        Method(
            "blend",
            "Blend",
            "Several models in one, with weights learned from your data.",
            _BlendOfKnownModels,
            group=_BEYOND_RATINGS,
        ),
        Method(
            "mf",
            "Biased MF",
            "Matrix factorization, fitted to the known ratings.",
            Mf,
            needs_ratings=True,
            group=_FACTORS,
        ),
        Method(
            "svdpp",
            "SVD++",
            "Biased MF that also uses which items you rated.",
            SvdPlusPlus,
            needs_ratings=True,
            group=_FACTORS,
        ),
        Method(
            "asysvd",
            "AsySVD",
            "Biased MF in which you are the sum of your items.",
            AsySvd,
            needs_ratings=True,
            group=_FACTORS,
        ),
        Method(
            "baseline",
            "Baseline",
            "The global mean plus a user and an item bias.",
            Baseline,
            needs_ratings=True,
            group=_BASELINES,
        ),
        Method(
            "movieavg",
            "MovieAvg",
            "Each item's mean rating, for everyone.",
            MovieAvg,
            needs_ratings=True,
            group=_BASELINES,
        ),
        Method("toppop", "TopPop", "The most-rated items, for everyone.", TopPop, group=_BASELINES),
        Method(
            "trending",
            "Trending",
            "The items with the most recent users.",
            Trending,
            needs_times=True,
            needs_dates=True,
            group=_BASELINES,
        ),
        Method(
            "buy_again",
            "Buy again",
            "What the user had most often before.",
            BuyAgain,
            needs_repeats=True,
            group=_BASELINES,
        ),
        Method("random", "Random", "Chance, as a floor for the rest.", Random, group=_BASELINES),
    ],
    " A model of your own must be loaded as a plug-in first.",
)
BUILT_IN = tuple(MODELS.values())  # Plug-ins are added to MODELS later.

_PAPER_LINEUP = (
    "movieavg",
    "toppop",
    "corngbr",
    "nncosngbr",
    "nncosngbr_raw",
    "puresvd:factors=50",
    "puresvd:factors=150",
    "svdpp",
    "asysvd",
)


def paper_lineup(implicit: bool = False) -> list[ModelSpec]:
    """Return the models of Cremonesi, Koren and Turrin that suit ratings, or implicit data."""
    lineup = []
    for text in _PAPER_LINEUP:
        needs_ratings = MODELS.parse(text).method.needs_ratings
        if not (implicit and needs_ratings):
            lineup.append(MODELS.parse(text, implicit))
    return lineup


def fit(spec: str, data: Dataset) -> Scorer:
    """Fit the model that a SPEC such as `item_knn:k=40` names, and return it with its stages."""
    return fit_scorer(MODELS.parse(spec, data.implicit).settings, data)


def with_auto_values(spec: ModelSpec, *training: Dataset) -> ModelSpec:
    """Return a SPEC with what each `auto` comes to, where all the `training` sets agree on it."""
    first, *others = map(spec.settings.auto_values, training)
    shared = {
        name: value
        for name, value in first.items()
        if all(values[name] == value for values in others)
    }
    return replace(spec, auto=shared)


def check_repeats(spec: ModelSpec, repeats: bool) -> None:
    """Refuse a model that lists only what a user had before, unless `repeats` allows such items."""
    if spec.method.needs_repeats and not repeats:
        raise InputError(
            f"{spec.method.name} lists only what a user had before, "
            "so it needs repeats to be included."
        )
