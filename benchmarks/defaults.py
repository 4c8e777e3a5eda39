"""How every ranking model does with its default settings, beside `toppop`, on each public data set."""

from typing import Any

from benchmarks.common import TEST_DATA, print_table
from cfcore import api

MODELS = ["item_knn", "user_knn", "puresvd", "nncosngbr_raw", "ease", "graph", "rp3beta", "ials"]
SAMPLE = 3000  # Users, on the sets with more than 20,000.
DATA_SETS: dict[str, dict[str, Any]] = {
    "ml-100k/u.data": {},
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
    loaded = api.load(TEST_DATA / name, **DATA_SETS[name])
    users = SAMPLE if len(loaded.data.users) > 20_000 else None
    evaluation = api.evaluate(loaded, ["toppop", *MODELS], split="holdout", users=users)
    sampled, full = (evaluation.table(protocol)["recall_all"] for protocol in ("sampled", "full"))
    cells = [
        f"{one:.2f} / {other:.2f}"
        for one, other in zip(sampled / sampled[0], full / full[0], strict=True)
    ]
    cells = [cell.replace("nan / nan", "too large") for cell in cells]
    return [name.partition("/")[0], f"{sampled[0]:.3f} / {full[0]:.3f}", *cells[1:]]


if __name__ == "__main__":
    title = "Recall@10, sampled / full: that of toppop, and the other models' as multiples of it"
    print_table(title, ["Data set", "toppop", *MODELS], map(row, DATA_SETS))
