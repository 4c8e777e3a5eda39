import math
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from cfcore import api
from cfcore.data.dataset import Dataset
from cfcore.errors import CancelledError, InputError
from cfcore.models.queries import Queries
from cfcore.models.registry import fit
from cfcore.runtime import memory
from cfcore.runtime.cache import CACHE, Cache
from cfcore.runtime.machine import GIGABYTE, container_cores, container_memory, memory_limit
from cfcore.runtime.memory import require_memory, reserved
from cfcore.runtime.progress import Progress, watched
from tests.helpers import listed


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
    [
        "ease",
        "item_knn:similarity=msd,rank_by=score",
        "graph:factors=900",
        "puresvd:factors=900",
        "ials:factors=900",
        "svdpp:factors=900",
    ],
)
def test_a_heavy_fit_is_refused_before_its_memory_is_spent(spec, monkeypatch):
    data = api.load("movielens-small").data
    fit(
        "item_knn:similarity=msd", api.load("toy").data
    ).prepare()  # Compiles outside the measurement.
    monkeypatch.setenv("CFCORE_MEMORY_GB", "0.05")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"GB of memory.*minimum ratings"):
            fit(spec, data).prepare()
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_ease_on_all_items_of_a_huge_catalogue_is_refused_with_the_remedy():
    items = np.arange(500_000)
    with pytest.raises(InputError, match=r"GB of memory.*fewer neighbors"):
        fit("ease:neighbors=500000", Dataset.from_columns(items // 2, items))


@pytest.fixture
def one_gigabyte_free(monkeypatch):
    CACHE.clear()
    monkeypatch.setattr(memory, "free_memory", lambda: GIGABYTE - CACHE.size)


class Waiting(Progress):
    """Says when the work has begun to wait."""

    def __init__(self):
        super().__init__()
        self.waits = threading.Event()

    def should_stop(self):
        if "Waiting for memory" in self.stage:
            self.waits.set()
        return self.cancelled


def test_work_waits_for_reserved_memory_and_smaller_work_passes(one_gigabyte_free):
    progress = Waiting()

    def second():
        with watched(progress):
            require_memory(0.6 * GIGABYTE, "The second", "")

    with ThreadPoolExecutor(2) as pool:
        with reserved(0.6 * GIGABYTE, "The first", ""):
            waiting = pool.submit(second)
            assert progress.waits.wait(60)
            pool.submit(require_memory, 0.3 * GIGABYTE, "The third", "").result(60)
            assert not waiting.done()
        waiting.result(60)


def test_waiting_for_memory_can_be_cancelled(one_gigabyte_free):
    def second():
        with watched(Progress(cancelled=True)):
            require_memory(0.6 * GIGABYTE, "The second", "")

    with ThreadPoolExecutor(1) as pool, reserved(0.6 * GIGABYTE, "The first", ""):
        assert isinstance(pool.submit(second).exception(60), CancelledError)


def test_work_never_waits_for_its_own_reservation(one_gigabyte_free):
    with watched(Progress(cancelled=True)), reserved(0.6 * GIGABYTE, "The whole", ""):
        require_memory(0.6 * GIGABYTE, "A part", "")
        with pytest.raises(InputError, match="A larger part needs"):
            require_memory(2 * GIGABYTE, "A larger part", "")


def test_cached_results_give_way_only_where_that_helps(one_gigabyte_free):
    CACHE.get("large", lambda: np.empty(GIGABYTE // 5, np.uint8))
    with pytest.raises(InputError):
        require_memory(1.1 * GIGABYTE, "This", "")
    assert CACHE.size > GIGABYTE / 5
    require_memory(0.9 * GIGABYTE, "This", "")
    assert CACHE.size == 0


@pytest.mark.parametrize(("available", "kept"), [(5.0, 10), (1.75, 7), (0.0, 1)])
def test_cached_results_are_given_back_as_the_machine_runs_short(monkeypatch, available, kept):
    machine = SimpleNamespace(total=20 * GIGABYTE, available=available * GIGABYTE)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(memory, "container_memory", lambda: math.inf)
    monkeypatch.setattr(memory, "CACHE", Cache(8 * GIGABYTE))
    for key in range(10):
        memory.CACHE.get(key, lambda: SimpleNamespace(nbytes=99_000_000))
    memory.release_memory()
    assert sum(memory.CACHE.peek(key) is not None for key in range(10)) == kept


def test_one_user_with_very_many_items_takes_little_memory(monkeypatch):
    items = np.arange(6000)  # All their pairs would take 288 MB.
    data = Dataset.from_columns([*np.zeros_like(items), 1], [*items, 7])
    monkeypatch.setattr(memory, "free_memory", lambda: 50e6)
    assert len(listed(fit("item_knn", data), Queries.of_user(data, 1))) == 10


@pytest.mark.parametrize(
    ("groups", "files", "limits"),
    [
        ("0::/", {"memory.max": "2000", "cpu.max": "150000 100000"}, (2000, 1.5)),
        ("0::/", {"memory.max": "max", "cpu.max": "max 100000"}, (math.inf, math.inf)),
        (
            "0::/a/b",
            {"a/memory.max": "1000", "a/b/memory.max": "3000", "a/b/cpu.max": "200000 100000"},
            (1000, 2),
        ),
        (
            "4:memory:/a\n2:cpu,cpuacct:/outside",
            {
                "memory/a/memory.limit_in_bytes": "5000",
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            (5000, 0.5),
        ),
        (
            "1:cpu:/",
            {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"},
            (math.inf, math.inf),
        ),
    ],
)
def test_a_containers_limits_are_read_at_every_level(tmp_path, groups, files, limits):
    for name, text in (
        {f"sys/fs/cgroup/{name}": files[name] for name in files} | {"proc/self/cgroup": groups}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (container_memory(tmp_path), container_cores(tmp_path)) == limits
