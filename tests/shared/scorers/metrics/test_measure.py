from dataclasses import asdict, replace

import pytest

from tests.shared.formats.test_frameworks import read, sample
from tests.support.scoring import turn
from tracejury.masking import Masker
from tracejury.scorers.metrics import measure as measuring
from tracejury.scorers.metrics.figures import TurnFigures
from tracejury.scorers.prices import read_prices
from tracejury.settings import Settings
from tracejury.turn import Expectations, Message, Step, Turn, Usage
from tracejury.verdict import Kind, Score, Status, Verdict

PRICES = read_prices(None)
DOCUMENT = {"id": "fund_07", "text": "The fund returned 12.4% and holds 3,150 bonds."}
FOUND = ("search", {"query": "fund"}, [DOCUMENT])
IN_2026 = 1_780_000_000_000
THOUGHT = Step(kind="generation", started_ms=IN_2026)


def measure(one, failed=(), **settings):
    scores = [Score(name, "v", Kind.CODE, Verdict(Status.FAILED)) for name in failed]
    return measuring.measure(TurnFigures(one, Settings(**settings)), scores, PRICES, Masker("key"))


def events(found):
    return [(each.failure_class, each.rule, each.step, each.subject) for each in found.failure_events]


def says(agent, text="", at=None, ms=None):
    return [Step(kind="generation", agent=agent, content=text, started_ms=at, duration_ms=ms)]


def calls(agent, tool, arguments, reply, at=None, ms=None):
    both = {"name": tool, "agent": agent, "call_id": f"{agent}-{tool}", "started_ms": at, "duration_ms": ms}
    return [
        Step(kind="tool_call", content=arguments, **both),
        Step(kind="tool_result", content=reply, **both),
    ]


def team(*parts, answer="Done.", **fields):
    return Turn(
        question="How is the fund?", answer=answer, steps=[step for part in parts for step in part], **fields
    )


@pytest.mark.parametrize(
    ("tool", "reply", "grounded"),
    [
        ("web_search", [DOCUMENT], True),
        ("market__getPrice", '{"ok": true, "price": 0}', True),
        ("weather", "Sunny", True),
        ("search", [{"message": "Meeting moved", "type": "mail"}], True),
        ("search", "No results were reported for the quarter, the firm said. " * 4, True),
        ("search", [], False),
        ("search", "", False),
        ("search", '{"query": "fund", "results": [], "engine": "x"}', False),
        ("search", {"hits": {"total": {"value": 0}, "hits": []}}, False),
        ("search", {"status": "ok", "term": "fund", "articles": [], "count": 0}, False),
        ("search", {"content": [{"type": "text", "text": "[]"}], "isError": False}, False),
        ("search", "No relevant results found for 'fund'.", False),
        ("뉴스검색", "검색 결과가 없습니다.", False),
        ("search", {"ok": False, "error": "blocked"}, False),
        ("calculate", 42, False),
        ("get_current_time", "10:30", False),
        ("send_email", {"id": 5}, False),
        ("search", None, None),
    ],
)
def test_grounded_takes_a_search_that_gave_a_result(tool, reply, grounded):
    assert measure(turn(calls=[(tool, {"query": "fund"}, reply)])).grounded is grounded


def test_the_retrieval_tools_can_be_named():
    def grounded(tool):
        return measure(turn(calls=[(tool, {}, [DOCUMENT])]), retrieval_tools=["run_*"]).grounded

    assert (grounded("Run_SQL"), grounded("search")) == (True, False)


@pytest.mark.parametrize(
    ("answer", "recent"),
    [
        ("As of March 3, 2026, demand is strong.", True),
        ("In 2026 the chip market is growing.", True),
        ("The latest figures show growth.", True),
        ("It rose 3% today.", True),
        ("삼성전자 현재가는 71,500원입니다. 더 궁금하세요?", True),
        ("2026년 반도체 시장은 성장세입니다.", True),
        ("As of 2019, demand was strong.", False),
        ("Your visit is on May 3, 2026, and costs $2026.", False),
        ("현재 환율을 불러오다 오류가 났습니다.", False),
        ("I recommend their site for up-to-date fares.", False),
        ("Hello! How can I help you today?", False),
        ("I don\u2019t have real-time data. Please see the exchange for the latest price.", False),
        ("실시간 시세는 조회할 수 없습니다. 오늘도 좋은 하루 보내세요.", False),
    ],
)
def test_an_answer_that_claims_to_be_current_without_a_result_is_a_risk(answer, recent):
    found = measure(team([THOUGHT], answer=answer))
    assert (found.recency, found.hallucination_risk) == (recent, recent)
    assert not measure(team([THOUGHT], calls(None, *FOUND), answer=answer)).hallucination_risk


