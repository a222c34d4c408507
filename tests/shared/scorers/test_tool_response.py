import json

import pytest

from tracejury.errors import BadInput
from tracejury.scorers.tool_response import ToolResponseOk, problem_in
from tracejury.turn import Step, Turn
from tracejury.verdict import Status


def blocks(text):
    return [{"type": "text", "text": text}]


# Each reply, and words that its problem must hold.
FAILURES = [
    ({"chart": {"result": None, "error": {"code": "Not Found", "description": "delisted"}}}, "Not Found"),
    ({"Information": "Our standard API rate limit is 25 requests per day."}, "rate limit"),
    ({"ok": False, "code": "PARAM_FAIL"}, "PARAM_FAIL"),
    ({"success": "false", "ticker": "X", "message": "no quote"}, "no quote"),
    ({"error": "No data available"}, "No data"),
    ({"ticker": "ZZZZ", "error": "delisted"}, "delisted"),
    ({"error": True, "reason": "latitude out of range"}, "latitude"),
    ({"errorCode": 24, "errorMessage": "날짜형식이 유효하지 않습니다."}, "24: 날짜형식"),
    ({"Error Message": "bad call"}, "bad call"),
    ({"error": {"name": 404, "message": "Code not found"}}, "Code not found"),
    ({"error": {"message": "slow down", "type": "rate_limit", "code": None}}, "slow down"),
    ({"error": "", "response": "{'error': 'bad key'}"}, "bad key"),
    ({"isError": True, "content": blocks("no such ticker")}, "no such ticker"),
    ({"isError": False, "content": blocks('{"ok": false, "code": "E1"}')}, "E1"),
    ({"content": [], "structuredContent": {"result": {"success": False}}}, "success: false"),
    (blocks("Error executing tool quote: boom"), "boom"),
    ({"type": "tool", "name": "quote", "status": "error", "content": "boom"}, "boom"),
    ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Invalid params"}}, "-32602"),
    ([{"jsonrpc": "2.0", "result": 1}, {"jsonrpc": "2.0", "error": {"code": -1, "message": "no"}}], "no"),
    ({"data": {"user": None}, "errors": [{"message": "Cannot query field"}]}, "Cannot query"),
    ({"errors": {"date": ["is required"]}}, "errors"),
    ({"status": 503, "message": "Service Unavailable"}, "503"),
    ({"statusCode": 200, "body": '{"error": "upstream"}'}, "upstream"),
    ({"status_code": 429}, "429"),
    ({"type": "about:blank", "title": "Gone", "status": 410}, "Gone"),
    ({"detail": "Not Found"}, "Not Found"),
    ({"detail": [{"loc": ["query"], "msg": "Field required"}]}, "Field required"),
    ({"message": "You are not subscribed to this API."}, "not subscribed"),
    ({"status": "fail", "data": {"ticker": "required"}}, "fail"),
    ({"status": "REQUEST_DENIED", "results": []}, "REQUEST_DENIED"),
    ({"status": "error", "order_id": "A1", "message": "Order is locked"}, "locked"),
    ({"status": "failed", "order_id": "A1", "error": "Order not found"}, "not found"),
    ({"code": -1121, "msg": "Bad symbol."}, "Bad symbol"),
    ({"code": 1, "message": "출발지와 도착지가 같습니다"}, "출발지"),
    ({"rt_cd": "1", "msg_cd": "EGW00123", "msg1": "기간이 만료된 token 입니다."}, "만료"),
    ({"rsp_cd": "IGW00121", "rsp_msg": "토큰을 확인하세요"}, "토큰"),
    ({"status": "020", "message": "요청 제한을 초과하였습니다."}, "020"),
    ({"response": {"header": {"resultCode": "30", "resultMsg": "KEY IS NOT REGISTERED"}}}, "KEY"),
    ({"RESULT": {"CODE": "ERROR-300", "MESSAGE": "필수 값이 누락되어 있습니다."}}, "누락"),
    ({"exit_code": 2, "stdout": "partial", "stderr": "boom"}, "boom"),
    ({"result": "Error: division by zero"}, "division"),
    ([{"error": "quota"}], "quota"),
    ("Error: reservation not found", "reservation"),
    ("[ERROR] upstream closed", "upstream"),
    ("❌ Error fetching quote for X", "quote"),
    ("Error code: 429 - slow down", "429"),
    ("MCP error -32001: boom", "boom"),
    ("ValueError('bad date')", "bad date"),
    ("requests.exceptions.ConnectionError: refused", "refused"),
    ('Traceback (most recent call last):\n  File "a.py"\nKeyError: 7', "KeyError"),
    ("An error occurred while running the tool. Please try again.", "error"),
    ("Failed to fetch the page", "fetch"),
    ("404 Client Error: Not Found for url: https://example.com", "404"),
    ("Request timed out after 30 s", "timed out"),
    ("User not found", "not found"),
    ("오류: 잘못된 종목 코드", "종목"),
    ("시세 조회에 실패했습니다.", "시세"),
    ("종목을 찾을 수 없습니다", "종목"),
    ("<html><head><title>502 Bad Gateway</title></head></html>", "502"),
    ("<soap:Fault><faultstring>bad account</faultstring></soap:Fault>", "bad account"),
    ("meta=None content=[TextContent(text='boom')] isError=True", "boom"),
    ('{"error": "cut sho', "cut"),
    ({"message": "This endpoint is disabled for your subscription"}, "disabled"),
    ({"error": "", "response": "{'message': 'year must be a number'}"}, "year"),
    ({"messages": "The API is unreachable", "info": "Gateway ---> API"}, "unreachable"),
    ({"msg": "조회 기간은 1년 이내여야 합니다"}, "기간"),
    ({"cod": "404", "message": "city not found"}, "city"),
    ({"success": 0, "message": "Try tomorrow"}, "tomorrow"),
    ({"/notes/a.md": {"result": "error", "reason": "End line is before start line"}}, "End line"),
    ({"AAAA": {"error": "delisted"}, "BBBB": {"error": "delisted"}}, "delisted"),
    ("An API key is required to access this data", "API key"),
    ("Contents of https://example.com/:\n<error>The page could not be read</error>", "could not"),
    ("Rendering\nError: no such device\n    at open (fs.js:6:2)\n    at main (a.js:1:1)\n", "device"),
    ('step 1\nTraceback (most recent call last):\n  File "a.py"\nKeyError: 7', "KeyError"),
    ("Command failed with exit code 127\nsh: pdftk: not found", "127"),
    ("<tool_use_error>No such file</tool_use_error>", "such file"),
    ("<Response [503]>", "503"),
    ("Command 'ls' returned non-zero exit status 2.", "exit"),
    ("Page.goto: Timeout 30000ms exceeded.\nCall log:\n - navigating", "timeout"),
    ("API request failed with status 404\n{}", "404"),
    ("❌ Invalid API key provided.\nCheck it in your settings.", "API key"),
    ("Sorry, I can't find that city", "city"),
    ("获取数据失败: 超时", "超时"),
    ("HTTPException(status_code=404, detail='No such fund')", "fund"),
    (("Error: invalid ticker", None), "ticker"),
    ("psycopg2.errors.UndefinedColumn: no amt\nLINE 1: SELECT amt", "amt"),
    ("Your API key has expired.", "expired"),
    ("Quota exhausted for project 12", "quota"),
    ("The service is currently down for maintenance.", "down"),
    ("지원하지 않는 통화입니다.", "통화"),
    ("context deadline exceeded", "deadline"),
    ("Insufficient funds for this transfer.", "funds"),
    ("시스템 점검 중입니다.", "점검"),
    ("필수 파라미터(start_date)가 누락되었습니다.", "start_date"),
    ("세션이 만료되었습니다. 계속되면 문의하세요.", "세션"),
    ({"결과": "실패", "사유": "비밀번호 불일치"}, "비밀번호"),
    ({"오류": "종목 없음"}, "종목"),
    ("Account is locked", "locked"),
    ("Speech synthesis failed: no voice", "voice"),
    ("User not found for phone number: 3", "phone"),
    ("TAVILY_API_KEY environment variable is not set", "TAVILY"),
    ("start_date must be before end_date", "start_date"),
    ("No prompt provided", "prompt"),
    ("RATE_LIMIT_EXCEEDED", "RATE"),
    ("환율 정보를 가져오지 못했습니다.", "환율"),
    ("❌ 종목 없음: 삼숭전자", "삼숭"),
    ({"symbol": "X", "price": None, "note": "Failed to fetch price"}, "fetch"),
    ({"resCd": "9999", "resMsg": "시스템 오류"}, "9999"),
    ({"Service_Response": {"msgHeader": {"errMsg": "SERVICE ERROR"}}}, "SERVICE"),
    ({"status": False, "message": "Something is off"}, "off"),
    ("ORA-00942: table or view does not exist", "ORA"),
    ("(1054, \"Unknown column 'x'\")", "column"),
    ("To origin\nerror: failed to push some refs", "push"),
    ("STDERR:\ncat: a: Is a directory\nExit code: 1", "directory"),
    ("net::ERR_NAME_NOT_RESOLVED at https://a.example", "RESOLVED"),
]

