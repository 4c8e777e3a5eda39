"""Slow, dense float64 formulas, on users × items arrays with NaN for "not rated"."""

import math

import numpy as np

SIMILARITIES = (
    "msd",
    "cosine",
    "pearson",
    "jaccard",
    "corated_cosine",
    "centered_cosine",
    "adjusted_cosine",
    "pearson_baseline",
)
ROUNDING = 1e-9


def row_means(table):
    """Each row's mean, and the global mean for an empty row."""
    overall = np.nanmean(table)
    return np.array(
        [row[~np.isnan(row)].mean() if (~np.isnan(row)).any() else overall for row in table]
    )


def row_deviations(table):
    """Each row's population deviation, and the overall one where that is 0."""
    overall = np.nanstd(table)
    own = np.array([row[~np.isnan(row)].std() if (~np.isnan(row)).any() else 0.0 for row in table])
    return np.where(own > ROUNDING, own, overall if overall > ROUNDING else 1.0)


def baseline(table):
    rated = ~np.isnan(table)
    mean = np.nanmean(table)
    item = np.nansum(table - mean, axis=0) / (25 + rated.sum(axis=0))
    user = np.nansum(table - mean - item, axis=1) / (10 + rated.sum(axis=1))
    return mean + user[:, None] + item[None, :]


def _cosine(a, b):
    norms = math.sqrt(a @ a) * math.sqrt(b @ b)
    if min(a @ a, b @ b) < ROUNDING**2:
        return 0.0
    value = a @ b / norms
    return value if abs(value) > ROUNDING else 0.0


def _pair(name, a, b):
    has_a, has_b = ~np.isnan(a), ~np.isnan(b)
    both = has_a & has_b
    if not both.any():
        return 0.0
    if name == "msd":
        return 1 / (1 + np.mean((a[both] - b[both]) ** 2))
    if name == "jaccard":
        return both.sum() / (has_a | has_b).sum()
    if name == "pearson":
        return _cosine(a[both] - a[both].mean(), b[both] - b[both].mean())
    if name in ("cosine", "centered_cosine"):
        return _cosine(np.nan_to_num(a), np.nan_to_num(b))
    return _cosine(a[both], b[both])


def weights(table, axis, similarity, shrinkage=0, min_overlap=1, like=None):
    """The weights and the overlaps between all users, or all items."""
    if similarity == "pearson_baseline":
        table = table - baseline(table)
    rows = table if axis == "user" else table.T
    if similarity == "centered_cosine":
        rows = rows - row_means(rows)[:, None]
    if similarity == "adjusted_cosine":
        rows = rows - row_means(rows.T)[None, :]
    if similarity == "jaccard" and like is not None:
        rows = np.where(rows >= like, rows, np.nan)
    rated = (~np.isnan(rows)).astype(int)
    overlap = rated @ rated.T
    result = np.zeros(overlap.shape)
    for a, b in zip(*np.nonzero(overlap >= max(min_overlap, 1)), strict=True):
        if a != b:
            result[a, b] = (
                _pair(similarity, rows[a], rows[b]) * overlap[a, b] / (overlap[a, b] + shrinkage)
            )
    return result, overlap


