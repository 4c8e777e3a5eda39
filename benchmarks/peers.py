"""CF Lab beside other libraries, on MovieLens 1M with 20% held out.

Words on the command line pick the rows whose titles have them.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.common import MOVIELENS_1M, ROOT, print_table
from cfcore import api
from cfcore.data.axis import Kind
from cfcore.models.knn.neighbor_graph import all_neighbors, graph_as_matrix
from cfcore.models.knn.similarity import Similarity
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.models.registry import MODELS, fit
from cfcore.runtime.cache import CACHE
from cfcore.runtime.threads import THREADS

PEER_PYTHON = os.environ.get("PEER_PYTHON", str(ROOT / ".venv-bench" / "bin" / "python"))
ROUNDS = 7  # The timed runs of each side, of which the median counts.
SLOW_SECONDS = 10  # Work that takes longer is run only once.
RMSE_TOLERANCE = 0.001
ROUNDING_TOLERANCE = 1e-4  # The gap between equal results, as a share of the largest value.
PAUSE_SECONDS = 0.2  # BLAS and OpenMP threads spin for a while after their work.
KINDS: tuple[Kind, ...] = ("item", "user")
PEARSON = "item_knn:similarity=pearson,shrinkage=0,k=40"
Timed = Callable[[], tuple[float, Any]]  # Runs some work, and returns its seconds and its result.
Peer = Callable[[str], Timed]  # Takes the name of a piece of work in `peer_worker.py`.

SPLIT = api.load(MOVIELENS_1M).split("holdout:fraction=0.2")
TRAIN, TEST, _ = SPLIT.fold()
EVERYONE = np.arange(len(TRAIN.users))


@dataclass(frozen=True)
class Race:
    """One piece of work, done by CF Lab and by other libraries.

    Attributes:
        title: What the work is.
        ours: CF Lab's way to do it.
        peers: Each other library's way, by its name.
        agree: Takes our result and a peer's, and says how they compare or ends the benchmark.
    """

    title: str
    ours: Timed
    peers: dict[str, Timed]
    agree: Callable[[Any, Any], str]


def timed(
    work: Callable[[], Any], read: Callable[[Any], Any] = lambda outcome: outcome, cold: bool = True
) -> Timed:
    """Return a function that times `work`, and passes its outcome through `read` off the clock.

    If `cold`, the cache is emptied before each run.
    """

    def run() -> tuple[float, Any]:
        if cold:
            CACHE.clear()
        start = time.perf_counter()
        outcome = work()
        return time.perf_counter() - start, read(outcome)

    return run


def check(holds: object, finding: str) -> str:
    """Return a finding about two results if they agree, and otherwise end the benchmark with it."""
    if not holds:
        raise SystemExit(f"The results disagree: {finding}")
    return finding


def same_sums(ours: Any, theirs: Any) -> str:
    """Check that two arrays are equal but for rounding, and return their gap in words."""
    gap = np.abs(ours - theirs).max() / np.abs(ours).max()
    return check(gap < ROUNDING_TOLERANCE, f"largest relative gap {gap:.0e}")


def rmse(predicted: Any, known: Any = slice(None)) -> float:
    """Return the RMSE of predictions for the test ratings, over those that `known` selects."""
    return float(np.sqrt(np.mean((predicted[known] - TEST.values[known]) ** 2)))


def same_rmse(ours: Any, theirs: Any, no_worse: bool = False) -> str:
    """Check that our RMSE equals a peer's, or is `no_worse`, on the ratings that it predicts."""
    known = ~np.isnan(theirs)
    return compare_rmse(rmse(ours, known), rmse(theirs, known), no_worse)


def compare_rmse(ours: float, theirs: float, no_worse: bool = False) -> str:
    """Check that our RMSE equals a peer's, or is `no_worse`, and return both in words."""
    holds = ours <= theirs if no_worse else abs(ours - theirs) < RMSE_TOLERANCE
    return check(holds, f"RMSE {ours:.4f} and {theirs:.4f}")


def recall(scores: Any) -> float:
    """Return recall@10 of the five-star test ratings, without the product's own evaluation.

    `scores` is users × items, and its entries for training ratings are overwritten.
    """
    scores[TRAIN.by_user.row_indices, TRAIN.by_user.columns] = -np.inf
    tenth = np.partition(scores, -10, axis=1)[:, -10]
    cases = TEST.where(TEST.values == 5)
    return float(np.mean(scores[cases.row_indices, cases.columns] >= tenth[cases.row_indices]))


