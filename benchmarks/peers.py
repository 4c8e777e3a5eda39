"""CF Lab beside other libraries, on MovieLens 1M with 20% held out. Words on the command line pick rows."""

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
from cfcore.data.dataset import Kind
from cfcore.models.knn.similarity import Similarity, all_neighbors, joined
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.models.registry import MODELS, fit
from cfcore.runtime.cache import CACHE
from cfcore.runtime.threads import THREADS

PEER_PYTHON = os.environ.get("PEER_PYTHON", str(ROOT / ".venv-bench" / "bin" / "python"))
ROUNDS, SLOW_SECONDS = 7, 10
PEARSON = "item_knn:similarity=pearson,shrinkage=0,k=40"
Timed = Callable[[], tuple[float, Any]]

SPLIT = api.load(MOVIELENS_1M).split("holdout:fraction=0.2")
TRAIN, TEST, _ = SPLIT.fold()
EVERYONE = np.arange(len(TRAIN.users))


@dataclass(frozen=True)
class Race:
    """`agree` takes our result and a peer's, and says how they compare, or raises."""

    title: str
    ours: Timed
    peers: dict[str, Timed]
    agree: Callable[[Any, Any], str]


def timed(
    work: Callable[[], Any], read: Callable[[Any], Any] = lambda outcome: outcome, cold: bool = True
) -> Timed:
    def run() -> tuple[float, Any]:
        if cold:
            CACHE.clear()
        start = time.perf_counter()
        outcome = work()
        return time.perf_counter() - start, read(outcome)

    return run


def check(holds: object, finding: str) -> str:
    if not holds:
        raise SystemExit(f"The results disagree: {finding}")
    return finding


def same_sums(ours: Any, theirs: Any) -> str:
    gap = np.abs(ours - theirs).max() / np.abs(ours).max()
    return check(gap < 1e-4, f"largest relative gap {gap:.0e}")


def rmse(predicted: Any, known: Any = slice(None)) -> float:
    return float(np.sqrt(np.mean((predicted[known] - TEST.values[known]) ** 2)))


def same_rmse(ours: Any, theirs: Any, no_worse: bool = False) -> str:
    """Over the ratings that the peer predicts at all."""
    a, b = (rmse(each, ~np.isnan(theirs)) for each in (ours, theirs))
    return check(a <= b if no_worse else abs(a - b) < 0.001, f"RMSE {a:.4f} and {b:.4f}")


def recall(scores: Any) -> float:
    """Recall@10 of the five-star ratings among all unseen items, without the product's evaluation."""
    scores[TRAIN.by_user.row_indices, TRAIN.by_user.columns] = -np.inf
    tenth, cases = np.partition(scores, -10, axis=1)[:, -10], TEST.where(TEST.values == 5)
    return float(np.mean(scores[cases.row_indices, cases.columns] >= tenth[cases.row_indices]))


def same_recall(to_scores: Callable[[Any], Any], tolerance: float, ours: Any, theirs: Any) -> str:
    a, b = recall(to_scores(ours)), recall(to_scores(theirs))
    return check(abs(a - b) < tolerance, f"recall@10 {a:.4f} and {b:.4f}")


def projected(factors: Any) -> Any:
    return TRAIN.by_user.to_scipy() @ factors @ factors.T


def folded_in(factors: Any) -> Any:
    base, users = factors.T @ factors + 30 * np.eye(64), []
    for items, values in map(TRAIN.by_user.row, range(len(EVERYONE))):
        own = factors[items]
        users.append(np.linalg.solve(base + own.T * (0.4 * values) @ own, (1 + 0.4 * values) @ own))
    return np.array(users) @ factors.T


def predictions(spec: str) -> Timed:
    predictor = MODELS.parse(spec).settings.predictor
    assert predictor
    return timed(
        lambda: predictor.fit(TRAIN).pair_scores(Queries.of_users(TRAIN, EVERYONE), TEST).clip(1, 5)
    )


def cosine_neighbors(kind: Kind) -> Any:
    return all_neighbors(Similarity(similarity="cosine", shrinkage=0).comparison(TRAIN, kind), 100)


def process(*command: object, read: Callable[[str], float]) -> Timed:
    return timed(
        lambda: (
            subprocess.run(
                list(map(str, command)), check=True, capture_output=True, text=True
            ).stdout
        ),
        read,
    )


