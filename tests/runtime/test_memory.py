import tracemalloc

import numpy as np
import pytest

from cfcore import api
from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.linear.ease import MAX_ITEMS
from cfcore.models.registry import fit
from cfcore.runtime.memory import memory_limit, require_memory


def test_the_limit_can_be_lowered_but_not_raised(monkeypatch):
    monkeypatch.delenv("CFCORE_MEMORY_GB", raising=False)
    machine = memory_limit()
    for setting, expected in ("0.5", 500_000_000), ("1000000", machine):
        monkeypatch.setenv("CFCORE_MEMORY_GB", setting)
        assert memory_limit() == expected


def test_a_refusal_gives_the_need_and_the_remedy():
    with pytest.raises(InputError, match=r"^This needs about 1000000.00 GB .* free\. Do less\.$"):
        require_memory(1e15, "This", "Do less.")


@pytest.mark.parametrize(
    "spec",
    ["ease", "item_knn:similarity=msd,rank_by=score", "puresvd:factors=900", "ials:factors=900", "svdpp:factors=900"],
)
def test_a_heavy_fit_is_refused_before_its_memory_is_spent(spec, monkeypatch):
    data = api.load("movielens-small").data
    fit("item_knn:similarity=msd,rank_by=score", api.load("toy").data).prepare()  # Compiles outside the measurement.
    monkeypatch.setenv("CFCORE_MEMORY_GB", "0.05")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"GB of memory.*minimum ratings"):
            fit(spec, data).prepare()
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_ease_refuses_a_wide_catalogue_and_names_other_models():
    items = np.arange(MAX_ITEMS + 1)
    with pytest.raises(InputError, match=rf"at most {MAX_ITEMS:,} items.*puresvd"):
        fit("ease", Dataset.from_columns(items % 50, items))
