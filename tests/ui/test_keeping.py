"""How long, and up to what size, the things of a tab wait for it."""

from types import SimpleNamespace

import pytest

from cfcore.ui import keeping

MINUTE, MEGABYTE = 60, 10**6


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(keeping, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setenv("CFCORE_MEMORY_GB", "0.02")  # Which leaves 3 MB for the tabs that are away.
    return clock


def test_things_outlast_half_an_hour_away_but_not_a_day(clock):
    tabs = keeping.Tabs()
    for token in "open", "away":
        tabs.arrive(token)
        tabs.things_of(token)[dict] = {"Up": 5.0}
    tabs.leave("away")
    for clock.now, kept in (31 * MINUTE, {dict: {"Up": 5.0}}), (24 * 60 * MINUTE, {}):
        tabs.tidy()
        assert tabs.things_of("away") == kept
        assert tabs.things_of("open") == {dict: {"Up": 5.0}}


def test_the_largest_things_go_first_but_never_during_a_reload(clock):
    tabs = keeping.Tabs()
    for token, size in ("a", 1), ("b", 5), ("c", 1):
        tabs.arrive(token)
        tabs.things_of(token).update({bytes: bytes(size * MEGABYTE), dict: {"Up": 5.0}})
        tabs.leave(token)
    for clock.now, of_b in (5, [bytes, dict]), (5 * MINUTE, [dict]):
        tabs.tidy()
        assert [list(tabs.things_of(token)) for token in "abc"] == [[bytes, dict], of_b, [bytes, dict]]
