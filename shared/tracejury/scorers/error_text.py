"""Tells an error message from text that is merely about errors."""

import re

_HTTP_REASON = (
    r"bad request|unauthori[sz]ed|forbidden|not found|method not allowed|request time-?out"
    r"|too many requests|unprocessable (?:entity|content)|internal server error|bad gateway"
    r"|service (?:temporarily )?unavailable|gateway time-?out"
)
_DOING = (
    r"while|when|during|occurred|from|invoking|executing|calling|running|fetching|getting|retrieving|reading"
    r"|writing|loading|parsing|processing|connecting|searching|querying|creating|updating|deleting|sending"
)
# An error message of any length says so in its first words. "Error handling in Rust" does not.
_OPENING = re.compile(
    rf"""\W{{0,6}}(?:
      (?:(?:tool|api|http|mcp|server|client|execution|request|network|connection|database|sql|unexpected|unknown
          |internal|validation|input|runtime|syntax|parse|authentication|fatal|tool[ _]\w+)[ _]){{0,2}}
        (?:error|exception|fatal|failed|failure)(?:\ code)?\ ?(?:\(?-?\d+\)?\ ?)?(?:[:\]>!(]|\*\*|-\ |\.?$)
    | (?:error|exception)\ (?:(?:{_DOING})\b|in\ (?:tool|thread|call|function)|\w+ing\ [^:\n]{{1,60}}:)
    | (?-i:(?:[a-z_][\w]*\.){{0,6}}[A-Z]\w*(?:Error|Exception|Timeout))(?:[:(]|$)
    | traceback\ \(most\ recent | \d+\ validation\ errors?\ for
    | (?:sorry,\ )?(?:an?\ (?:\w+\ )?(?:error|exception)\ (?:has\ )?occurred
        |there\ was\ an\ error|something\ went\ wrong)
    | (?:failed|unable)\ to\ (?!\w+,) | could(?:\ not|n't)\b
    | http(?:/[\d.]+)?\ (?:error\ |status\ )?[45]\d\d\b
    | [45]\d\d:?\ (?:-\ )?(?:{_HTTP_REASON}|client\ error|server\ error)
    | (?:client|server)\ error\ '[45]\d\d
    | (?:[가-힣A-Z]{{1,8}}\ ){{0,2}}(?:오류|에러|실패|예외)(?:\ ?발생)?\ ?(?:[:\]]|\.?$)(?!\ ?\d+\ ?[건개회%])
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# These speak of the call itself, wherever they stand in a reply of one short line.
_COMPLAINT = re.compile(
    rf"(?:{_HTTP_REASON})(?:[.!:]|$| for | in )|timed out|connection (?:refused|reset)"
    r"|(?:permission|access) denied"
    r"|rate limit(?:ed| exceeded| reached)|(?:quota|limit) (?:was |has been )?exceeded|max retries exceeded"
    r"|(?:request|call|query|lookup|search|fetch|execution|command|authentication|validation)"
    r" (?:has )?failed"
    r"|^(?:invalid|unknown|unsupported) (?:\w+ ){0,2}(?:key|token|tool|symbol|ticker|id|input|request"
    r"|format|date|parameters?|arguments?|credentials)\b"
    r"|missing (?:\d )?required|is not a valid|does not exist|no such "
    r"|not (?:authori[sz]ed|authenticated|subscribed)"
    r"|token (?:has |is )?expired|try again later|\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND)\b"
    r"|(?:오류|에러|예외)가 발생(?:했|하였)"
    r"|(?:조회|요청|호출|검색|연결|인증|실행|처리)[에이가]? ?실패(?:했|하였|\.?$)"
    r"|(?:찾을|조회할|가져올|불러올|처리할|연결할) 수 없|유효하지 않|올바르지 않|존재하지 않|권한이 없"
    r"|^잘못된 |(?:시간|한도|건수|횟수)[이가을를]? ?초과|다시 시도",
    re.IGNORECASE,
)
_ONE_LINE = 200
# Markup, and the printed form of an object, where the error has a field of its own.
_MARKED = re.compile(
    r"<(?:\w+:)?(?:faultstring|returnAuthMsg|errMsg|errorMessage|Error><Code)>(?P<field>[^<]+)"
    r"|<resultCode>(?!0+<|200<)\w+</resultCode>\s*<resultMsg>(?P<result>[^<]+)"
    rf"|<title>(?P<title>[45]\d\d:? (?:{_HTTP_REASON}))",
    re.IGNORECASE,
)
_PRINTED_FLAG = re.compile(r"\b(?:isError|is_error)=True\)?$|^(?:Call)?ToolResult\(.*\bis_?[eE]rror=True")
_HEAD = 2000


def error_in_text(text: str) -> str | None:
    text = text.strip()
    if text.startswith("Traceback (most recent"):
        return text.rpartition("\n")[2]
    if text.startswith("<") and (marked := _MARKED.search(text, 0, _HEAD)):
        return marked["field"] or marked["result"] or marked["title"]
    short = len(text) <= _ONE_LINE and "\n" not in text
    failed = (
        _OPENING.match(text, 0, _HEAD)
        or (short and _COMPLAINT.search(text))
        or _PRINTED_FLAG.search(text[-_HEAD:])
    )
    return text if failed else None
