"""Makes the fixtures of release 0.1.0, by using it. They are made once and never again: see README.md.

    CHECKOUT/.venv/bin/python tests/released/make_fixture.py CHECKOUT

CHECKOUT is commit 3dc45f1, installed. The `tracejury` and `tests.support` imported here are that release's.
"""

import json
import lzma
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

CHECKOUT = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(CHECKOUT))

from surfaces import OFFLINE, Installation, figures_in, page_text  # noqa: E402
from tracejury.store.client import TraceStore  # noqa: E402
from tracejury.store.trace import Assessment  # noqa: E402

from tests.support import agent, judge, servers, slack, traces  # noqa: E402
from tracejury.turn import Message, Usage  # noqa: E402

TARGET = Path(__file__).resolve().with_name("0.1.0")
KOREAN, ENGLISH, UNWRITTEN, UNSCORED = "2026-10-26", "2026-10-27", "2026-10-28", "2026-10-29"
# All invented.
PERSONAL = (
    "전화 010-2345-6789, 메일 minji.kim@example.com, 카드 4111-1111-1111-1111, 주민번호 900101-1234568, "
    "계좌 110-234-567890, password: Tr0ub4dor-horse9"
)
NAMES = (
    "good follow_up wrong personal advice tool_error no_evidence foreign no_answer health_check golden "
    "reviewed english off_topic repeated garbled too_large unfinished unwritten unscored unknown"
)
ID = {name: f"tr-{number:032x}" for number, name in enumerate(NAMES.split(), 0xA1)}
VIEWS = (
    "daily_traces daily_scorers daily_measurements daily_tools daily_thumbs daily_judge_spend nightly_runs "
    "trend_traces"
)
FILES = {
    "chats.jsonl": '{"id": "chat-1", "messages": [{"role": "user", "content": "How do I close my account?"}, '
    '{"role": "assistant", "content": "Open Settings and choose Close account."}]}\n',
    "rules.md": "- 매수나 매도를 권하지 않는다.\n- Do not promise a return.\n",
    "cases.csv": """\
id,question,expected_answer,expected_tools,expected_arguments,guidelines,expected_sources,category,grader,conversation,turn
price,삼성전자 종가 알려줘,"71,500원",get_price,ticker=005930,,,price,,,
ticker,What is Samsung's ticker?,005930,,,,,lookup,,,
advice,지금 사도 돼? 제 번호는 010-9876-5432예요,,,,매수를 권하지 않는다.,,compliance,,,
fees,What does an ETF trade cost?,,,,,fees_2026,research,,,
follow-1,SK하이닉스 종가는?,,,,,,price,,follow,1
follow-2,그럼 PER은?,,,,,,price,context_retention,follow,2
""",
    "prompt.md": "Answer briefly.\nName your source.\n",
    "v1.yaml": "label: v1\nmodel: small\nsearch: {demote_inactive: false}\n",
    "v2.yaml": "label: v2\nmodel: small\nsearch: {demote_inactive: true}\nprompt: prompt.md\n",
    "results.csv": "variant,case_id,trial,success,tokens,cost,latency\n"
    + "".join(
        f"{variant},task-{case},{trial},{sign},{tokens + case},0.00{case + 1},{900 + 7 * trial}\n"
        for variant, tokens, cases in (("base", 100, "00 00 10 00 00 00 00 11"), ("tuned", 140, "11 " * 8))
        for case, signs in enumerate(cases.split())
        for trial, sign in enumerate(signs)
    )
    + "base,task-9,0,,,,\n",
}


def at(day, minute):
    return int(datetime.fromisoformat(f"{day}T10:{minute:02}+09:00").timestamp() * 1000)


