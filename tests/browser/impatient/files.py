"""The made-up files that the impatient visitor uploads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

_CUSTOMERS = 300
_PRODUCTS = 120
_ORDERS = 2000
_TASTES = 4


@dataclass(frozen=True)
class Files:
    """`log` is the only one that holds ratings, so no upload in `harmless` replaces the data."""

    log: Path
    harmless: list[Path]
    lists: Path


def _shop_log() -> pd.DataFrame:
    """Return a year of orders, with best sellers, groups of taste and repeat purchases."""
    random = np.random.default_rng(0)
    products = np.arange(_PRODUCTS)
    rows = []
    for order, minute in enumerate(np.sort(random.integers(0, 365 * 24 * 60, _ORDERS))):
        customer = random.integers(_CUSTOMERS)
        appeal = np.where(products % _TASTES == customer % _TASTES, 8, 1) / (products + 5)
        basket = random.choice(products, random.integers(1, 7), False, appeal / appeal.sum())
        time = pd.Timestamp("2024-01-01") + pd.Timedelta(minutes=minute)
        for product in basket:
            rows.append((order, f"C{customer}", f"P{product}", random.integers(1, 9), time))
    return pd.DataFrame(rows, columns=["order_id", "customer_id", "product_id", "quantity", "date"])


def write_files(folder: Path) -> Files:
    """Write a shop's log, and files that belong with it or nowhere."""
    log = _shop_log()
    log.to_csv(folder / "orders.csv", index=False)

    products = pd.DataFrame({"product_id": [f"P{number}" for number in range(_PRODUCTS)]})
    products["title"] = [f"{('Lamp', 'Mug', 'Rug')[at % 3]} no. {at}" for at in range(_PRODUCTS)]
    products.to_csv(folder / "products.csv", index=False)

    best_sellers = products[["product_id"]].head(40).assign(rank=range(1, 41))
    lists = log[["customer_id"]].drop_duplicates().merge(best_sellers, how="cross")
    lists.to_csv(folder / "production.csv", index=False)

    (folder / "diary.csv").write_text("Name,Year,Rating\nHeat,1995,4.5\nLamp no. 3,,4\n")
    (folder / "no-rows.csv").write_text("user,item,rating\n")
    harmless = [folder / name for name in ("products.csv", "diary.csv", "no-rows.csv")]
    return Files(folder / "orders.csv", harmless, folder / "production.csv")
