import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from tests.support.browser import signed_in
from tests.support.record import DAY
from tests.support.runtime import rows
from tracejury.days import today
from tracejury.db.queries.verdicts import retract
from tracejury.db.tables.audits import audit_items
from tracejury.db.tables.reviews import human_verdicts
from tracejury.db.tables.scoring import turns, verdicts, work
from tracejury.erasure import marks
from tracejury.errors import BadInput
from tracejury.scorers.selection import select_scorers
from tracejury_cli.main import app
from tracejury_reporter.digest.markdown import to_markdown
from tracejury_reporter.digest.model import Digest
from tracejury_reporter.digest.outline import outline
from tracejury_reporter.digest.slack import to_slack
from tracejury_reporter.review.audit import drawing, ruling
from tracejury_reporter.review.audit.results import load_audit
from tracejury_reporter.review.audit.sample import sample_of
from tracejury_reporter.review.reviews import give_verdict

SCORER = "numeric_grounding"
BEFORE = DAY - timedelta(days=1)


def scored(record, passed=160, failed=40, **options):
    """Half of the flags are false. The question says what the truth is."""
    return [
        *record.answers(passed, "good", **options),
        *record.answers(failed, lambda n: ("good", "bad")[n % 2], numeric_grounding="failed", **options),
    ]


def drawn(record, size=20, since=None, until=None, scorer=SCORER):
    made = record.read(drawing.draw, record.scope(), scorer, since, until, size)
    return record.write(drawing.save, made, "kim")[0]


def rule(record, number, positions, said=None, reviewer="kim"):
    with record.db.write() as connection:
        items = ruling.blind_items(connection, number, reviewer)
        for position in positions:
            word = said or ("pass" if items[position - 1].turn.question == "good" else "fail")
            ruling.rule(connection, number, position, reviewer, word)
    return record.read(load_audit, number)


def change(record, statement):
    record.write(lambda connection: connection.execute(statement))


def test_a_sample_is_of_the_period_s_decided_production_verdicts_in_mixed_order(either):
    ours = scored(either)
    either.answers(5, numeric_grounding="not_applicable")
    either.answers(5, row={"traffic": "golden"})
    either.answers(5, day=BEFORE)
    number = drawn(either, 100, DAY, DAY)
    sample, audit = either.read(sample_of, number), either.read(load_audit, number)
    assert len({each.trace_id for each in sample} & set(ours)) == 100
    order = [each.scorer_passed for each in sample]
    assert order.count(False) == 25
    assert order not in (sorted(order), sorted(order, reverse=True))
    assert {each.trace_id for each in sample} - set(ours[:75]) - set(ours[160:185])
    assert (audit.rate, audit.version, audit.corrected_rate, audit.changed) == (0.8, "v1", None, False)
    assert either.write(ruling.take_next, number, "kim", 0) == 1
    assert rule(either, number, range(1, 11)).interval


def test_ruling_on_every_answer_gives_the_true_rate_exactly(record):
    scored(record, 16, 4)
    audit = rule(record, drawn(record, 100), range(1, 21))
    assert (audit.size, audit.rate, audit.corrected_rate) == (20, 0.8, pytest.approx(0.9))
    assert (audit.interval, audit.rulings_to_halve) == (pytest.approx((0.9, 0.9)), 0)
    assert (audit.strata["failed"].passed, audit.strata["failed"].chance) == (2, 1)


def test_rulings_count_only_up_to_the_first_answer_without_one(record):
    scored(record)
    number = drawn(record)
    picked = rule(record, number, range(2, 21))
    assert (picked.ruled, picked.counted, picked.interval, picked.strata) == (19, 0, None, None)
    assert rule(record, number, [1]).counted == 20


def test_reviews_that_people_chose_never_enter_and_rulings_go_nowhere_else(record):
    ids = scored(record, 8, 2)
    number = drawn(record)
    before = rule(record, number, range(1, 11))
    assert rows(record.db, human_verdicts) == rows(record.db, work) == []
    for each in ids:
        record.write(give_verdict, each, SCORER, "lee", False)
    assert record.read(load_audit, number) == before


def test_an_answer_counts_once_by_majority_and_skips_and_ties_may_go_either_way(record):
    scored(record, 10, 2)
    number = drawn(record)
    rule(record, number, range(1, 13), "pass")
    rule(record, number, [1], "skip")
    rule(record, number, [3], "skip", "lee")
    audit = rule(record, number, [2], "fail", "lee")
    assert (audit.ruled, audit.undecided, audit.interval) == (12, [1, 2], pytest.approx((10 / 12, 1)))
    assert (audit.strata["passed"].drawn, audit.strata["passed"].passed) == (10, None)
    assert f'href="/review/audit/{number}/2"' in signed_in(record.db).get("/review/audit").text
    assert [record.write(ruling.take_next, number, who, 0) for who in ("kim", "park")] == [None, 1]
    assert rule(record, number, [1, 2], "fail", "park").interval == pytest.approx((10 / 12, 10 / 12))