ANSWERS = [
    {"chart": {"result": [{"close": 1}], "error": None}},
    {"note": "The daily transfer limit is 25 payments."},
    {"ok": True, "rows": []},
    {"error": "", "response": "sunny"},
    {"error": None, "data": {"a": 1}},
    {"error": False, "errors": [], "errorCode": "0000", "errmsg": "ok"},
    {"error": {"code": 0, "message": ""}, "result": 3},
    {"errorCode": 0, "errorMessage": "처리되었습니다", "price": 3},
    {"estimate": 4.1, "error": 0.2},
    {"checked": 120, "errors": 3},
    {"file": "a.py", "errors": ["unused import"]},
    {"order": "A1", "status": "failed", "total": 20},
    {"id": "pay_1", "status": "failed"},
    {"job_id": "7", "state": "FAILED", "error": "out of memory"},
    {"payment": {"status": "failed", "error": "card declined"}},
    {"ok": True, "data": {"status": "failed"}},
    {"ok": True, "data": {"url": "https://example.com", "status": 404}},
    {"level": "error", "message": "Connection refused"},
    [{"error": "timeout", "host": "a"}, {"error": "timeout", "host": "b"}],
    ["Error: disk full", "Started"],
    {"title": "Error handling in Rust", "snippet": "An error is a value."},
    {"title": "Help", "content": "Error: cannot open file. What do I do?"},
    {"code": "005930", "name": "삼성전자"},
    {"code": 500, "name": "S&P 500"},
    {"code": 0, "message": "길찾기를 성공하였습니다.", "route": {}},
    {"code": 1000, "message": "Success"},
    {"code": "482913", "message": "Verification code sent"},
    {"rt_cd": "0", "msg1": "정상처리 되었습니다.", "output": {}},
    {"rsp_cd": "00136", "rsp_msg": "조회가 완료되었습니다.", "block": {"price": 1}},
    {"RESULT": {"CODE": "INFO-000", "MESSAGE": "정상 처리되었습니다."}},
    {"status": "ZERO_RESULTS", "results": []},
    {"message": "No results found"},
    {"exit_code": 0, "stdout": "done", "stderr": "warning: config not found"},
    {"isError": False, "content": blocks("Error rates fell by 3% in October.")},
    {"type": ["a"], "status": {"open": True}},
    [{"type": {"nested": 1}}],
    {"message": "Order cancelled. You must return the item within 14 days."},
    {"message": "No errors found"},
    {"message": "The card has expired", "card_id": "c1"},
    {"AAAA": {"error": "delisted"}, "BBBB": {"price": 3}},
    {"last_build": {"status": "error", "message": "out of memory"}},
    "You must be 18 to open an account, and a passport is required.",
    "Contents of https://example.com/:\nError handling in Rust",
    "Log:\nError: disk full\n    at write (fs.js:1:1)\nRecovered after 3 s",
    "price=3 currency=KRW",
    {"info": "You must be 18 to open an account."},
    "How to fix connection refused errors\nCheck that the server is up.",
    "Error handling in Rust",
    "Failed payments: 3",
    "The payment failed on 3 May.",
    "Unable to compete, the company left the market in 2019.\nIts shares fell by half.",
    "오류: 0건",
    "실패 없는 투자 전략",
    "500 shares bought",
    "Transfer successful",
    "If the token is invalid, ask for a new one.",
    "오류 코드 E102는 한도 초과를 뜻합니다.",
    "이체 한도를 초과하면 수수료가 붙습니다.",
    {"주문번호": "A1", "상태": "실패", "사유": "잔액 부족"},
    {"성공": "120건", "오류": "3건"},
    {"txn_id": "t1", "status": "declined", "error_code": "51"},
    {"status": "013", "message": "조회된 데이타가 없습니다."},
    "Refunds are not available after 30 days.",
    "Saved note: fix the connection refused bug",
    "Shipment 77: delivery attempted, recipient not available",
    "ERROR 10:00:01 db down\nINFO 10:00:09 recovered",
    "KOSPI is down 1.2%",
    "No action required.",
    "연체 내역이 존재하지 않습니다.",
    "어제 증권사 앱에서 접속 오류가 발생했다고 금감원이 밝혔다.",
    {"symbol": "X", "price": 3, "note": "Could not adjust for splits"},
    {"result": False, "message": "The number is odd"},
    "404",
    "",
    [],
    0,
    False,
]


