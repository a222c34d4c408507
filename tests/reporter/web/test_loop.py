"""The whole loop, in real Chromium."""

import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx

from tests.support.agent import chat
from tests.support.browser import pages, served, sign_in
from tests.support.runtime import eventually, rows, runtime_for
from tests.support.traces import log_turn
from tracejury.days import day_of
from tracejury.db.queries.golden import load_version
from tracejury.db.tables.attempts import attempts
from tracejury.db.tables.feedback import thumbs
from tracejury.db.tables.reviews import reviews
from tracejury.db.tables.scoring import work
from tracejury.settings import load_settings
from tracejury_cli.local.private_nats import nats_url
from tracejury_cli.output import note, progress_bar
from tracejury_cli.scoring_days import score_days
from tracejury_cli.waiting import work_off
from tracejury_feedback.app import feedback_service
from tracejury_fetcher.app import DayOrder
from tracejury_runner.agents import open_agent
from tracejury_runner.app import run_golden
from tracejury_runner.plan import Plan

ANSWER = "010-1234-5678 고객님, 종가는 71,500원이고 목표가는 99,000원입니다."


def until(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def with_services(db, store, main):
    """On the NATS that the reporter uses too. In a thread, since Playwright has this one's loop."""

    async def connected(url):
        async with runtime_for(db, SimpleNamespace(url=url), store, agent_trace_wait=0) as runtime:
            return await main(runtime)

    with nats_url(load_settings()) as url, ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, connected(url)).result()


def test_a_dislike_becomes_a_case_of_the_next_golden_run(
    new_tab, sqlite, store, experiment, agent, spawn, monkeypatch
):
    monkeypatch.setenv("TRACEJURY_EXPERIMENT", experiment.name)
    monkeypatch.setenv("TRACEJURY_FEEDBACK_TOKEN", "from-the-app")
    monkeypatch.setenv("TRACEJURY_AGENT_URL", agent.url)
    reporter = spawn("serve", "reporter", "--port", 0)
    trace_id = log_turn(store, experiment, question="제 번호는 010-1234-5678. 종가는?", answer=ANSWER)
    thumb = {"trace_id": trace_id, "liked": False, "user": "u-1", "reason": "목표가 숫자가 틀려요"}

    async def dislike_and_score(runtime):
        feedback, bearer = feedback_service(runtime), {"Authorization": "Bearer from-the-app"}
        app = httpx.AsyncClient(transport=httpx.ASGITransport(feedback.api), base_url="http://127.0.0.1")
        async with feedback.running(), app:
            assert (await app.post("/v1/feedback", json=thumb, headers=bearer)).status_code == 202
            await score_days(
                runtime, DayOrder(day_of(store.info(trace_id).started_ms, runtime.settings.zone))
            )
            await eventually(
                lambda: rows(sqlite, thumbs) and not rows(sqlite, work, work.c.topic == "feedback")
            )

    async def golden_run(runtime):
        version = await sqlite.reading(load_version)
        return await run_golden(
            runtime, Plan(version), open_agent(runtime.settings), work_off, note, progress_bar
        )

    with_services(sqlite, store, dislike_and_score)
    link = until(lambda: re.search(r"^Review and trends: (\S+)\n", reporter.log.read_text(), re.M))[1]
    tab = new_tab()
    tab.goto(f"{link}&next=/review")
    assert "token" not in tab.url
    assert thumb["reason"] in tab.content()
    tab.keyboard.press("j")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert tab.locator("mark.good").all_inner_texts() == ["71,500원"]
    assert tab.locator("mark.bad").all_inner_texts() == ["99,000원"]
    assert "1234-5678" not in tab.content()
    tab.keyboard.press("e")
    tab.keyboard.type("71,500원")
    with tab.expect_navigation():
        tab.locator("#verdict-numeric_grounding").get_by_role("button", name="Agree", exact=True).click()
    with tab.expect_navigation():
        tab.keyboard.press("Control+Enter")
    assert "replace it with an invented value" in tab.get_by_role("alert").inner_text()
    tab.locator("[name=question]").fill("제 번호는 010-0000-0000. 종가는?")
    tab.get_by_role("button", name="Accept").click()
    tab.get_by_role("link", name="See the draft").click()
    tab.get_by_role("button", name="Publish as version 1").click()
    assert "The next golden run uses it" in tab.get_by_role("status").inner_text()

    agent.script = lambda request: chat("71,500원")
    with_services(sqlite, store, golden_run)
    assert [each.success for each in rows(sqlite, attempts)] == [True]
    until(lambda: not rows(sqlite, work, work.c.topic == "reviews"))
    assert {each.question for each in agent.requests} == {"제 번호는 010-0000-0000. 종가는?"}
    human = {
        (each.name, each.value) for each in store.info(trace_id).assessments if each.source_type == "HUMAN"
    }
    assert human == {("user_feedback", False), ("numeric_grounding", False)}
    assert reporter.log.read_text().count(re.search(r"token=([^&]+)", link)[1]) == 1


def test_a_phone_without_javascript_follows_a_link_from_another_site(new_tab, record):
    trace_id = record.disliked("끊기지않는아주긴질문" * 20, "https://example.com/" + "a" * 200)
    tab = new_tab(viewport={"width": 360, "height": 700}, java_script_enabled=False, locale="ko-KR")
    with served(pages(record.db)) as address:
        sign_in(tab, address, "/review", "검토자")
        tab.goto(f"data:text/html,<a href='{address}/review/{trace_id}'>Slack</a>")
        tab.get_by_role("link").click()
        tab.get_by_role("button", name="제외").wait_for()
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.locator("[name=owner]").press("Enter")  # decides nothing
        tab.get_by_role("button", name="제외").click()
        tab.get_by_text("검토할 항목이 없습니다").wait_for()
    assert [(each.status, each.reviewer, each.revision) for each in rows(record.db, reviews)] == [
        ("turned_down", "검토자", 1)
    ]