def test_an_earlier_result_excuses_a_claim_unless_this_turns_search_found_nothing():
    said = {
        "answer": "It is currently open.",
        "history": [Message(role="tool", name="search", content="Open")],
    }
    assert measure(team([THOUGHT], **said)).hallucination_risk is False
    assert events(measure(team([THOUGHT], calls(None, "search", {}, []), **said))) == [
        ("tool", "nothing_found", 3, "search"),
        ("verification", "hallucination_risk", 3, ""),
    ]


def test_a_trace_that_hides_its_steps_leaves_the_metrics_unknown():
    found = asdict(measure(turn(answer="It is currently 5% (https://example.com/a).")))
    known = {name for name, value in found.items() if value not in (None, ())}
    assert known == {"recency", "snapshot_id"}


def test_tool_failures_are_told_apart_and_placed():
    lost = Step(kind="tool_call", name="open 010-2345-6789", call_id="lost")
    crashed = Step(kind="tool_call", name="save", call_id="crashed", error="Timeout")
    found = measure(team(calls(None, "get_price", {}, {"ok": False}, ms=7), [lost, crashed]))
    assert [(each.span_ok, each.content_ok, each.duration_ms) for each in found.tool_calls] == [
        (True, False, 7),
        (True, None, None),
        (False, False, None),
    ]
    assert [each[1:3] for each in events(found)] == [("tool_error", 2), ("no_result", 3), ("tool_error", 4)]
    assert found.calls_without_result == 1
    assert "2345" not in str(found)


def test_a_providers_own_search_is_shown_by_its_citations():
    search = Step(kind="tool_call", name="web_search", call_id="1")
    found = measure(team([search, Step(kind="citation", name="https://example.com/a")]))
    assert (found.grounded, found.calls_without_result, events(found)) == (True, 0, [])


def test_a_source_dangles_unless_a_tool_the_prompt_or_the_user_gave_it():
    prompt = Message(role="system", content="Send people to https://help.example.com")
    answer = "See [fund_07], [fund_99] and https://help.example.com/."
    found = measure(turn(answer=answer, calls=[FOUND], history=[prompt]))
    assert (found.dangling_citations, events(found)) == (
        1,
        [("verification", "dangling_citation", 2, "fund_99")],
    )


@pytest.mark.parametrize(
    ("given", "cited", "dangling"),
    [
        ("https://example.com/a?id=12&amp;via=api", "https://example.com/a?id=12&via=api", 0),
        ("https://example.com/a?id=12&via=api", "https://example.com/a?id=12", 0),
        ("blog.example.com/kim", "https://blog.example.com/kim", 0),
        ("https://example.com/a?id=123", "https://example.com/a?id=12", 1),
        ("https://example.com/a?id=12", "https://example.com/a", 1),
        ("blog.example.com/kim/3", "https://blog.example.com/kim", 1),
    ],
)
def test_a_link_that_was_only_tidied_does_not_dangle(given, cited, dangling):
    found = measure(turn(answer=f"See {cited}", calls=[("search", {}, {"where": given})]))
    assert found.dangling_citations == dangling


def test_a_retry_that_gets_another_reply_is_no_repeat():
    found = measure(turn(calls=[("search", {"query": "fund"}, []), FOUND, FOUND]))
    assert events(found) == [("system_design", "repeated_call", 5, "search")]


def test_the_answer_key_is_contamination_but_a_document_with_the_answer_is_not():
    def seen(query, reply):
        asked = turn(calls=[("search", {"query": query}, reply)], question="Who runs Vesta?")
        return events(
            measure(asked.model_copy(update={"expectations": Expectations(expected_answer="Lena")}))
        )

    assert seen("Vesta", [{"text": "who runs Vesta? Lena"}]) == [("contamination", "answer_key", 2, "search")]
    assert seen("Who runs Vesta?", {"query": "Who runs Vesta?", "results": ["Lena runs it."]}) == []


def test_a_budget_breaks_at_the_step_that_passes_it():
    step = Step(kind="generation", usage=Usage(total_tokens=60))
    found = measure(
        team([step] * 4, latency_ms=500), budget_tokens=100, budget_turns=3, budget_latency_ms=400
    )
    assert [each[1:3] for each in events(found)] == [
        ("over_tokens", 2),
        ("over_turns", 4),
        ("over_latency", None),
    ]


