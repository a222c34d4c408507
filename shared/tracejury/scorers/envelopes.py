"""Reads the envelope around a tool's reply: MCP, JSON-RPC, GraphQL, HTTP-like and home-made ones.

The envelope speaks of the call, and the payload speaks of the world. A failed order in the payload is a
good answer to "how is my order?", so only the envelope is believed.
"""

import json
import re
from typing import Any

from tracejury.scorers.envelope_fields import (
    CODES,
    ENVELOPE,
    ERROR_CODES,
    ERROR_FLAGS,
    ERRORS,
    HTTP_CODES,
    MESSAGES,
    REMARKS,
    STATES,
    SUCCESS_FLAGS,
    WRAPPERS,
    ZERO_IS_SUCCESS,
)
from tracejury.scorers.error_text import error_in_message, error_in_text
from tracejury.scorers.printed import printed_value

# Things that can fail in the world, and whose records therefore carry a state and an error of their own.
_SUBJECT = re.compile(
    r"(?:job|order|payment|build|run|task|transaction|txn?|transfer|pipeline|deploy\w*|test)(?:id|no)?"
    r"|(?:작업|주문|결제|거래|이체)(?:id|번호)?"
)
_NO_SUCH_THING = re.compile(r"not found|does not exist|찾을 수 없|존재하지 않", re.IGNORECASE)
_ECHOED = ("ticker", "symbol", "query", "city", "location", "file", "filename", "종목코드")
_RECORD_FIELDS = 5  # an error reply may echo a few of its arguments, but not this many
_ERROR_STATE = re.compile(r"\w*(?:error|exception)|(?:\w+[_-])?err|오류|에러", re.IGNORECASE)
_FAILED_STATE = re.compile(
    r"fail(?:ed|ure)?|timeout|timed_out|실패|(?:\w+_)?(?:not_?found|denied|unauthori[sz]ed|unauthenticated|forbidden"
    r"|unavailable|exceeded|exhausted|fail(?:ed)?)|invalid_?\w+|not_?(?:ok|authori[sz]ed)|over_\w+_limit|rate_limited|bad_request",
    re.IGNORECASE,
)
_ALL_IS_WELL = re.compile(
    r"|0+|2\d\d|ok(?:ay)?|none|null|nil|false|n/a|no[ _]?errors?|success\w*|없음|정상|성공|-"
)
_GOOD_NEWS = re.compile(
    r"\b(?:ok|success\w*|succeeded|done|created|completed?|normal|sent|accepted|queued|saved|updated)\b|정상|성공|완료",
    re.IGNORECASE,
)
# Some services give an empty result a code of its own.
_NO_ROWS = re.compile(
    r"\bno[ _]?(?:data|results?|records?)(?: found| available)?\.?$|(?:데이[터타]|결과|내역|자료)[이가]? ?없",
    re.IGNORECASE,
)
_COUNT = re.compile(r"[\d,.]+ ?[건개회%]")
_CUT_SHORT = re.compile(r"""\{\s*["'](?:error["']:\s*(?:["']\w|\{\s*["'])|(?:ok|success)["']:\s*[fF]alse)""")
_OVER_THE_PLAN = re.compile(r"API (?:key|rate limit|call frequency)|premium endpoint", re.IGNORECASE)
_BLOCKS = ("text", "image", "resource", "tool_result", "input_text", "output_text")
_SEPARATORS = re.compile(r"[ _-]")
_PRINTED_EXCEPTION = re.compile(r"[\w.]+(?:Error|Exception)\(")
_DEEPEST = 12
_LOWEST_DRIVER_CODE = 1000

Fields = dict[str, Any]


def failure_in(reply: Any, depth: int = 0, *, in_data: bool = False) -> str | None:
    """The tool's own words for what went wrong. Within data, only a bare error object counts."""
    text, reply = reply, decoded(reply)
    if depth > _DEEPEST:
        return None
    if isinstance(text, str) and _PRINTED_EXCEPTION.match(text):
        return text
    if isinstance(reply, str):
        return reply if _CUT_SHORT.match(reply) else error_in_text(reply)
    if isinstance(reply, list | tuple):
        return _failure_in_list(list(reply), depth + 1, in_data)
    if not isinstance(reply, dict):
        return None
    fields = _fields(reply)
    payload = [name for name, value in fields.items() if name not in ENVELOPE and _is_filled(value)]
    if in_data and payload:
        return None
    if len(fields) == 1 and (problem := _failure_under_one_key(*next(iter(fields.items())), depth + 1)):
        return problem
    if not in_data and (problem := _failure_of_every_target(fields, payload, depth + 1)):
        return problem
    if sign := _flagged(fields) or _reported(fields, payload, in_data):
        return _described(fields, sign)
    for name in WRAPPERS:
        inner = decoded(fields.get(name))
        # Beside a title and an author, "content" is a document and not a wrapped reply.
        if not isinstance(inner, dict) and (payload or name == "status"):
            continue
        if problem := failure_in(inner, depth + 1, in_data=in_data or name == "data" or bool(payload)):
            return problem
    return None