def knn(
    table,
    axis,
    similarity="pearson",
    shrinkage=100,
    min_overlap=1,
    like=None,
    k=40,
    min_neighbors=1,
    neighborhood="rated",
    center="mean",
    combine="weighted",
    negative="drop",
):
    """Scores, and the number of voters behind each (0 for a fallback)."""
    w, _ = weights(table, axis, similarity, shrinkage, min_overlap, like)
    rows = table if axis == "user" else table.T
    offset, unit = np.zeros(rows.shape), np.ones(len(rows))
    if center in ("mean", "zscore"):
        offset += row_means(rows)[:, None]
    if center == "zscore":
        unit = row_deviations(rows)
    if center == "baseline":
        offset = baseline(table) if axis == "user" else baseline(table).T
    scores, counts = offset.copy(), np.zeros(rows.shape, int)
    if center == "none" and combine != "sum":
        scores[:] = np.nanmean(table)
    limit = None if k == "all" else k
    for row in range(len(rows)):
        strength = np.abs(w[row]) if negative == "keep" else w[row]
        ranked = sorted(
            np.flatnonzero(strength > 0), key=lambda v, s=strength: (-round(s[v], 11), v)
        )
        for column in range(rows.shape[1]):
            pool = ranked[:limit] if neighborhood == "fixed" else ranked
            voters = [v for v in pool if not np.isnan(rows[v, column])][:limit]
            if len(voters) < max(min_neighbors, 1):
                continue
            votes = (rows[voters, column] - offset[voters, column]) / unit[voters]
            say = np.sign(w[row, voters]) if combine == "average" else w[row, voters]
            total = say @ votes / (1 if combine == "sum" else np.abs(say).sum())
            scores[row, column] = offset[row, column] + unit[row] * total
            counts[row, column] = len(voters)
    return (scores, counts) if axis == "user" else (scores.T, counts.T)


def votes(table, axis, similarity="pearson", shrinkage=100, k=40, negative="drop"):
    """Σ w (r − m) over the k nearest overall."""
    w, _ = weights(table, axis, similarity, shrinkage)
    low, high = np.nanmin(table), np.nanmax(table)
    liking = np.nan_to_num(table - (low + high) / 2 if low < high else table * 0 + 1)
    kept = np.zeros(w.shape)
    for row, strength in enumerate(np.abs(w) if negative == "keep" else w):
        nearest = sorted(
            np.flatnonzero(strength > 0), key=lambda v, s=strength: (-round(s[v], 11), v)
        )[:k]
        kept[row, nearest] = w[row, nearest]
    return kept @ liking if axis == "user" else liking @ kept.T


def movieavg(table):
    return np.tile(row_means(table.T), (len(table), 1))


def toppop(table):
    return np.tile((~np.isnan(table)).sum(axis=0).astype(float), (len(table), 1))


def puresvd(table, factors):
    filled = np.nan_to_num(table)
    q = np.linalg.svd(filled, full_matrices=False)[2][:factors].T
    return filled @ q @ q.T


def ease(table, regularization, binary=False):
    x = (~np.isnan(table)).astype(float) if binary else np.nan_to_num(table)
    p = np.linalg.inv(x.T @ x + regularization * np.eye(x.shape[1]))
    b = -p / np.diag(p)[None, :]
    np.fill_diagonal(b, 0)
    return x @ b


def penalized(scores, table, penalty):
    return np.where(scores > 0, scores / (toppop(table) + 20) ** penalty, scores)


def _ratio(above, below):
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below > 0)


def rp3beta_weights(table, alpha, beta):
    """Item-user-item walks, each step's chance to the alpha, over popularity to the beta."""
    links = (~np.isnan(table)).astype(float)
    item_to_user = _ratio(links.T, links.sum(axis=0)[:, None]) ** alpha * links.T
    user_to_item = _ratio(links, links.sum(axis=1)[:, None]) ** alpha * links
    walks = _ratio(item_to_user @ user_to_item, links.sum(axis=0)[None, :] ** beta)
    np.fill_diagonal(walks, 0)
    return walks


def ials_user(item_factors, confidence, liked, regularization):
    """Hu, Koren and Volinsky's equation 4: (YᵀCY + λI)⁻¹ YᵀC p."""
    y = np.asarray(item_factors, float)
    system = y.T @ (confidence[:, None] * y) + regularization * np.eye(y.shape[1])
    return np.linalg.solve(system, y.T @ (confidence * liked))


def top_n(scores, seen, n, popularity=None):
    """The best unseen positions; a tie goes to the more popular one, and then to the earlier."""
    popularity = np.zeros(len(scores)) if popularity is None else popularity
    return sorted(
        (i for i in range(len(scores)) if not seen[i]),
        key=lambda i: (-scores[i], -popularity[i], i),
    )[:n]


def place(scores, popularity, item, rivals):
    """How many of the rivals come before the item, how many tie with it, and how many there are."""
    own, others = (
        (scores[item], popularity[item]),
        list(zip(scores[rivals], popularity[rivals], strict=True)),
    )
    return sum(other > own for other in others), others.count(own), len(others)