def result(content, **fields):
    return Step(kind="tool_result", name="quote", call_id="1", content=content, **fields)


def turn(*results):
    steps = []
    for number, step in enumerate(results):
        steps.append(Step(kind="tool_call", name="quote", call_id=str(number), duration_ms=12))
        steps += [step.model_copy(update={"call_id": str(number)})] if step else []
    return Turn(question="?", answer=".", steps=tuple(steps))


def spellings(reply):
    return [reply, json.dumps(reply), json.dumps(json.dumps(reply)), str(reply)]


@pytest.mark.parametrize(("reply", "words"), FAILURES, ids=str)
def test_a_failure_is_reported_in_the_tools_words_however_it_is_serialised(reply, words):
    for spelling in spellings(reply):
        assert words.lower() in (problem_in(result(spelling)) or "").lower()


@pytest.mark.parametrize("reply", ANSWERS, ids=str)
def test_data_that_mentions_failure_is_an_answer(reply):
    assert {problem_in(result(spelling)) for spelling in spellings(reply)} == {None}


@pytest.mark.parametrize(
    ("reply", "refusing", "answering"),
    [
        ("Payment failed", "pay_bill", "get_payment_status"),
        ("FAILED", "pay_bill", "paymentStatus"),
        ("Card is locked.", "get_balance", "lock_card"),
        ("Invitation declined.", "send_invitation", "decline_invitation"),
        ("Basic fares cannot be changed.", "changeFlight", "faq"),
        ("The file could not be opened.", "read_file", "translate"),
        ("주문이 거부되었습니다.", "place_order", "주문상태"),
    ],
)
def test_the_same_words_are_a_refusal_from_one_tool_and_an_answer_from_another(reply, refusing, answering):
    assert problem_in(Step(kind="tool_result", name=refusing, content=reply)) == reply
    assert problem_in(Step(kind="tool_result", name=answering, content=reply)) is None


