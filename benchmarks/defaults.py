"""How each ranking model does with its default settings, beside `toppop`, on public data sets."""

from typing import Any

from benchmarks.common import TEST_DATA, print_table
from cfcore import api

MODELS = ["item_knn", "user_knn", "puresvd", "nncosngbr_raw", "ease", "graph", "rp3beta", "ials"]
SAMPLE_ABOVE = 20_000  # A data set with more users than this is tested on a sample of them.
SAMPLE_SIZE = 3000
# Each data set's path in the folder of test data, with its options for reading.
DATA_SETS: dict[str, dict[str, Any]] = {
    "ml-100k": {},
    "ml-1m": {},
    "ml-latest-small": {},
    "movietweetings": {},
    "filmtrust": {},
    "lastfm-2k": {},
    "jester": {},
    "online-retail": {},
    "gowalla/train.txt.gz": {"layout": "lists"},
}


def row(name: str) -> list[str]:
    """Evaluate all models on one data set, and return its row of the table.

    A cell has the sampled and the full recall@10. Those of `toppop` come first, and the other
    models' are given as multiples of them.
    """
    loaded = api.load(TEST_DATA / name, **DATA_SETS[name])
    users = SAMPLE_SIZE if len(loaded.data.users) > SAMPLE_ABOVE else None
    evaluation = api.evaluate(loaded, ["toppop", *MODELS], split="holdout", users=users)
    toppop_sampled, *sampled_recalls = evaluation.table("sampled")["recall_all"].to_numpy()
    toppop_full, *full_recalls = evaluation.table("full")["recall_all"].to_numpy()
    folder_name = name.partition("/")[0]
    cells = [folder_name, f"{toppop_sampled:.3f} / {toppop_full:.3f}"]
    for sampled, full in zip(sampled_recalls, full_recalls, strict=True):
        cells.append(f"{sampled / toppop_sampled:.2f} / {full / toppop_full:.2f}")
    return cells


if __name__ == "__main__":
    title = "Recall@10, sampled / full: that of toppop, and the other models' as multiples of it"
    print_table(title, ["Data set", "toppop", *MODELS], map(row, DATA_SETS))
