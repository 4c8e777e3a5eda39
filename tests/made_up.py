"""Made-up tables in the shapes that users bring. The same seed gives the same table."""

import numpy as np
import pandas as pd

GROUPS = 4
SERIES = 20


def shop_log(seed=0, customers=160, products=120):
    """Return the orders of a year, with quantities and repeats.

    Some products come out late, and some customers join late.
    Customer c mostly buys the products p with p ≡ c modulo GROUPS.
    """
    random = np.random.default_rng(seed)
    released = np.where(random.random(products) < 0.25, random.integers(0, 360, products), 0)
    appeal = random.pareto(2, products) + 0.3
    rows = []
    for customer in range(customers):
        joined = random.integers(0, 358)
        for minute in np.sort(random.integers(joined * 1440, 365 * 1440, random.integers(1, 7))):
            chances = appeal * np.where(np.arange(products) % GROUPS == customer % GROUPS, 12, 1)
            chances *= released <= minute // 1440
            date = pd.Timestamp("2024-01-01") + pd.Timedelta(minutes=int(minute))
            for product in random.choice(
                products, random.integers(2, 7), replace=False, p=chances / chances.sum()
            ):
                rows.append((f"c{customer}", f"p{product}", int(random.integers(1, 9)), date))
    return pd.DataFrame(rows, columns=["customer", "product", "quantity", "date"])


def star_ratings(seed=0, users=200, items=150):
    """Return ratings of 1 to 5 with dates.

    User u likes the items i with i ≡ u modulo GROUPS, and rates more of them.
    """
    random = np.random.default_rng(seed)
    own = np.arange(users)[:, None] % GROUPS == np.arange(items) % GROUPS
    stars = np.where(own, random.integers(3, 6, own.shape), random.integers(1, 4, own.shape))
    rows, columns = np.nonzero(random.random(own.shape) < np.where(own, 0.5, 0.08))
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        random.integers(0, 365 * 24, len(rows)), unit="h"
    )
    return pd.DataFrame(
        {"user": rows, "item": columns, "rating": stars[rows, columns].astype(float), "date": dates}
    )


TABLES = {"shop": shop_log, "stars": star_ratings}


def viewing_log(seed=0, users=900, items=400):
    """Return histories with positions and titles, in which an item is often followed by the next.

    Otherwise a user jumps to another item of the same series, which its title names.
    """
    random = np.random.default_rng(seed)
    rows = []
    for user in range(users):
        item = int(random.integers(items))
        for position in range(1, random.integers(4, 10)):
            rows.append((user, item, position, f"series{item % SERIES} number{item}"))
            step = 1 if random.random() < 0.5 else SERIES * int(random.integers(1, items // SERIES))
            item = (item + step) % items
    return pd.DataFrame(rows, columns=["user", "item", "time", "title"])