def test_a_sub_agent_that_says_no_has_answered():
    assert problem_in(result("That fare cannot be changed.", from_model=True)) is None


def as_python_prints_it(text, is_error=False):
    block = f"TextContent(type='text', text={text!r}, annotations=None, meta=None)"
    link = "ResourceLink(type='resource', uri=AnyUrl('file:///a'), role=<Role.USER: 'user'>)"
    return [
        f"meta=None content=[{block}] structuredContent=None isError={is_error}",
        f"CallToolResult(content=[{block}, {link}], data=None, is_error={is_error})",
        f"content={text!r} name='quote' tool_call_id='1' status='{'error' if is_error else 'success'}'",
        *([] if is_error else [f"[{block}]", f"([{block}], None)"]),
    ]


def test_a_reply_means_the_same_inside_a_printed_object_and_behind_a_gateway():
    for reply, fails in [*((each, True) for each, _ in FAILURES), *((each, False) for each in ANSWERS)]:
        text = reply if isinstance(reply, str) else json.dumps(reply)
        relayed = json.dumps({"content": blocks(text), "isError": False})
        for printed in (*as_python_prints_it(text), *as_python_prints_it(relayed)):
            assert bool(problem_in(result(printed))) == fails, printed


def test_a_printed_flag_is_reported_in_the_tools_words():
    relayed = json.dumps({"content": blocks("It's a = b"), "isError": True})
    for printed in (*as_python_prints_it("It's a = b", is_error=True), *as_python_prints_it(relayed)):
        assert problem_in(result(printed)).removeprefix("error: ") == "It's a = b"