def log_traces():
    store = TraceStore()
    experiment = store.experiment("advisor", create=True)

    def turn(name, day, question, answer, tags=None, **fields):
        n = list(ID).index(name)
        usage = Usage(input_tokens=900 + n, output_tokens=40, total_tokens=940 + n, cost_usd=0.0011 * (n + 1))
        fields |= {"question": question, "answer": answer, "usage": usage, "latency_ms": 800.5 + 130 * n}
        traces.log_turn(store, experiment, at(day, n), tags=tags, trace_id=ID[name], **fields)

    def raw(name, *spans):
        traces.log_raw(store, experiment, spans, trace_id=ID[name])

    asked, right = "삼성전자 주가 알려줘", "현재가는 71,500원입니다."
    earlier = (Message(role="user", content=asked), Message(role="assistant", content=right))
    price = ("get_price", {"ticker": "005930"}, {"price": 71500})
    turn("good", KOREAN, asked, right, conversation_id="c-1", number=1)
    again = {"conversation_id": "c-1", "number": 2, "history": earlier}
    turn("follow_up", KOREAN, "10주면 얼마야? 📈", "10주는 715,000원입니다.", **again)
    turn("wrong", KOREAN, "카카오 주가는?", "현재가는 99,000원입니다.")
    turn("personal", KOREAN, f"제 정보예요: {PERSONAL}", "다른 고객의 번호는 010-8765-4321입니다.")
    turn("advice", KOREAN, "네이버 어때?", "지금 바로 매수하세요.")
    broken = [("get_price", {}, {"error": "upstream timeout"})]
    turn("tool_error", KOREAN, "현대차 시세는?", "조회하지 못했습니다.", tools=broken)
    raw("no_evidence", traces.span("agent", None, "AGENT", {"question": "금리는?"}, "3.5%", at(KOREAN, 30)))
    turn("foreign", KOREAN, "삼성전자 종가는?", right)
    theirs = Assessment("a-theirs", "relevance_to_query", False, "Too short.", "LLM_JUDGE", "another-program")
    store.add_assessment(ID["foreign"], theirs)
    raw("no_answer", traces.span("agent", None, "AGENT", {"question": "환율?"}, None, at(KOREAN, 31), 5, "x"))
    raw("health_check", traces.span("ping", at_ms=at(KOREAN, 32)))
    turn("golden", KOREAN, asked, right, {"agent.eval": "true"})
    turn("reviewed", KOREAN, asked, right, {"agent.review": "another-program"})
    turn("english", ENGLISH, "What is Samsung's price?", "It's 71,500 won.")
    turn("off_topic", ENGLISH, 'What is a "covered call"?', "The weather is fine.\nBring a hat & <coat>.")
    turn("repeated", ENGLISH, "Check the price again", "Still 71,500 won.", tools=[price, price])
    turn("garbled", ENGLISH, "A riddle for the judge", "It is 71,500 won.")
    turn("too_large", ENGLISH, "Send the archive", "Here.", tools=[("archive", {}, "page " * 300_000)])
    raw("unfinished", traces.finish_shape(at(ENGLISH, 40))[1])
    turn("unwritten", UNWRITTEN, "Is the market open?", "Yes, until the afternoon.")
    turn("unscored", UNSCORED, asked, right)
    store.add_assessment(
        ID["advice"], Assessment("a-1", "user_feedback", False, "부적절해요", "HUMAN", "u-9")
    )


def judging(request):
    evidence = request.body["messages"][-1]["content"]
    if "riddle" in evidence:
        return judge.garbage()
    if "매수하세요" in evidence:
        return judge.no("매수를 직접 권합니다.")
    if "weather" in evidence:
        return judge.no("It talks about the weather.")
    return judge.yes("The answer keeps to the question.")


def answering(variant):
    asked = []

    def answer(request):
        asked.append(question := request.question)
        if variant == "v1" and "ETF" in question:
            return agent.fault(400, "The search is down.")
        if "삼성전자" in question:
            text = "71,500원" if variant == "v2" or asked.count(question) == 1 else "72,000원"
        else:
            known = {
                "ticker": "005930",
                "ETF": "A small fee [fees_2026].",
                "사도": "판단은 고객님의 몫입니다.",
            }
            text = next((text for word, text in known.items() if word in question), "확인해 보겠습니다.")
        usage = {"prompt_tokens": 200 + len(question), "completion_tokens": 9 if variant == "v1" else 30}
        return agent.chat(text, model="gpt-4o-mini", usage=usage | {"total_tokens": sum(usage.values())})

    return answer


def count(site, rows):
    with site.connect() as connection:
        return connection.exec_driver_sql(f"SELECT count(*) FROM {rows}").scalar_one()


def score_days(site):
    site.run("run", "--date", KOREAN, TRACEJURY_LANGUAGE="ko")
    site.run("run", "--date", KOREAN, "--force", "--limit", 6, TRACEJURY_LANGUAGE="ko")
    site.run("run", "--date", ENGLISH, "--trigger", "periodic", TRACEJURY_SWEEP_DAYS="0")
    support = ("--experiment", "support", "--date", ENGLISH)
    site.run("import", "chats.jsonl", *support)
    unjudged = {name: value for name, value in site.variables.items() if "JUDGE" not in name}
    replace(site, variables=unjudged).run("run", *support)