def test_reviewers_at_work_get_different_answers_and_an_abandoned_one_comes_back(record):
    scored(record)
    number = drawn(record, 2)
    asking = (("kim", 0), ("lee", 1), ("kim", 2), ("park", 3), ("park", 601.5), ("lee", 9_999))
    assert [record.write(ruling.take_next, number, *each) for each in asking] == [1, 2, 1, 1, 2, 1]


def test_enlarging_keeps_the_rulings_and_draws_from_the_verdicts_as_they_were(record):
    ids = scored(record, 40, 10)
    number = drawn(record)
    rule(record, number, range(1, 21))
    record.answers(30, "bad")
    change(record, verdicts.update().values(status="passed", version="v2"))
    for _ in range(2):
        record.write(drawing.enlarge, number, 500)
    assert sorted(each.trace_id for each in record.read(sample_of, number)) == sorted(ids)
    audit = rule(record, number, range(21, 51))
    assert (audit.rate, audit.corrected_rate, audit.version) == (0.8, pytest.approx(0.9), "v1")
    with pytest.raises(BadInput, match="cannot shrink"):
        record.write(drawing.enlarge, number, 20)


def test_the_same_verdicts_are_drawn_from_once_and_overlapping_audits_share_nothing(record):
    scored(record, 8, 2)
    scored(record, 8, 2, day=BEFORE)
    day = drawn(record, since=DAY)
    rule(record, day, range(1, 11))
    assert drawn(record, 50, DAY, DAY + timedelta(days=3)) == day
    both = record.read(load_audit, drawn(record))
    assert (both.since, both.until, both.ruled) == (BEFORE, DAY, 0)


def test_erased_text_is_undecided_and_expired_text_cannot_be_passed(record):
    scored(record, 10, 2)
    number = drawn(record)
    rule(record, number, range(3, 13), "pass")
    erased, expired, ruled_before = (each.trace_id for each in record.read(sample_of, number)[:3])
    change(record, turns.delete().where(turns.c.trace_id.in_([erased, expired, ruled_before])))
    record.write(marks.add, [marks.Mark(marks.Kind.TRACE, each, "") for each in (erased, ruled_before)])
    assert record.write(ruling.take_next, number, "kim", 0) == 2
    assert "Read it again" in signed_in(record.db).get(f"/review/audit/{number}/2").text
    with pytest.raises(BadInput, match="not stored"):
        rule(record, number, [2], "pass")
    audit = rule(record, number, [2], "skip")
    assert (audit.counted, audit.undecided) == (12, [1, 2])


def test_an_audit_is_of_one_version_and_by_default_of_days_that_have_ended(record):
    now = today(record.scope().settings.zone)
    for back, version in ((0, "v2"), (1, "v2"), (2, "v2"), (3, "v1")):
        scored(record, 4, 2, day=now - timedelta(days=back), version=version)
    audit = record.read(load_audit, drawn(record))
    assert ((now - audit.since).days, (now - audit.until).days, audit.version) == (2, 1, "v2")
    with pytest.raises(BadInput, match=f"begin on {audit.since}"):
        drawn(record, since=now - timedelta(days=5))
    record.answers(1, day=audit.until, version="v3")
    with pytest.raises(BadInput, match="Two versions"):
        drawn(record)


def test_a_draw_that_cannot_be_made_says_why(record):
    with pytest.raises(BadInput, match="No answer from"):
        drawn(record)
    scored(record, 4, 2, compliance=None)
    record.answers(2, compliance="failed")
    change(record, verdicts.update().values(judge_model=None))
    for options, cause in (
        ({"scorer": "grounding"}, f"one of compliance, {SCORER}"),
        ({"scorer": "compliance"}, "judge's verdicts are missing"),
        ({"since": DAY, "until": BEFORE}, "runs forwards"),
        ({"size": 0}, "from 1 to 2,000"),
    ):
        with pytest.raises(BadInput, match=cause):
            drawn(record, **options)


def test_reviewers_are_shown_rules_only_if_they_are_those_of_the_audited_version(record):
    version = select_scorers(record.scope().settings).version["compliance"]
    record.answers(2, compliance="passed", version=version)
    record.answers(2, compliance="passed", day=BEFORE)
    current, older = (
        record.read(ruling.blind_items, drawn(record, until=day, scorer="compliance"), "kim", 1)[0].rules
        for day in (DAY, BEFORE)
    )
    assert (len(current) > 1, older) == (True, [])


