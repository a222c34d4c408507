"""Back, reload and a double click on every form, in one Chromium."""

import re

import pytest

from tests.support.browser import TOKEN, chromium, pages, served, sign_in
from tests.support.runtime import rows
from tracejury.db.queries.golden import draft_cases, history
from tracejury.db.tables.calibration import judge_examples
from tracejury.db.tables.reviews import human_verdicts, reviews, sign_ins

JUDGE = "relevance_to_query"
REPLAY = {"beside": [], "version_before": "a", "version_after": "b", "trials": [], "left_out": 0}


@pytest.fixture(scope="module")
def browser():
    with chromium() as open_tab:
        yield open_tab


@pytest.fixture
def visit(browser, record):
    """Opens a page as a reviewer with cookies of their own."""
    tabs = []

    def open_as(name, path, **options):
        tabs.append(tab := browser(**options))
        tab.on("dialog", lambda warning: warning.accept())
        return sign_in(tab, address, path, name)

    with served(pages(record.db)) as address:
        yield open_as
        for each in tabs:
            each.context.close()


def button(tab, name):
    return tab.get_by_role("button", name=re.compile(f"^{name}")).first


def press(tab, name):
    with tab.expect_navigation():
        button(tab, name).click()


def key(tab, name):
    with tab.expect_navigation():
        tab.keyboard.press(name)


def twice_and_reload(tab, name):
    """Both clicks reach the server, and the second one's answer is shown. A reload posts nothing."""

    def repeat(route):
        if route.request.method == "POST":
            assert route.fetch(max_redirects=0).status == 303
        route.continue_()

    tab.route("**/*", repeat)
    press(tab, name)
    tab.unroute("**/*")
    shown = tab.inner_text("main")
    assert not tab.get_by_role("alert").count(), shown
    assert tab.reload().request.method == "GET"
    assert tab.inner_text("main") == shown
    return shown


def field(tab, name):
    return tab.locator(f'[name="{name}"]')


def set_examples(record, **values):
    standing = judge_examples.update().where(judge_examples.c.state == "replaying")
    record.write(lambda connection: connection.execute(standing.values(values)))


@pytest.mark.parametrize("scripts", [True, False])
def test_going_back_never_overwrites_another_reviewers_correction(visit, record, scripts):
    path = f"/review/{record.disliked()}"
    one = visit("A", path, java_script_enabled=scripts)
    field(one, "expected_answer").fill("58,000원")
    press(one, "Accept")
    two = visit("B", path)
    field(two, "expected_answer").fill("58,200원")
    press(two, "Update")
    one.go_back()
    assert field(one, "expected_answer").input_value() == "58,200원"
    field(one, "guidelines").fill("날짜를 밝힌다")
    press(one, "Update")
    (case,) = record.read(draft_cases, "reviewed")
    assert (case.expectations.expected_answer, case.expectations.guidelines) == (
        "58,200원",
        ("날짜를 밝힌다",),
    )


def test_each_button_of_an_item_and_the_draft_may_be_sent_twice_and_reloaded(visit, record):
    other, trace_id = record.disliked("다음 질문"), record.disliked(numeric_grounding="not_applicable")
    tab = visit("A", f"/review/{trace_id}")
    field(tab, "expected_answer").fill("71,500원")
    field(tab, "owner").fill("quant")
    assert "Category and owner are saved" in twice_and_reload(tab, "Save")
    twice_and_reload(tab, "Disagree")
    field(tab, f"note:{JUDGE}").fill("엉뚱한 답")
    assert "Proposed as an example" in twice_and_reload(tab, "Propose")
    assert [each.note for each in rows(record.db, judge_examples)] == ["엉뚱한 답"]
    assert "It was turned down" in twice_and_reload(tab, "Turn down")
    assert tab.url.split("?")[0].endswith(other)
    assert "back in the queue" in twice_and_reload(tab, "Undo")
    assert "It was turned down" not in tab.go_back().text()
    tab.go_forward()
    assert "In the draft of reviewed" in twice_and_reload(tab, "Accept")  # with what was typed first of all
    tab.get_by_role("link", name="See the draft").click()
    assert "Published reviewed version 1" in twice_and_reload(tab, "Publish")
    assert "The draft is empty" in tab.go_back().text()
    assert len(record.read(history, "reviewed")) == 1
    assert [(each.trace_id, each.owner, each.revision) for each in rows(record.db, reviews)] == [
        (trace_id, "quant", 4)
    ]

    tab.goto(tab.url.replace("draft", trace_id))
    field(tab, "guidelines").fill("a change of mind")
    press(tab, "Update")
    tab.get_by_role("link", name="See the draft").click()
    assert "Published in reviewed" in twice_and_reload(tab, "Take the change back")
    assert not record.read(draft_cases, "reviewed")