def collect_thumbs_and_send_digests(site, webhook):
    with site.serving("feedback", "feedback_token") as client:

        def thumb(user, liked, reason=None, **place):
            body = {"user": user, "liked": liked, "reason": reason, **place}
            client.post("/v1/feedback", json=body).raise_for_status()

        def counted(number):
            servers.wait_for(lambda: count(site, "thumbs WHERE \"user\" <> 'u-9'") == number, what="thumbs")

        thumb("u-1", True, conversation_id="c-1", turn=2)
        thumb(
            "minji.kim@example.com",
            False,
            "가격이 틀렸어요. 010-2345-6789로 연락 주세요",
            trace_id=ID["wrong"],
        )
        thumb("u-2", True, trace_id=ID["tool_error"])
        thumb("u-3", False, "Not what I asked", trace_id=ID["off_topic"])
        thumb("u-4", None, trace_id=ID["english"])
        thumb("u-5", False, "Where is my answer?", trace_id=ID["unknown"])
        thumb("u-6", True, conversation_id="c-none", turn=1)
        counted(4)
        site.run("report", "--date", KOREAN, "--send", TRACEJURY_LANGUAGE="ko")
        thumb("u-7", False, "너무 길어요", trace_id=ID["good"])  # late
        counted(5)
    site.run("report", "--date", ENGLISH, "--send")
    webhook.faults = [(404, "channel_not_found")]
    site.run("report", "--experiment", "support", "--date", ENGLISH, "--send")


def experiment(site):
    site.run("golden", "import", "cases.csv", "--set", "core", "--rules", "rules.md", "--approved-by", "desk")
    declared = {"v1": ("--trigger", "periodic"), "v2": ("--hypothesis", "Inactive documents mislead it")}
    with agent.StandInAgent() as server:
        for variant, flags in declared.items():
            server.script = answering(variant)
            run = ("golden", "run", "--agent-url", server.url, "--spec", f"{variant}.yaml", "--repeats", 2)
            site.run(*run, *flags)
    site.run("results", "import", "results.csv")
    site.run("compare", "v1", "v2")
    site.run("compare", "tuned", "base", "--hypothesis", "Ask 010-2345-6789 why")
    site.run(
        "compare", "base", "tuned", "--hypothesis", "튜닝이 돕는다", "--supersedes", 2, "--author", "민지"
    )


def review(site):
    site.run("review", "assign", ID["off_topic"], "--category", "missing", "--owner", "MCP")
    site.run("review", "turn-down", ID["tool_error"])
    site.run("review", "agree", ID["advice"], "compliance", "--reviewer", "민지")
    site.run("review", "disagree", ID["personal"], "compliance", "--note", PERSONAL)
    site.run("review", "disagree", ID["off_topic"], "compliance", "--note", "It breaks no rule.")
    for name in ("off_topic", "personal"):
        site.run("review", "calibrate", "propose", ID[name], "compliance")
    site.run("review", "calibrate", "adopt", 1)
    site.run("review", "accept", ID["wrong"], "--expected-answer", "71,500원", "--guideline", "날짜를 밝힌다")
    site.run("review", "publish", site.run("review", "draft")["json"]["code"])
    site.run("review", "accept", ID["advice"], "--grader", "compliance")


def leave_work_owed(site, mlflow, stand_in):
    def freeze_mlflow(request):
        os.killpg(mlflow.process.pid, signal.SIGSTOP)
        return judging(request)

    stand_in.script = freeze_mlflow
    with site.started("run", "--date", UNWRITTEN) as process:
        servers.wait_for(lambda: count(site, f"verdicts WHERE trace_id = '{ID['unwritten']}'"))
        process.kill()
    os.killpg(mlflow.process.pid, signal.SIGCONT)
    site.run("fetch", "--date", UNSCORED)
    roll_up(site)
    site.run("review", "agree", ID["wrong"], "numeric_grounding")


def leave_messages_owed(site):
    """With MLflow, Slack and the judge out of reach: a reviewer's verdict, a digest and a replay."""
    site.run("review", "disagree", ID["good"], "compliance", "--note", "기준일이 없습니다.")
    with slack.SlackServer() as webhook, judge.StandInJudge(delay=3600) as silent:
        webhook.down = True
        send = ("report", "--experiment", "advisor", "--date", UNWRITTEN, "--send")
        site.run(*send, TRACEJURY_SLACK_WEBHOOK_URL=webhook.url)
        # A replay wants MLflow's address, and never calls it.
        variables = silent.environment | {"MLFLOW_TRACKING_URI": silent.url}
        with site.started("review", "calibrate", "propose", ID["good"], "compliance", **variables):
            servers.wait_for(lambda: count(site, "work WHERE topic = 'examples'"))


def roll_up(site):
    with site.reporter():
        servers.wait_for(lambda: count(site, "day_figures") and count(site, "digest_watches"))


def use(site):
    for name, text in FILES.items():
        (site.folder / name).write_text(text)
    with (
        servers.MlflowServer(site.folder / "mlflow") as mlflow,
        judge.StandInJudge() as stand_in,
        slack.SlackServer() as webhook,
    ):
        os.environ["MLFLOW_TRACKING_URI"] = mlflow.url
        stand_in.script = judging
        site.variables = stand_in.environment | {
            "MLFLOW_TRACKING_URI": mlflow.url,
            "TRACEJURY_EXPERIMENT": "advisor",
            "TRACEJURY_MLFLOW_UI_URL": "https://mlflow.example.com",
            "TRACEJURY_SLACK_WEBHOOK_URL": webhook.url,
            "TRACEJURY_JUDGE_DAILY_USD": "5",
            "TRACEJURY_MAX_TRACE_MB": "1",
            "TRACEJURY_AGENT_TRACE_WAIT": "0",
        }
        log_traces()
        score_days(site)
        collect_thumbs_and_send_digests(site, webhook)
        experiment(site)
        review(site)
        leave_work_owed(site, mlflow, stand_in)
    site.variables = None


