"""Tells an error message from text that is merely about errors."""

import re

from tracejury.scorers.refusals import only_reports

_HTTP_REASON = (
    r"bad request|unauthori[sz]ed|forbidden|(?:page )?not found|method not allowed|request time-?out"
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
          |internal|validation|input|runtime|syntax|parse|authentication|fatal|tool[ _]\w+|use|call|query
          |search|operation|command|code|script|file|url|navigation|conversion|download|upload)[ _]){{0,3}}
        (?:error|exception|fatal|failed|failure)(?:\ code)?\ ?(?:\(?-?\d+\)?\ ?)?(?:[:\]>!(\n]|\*\*|-\ |\.?$)
    | (?:error|exception)\ (?:(?:{_DOING})\b|in\ (?:tool|thread|call|function|\w+_\w)|\w+ing\ [^:\n]{{1,60}}:)
    | (?-i:(?:[a-z_][\w]*\.){{0,6}}[A-Z]\w*(?:Error|Exception|Timeout))(?:[:(]|\)\ |$)
    | (?-i:(?:[a-z_]\w*\.){{1,4}}(?:errors?|exceptions?|exc)\.[A-Z]\w*)[:(] | upstream\ connect\ error
    | (?-i:E[A-Z]{{4,11}}):\ (?:no\ such|permission|operation|illegal|not\ a|file)|errno\ -?\d+\]
    | (?:status|result):\ (?:error|failure)\n | traceback\ \(most\ recent | \d+\ validation\ errors?\b
    | (?:sorry,\ )?(?:(?:an?\ |i\ encountered\ an?\ )(?:\w+\ )?(?:error|exception)\ (?:has\ )?(?:{_DOING})
        |there\ was\ an\ error|something\ went\ wrong)
    | (?:failed|unable)\ to\ (?!\w+,) | could(?:\ not|n't)\b | cannot\ (?:get|post)\ /
    | (?:command|process|request|execution)\ (?:failed|exited)\ with\ (?:\w+\ )?(?:code|status):?\ -?[1-9]
    | (?:\w+\ )?(?:request|call)\ failed\ with\b | \w+\.\w+:\ timeout\ \d+ | response\ error\b
    | (?:sorry,\ )?i\ (?:can't|cannot|could\ not|couldn't)\ (?:find|access|fetch|retrieve|connect)
        (?=.{{0,150}}$)
    | exit\ (?:code|status):?\ -?[1-9]
    | http(?:/[\d.]+)?\ (?:error\ |status\ )?[45]\d\d\b | response\ \[[45]\d\d
    | [45]\d\d:?\ (?:-\ )?(?:{_HTTP_REASON}|client\ error|server\ error)
    | (?:client|server)\ error\ '[45]\d\d
    | (?:[가-힣A-Z]{{1,8}}\ ){{0,2}}(?:[가-힣]{{1,8}}\ 중\ )?(?:오류|에러|실패|예외)(?:\ ?발생)?\ ?
        (?:[:\]]|\.?$)(?!\ ?\d+\ ?[건개회%])
    | [\u4e00-\u9fffA-Z]{{0,14}}(?:错误|失败|出错)\ ?(?:[:：，,]|。?$)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# What a call is made of. A complaint about one of these is about the call, and not about the world.
_PART_OF_A_CALL = (
    r"(?:api[ _-]?key|token|tool|endpoint|parameters?|params?|arguments?|field|property|input|request|query"
    r"|column|table|credentials|symbol|ticker|id|format|date|url|path|file|directory|value|syntax|json"
    r"|method|action|api)"
)
# These speak of the call itself, wherever they stand in a reply of one short line.
_COMPLAINT = re.compile(
    rf"(?:{_HTTP_REASON})(?:[.!:]|$| for | in | at )|timed out|timeout (?:of )?\d+ ?m?s exceeded"
    r"|connection (?:refused|reset|timeout|closed)|(?:permission|access) (?:is )?denied|fetch failed"
    r"|rate limit(?:ed| exceeded| reached)|(?:quota|limit) (?:was |has been )?exceeded|max retries exceeded"
    r"|exceeded (?:the|your) (?:\w+ ){0,2}(?:quota|rate limit)"
    r"|(?:request|call|query|lookup|search|execution|command|authentication|validation) (?:has )?failed"
    rf"|^(?:invalid|unknown|unsupported|unrecogni[sz]ed|malformed|missing) (?:\w+ ){{0,2}}"
    rf"(?:key|{_PART_OF_A_CALL})\b|^(?:invalid|unsupported|unrecogni[sz]ed) [\w ]{{1,30}}[:'\"]"
    rf"|(?:\b|_){_PART_OF_A_CALL} (?:\S+ )?(?:is|are) (?:invalid|required|missing|disabled|unreachable"
    r"|not (?:valid|set|configured|supported|allowed|provided|available))"
    r"|(?:quota|resource) (?:is |has been )?exhausted|certificate verify failed|socket hang up|broken pipe"
    r"|(?:service|server|system|api) is (?:currently |temporarily )(?:down|unavailable|overloaded)"
    r"|^지원(?:하지|되지) 않는 [\w ]{1,20}입니다"
    r"|returned non-zero exit|status[_ ]code[=: ]+[45]\d\d\b|input should be "
    r"|must be (?:an? |of type )(?:valid|integer|string|number|boolean|array|list|object|positive|non-)"
    r"|missing (?:\d )?required|is a required|is not a valid|does(?: not|n't) exist|no such "
    r"|not (?:authori[sz]ed|authenticated|subscribed)|unexpected keyword argument|has no attribute"
    r"|(?:token|api[ _-]?key|session|credentials) (?:has |have |is |was |has been )?(?:expired|revoked)"
    r"|try again later|deadline exceeded|\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND)\b"
    r"|^insufficient (?:funds|balance|credits?|permissions?|privileges?|scope)(?:[.!:]|$| for | to )"
    r"|(?:오류|에러|예외|중 문제)가 발생(?:했|하였)|(?:시스템|서버|서비스) ?점검 ?중(?:입|이[어오라므]|\.?$)"
    r"|(?:세션|토큰|인증|(?:인증|API) ?키)[이가]? ?만료(?:되었|됐|\.?$)|부족(?:하여|해서?) \w+ 수 없"
    r"|(?:조회|요청|호출|검색|연결|인증|실행|처리)[에이가]? ?실패(?:했|하였|\.?$)"
    r"|(?:찾을|조회할|가져올|불러올|처리할|연결할) 수 없|유효하지 않|올바르지 않|존재하지 않|권한이 없"
    r"|^잘못된 |(?:시간|한도|건수|횟수)[이가을를]? ?초과|다시 시도"
    r"|(?:파라미터|매개변수|인자|필수 ?\w+)(?:\([^()]{1,40}\))?[이가은는]? ?(?:누락|필요|없)"
    r"|(?:인증|API) ?키[가는]? ?(?:필요|없)",
    re.IGNORECASE,
)
# What interpreters, databases, shells and browsers print, at the start of a short reply.
_PROGRAM = re.compile(
    r"(?:ORA|PLS|SP2)-\d{4,5}:|SQLSTATE\b|Msg \d+, Level \d+|near \"[^\"]*\": syntax|npm (?:ERR!|error)"
    r"|make(?:\[\d+\])?: \*\*\*|curl: \(\d+\)|panic: |Segmentation fault|Killed$|(?:\S+ ){0,3}net::ERR_"
    r"|(?:\w+ ){0,2}(?:division|modulo) by zero|Expecting [^:]{1,50}: line \d|math domain error"
    r"|maximum recursion"
    r"|'\w+' object (?:is not|has no|cannot|does not)|No module named|Just a moment\.\.\.|Attention Required!"
    r"|(?:Please )?[Vv]erify (?:that )?you are (?:a )?human|This site can.t be reached"
    r"|[\w ,]{0,30}(?:page|browser|connection) (?:has been|was) closed|Element \S* ?is not \w+"
)
_LAST_LINE = re.compile(
    r"\n\W*(?:process |command )?(?:exit(?:ed with)?|return) ?(?:code|status):? -?[1-9]\d*\W*\Z", re.I
)
_LAST_WORD = re.compile(r"\n((?:error|fatal): .*)\Z")  # as git and compilers end
_LOG_LINE = re.compile(r"^\W?(?:INFO|DEBUG)\b|^\W?(?:ERROR|WARN\w*|FATAL)\W{1,3}\d+[-:/]\d\d", re.MULTILINE)
# A service that sends a message in place of data needs to say less to be understood.
_REFUSAL = re.compile(
    r"\b(?:invalid|unknown|unrecogni[sz]ed|unsupported|unexpected|malformed|illegal|incorrect|wrong|bad"
    r"|missing|required|must|should be|cannot|can't|unable|not (?:\w+ )?(?:allowed|valid|supported|permitted"
    r"|provided|available|exist)|unavailable|unreachable|disabled for|blocked user|exceed(?:s|ed)"
    r"|expired|denied|failed|error|too (?:many|long|large|short)|out of range|insufficient|maintenance"
    r"|please (?:provide|enter|specify|check|contact|upgrade|subscribe|log ?in))\b"
    r"|오류|에러|실패|누락|잘못|필수|만료|초과|불가|점검|수 없|지원하지 않|되지 않은"
    r"|[어여]야 합니다|错误|失败|无效",
    re.IGNORECASE,
)
_REASSURANCE = re.compile(
    r"success|\b(?:no|0|zero|without) (?:\w+ ){0,2}(?:errors?|failed|missing|required|invalid|expired)\b"
    r"|\b(?:created|completed|confirmed|sent|saved|updated|deleted|removed|cancell?ed|added|submitted)\b"
    r"|정상|성공|완료|(?:오류|에러|실패|누락)\w* ?(?:없|0건)",
    re.IGNORECASE,
)
_ONE_LINE = 200
# Markup, where the error has an element of its own.
_MARKED = re.compile(
    r"<(?:\w+:)?(?:faultstring|returnAuthMsg|errMsg|errorMessage|Error><Code)>(?P<field>[^<]+)"
    r"|<status>(?:error|fail)</status>\s*<message>(?P<said>[^<]+)"
    r"|<resultCode>(?!0+<|200<)\w+</resultCode>\s*<resultMsg>(?P<result>[^<]+)"
    rf"|<(?:title|pre)>(?P<title>(?:[45]\d\d\W{{1,3}})?(?:{_HTTP_REASON})|(?:application )?error(?=<))",
    re.IGNORECASE,
)
# In a printed reply that was cut, and so cannot be parsed.
_PRINTED_FLAG = re.compile(
    r"""\bis_?[eE]rror=True\)?$|^(?:Call)?ToolResult\(.*\bis_?[eE]rror=True|"isError": true(?:\\n)?\}', """
)
# A program that crashed ends with where it was.
_CRASH = re.compile(
    r"^(?:Traceback \(most recent call last\):| *File \".*\", line \d+)\n(?: .*\n)+(?P<python>\w.*)\Z"
    r"|^(?P<stack>[\w.]*(?:Error|Exception)\b.*)(?:\n\s+at .*)+\Z",
    re.MULTILINE,
)
_HEADING = re.compile(r"\A(?:#+ [^\n]{1,40}|[^\n]{1,300}:)[ \t]*\n+(?=[^\n]+\Z)")
_ROBOTS = re.compile(r"robots\.txt.{0,200}(?:not allowed|disallow|forbid)", re.IGNORECASE)
_HEAD = 2000


def error_in_text(text: str) -> str | None:
    """The error message that the text is or ends in, or None."""
    text = text.strip()
    if text.startswith("Traceback (most recent"):
        return text.rpartition("\n")[2]
    if text.startswith("<") and (marked := _MARKED.search(text, 0, _HEAD)):
        return marked["field"] or marked["said"] or marked["result"] or marked["title"]
    if len(_LOG_LINE.findall(text, 0, _HEAD)) > 1 and not _LAST_LINE.search(text[-_ONE_LINE:]):
        return None  # a log that was asked for
    if len(text) < _HEAD and _PROGRAM.match(text):
        return text
    if _OPENING.match(text, 0, _HEAD) or _PRINTED_FLAG.search(text[-_HEAD:]):
        return text
    if crash := _CRASH.search(text[-2 * _HEAD :]):
        return crash["python"] or crash["stack"]
    if len(text) < _HEAD and (last := _LAST_WORD.search(text)):
        return last[1]
    if ending := _LAST_LINE.search(text[-_ONE_LINE:]):
        return text if len(text) <= _ONE_LINE else ending[0].strip()
    if len(text) <= _ONE_LINE and "\n" not in text and _COMPLAINT.search(text):
        return None if only_reports(text) else text
    first_line = text[:_HEAD].partition("\n")[0]
    if len(text) < _HEAD and len(first_line) <= _ONE_LINE and _COMPLAINT.match(first_line.lstrip("❌⚠️ ")):
        return text  # a complaint, and then its details
    if _ROBOTS.search(first_line) and len(first_line) < 2 * _ONE_LINE:
        return first_line  # a fetcher that was turned away
    # "Contents of <address>:" or "### Result", and under it nothing but an error.
    heading = _HEADING.match(text) if len(text) < _HEAD else None
    return text[heading.end() :] if heading and _OPENING.match(text, heading.end()) else None


def error_in_message(message: str) -> str | None:
    """Like `error_in_text`, for a message that came with no data."""
    refuses = len(message) <= 2 * _ONE_LINE and _REFUSAL.search(message) and not _REASSURANCE.search(message)
    return error_in_text(message) or (message if refuses else None)