def sole_text(reply: Any, depth: int = 0) -> str | None:
    """The words of a reply that holds no data, out of whatever wraps them."""
    reply = decoded(reply)
    if depth > _DEEPEST or isinstance(reply, str):
        return reply if isinstance(reply, str) else None
    match reply:
        case [dict() as block, *_] if block.get("type") == "text":
            return sole_text(block, depth + 1)
        case [str() | list() as content, None]:  # LangChain's pair of content and artifact
            return sole_text(content, depth + 1)
        case dict():
            fields = {name: value for name, value in _fields(reply).items() if _is_filled(value)}
            is_record = "level" in fields or ("id" in fields and "content" not in fields)
            if is_record or fields.keys() - ENVELOPE - {*REMARKS, *_ECHOED} or fields.get("data"):
                return None
            if any(_word(fields.get(name)) == "true" for name in SUCCESS_FLAGS) or "exitcode" in fields:
                return None
            said = (
                fields[name]
                for name in (*WRAPPERS, *MESSAGES, *REMARKS)
                if name in fields and name != "status"
            )
            return sole_text(next(said, None), depth + 1)
    return None


def decoded(reply: Any) -> Any:
    """JSON inside a string, or a printed Python value, as the value that it spells."""
    if not isinstance(reply, str):
        return reply
    if not reply.lstrip().startswith(("{", "[", '"')):
        return printed_value(reply)
    try:
        return decoded(json.loads(reply, strict=False))
    except (ValueError, RecursionError):
        return printed_value(reply)


def _failure_in_list(items: list[Any], depth: int, in_data: bool) -> str | None:
    """Content blocks and a JSON-RPC batch are parts of one reply. Any other list is rows of data."""
    if all(isinstance(item, dict) and ("jsonrpc" in item or item.get("type") in _BLOCKS) for item in items):
        return next(filter(None, (failure_in(item, depth, in_data=in_data) for item in items)), None)
    match items:  # LangChain's pair of content and artifact
        case [list() as content, artifact] if not isinstance(artifact, list):
            return _failure_in_list(content, depth, in_data)
        case [str() as text, None]:
            return failure_in(text, depth, in_data=in_data)
        case [int() as code, str() as text] if code >= _LOWEST_DRIVER_CODE:  # as MySQL's drivers print it
            return error_in_text(text)
    return failure_in(items[0], depth, in_data=True) if len(items) == 1 else None


def _failure_under_one_key(name: str, value: Any, depth: int) -> str | None:
    """Market data services name the envelope after the endpoint, or send a notice in place of the data."""
    if isinstance(value, dict) and value.keys() == {"result", "error"} and not _is_filled(value["result"]):
        return failure_in(value, depth)
    if isinstance(value, dict) and name.endswith(("response", "header")):
        return failure_in(value, depth)
    is_notice = name in ("note", "notice", "information") and isinstance(value, str)
    return value if is_notice and _OVER_THE_PLAN.search(value, 0, 500) else None


def _failure_of_every_target(fields: Fields, payload: list[str], depth: int) -> str | None:
    """A reply keyed by what was asked for, such as paths or tickers, with a bare error under each."""
    if not payload or len(payload) < len(fields) or any(map(_SUBJECT.search, payload)):
        return None
    problem = None
    for value in fields.values():
        inner = _fields(value) if isinstance(value, dict) else {}
        says_error = "error" in inner or any(_ERROR_STATE.fullmatch(_word(inner.get(n))) for n in STATES)
        if not (says_error and (problem := failure_in(inner, depth, in_data=True))):
            return None
    return problem


def _flagged(fields: Fields) -> str | None:
    for names, bad in ((SUCCESS_FLAGS, "false"), (ERROR_FLAGS, "true")):
        for name in names:
            if _word(fields.get(name)) == bad:
                return f"{name}: {bad}"
    # With a message, these say how the call went. With none, they may be the answer to a yes-or-no question.
    denied = fields.get("status") is False and fields.keys() <= ENVELOPE
    return "success: false" if (denied or fields.get("success") == 0) and _message(fields) else None


