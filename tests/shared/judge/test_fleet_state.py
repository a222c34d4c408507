from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from tracejury.judge.fleet_state import FleetState
from tracejury.judge.limits import POLL, Call
from tracejury.settings import load_settings
from tracejury_reporter.translation import translated

NOW = datetime(2026, 10, 26, 3, tzinfo=UTC).timestamp()  # noon in Seoul
HOUR = 3600


def admit(state, name, calls, limits, now=NOW):
    return state.admit_in_turn(state.heartbeat(name, now), calls, limits, now)


def calls(prefix, count, usd=0.0, since=NOW):
    return [Call(f"{prefix}{n}", since + n / 1e6, usd) for n in range(count)]


def test_a_killed_replicas_slots_are_free_within_thirty_seconds():
    state, limits = FleetState(), load_settings(judge_max_in_flight=4)
    assert len(admit(state, "killed", calls("a", 9), limits)) == 4
    assert admit(state, "alive", calls("b", 9), limits, NOW + 10) == {}
    assert len(admit(state, "alive", calls("b", 9), limits, NOW + 29)) == 4


def test_a_busy_replica_does_not_keep_the_only_slot_to_itself():
    state, limits = FleetState(), load_settings(judge_max_in_flight=1)
    admit(state, "busy", calls("a", 1), limits)
    other = calls("b", 1, since=NOW + 0.1)
    assert admit(state, "other", other, limits, NOW + 0.1) == {}
    state.replicas["busy"].calls.clear()
    assert admit(state, "busy", calls("c", 1, since=NOW + 0.2), limits, NOW + 0.2) == {}
    assert admit(state, "other", other, limits, NOW + 0.3)


def test_a_replica_keeps_its_share_of_the_slots_and_gives_up_the_rest():
    state, limits = FleetState(), load_settings(judge_max_in_flight=8)
    admit(state, "first", calls("a", 8), limits)
    other = calls("b", 8, since=NOW + 0.1)
    assert admit(state, "other", other, limits, NOW + 0.1) == {}
    state.replicas["first"].calls.clear()
    assert len(admit(state, "first", calls("c", 8, since=NOW + 0.2), limits, NOW + 0.2)) == 4
    assert len(admit(state, "other", other, limits, NOW + 0.3)) == 4


def test_what_a_killed_replica_may_have_spent_counts_until_midnight():
    state, limits = FleetState(), load_settings(judge_daily_usd=1)
    admit(state, "killed", calls("a", 1, usd=0.7), limits)
    (call,) = waiting = calls("b", 1, usd=0.7)
    assert admit(state, "alive", waiting, limits) == {}
    assert admit(state, "alive", waiting, limits, NOW + 30)[call].retry_at == NOW + 12 * HOUR
    assert admit(state, "alive", waiting, limits, NOW + 12 * HOUR) == {call: NOW + 12 * HOUR}


def test_where_limits_differ_the_lowest_holds_until_its_replica_falls_silent():
    state, loose = FleetState(), load_settings()
    admit(state, "strict", calls("a", 1), load_settings(judge_max_in_flight=3))
    assert len(admit(state, "loose", calls("b", 9), loose)) == 2
    assert len(admit(state, "loose", calls("c", 9), loose, NOW + 21)) == 9


def test_each_budget_counts_all_spend_since_its_own_midnight():
    state, (call,) = FleetState(), calls("a", 1, usd=0.5)
    state.charge(0.9, NOW)
    later = NOW + 13 * HOUR  # the next day in Seoul, and the same day in London
    london, seoul = (
        load_settings(judge_daily_usd=1, timezone=zone) for zone in ("Europe/London", "Asia/Seoul")
    )
    assert admit(state, "seoul", [call], seoul, later) == {call: later}
    state.replicas["seoul"].calls.clear()
    assert admit(state, "london", [call], london, later)[call].status == "budget_spent"


def test_spend_that_no_zones_day_can_hold_is_forgotten():
    state = FleetState()
    for hours in range(100):
        state.charge(1, NOW + hours * HOUR)
    assert sum(state.spent.values()) == 26


@settings(max_examples=20)
@given(st.integers(1, 90), st.integers(1, 3))
def test_no_minute_holds_more_starts_than_the_limit_and_few_are_lost(rpm, replicas):
    state, starts, now = FleetState(), [], NOW
    limits = load_settings(judge_rpm=rpm)
    waiting = {name: [] for name in map(str, range(replicas))}
    while now < NOW + 63:
        for name, mine in waiting.items():
            mine += [] if mine else calls(f"{name}{now}", 1, since=now)
            for call, start in admit(state, name, mine, limits, now).items():
                mine.remove(call)
                starts.append(start)
            state.replicas[name].calls.clear()
        now = max(now + POLL, state.next_start - POLL / 2)
    starts.sort()
    assert all(later - earlier > 60 for earlier, later in zip(starts, starts[rpm:], strict=False))
    assert len(starts) >= 0.9 * rpm


def test_a_request_that_does_not_fit_the_budget_is_told_what_is_left():
    state, (call,) = FleetState(), calls("a", 1, usd=0.5)
    state.charge(0.6, NOW)
    refusal = str(admit(state, "one", [call], load_settings(judge_daily_usd=1))[call])
    assert "budget of $1 has $0.4000 left, which is less than the next request may cost" in refusal
    assert "예산 $1 중 남은 금액($0.4000)" in translated(refusal, "ko")