def test_every_format_of_a_digest_has_the_corrected_rate_beside_the_rate_that_it_corrects(record):
    scored(record, 16, 4)
    rule(record, drawn(record), range(1, 21))
    digest = record.digest()
    assert Digest.model_validate_json(digest.model_dump_json()).audits == digest.audits
    said = digest.as_json()["scorers"]
    assert (said[SCORER]["audit"]["corrected_rate"], said["relevance_to_query"]["audit"]) == (0.9, None)
    worded = outline(digest, "en")
    assert "corrected 90.0% (95% interval 90.0% to 90.0%)" in worded.rates[0].remarks
    for text in (to_markdown(worded), json.dumps(to_slack(worded, {}))):
        assert f"{SCORER}, {DAY}: 80.0% by the scorer, corrected 90.0%" in text
        assert "20 verdicts by version v1" in text
    assert "보정 90.0%" in to_markdown(outline(digest, "ko"))


def late_trace(record, ids):
    record.answer()


def new_version(record, ids):
    change(record, verdicts.update().values(version="v2"))


def forced(record, ids):
    change(record, verdicts.update().filter_by(trace_id=ids[0]).values(status="failed"))


def one_left_and_one_came(record, ids):
    record.write(retract, ids[0])
    record.answer()


@pytest.mark.parametrize("happens", [late_trace, new_version, forced, one_left_and_one_came])
def test_once_the_verdicts_change_an_audit_stands_apart_with_the_rate_that_it_corrected(record, happens):
    ids = scored(record, 16, 4)
    rule(record, number := drawn(record), range(1, 21))
    happens(record, ids)
    digest = record.digest()
    worded = outline(digest, "en")
    assert (digest.as_json()["scorers"][SCORER]["audit"], "corrected" in worded.rates[0].remarks) == (
        None,
        False,
    )
    assert "80.0% by the scorer, corrected 90.0%" in worded.sections[0].items[0].headline
    assert "changed since the draw" in to_markdown(worded)
    assert drawn(record) != number


def test_another_period_s_rate_gets_no_correction_even_if_its_counts_are_equal(record):
    for day in (BEFORE, DAY):
        scored(record, 16, 4, day=day)
    rule(record, drawn(record, until=BEFORE), range(1, 21))
    worded, client = outline(record.digest(), "en"), signed_in(record.db)
    assert "corrected" not in worded.rates[0].remarks
    assert str(BEFORE) in worded.sections[0].items[0].headline
    for query, mentions in (
        (f"until={BEFORE}", 2),  # on its card, and in the list
        (f"until={DAY}", 1),
        (f"until={DAY}&days=1", 0),
    ):
        assert client.get(f"/?{query}").text.count("corrected 90.0%") == mentions


def test_an_answer_looks_the_same_whatever_the_scorer_and_others_said_of_it(record):
    (trace_id,) = ids = record.answers(1)
    steps = [{"kind": "tool_result", "name": "price", "content": "x" * 9 + "… [cut]"}]
    change(record, turns.update().values(context={"steps": steps, "tags": {"agent.review": "run-1"}}))
    number, client = drawn(record), signed_in(record.db)

    def seen():
        return (
            client.get(f"/review/audit/{number}/1").text,
            audit("show", number),
            audit("show", number, "--json"),
        )

    before = seen()
    figures = {"figures": [{"text": "…", "supported": False}]}
    change(record, verdicts.update().values(status="failed", reason="wrong", details=figures))
    change(record, audit_items.update().values(scorer_passed=False))
    record.thumbs(ids, False, "틀렸어요")
    rule(record, number, [1], "fail", "lee")
    assert seen() == before
    assert all("price" in text for text in before)
    assert not [word for word in (trace_id, "run-1", "127.0.0.1:5000") if word in "".join(before)]


def audit(*arguments):
    return CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False).stdout


def test_commands_take_a_sample_to_a_corrected_rate(record):
    scored(record, 2, 2)
    assert "No audit yet" in audit()
    number = json.loads(audit("draw", SCORER, "--size", 3, "--json"))["number"]
    assert "0 of 4" in audit("enlarge", number, "--size", 9)
    item = json.loads(audit("next", number, "--json"))["next"]
    while item:
        word = "PASS" if item["question"] == "good" else "fail"
        item = json.loads(audit("rule", number, item["position"], word, "--json"))["next"]
    assert json.loads(audit("--json"))["audits"][0]["corrected_rate"] == 0.75
    assert "50.0% by the scorer, corrected 75.0%" in audit()
    for arguments, cause in (((number, 5), "from 1 to 4"), ((10**20, 1), "no audit")):
        with pytest.raises(BadInput, match=cause):
            audit("rule", *arguments, "pass")