def _reported(fields: Fields, payload: list[str], in_data: bool) -> str | None:
    """An error, state or code, unless it belongs to a record that the tool was asked for."""
    if any(_word(fields.get(name)) == "true" for name in SUCCESS_FLAGS):
        return None
    states = [state for name in STATES if (state := _word(fields.get(name))) and len(state) < 40]
    about_a_thing = bool(states) and any(map(_SUBJECT.fullmatch, payload))
    erred = next(filter(_ERROR_STATE.fullmatch, states), None)
    refused = (erred and "message" in fields) or _NO_SUCH_THING.search(
        _message(fields) + _text(fields.get("error"))
    )
    if len(payload) >= _RECORD_FIELDS or "level" in fields or (about_a_thing and not refused):
        return None
    # A service that always sends an error code also sends an error message when all is well.
    cleared = any(_ALL_IS_WELL.fullmatch(_word(fields.get(name)) or "unset") for name in ERROR_CODES)
    for name in ("error",) if cleared else (*ERRORS, *ERROR_CODES):
        if _is_error(name, fields.get(name), payload):
            return f"{name}: {_word(fields[name]) or 'set'}"
    if in_data and not _message(fields):
        return None
    # With an id and no explanation, "failed" is the state of the thing that has the id.
    explained = _message(fields) or not (payload or "id" in fields or "name" in fields)
    failed = next(filter(_FAILED_STATE.fullmatch, states), None) if explained and len(payload) < 2 else None
    return erred or failed or _bad_code(fields, payload)


def _is_error(name: str, value: Any, payload: list[str]) -> bool:
    if isinstance(value, dict):
        inner = _fields(value)
        if _word(inner.get("code")):
            return _is_error("errorcode", inner["code"], payload) or bool(error_in_text(_message(inner)))
        return any(map(_is_filled, value.values())) and not all(
            isinstance(n, int | float) for n in value.values()
        )
    if isinstance(value, list):
        # Beside other fields, a list of errors is a report: a linter's findings, rejected rows.
        return not payload and any(_is_error("error", item, payload) for item in value[:20])
    if isinstance(value, float) or (type(value) is int and name in ERRORS and (payload or name == "errors")):
        return False  # a margin of error, or a count of them
    word = str(value).strip(" .").lower()
    return not (_ALL_IS_WELL.fullmatch(word) or _COUNT.fullmatch(word))


def _bad_code(fields: Fields, payload: list[str]) -> str | None:
    message = _message(fields)
    for name in HTTP_CODES:
        if re.fullmatch(r"[45]\d\d(?: \D+)?", code := _word(fields.get(name))):
            return f"HTTP {code}"
    for name in ZERO_IS_SUCCESS if "stderr" not in fields else (*ZERO_IS_SUCCESS, "returncode"):
        if (code := _word(fields.get(name))) not in ("", "0"):
            return f"{name}: {code}"
    delivered = payload or any(_is_filled(fields.get(name)) for name in ("data", "result", "body", "output"))
    complains = error_in_text(message)
    for name in CODES:
        code = _word(fields.get(name))
        if _ALL_IS_WELL.fullmatch(code.removeprefix("info-")):
            continue
        # Services number their successes as they like, so a number counts only when nothing else came.
        numbered = (
            (name not in ("code", "status") or re.fullmatch(r"(?:e|err|error|info)?[_-]?\d+", code))
            and message
            and not (_GOOD_NEWS.search(message) or _NO_ROWS.search(message))
        )
        named = name != "status" and (_FAILED_STATE.fullmatch(code) or _ERROR_STATE.fullmatch(code))
        if (complains and name != "status") or ((numbered or named) and not delivered):
            return f"{name}: {code}"
    if isinstance(detail := fields.get("detail"), list) and detail and isinstance(detail[0], dict):
        return _message(_fields(detail[0])) if "loc" in detail[0] else None  # FastAPI's validation errors
    if isinstance(notice := fields.get("messages"), str) and len(payload) <= 2:
        return error_in_text(notice)  # an API gateway's, in place of the data
    if delivered:
        return None
    # "The card has expired" is a refusal when it is all that came, and news beside an id or a state.
    is_alone = all(name in MESSAGES or not value for name, value in fields.items())
    return error_in_message(message) if is_alone else complains


def _described(fields: Fields, sign: str, depth: int = 0) -> str:
    """The most telling words in a reply that is known to have failed."""
    codes = [str(fields[name]) for name in (*ERROR_CODES, *CODES) if _word(fields.get(name))]
    codes = [code for code in codes if not _ALL_IS_WELL.fullmatch(code.lower())]
    texts = (
        _text(fields.get(name), depth) for name in (*MESSAGES, *ERRORS, "content", "text", "body", "title")
    )
    return ": ".join(dict.fromkeys([*codes[:1], *[text for text in texts if text][:1]])) or sign


def _text(value: Any, depth: int = 0) -> str:
    if depth > _DEEPEST:
        return ""
    if isinstance(value, list):
        return _text(value[0], depth + 1) if value else ""
    if isinstance(value, dict):
        return _described(_fields(value), "", depth + 1)
    return value.strip() if isinstance(value, str) else ""


def _message(fields: Fields) -> str:
    return next((text for name in MESSAGES if isinstance(text := fields.get(name), str) and text), "")


def _fields(reply: dict[Any, Any]) -> Fields:
    return {_SEPARATORS.sub("", str(name)).lower(): value for name, value in reply.items()}


def _word(value: Any) -> str:
    return str(value).strip().lower() if isinstance(value, str | int) else ""


def _is_filled(value: Any) -> bool:
    return value not in (None, "", [], {})