def same_recall(to_scores: Callable[[Any], Any], tolerance: float, ours: Any, theirs: Any) -> str:
    """Check that two fits have the same recall, once `to_scores` has made scores of them."""
    our_recall = recall(to_scores(ours))
    their_recall = recall(to_scores(theirs))
    holds = abs(our_recall - their_recall) < tolerance
    return check(holds, f"recall@10 {our_recall:.4f} and {their_recall:.4f}")


def projected(factors: Any) -> Any:
    """Return PureSVD's scores for all users, from items × factors."""
    return TRAIN.by_user.to_scipy() @ factors @ factors.T


def folded_in(factors: Any) -> Any:
    """Return iALS's scores for all users, by solving each user's vector from items × factors."""
    # The race fits with regularization=30 and alpha=2, which is 0.4 for each of five stars.
    shared = factors.T @ factors + 30 * np.eye(factors.shape[1])
    user_vectors = []
    for user in range(len(TRAIN.users)):
        items, ratings = TRAIN.by_user.row(user)
        rated = factors[items]
        gains = 0.4 * ratings
        user_vectors.append(np.linalg.solve(shared + rated.T * gains @ rated, (1 + gains) @ rated))
    return np.array(user_vectors) @ factors.T


def predictions(spec: str) -> Timed:
    """Return the timed work of fitting a model, and predicting every test rating."""
    predictor = MODELS.parse(spec).settings.predictor
    assert predictor
    return timed(
        lambda: predictor.fit(TRAIN).pair_scores(Queries.of_users(TRAIN, EVERYONE), TEST).clip(1, 5)
    )


def cosine_neighbors(kind: Kind) -> Any:
    """Find the 100 nearest by cosine of every user or of every item."""
    return all_neighbors(Similarity(similarity="cosine", shrinkage=0).matrix(TRAIN, kind), 100)


def process(*command: object, read: Callable[[str], float]) -> Timed:
    """Return the timed work of running a command, whose output `read` makes a result of."""

    def run() -> str:
        words = list(map(str, command))
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    return timed(run, read)


def in_libraries(peer: Peer, piece: str, *libraries: str) -> dict[str, Timed]:
    """Return one piece of work in several libraries, whose names fill the braces in `piece`."""
    return {library: peer(piece.format(library)) for library in libraries}


def neighbor_races(peer: Peer) -> Iterator[Race]:
    """Yield the races to find cosine neighbors, and to make lists from them."""
    for kind in KINDS:
        ours = timed(
            partial(cosine_neighbors, kind), lambda graph: graph_as_matrix(graph, 100).sums()
        )
        peers = in_libraries(peer, "neighbors {} " + kind, "similaripy", "implicit")
        yield Race(f"Top-100 cosine neighbors of all {kind}s", ours, peers, same_sums)
    scorer = fit("nncosngbr_raw:k=100", TRAIN)
    ours = timed(
        lambda: Ranker(scorer).lists(Queries.of_users(TRAIN, EVERYONE), 10),
        lambda top: top[1].sum(axis=1),
        cold=False,
    )
    peers = in_libraries(peer, "top_ten {}", "similaripy", "implicit")
    yield Race("Top-10 for all users from item neighbors", ours, peers, same_sums)


def prediction_races(folder: Path, peer: Peer) -> Iterator[Race]:
    """Yield the races to predict the test ratings. Whole processes read the files in `folder`."""
    surprise_knn = {"Surprise": peer("surprise_model item")}
    yield Race("Item kNN (Pearson): fit and predict", predictions(PEARSON), surprise_knn, same_rmse)
    files = (folder / "train.csv", "--test", folder / "test.csv")
    evaluate = (sys.executable, "-m", "cfcore", "evaluate", *files, "--json")
    yield Race(
        "The paper's line-up as a whole process, against that one model",
        process(*evaluate, read=lambda out: len(json.loads(out)["models"])),
        surprise_knn,
        lambda count, _: check(count == 9, "other work: nine models ranked"),
    )
    yield Race(
        "User kNN (MSD): fit and predict",
        predictions("user_knn:similarity=msd,shrinkage=0"),
        {"Surprise": peer("surprise_model user")},
        same_rmse,
    )
    for kind in KINDS:
        yield Race(
            f"{kind.title()} kNN (centered cosine): fit and predict",
            predictions(f"{kind}_knn:similarity=centered_cosine,shrinkage=0"),
            {"LensKit": peer(f"lenskit_knn {kind}")},
            same_rmse,
        )
    surprise_script = ROOT / "benchmarks" / "surprise_process.py"
    yield Race(
        "The whole `cfcore evaluate` process, with full ranking",
        process(
            *evaluate, "--model", PEARSON, read=lambda out: json.loads(out)["models"][0]["rmse"]
        ),
        {"Surprise": process(PEER_PYTHON, surprise_script, folder, read=float)},
        compare_rmse,
    )
    yield Race(
        "SVD++, 20 factors, 20 epochs: fit and predict",
        predictions("svdpp:factors=20,epochs=20"),
        {"Surprise": peer("surprise_model svdpp")},
        partial(same_rmse, no_worse=True),
    )


