import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.models.registry import BUILT_IN, MODELS
from cfcore.workflows import export
from tests.made_up import shop_log

SPECS = [
    *(method.name for method in BUILT_IN if not method.needs_ratings),
    "ease:neighbors=8",
    "graph:factors=4,beta=0.3",
]
CASES = [
    (spec, kind)
    for spec in SPECS
    for kind in MODELS.parse(spec, True).settings.capabilities.neighbors
]


@pytest.fixture(scope="module")
def shop():
    log = api.load(shop_log()).data.to_frame()
    codes = log["item"].factorize()[0]
    titles = [f"Shape{code % 7} colour{code % 5} size{code % 11}" for code in codes]
    times = np.random.default_rng(0).integers(30, size=len(log))
    return api.load(log.assign(title=titles, date=pd.to_datetime(times + 19000, unit="D")))


@pytest.mark.slow
@pytest.mark.parametrize(("model", "kind"), CASES)
def test_everyones_neighbors_are_each_ones_without_the_excluded(shop, monkeypatch, model, kind):
    monkeypatch.setattr(export, "_ROWS_PER_CHUNK", 1)
    monkeypatch.setattr(export, "neighbor_block_size", lambda *_: 7)
    ids = shop.data.axis(kind).ids
    excluded = ids[::3].tolist() if kind == "item" else []
    table = pd.concat(api.all_neighbors(shop, model, f"{kind}s", 4, excluded))
    assert not table[["id", "neighbor"]].isin(excluded).any(axis=None)
    assert len(table) > len(ids)
    for subject in ids.difference(excluded)[::9]:
        everyone = api.neighbors(shop, model, n=len(ids), **{kind: subject})
        weights = everyone.set_index("id")["similarity"].drop(excluded, errors="ignore")
        found = table[table["id"] == subject]
        assert found["rank"].tolist() == list(range(1, min(len(weights), 4) + 1))
        np.testing.assert_allclose(found["similarity"], weights.head(4), rtol=1e-4)
        np.testing.assert_allclose(found["similarity"], weights[found["neighbor"]], rtol=1e-4)


@pytest.mark.parametrize("model", ["item_knn", "rp3beta"])
def test_of_equal_neighbors_the_earlier_id_comes_first(model):
    twins = pd.DataFrame({"user": list("aaaabbbb"), "item": list("wxyzwxyz")})
    table = pd.concat(api.all_neighbors(api.load(twins), model, n=2))
    assert "".join(table["neighbor"]) == "xywywxwx"


@pytest.mark.parametrize("model", ["item_knn", "ease"])
def test_with_every_item_excluded_the_table_still_has_its_columns(model):
    toy = api.load("toy")
    table = pd.concat(api.all_neighbors(toy, model, exclude=toy.data.items.ids.tolist()))
    assert table.empty
    assert list(table) == ["id", "rank", "neighbor", "label", "similarity"]