def races(folder: Path, peer: Callable[[str], Timed]) -> Iterator[Race]:
    def both(piece: str, *libraries: str) -> dict[str, Timed]:
        return {library: peer(piece.format(library)) for library in libraries}

    kinds: tuple[Kind, ...] = "item", "user"
    for kind in kinds:
        ours = timed(partial(cosine_neighbors, kind), lambda graph: joined(graph, 100).sums())
        yield Race(
            f"Top-100 cosine neighbors of all {kind}s",
            ours,
            both("neighbors {} " + kind, "similaripy", "implicit"),
            same_sums,
        )
    ranker = fit("nncosngbr_raw:k=100", TRAIN)
    ours = timed(
        lambda: Ranker(ranker).lists(Queries.of_users(TRAIN, EVERYONE), 10),
        lambda top: top[1].sum(axis=1),
        cold=False,
    )
    yield Race(
        "Top-10 for all users from item neighbors",
        ours,
        both("top_ten {}", "similaripy", "implicit"),
        same_sums,
    )
    surprise_knn = {"Surprise": peer("surprise_model item")}
    yield Race("Item kNN (Pearson): fit and predict", predictions(PEARSON), surprise_knn, same_rmse)
    evaluate = (
        sys.executable,
        "-m",
        "cfcore",
        "evaluate",
        folder / "train.csv",
        "--test",
        folder / "test.csv",
        "--json",
    )
    lineup = process(*evaluate, read=lambda out: len(json.loads(out)["models"]))
    yield Race(
        "The paper's line-up as a whole process, against that one model",
        lineup,
        surprise_knn,
        lambda count, _: check(count == 9, "other work: nine models ranked"),
    )
    ours = predictions("user_knn:similarity=msd,shrinkage=0")
    yield Race(
        "User kNN (MSD): fit and predict",
        ours,
        {"Surprise": peer("surprise_model user")},
        same_rmse,
    )
    for kind in kinds:
        ours = predictions(f"{kind}_knn:similarity=centered_cosine,shrinkage=0")
        yield Race(
            f"{kind.title()} kNN (centered cosine): fit and predict",
            ours,
            {"LensKit": peer(f"lenskit_knn {kind}")},
            same_rmse,
        )
    ours = process(
        *evaluate, "--model", PEARSON, read=lambda out: json.loads(out)["models"][0]["rmse"]
    )
    theirs = process(PEER_PYTHON, ROOT / "benchmarks" / "surprise_process.py", folder, read=float)
    yield Race(
        "The whole `cfcore evaluate` process, with full ranking",
        ours,
        {"Surprise": theirs},
        lambda a, b: check(abs(a - b) < 0.001, f"RMSE {a:.4f} and {b:.4f}"),
    )
    ours = predictions("svdpp:factors=20,epochs=20")
    yield Race(
        "SVD++, 20 factors, 20 epochs: fit and predict",
        ours,
        {"Surprise": peer("surprise_model svdpp")},
        partial(same_rmse, no_worse=True),
    )
    for factors in (50, 150):
        ours = timed(
            partial(fit, f"puresvd:factors={factors}", TRAIN),
            lambda scorer: scorer.model.item_vectors,
        )
        yield Race(
            f"PureSVD fit, {factors} factors",
            ours,
            {"SciPy": peer(f"pure_svd {factors}")},
            partial(same_recall, projected, 0.001),
        )
    ours = timed(
        partial(fit, "ease:regularization=10000", TRAIN), lambda scorer: scorer.model.weights
    )
    yield Race("EASE fit", ours, {"irspack": peer("ease")}, same_sums)
    ours = timed(
        partial(fit, "ials:factors=64,epochs=15,alpha=2,regularization=30", TRAIN),
        lambda scorer: scorer.model.item_vectors,
    )
    yield Race(
        "iALS fit, 64 factors, 15 epochs",
        ours,
        both("ials {}", "irspack", "implicit"),
        partial(same_recall, folded_in, 0.005),
    )


def row(race: Race, slow: dict[Timed, tuple[float, Any]]) -> list[str]:
    """After a round to warm up, the sides take turns. Whatever takes long runs once, and is kept in `slow`."""
    sides = {"ours": race.ours} | race.peers
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    results = {}
    race.ours()
    for _ in range(1 + ROUNDS):
        for name, run in sides.items():
            if run not in slow:
                time.sleep(0.2)  # BLAS and OpenMP threads spin for a while after their work.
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        TRAIN.to_frame().to_csv(folder / "train.csv", index=False)
        SPLIT.data.where(SPLIT.parts == 0).to_frame().to_csv(folder / "test.csv", index=False)
        sparse.save_npz(folder / "train.npz", TRAIN.by_user.to_scipy())
        sparse.save_npz(folder / "neighbors.npz", joined(cosine_neighbors("item"), 100).to_scipy())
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