def fitting(spec: str, attribute: str) -> Timed:
    """Return the timed work of fitting a model, whose result is that attribute of the model."""
    return timed(partial(fit, spec, TRAIN), lambda scorer: getattr(scorer.model, attribute))


def fit_races(peer: Peer) -> Iterator[Race]:
    """Yield the races to fit PureSVD, EASE and iALS."""
    for factors in (50, 150):
        yield Race(
            f"PureSVD fit, {factors} factors",
            fitting(f"puresvd:factors={factors}", "item_vectors"),
            {"SciPy": peer(f"pure_svd {factors}")},
            partial(same_recall, projected, 0.001),
        )
    ours = fitting("ease:regularization=10000", "weights")
    yield Race("EASE fit", ours, {"irspack": peer("ease")}, same_sums)
    yield Race(
        "iALS fit, 64 factors, 15 epochs",
        fitting("ials:factors=64,epochs=15,alpha=2,regularization=30", "item_vectors"),
        in_libraries(peer, "ials {}", "irspack", "implicit"),
        partial(same_recall, folded_in, 0.005),
    )


def races(folder: Path, peer: Peer) -> Iterator[Race]:
    """Yield every race, in the order of the table."""
    yield from neighbor_races(peer)
    yield from prediction_races(folder, peer)
    yield from fit_races(peer)


def row(race: Race, slow: dict[Timed, tuple[float, Any]]) -> list[str]:
    """Run a race, and return its row in the table.

    After a round to warm up, the sides take turns. Whatever takes long runs once, and its seconds
    and its result are kept in `slow`.
    """
    sides = {"ours": race.ours} | race.peers
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    results = {}
    race.ours()
    for _ in range(1 + ROUNDS):
        for name, run in sides.items():
            if run not in slow:
                time.sleep(PAUSE_SECONDS)
            taken, results[name] = slow.get(run) or run()
            seconds[name].append(taken)
            if taken > SLOW_SECONDS:
                slow[run] = taken, results[name]
    medians = {name: median(taken[1:]) for name, taken in seconds.items()}
    agreements = {name: race.agree(results["ours"], results[name]) for name in race.peers}
    best = min(race.peers, key=medians.__getitem__)
    ratio = medians[best] / medians["ours"]
    return [
        race.title,
        f"{medians['ours']:.2f} s",
        f"{best} {medians[best]:.2f} s",
        f"**{ratio:.1f}×**",
        agreements[best],
    ]


def main() -> None:
    """Write the data for the peers, start their worker process, and print the table of races."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        TRAIN.to_frame().to_csv(folder / "train.csv", index=False)
        SPLIT.data.where(SPLIT.parts == 0).to_frame().to_csv(folder / "test.csv", index=False)
        sparse.save_npz(folder / "train.npz", TRAIN.by_user.to_scipy())
        sparse.save_npz(
            folder / "neighbors.npz", graph_as_matrix(cosine_neighbors("item"), 100).to_scipy()
        )
        limits = dict.fromkeys(
            ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LK_NUM_THREADS"], str(THREADS)
        )
        command = [PEER_PYTHON, str(ROOT / "benchmarks" / "peer_worker.py"), name, str(THREADS)]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | limits | {"TQDM_DISABLE": "1"},
        ) as worker:

            def ask(piece: str) -> tuple[float, Any]:
                assert worker.stdin and worker.stdout
                print(piece, file=worker.stdin, flush=True)
                return float(worker.stdout.readline()), np.load(folder / "result.npy")

            slow: dict[Timed, tuple[float, Any]] = {}
            picked = (
                race
                for race in races(folder, lambda piece: partial(ask, piece))
                if any(word in race.title for word in sys.argv[1:] or [""])
            )
            print_table(
                "Against peers",
                ["Work", "CF Lab", "Fastest peer", "Ratio", "Agreement"],
                (row(race, slow) for race in picked),
            )


if __name__ == "__main__":
    main()