def short_head(table, share):
    counts = (~np.isnan(table)).sum(axis=0)
    head = []
    for item in sorted(range(len(counts)), key=lambda i: (-counts[i], i)):
        if counts[head].sum() >= share * counts.sum() - ROUNDING:
            break
        head.append(item)
    return head


def hit_chance(above, tied, rivals, negatives, n):
    """The chance of a rank of at most n: a random place among the ties, then every draw counted."""
    drawn = rivals if negatives is None else min(negatives, rivals)
    ways = sum(
        math.comb(ahead, taken) * math.comb(rivals - ahead, drawn - taken)
        for ahead in range(above, above + tied + 1)
        for taken in range(min(n - 1, drawn) + 1)
    )
    return ways / (math.comb(rivals, drawn) * (tied + 1))


def list_metrics(ranked, relevant, n):
    """Precision, recall, nDCG and average precision of one list."""
    places = [place for place, item in enumerate(ranked[:n], 1) if item in relevant]
    best = sum(1 / math.log2(place + 1) for place in range(1, min(n, len(relevant)) + 1))
    return {
        "precision": len(places) / n,
        "recall": len(places) / len(relevant),
        "ndcg": sum(1 / math.log2(place + 1) for place in places) / best,
        "hit_rate": float(bool(places)),
        "mrr": 1 / places[0] if places else 0.0,
        "map": sum(found / place for found, place in enumerate(places, 1)) / min(n, len(relevant)),
    }


def gini(counts):
    """Half the mean absolute difference, over the mean."""
    counts = np.asarray(counts, float)
    return np.abs(counts[:, None] - counts[None, :]).mean() / (2 * counts.mean())


def moments_by_user(events):
    """From (user, item, time) rows, each user's sets of items, from the oldest moment on."""
    by_user = {}
    for user, item, time in events:
        by_user.setdefault(user, {}).setdefault(time, set()).add(item)
    return {user: [moments[time] for time in sorted(moments)] for user, moments in by_user.items()}


def fading(events, shape, half_life):
    """Users × items: 0.5^(age / half_life) for each pair, by the moment in which it last came."""
    weights = np.zeros(shape)
    for user, moments in moments_by_user(events).items():
        for number, items in enumerate(moments):
            age = len(moments) - 1 - number
            weights[user, list(items)] = 0.5 ** (age / half_life) if half_life else 1
    return weights


def transitions(events, item_count, window, gap_power):
    counts = np.zeros((item_count, item_count))
    for moments in moments_by_user(events).values():
        for start, earlier in enumerate(moments):
            for gap, later in enumerate(moments[start : start + window + 1]):
                for j in earlier:
                    for i in later - {j}:
                        counts[j, i] += (
                            max(gap, 1) ** -gap_power / (len(earlier) * len(later)) ** 0.5
                        )
    return counts


def ease_on_neighbors(table, regularization, k, dropout=0, beta=0, alpha=0):
    """Each item's regression on up to k items that it meets, with the normalization of DAN."""
    x = np.nan_to_num(table)
    user_counts = np.maximum((~np.isnan(table)).sum(axis=1), 1.0)
    item_counts = np.maximum((~np.isnan(table)).sum(axis=0), 1.0)
    gram = x.T @ (x * user_counts[:, None] ** -beta)
    ridges = regularization + dropout / (1 - dropout) * item_counts
    weights = np.zeros_like(gram)
    for i in range(len(gram)):
        others = np.delete(np.arange(len(gram)), i)
        if k < len(others):
            closeness = gram[others, i] / np.sqrt(gram[others, others] + ridges[others])
            others = others[np.argsort(-closeness, kind="stable")[:k]]
            others = others[gram[others, i] > 0]
        system = gram[np.ix_(others, others)] + np.diag(ridges[others])
        weights[others, i] = np.linalg.solve(system, gram[others, i])
    return x @ (weights * (item_counts[:, None] / item_counts) ** alpha)