def test_a_double_click_does_not_press_the_next_pages_button(visit, record):
    record.disliked("다음 질문")
    tab = visit("A", f"/review/{record.disliked()}")
    press(tab, "Turn down")
    button(tab, "Turn down").hover()
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    key(tab, "z")
    key(tab, "x")
    tab.go_back()
    key(tab, "r")
    assert [each.status for each in rows(record.db, reviews)] == ["open"]


def test_typed_text_outlasts_other_buttons_a_lost_connection_and_the_end_of_a_sign_in(visit, record):
    tab = visit("A", f"/review/{record.disliked(numeric_grounding='failed')}")
    key(tab, "d")
    tab.keyboard.press("n")
    tab.keyboard.type("근거가 있음")
    field(tab, "guidelines").fill("first")
    tab.keyboard.press("Escape")
    tab.keyboard.press("v")
    key(tab, "a")
    said = {(each.scorer, each.passed, each.note) for each in rows(record.db, human_verdicts)}
    assert said == {("numeric_grounding", True, "근거가 있음"), (JUDGE, True, None)}

    field(tab, "expected_answer").fill("second")
    tab.route("**/*", lambda route: route.fulfill(status=502, body="A proxy's page"))
    press(tab, "Accept")
    tab.unroute("**/*")
    tab.go_back()
    field(tab, f"note:{JUDGE}").fill("third")
    record.write(lambda connection: connection.execute(sign_ins.update().values(ends_at=0)))
    press(tab, "Accept")
    tab.evaluate("sessionStorage.clear()")  # from here on the server must keep it
    for token in ("mistyped", TOKEN):
        field(tab, "name").fill("A")
        field(tab, "token").fill(token)
        press(tab, "Sign in")
    assert tab.reload().request.method == "GET"
    assert "nothing was saved" in tab.get_by_role("alert").inner_text()
    press(tab, "Accept")
    (case,) = record.read(draft_cases, "reviewed")
    assert (case.expectations.guidelines, case.expectations.expected_answer) == (("first",), "second")
    assert {each.note for each in rows(record.db, human_verdicts)} == {"근거가 있음", "third"}


def test_calibration_refreshes_itself_and_its_buttons_act_only_on_what_they_showed(visit, record):
    tab = visit("A", f"/review/{record.disliked(numeric_grounding='not_applicable')}")
    press(tab, "Disagree")
    press(tab, "Propose")
    tab.get_by_role("link", name="See the replay").click()
    tab.get_by_text("Replaying", exact=True).wait_for()
    set_examples(record, state="replayed", replay=REPLAY)
    tab.get_by_text("Ready to decide").wait_for()
    twice_and_reload(tab, "Replay again")
    set_examples(record, state="replayed", replay=REPLAY)
    late = visit("B", "/review/calibration")
    tab.reload()
    assert "Adopted · A" in twice_and_reload(tab, "Adopt")
    press(late, "Discard")
    assert "A has adopted this example" in late.get_by_role("alert").inner_text()
    assert re.search(r"A adopted it at .* B withdrew the example", twice_and_reload(late, "Withdraw"), re.S)
    assert late.go_back().request.method == "GET"
    assert [each.state for each in rows(record.db, judge_examples)] == ["discarded"] * 2


def test_after_signing_out_going_back_shows_nobodys_text(visit, record):
    tab = visit("A", f"/review/{record.disliked('비밀 질문')}", locale="ko-KR")
    tab.locator("#settings summary").click()
    twice_and_reload(tab, "로그아웃")
    tab.go_back()
    assert "비밀 질문" not in tab.content()
    assert "/sign-in" in tab.url