def test_a_printed_reply_that_was_cut_inside_a_string_stays_text():
    cut = "content=[TextContent(text='" + "it\\'s " * 30_000
    assert problem_in(result(cut)) is None


def test_an_empty_retrieval_is_neither_a_success_nor_an_error():
    alone = ToolResponseOk().score(turn(result([], retrieval=True)))
    assert (alone.status, alone.details["calls"][0]["ok"]) == (Status.NOT_APPLICABLE, None)
    beside = ToolResponseOk().score(turn(result("[]", retrieval=True), result(["a page"], retrieval=True)))
    assert (beside.status, beside.reason[:6]) == (Status.PASSED, "1 of 1")


def test_a_retrieved_document_may_be_about_an_error():
    assert problem_in(result([{"content": "Error: disk full"}], retrieval=True)) is None


def test_each_call_is_listed_with_what_its_span_and_its_reply_said():
    verdict = ToolResponseOk().score(
        turn(result({"ok": True}), result({"error": "boom"}), result(None, error="timeout"), None)
    )
    assert (verdict.status, verdict.reason) == (
        Status.FAILED,
        "2 of 4 tool calls failed. quote: boom; quote: timeout",
    )
    assert verdict.details["calls"] == [
        {"tool": "quote", "span_ok": span_ok, "ok": ok, "duration_ms": 12, "problem": problem}
        for span_ok, ok, problem in [
            (True, True, None),
            (True, False, "boom"),
            (False, False, "timeout"),
            (True, None, None),
        ]
    ]


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ([], Status.NOT_APPLICABLE),
        ([result("")], Status.PASSED),
        ([None], Status.NOT_ASSESSABLE),
        ([result("fine"), result(None)], Status.NOT_ASSESSABLE),
    ],
)
def test_only_a_recorded_reply_is_evidence_of_success(results, status):
    assert ToolResponseOk().score(turn(*results)).status == status


def test_extra_patterns_match_hangul_that_the_tool_escaped():
    asked = turn(result(json.dumps({"notice": "시스템 점검 중"})))
    assert ToolResponseOk().score(asked).status == Status.PASSED
    verdict = ToolResponseOk(("점검 중",), "ko").score(asked)
    assert verdict.reason == "도구 호출 1건 중 1건이 실패했습니다. quote: 점검 중"


def test_a_broken_pattern_is_refused_by_name():
    with pytest.raises(BadInput, match=r"tool_error_patterns: '\(oops'"):
        ToolResponseOk(("(oops",))


def test_a_long_problem_is_never_cut_inside_a_number_that_needs_masking():
    problem = problem_in(result("Error: " + "no " * 61 + "010 1234 5678 is unknown"))
    assert problem.endswith("no …")