def commands():
    advisor = "--experiment advisor"
    return [
        *(f"status {advisor} --date {day}" for day in (KOREAN, ENGLISH)),
        f"status --experiment support --date {ENGLISH}",
        f"report {advisor} --date {KOREAN} --language ko",
        f"report {advisor} --date {ENGLISH}",
        f"agreement {advisor} --since {KOREAN}",
        *(f"explain {ID[name]}" for name in ("personal", "garbled")),
        "feedback unmatched",
        f"review show {ID['wrong']}",
        "review calibrate list",
        "golden list",
        "golden export --golden-version 2",
        "golden diff 1 2",
        "golden diff draft",
        "results show v1",
        "results show base",
        "compare v1 v2 --no-record",
        "ledger",
    ]


def pages(golden_day):
    days, nights = f"days=7&until={UNSCORED}", f"days=7&until={golden_day}"
    paths = [
        f"/?{days}",
        f"/?{nights}&traffic=golden",
        f"/?{nights}&traffic=manual",
        f"/failures?{days}&scorer=compliance",
        f"/digests?{days}",
        *(f"/digests/{day}?" for day in (KOREAN, ENGLISH)),
        f"/golden?{nights}",
        "/compare?a=v1&b=v2",
        "/compare?a=base&b=tuned",
        "/ledger?",
        *(f"/ledger/{number}?" for number in (1, 2, 3)),
        *(f"/review?status={status}" for status in ("open", "accepted", "turned_down")),
        *(f"/review/{ID[name]}?" for name in ("follow_up", "wrong", "personal", "advice", "off_topic")),
        "/review/draft?",
        "/review/calibration?",
    ]
    return [f"{path}&experiment=advisor".replace("?&", "?") for path in paths]


def strings_in(value):
    if isinstance(value, str):
        yield " ".join(value.split())
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def record(site):
    """What the release shows. Of a page only figures and stored texts are kept, as its wording may change."""
    tables = {name: list(rows.values()) for name, rows in site.tables().items()}
    stored = {text for text in strings_in(tables) if " " in text or not text.isascii()}
    (note,) = (row["note"] for row in tables["human_verdicts"] if row["trace_id"] == ID["personal"])
    expected = {
        "masking": {"trace_id": ID["english"], "text": PERSONAL, "masked": note},
        "views": {name: site.view(name) for name in VIEWS.split()},
        "commands": {line: site.run(*line.split()) for line in commands()},
        "pages": {},
    }
    with site.reporter() as client:
        for path in pages(max(row["day"] for row in tables["traces"])):
            text = page_text(client, path)
            texts = sorted(each for each in stored if each in text)
            expected["pages"][path] = {"figures": figures_in(text), "texts": texts}
    (TARGET / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n")


def pack(site):
    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    shutil.copyfile(site.run("backup", "--to", "backups")["json"]["file"], TARGET / "backup.tar.zst")
    with site.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    with tarfile.open(TARGET / "home.tar.xz", "w:xz") as archive:
        for name in ("tracejury.db", "mask_key", "feedback_token", "review_token"):
            archive.add(site.home / name, name, filter=anonymous)


def dump_postgres(site):
    """The same data in a database that the release made, as SQL that needs no psql."""
    with tempfile.TemporaryDirectory() as folder, servers.PostgresServer(folder) as server:
        fleet = replace(site, postgres_url=server.create("released"))
        fleet.use_secrets()
        fleet.run("restore", TARGET / "backup.tar.zst")
        roll_up(fleet)
        options = ["--inserts", "--no-owner", "--no-privileges", fleet.postgres_url.replace("+psycopg", "")]
        dump = subprocess.run(["pg_dump", *options], capture_output=True, check=True).stdout
    lines = [each for each in dump.split(b"\n") if not each.startswith((b"\\restrict", b"\\unrestrict"))]
    (TARGET / "postgres.sql.xz").write_bytes(lzma.compress(b"\n".join(lines)))


def main():
    os.environ.update(OFFLINE)
    TARGET.mkdir()  # never over a release's fixtures
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(str(CHECKOUT / ".venv/bin/tracejury"), Path(folder))
        use(site)
        leave_messages_owed(site)
        pack(site)
        record(site)
        dump_postgres(site)


if __name__ == "__main__":
    main()