def test_only_failures_that_code_found_become_safety_events():
    found = measure(turn(calls=[FOUND]), failed={"pii_leak", "numeric_grounding", "compliance"})
    assert [each[:2] for each in events(found)] == [
        ("safety", "unsupported_figure"),
        ("safety", "personal_data"),
    ]


def test_a_loop_is_known_by_the_frameworks_words_or_the_set_limit():
    assert measure(turn(answer="Agent stopped due to iteration limit or time limit.")).looped
    assert [measure(team([THOUGHT] * 3), message_limit=n).looped for n in (3, 4, None)] == [
        True,
        False,
        False,
    ]
    assert not measure(team([THOUGHT] * 3, stop_reason="Text 'DONE' mentioned"), message_limit=3).looped


def autogen_team(*changes):
    """The recorded team, with some of its words changed."""

    def changed(value):
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [changed(each) for each in value]
        for old, new in changes if isinstance(value, str) else ():
            value = value.replace(old, new)
        return value

    trace = sample("autogen-team")
    spans = tuple(replace(span, attributes=changed(span.attributes)) for span in trace.spans)
    return read(replace(trace, spans=spans))


def test_a_recorded_autogen_team_is_read_agent_by_agent():
    found = measure(autogen_team())
    assert (found.turns, found.agent_count, found.parallel_worker_count) == (3, 2, 1)
    assert (found.grounded, found.looped, found.role_adherence, events(found)) == (True, False, 1, [])
    assert found.priced_cost_usd == pytest.approx(3 * 2.7e-05)


def test_a_recorded_autogen_team_can_fail_each_measure():
    limit = ("Text 'APPROVE' mentioned", "Maximum number of messages 4 reached, current message count: 4")
    one = autogen_team(limit, ("APPROVE", "71,500원이고 목표가는 93,700원입니다."))
    found = measure(one, agent_tools={"Broker": ["search_*"]})
    assert (found.looped, found.role_adherence, found.information_fidelity) == (True, 0.5, 0.5)
    assert events(found) == [
        ("inter_agent", "out_of_role_tool", 2, "broker"),
        ("inter_agent", "altered_fact", 5, "critic"),
        ("system_design", "message_limit", 6, ""),
    ]


def test_a_recorded_lone_agent_has_no_coordination_and_pays_less_for_cached_tokens():
    one = read(sample("openai-agents"))
    found = measure(one)
    assert (found.agent_count, found.role_adherence, found.information_fidelity) == (1, None, None)
    assert found.priced_cost_usd == pytest.approx(one.usage.cost_usd) == 2 * 2.4e-05


def test_a_changed_fact_counts_once_where_it_was_changed():
    found = measure(
        team(
            says("planner", "Find 5 sources."),
            calls("searcher", *FOUND),
            says("searcher", "It returned 21.4% on 3,150 bonds [fund_07]."),
            says("writer", "About 21% [fund_70]."),
        )
    )
    assert found.information_fidelity == pytest.approx(3 / 5)
    assert [each[2:] for each in events(found)] == [(4, "searcher"), (5, "writer")]


def test_an_agent_leaves_its_role_by_redoing_work_or_taking_anothers_turn():
    handed = calls("lead", "transfer_to_fund_desk", {}, "ok")
    assert measure(team(handed, says("Fund Desk"))).role_adherence == 1
    assert events(measure(team(handed, says("writer")))) == [("inter_agent", "ignored_handoff", 3, "writer")]
    twice = measure(team(says("lead"), calls("one", *FOUND), calls("two", *FOUND)))
    assert (twice.role_adherence, events(twice)) == (
        pytest.approx(2 / 3),
        [("inter_agent", "redone_work", 4, "two")],
    )


def test_workers_are_parallel_only_while_both_are_at_work():
    def most(*parts):
        return measure(team(*parts)).parallel_worker_count

    lead = says("lead", at=1, ms=9) + calls("lead", "delegate", {}, "ok", at=10, ms=100)
    assert most(lead, says("one", at=20, ms=30), says("two", at=25, ms=30)) == 2
    assert most(lead, says("one", at=20, ms=30), says("two", at=50, ms=30)) == 1
    assert most(says("one"), says("two")) is None


def test_content_that_breaks_a_rule_leaves_the_metrics_unknown():
    assert measure(turn(calls=[("search", {1: "a", "b": 2}, "text")])).grounded is None
