import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from cfcore.errors import CancelledError
from cfcore.models.registry import fit
from cfcore.runtime import cache as cache_module
from cfcore.runtime.cache import CACHE, Cache, cached, size_of
from cfcore.runtime.progress import Progress, wait_for, watched
from tests.helpers import all_scores, dataset_of, parsed, planted_table, python

MEGABYTE = 10**6
PATIENCE = 60  # Seconds after which a wait counts as a deadlock.


def megabyte():
    return np.zeros(MEGABYTE, np.uint8)


@pytest.fixture
def someone_waits(monkeypatch):
    """Set once a caller has found its result in the making."""
    event = threading.Event()
    monkeypatch.setattr(cache_module, "wait_for", lambda *work: (event.set(), wait_for(*work)))
    return event


def test_the_least_recently_used_go_once_the_bytes_are_spent():
    cache, computed = Cache(int(2.5 * MEGABYTE)), []
    for key in "abacab":
        cache.get(key, lambda key=key: computed.append(key) or megabyte())
        assert cache.size <= cache.capacity
    assert computed == list("abcb")


def test_a_result_larger_than_the_cache_stays_beside_the_others_until_the_next_such():
    cache = Cache(MEGABYTE // 2)
    small, large = cache.get("small", list), cache.get("large", megabyte)
    cache.get("another small one", list)
    assert cache.get("large", megabyte) is large
    cache.get("another large one", megabyte)
    assert cache.size < 1.1 * MEGABYTE
    assert cache.get("small", list) is small


def test_small_results_outlive_large_ones():
    cache = Cache(int(2.5 * MEGABYTE))
    small = cache.get("small", list)
    for key in range(20):
        cache.get(key, megabyte)
    assert cache.get("small", list) is small


def test_a_costly_result_outlives_cheap_ones_of_its_size(monkeypatch):
    cache, clock = Cache(int(2.5 * MEGABYTE)), iter([0, 60, *[60] * 40])
    monkeypatch.setattr(cache_module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    costly = cache.get("costly", megabyte)
    for key in range(20):
        cache.get(key, megabyte)
    assert cache.get("costly", list) is costly


def test_the_bound_follows_the_memory():
    code = "from cfcore.runtime.cache import CACHE; print(CACHE.capacity)"
    assert int(python("-c", code, CFCORE_MEMORY_GB="0.9").stdout) == 300 * MEGABYTE


def result_of(megabytes):
    """Return a stand-in that states a size, and takes no memory."""
    return SimpleNamespace(nbytes=megabytes * MEGABYTE)


def test_on_small_data_the_cache_stays_small_however_large_the_machine():
    cache = Cache(8000 * MEGABYTE)
    for key in range(100):
        cache.get(key, lambda: result_of(100))
    assert 900 * MEGABYTE <= cache.size <= 1000 * MEGABYTE


def test_the_fits_of_large_data_stay_until_it_is_no_longer_in_use(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(cache_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(cache_module, "CACHE", Cache(8000 * MEGABYTE))
    fits = []

    @cached
    def fit_on(data, model):
        fits.append(model)
        return result_of(300)

    large = SimpleNamespace(cache_key="large", nbytes=500 * MEGABYTE)
    small = SimpleNamespace(cache_key="small", nbytes=5 * MEGABYTE)
    for clock.now in range(0, 7200, 1800):
        fit_on(small, f"other {clock.now}")
        for model in range(20):
            fit_on(large, model)
    assert fits.count(0) == fits.count(19) == 1
    clock.now += 2 * 3600
    fit_on(small, "hours later")
    assert cache_module.CACHE.size <= 1000 * MEGABYTE


def test_a_large_model_of_small_data_stays_in_its_three_fits():
    cache = Cache(8000 * MEGABYTE)
    parts = "all", "training", "validation"
    fits = {part: cache.get(part, lambda: result_of(1600)) for part in parts}
    assert all(cache.peek(key) is fitted for key, fitted in fits.items())


def test_arrays_are_counted_inside_containers_and_data_sets():
    assert size_of({"a": (megabyte(), [megabyte()])}) == 2 * MEGABYTE
    data = dataset_of(np.ones((300, 300)))
    assert size_of(data) >= sum(array.nbytes for array in (*data.by_user[:3], *data.by_item[:3]))


def test_an_object_of_unknown_size_is_not_cached():
    with pytest.raises(TypeError, match="nbytes"):
        Cache(MEGABYTE).get("a", lambda: SimpleNamespace(array=megabyte()))


@pytest.mark.parametrize(
    "name", ["ease", "ials", "rp3beta", "puresvd", "item_knn", "user_knn", "graph"]
)
def test_a_parameter_that_needs_no_refit_causes_none(name):
    data = dataset_of(planted_table(seed=5)[0])
    all_scores(fit(name, data))
    before = CACHE.size
    all_scores(fit(f"{name}:popularity_penalty=0.3", data))
    assert CACHE.size - before < 2000  # At most one small figure more.


def test_shared_results_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        Cache(10 * MEGABYTE).get("a", megabyte)[0] = 1


def test_equal_data_shares_a_result_and_other_arguments_do_not():
    calls = []

    @cached
    def remember(data, first=0, second=0):
        calls.append((data.mean, first, second))

    for rows, options in [
        ("a,x,1", {}),
        ("a,x,1", {}),
        ("a,x,2", {}),
        ("a,x,2", {"first": 1}),
        ("a,x,2", {"second": 1}),
    ]:
        remember(parsed(rows), **options)
    assert calls == [(1, 0, 0), (2, 0, 0), (2, 1, 0), (2, 0, 1)]


def test_callers_at_the_same_time_share_one_computation(someone_waits):
    cache, calls = Cache(10 * MEGABYTE), []

    def compute():
        calls.append(1)
        assert someone_waits.wait(PATIENCE)
        return megabyte()

    with ThreadPoolExecutor(20) as pool:
        results = set(map(id, list(pool.map(lambda _: cache.get("a", compute), range(20)))))
    assert len(calls) == len(results) == 1


def test_a_waiter_takes_over_from_a_cancelled_owner(someone_waits):
    cache, waiters = Cache(MEGABYTE), []

    def cancelled():
        waiters.append(pool.submit(cache.get, "a", lambda: "the waiter's own"))
        assert someone_waits.wait(PATIENCE)
        raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(CancelledError):
            cache.get("a", cancelled)
        assert waiters[0].result(PATIENCE) == "the waiter's own"


def test_a_cancelled_waiter_leaves_and_the_owner_goes_on():
    cache = Cache(MEGABYTE)

    def wait():
        with watched(Progress(cancelled=True)):
            cache.get("a", int)

    with ThreadPoolExecutor(1) as pool:
        assert cache.get(
            "a", lambda: isinstance(pool.submit(wait).exception(PATIENCE), CancelledError)
        )


def test_twenty_callers_on_a_tiny_cache_get_the_right_scores(monkeypatch):
    data = dataset_of(planted_table(200, 300)[0])
    specs = ["item_knn", "item_knn:k=5", "user_knn", "ease", "puresvd", "ials", "svdpp", "rp3beta"]
    expected = {spec: all_scores(fit(spec, data)) for spec in specs}
    CACHE.clear()
    monkeypatch.setattr(CACHE, "capacity", MEGABYTE)
    with ThreadPoolExecutor(20) as pool:
        for spec, scores in zip(
            specs * 4, pool.map(lambda spec: all_scores(fit(spec, data)), specs * 4), strict=True
        ):
            np.testing.assert_array_equal(scores, expected[spec])
    sizes = sorted(entry.size for entry in CACHE._entries.values())
    assert sum(sizes[:-1] if sizes[-1] > MEGABYTE else sizes) <= MEGABYTE
