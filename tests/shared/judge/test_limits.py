from datetime import date, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from tracejury.judge.limits import POLL, Ask, Limits, LimitState

DAY = date(2026, 10, 26)
NOW = 1_000_000.0


def admit(gate, name, asks, limits, now=NOW, day=DAY):
    return gate.admit(gate.attend(name, now, day), asks, limits, now)


def asks(prefix, count, usd=0.0, since=NOW):
    return [Ask(f"{prefix}{n}", since + n / 1e6, usd) for n in range(count)]


def test_a_killed_replicas_slots_are_free_within_thirty_seconds():
    gate, limits = LimitState(), Limits(in_flight=4)
    assert len(admit(gate, "killed", asks("a", 9), limits)) == 4
    assert admit(gate, "alive", asks("b", 9), limits, NOW + 10) == {}
    assert len(admit(gate, "alive", asks("b", 9), limits, NOW + 29)) == 4


def test_a_busy_replica_does_not_keep_the_only_slot_to_itself():
    gate, limits = LimitState(), Limits(in_flight=1)
    admit(gate, "busy", asks("a", 1), limits)
    other = asks("b", 1, since=NOW + 0.1)
    assert admit(gate, "other", other, limits, NOW + 0.1) == {}
    gate.replicas["busy"].calls.clear()
    assert admit(gate, "busy", asks("c", 1, since=NOW + 0.2), limits, NOW + 0.2) == {}
    assert admit(gate, "other", other, limits, NOW + 0.3)


def test_a_replica_keeps_its_share_of_the_slots_and_gives_up_the_rest():
    gate, limits = LimitState(), Limits(in_flight=8)
    admit(gate, "first", asks("a", 8), limits)
    other = asks("b", 8, since=NOW + 0.1)
    assert admit(gate, "other", other, limits, NOW + 0.1) == {}
    gate.replicas["first"].calls.clear()
    assert len(admit(gate, "first", asks("c", 8, since=NOW + 0.2), limits, NOW + 0.2)) == 4
    assert len(admit(gate, "other", other, limits, NOW + 0.3)) == 4


def test_what_a_killed_replica_may_have_spent_counts_until_midnight():
    gate, limits = LimitState(), Limits(daily_usd=1)
    admit(gate, "killed", asks("a", 1, usd=0.7), limits)
    (ask,) = waiting = asks("b", 1, usd=0.7)
    assert admit(gate, "alive", waiting, limits) == {}
    assert admit(gate, "alive", waiting, limits, NOW + 30) == {ask: "budget_spent"}
    assert admit(gate, "alive", waiting, limits, NOW + 31, DAY + timedelta(days=1)) == {ask: NOW + 31}


@settings(max_examples=20)
@given(st.integers(1, 90), st.integers(1, 3))
def test_no_minute_holds_more_starts_than_the_limit_and_few_are_lost(rpm, replicas):
    gate, starts, now = LimitState(), [], NOW
    waiting = {name: [] for name in map(str, range(replicas))}
    while now < NOW + 63:
        for name, mine in waiting.items():
            mine += [] if mine else asks(f"{name}{now}", 1, since=now)
            for ask, start in admit(gate, name, mine, Limits(rpm=rpm), now).items():
                mine.remove(ask)
                starts.append(start)
            gate.replicas[name].calls.clear()
        now = max(now + POLL, gate.next_start - POLL / 2)
    starts.sort()
    assert all(later - earlier > 60 for earlier, later in zip(starts, starts[rpm:], strict=False))
    assert len(starts) >= 0.9 * rpm
