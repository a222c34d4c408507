"""The words by which `refusals` reads a short reply, in English and Korean."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# These are read against the words of a tool's name.
ACTS = _any(
    r"^(?:\w+ )?(?:place|submit|create|add|send|post|pay|buy|sell|book|reserve|cancel|update|modify|change"
    r"|set"
    r"|delete|remove|write|upload|withdraw|make|apply|register|click)\b",
    r"^(?:transfer|exchange|refund|deposit)\b(?! (?:rate|history|limit|fee))|(?:매수|매도|이체|송금|취소)$",
)
TELLS = _any(
    r"\b(?:faqs?|polic(?:y|ies)|rules?|terms|news|headlines?|docs?|help|kb|knowledge|search|ask|answer"
    r"|explain"
    r"|status|check|verify|validate|is|can|eligibility|logs?|notes?|memory"
    r")\b|규정|약관|뉴스|검색|상태|여부"
)
ASKS_A_STATE = _any(r"\b(?:status|state)$|상태")
FAILED_STATE = _any(r"(?:\w+ )?(?:failed|failure|실패)(?: \([^()]*\))?\.?$")
ECHOES = _any(r"\b(?:think|echo|translate|summar\w+|transcribe|classify|grep)\b|번역|요약")

# It went wrong, whatever it was.
FAILED = _any(
    r"\b(?:failed|rejected|declined|refused|refusing|aborted|unsuccessful|timed[ -]out|crashed|died"
    r"|overloaded)\b",
    r"(?<!\()\b(?:error|exception|failure|timeout)(?: ?[:!(]| \d+$|\W*$"
    r"| (?:while|when|during|after|in|at|on)\b)",
    r"\berror (?!handling|logging|tracking|reporting|monitoring|checking)\w+ing\b",
    r"\b(?:error|exception|problem|issue) (?:has )?occurr?ed"
    r"|\b(?:encountered|ran into|had|returned) (?:an? )?\w* ?"
    r"(?:error|problem|issue|trouble)|\b(?:could ?n[o']t|unable to|(?:was ?n[o']t|not) able to)\b",
    r"\bdid ?n[o']t (?:respond|complete|finish|succeed|work|load|go through)|\bnot found\b",
    r"(?:실패|오류|에러|예외|타임아웃|거부|거절)(?: ?발생)?(?: ?[:(!-]|\W*$"
    r"|[가이]? ?(?:발생|났|했|하였|되었|됐|입니다|로 ))",
    r"지 못(?:했|하였|함)|문제가 (?:발생|생겼)|원활하지 않|응답(?:하지 않|이 없| 없)",
)
# It cannot be had or done.
BARRED = _any(
    r"\b(?:(?:can ?not|can't) \w+|unavailable|unreachable|exceed(?:s|ed)|insufficient|denied"
    r"|under maintenance"
    r"|already (?:exists?|in use)|throttled|ratelimit\w*|deadlock)\b|\b(?:limit|quota|maximum)\b.* reached"
    r"|\breached (?:the|your) .*(?:limit|quota)|\b(?:below|above) the (?:minimum|maximum)"
    r"|\bbalance is too low|\bmust (?:not|be (?:between|at (?:least|most)|greater|less|one of))\b"
    r"|^blocked by|no route to",
    r"(?:\bnot|n't) (?:\w+ )?(?:allowed|permitted|support(?:ed)?|available|enough|valid|configured"
    r"|initiali[sz]ed"
    r"|installed|implemented|recogni[sz]ed|exist|have (?:\w+ )?(?:access|permission)"
    r"|accepted|logged in|connected|linked|accessible|responding)\b",
    r"수 없|불가|부족(?:합|하|해|\W*$)|초과(?:했|하였|되었|됐|합|\W*$)|한도에 도달"
    r"|(?:일치|지원|허용)(?:하지|되지) 않",
    r"(?:시간|형식|값)이 아닙|잘못|점검 ?(?:시간|중)입|잠시 후 다시|다시 확인|한도를 넘|벗어[난났]",
)
# It is not as it should be. That is a refusal only if "it" is part of the call.
AMISS = _any(
    r"\b(?:must|requires?|required|needs? to be|should be|invalid|ambiguous|incorrect|unknown|unsupported"
    r"|unexpected"
    r"|malformed|missing|expired|too (?:large|long|big|short|many|old)|out of (?:range|bounds|memory)"
    r"|mismatch"
    r"|no longer (?:valid|available|exists?|supported)|is (?:down|busy))\b"
    r"|^only .* (?:allowed|supported|can)\b",
    r"(?:\bnot|n't)\b(?! (?:\w+ )?(?:null|find|return|contain|have any|match any|change|modified|empty"
    r"|need))",
    r"^(?:bad|lost|problem|trouble)\b|\b(?:was lost|used up|read-?only|captcha|outside (?:of )?the)\b",
    r"[어여아]야 합|필요합|필수|누락|비어 있|만료(?:되|됐|된)|(?:되지|하지|맞지) 않[은는았습]"
    r"|제한(?:되|됩|된)|끊[어겼]|인증 후",
)
# In the way of a call, unless the call was made to bring it about.
SHUT = _any(
    r"\b(?:is|are|was) (?:\w+ly )?(?:locked|frozen|suspended|disabled|blocked|protected|restricted)\b",
    r"잠겨|잠겼|(?:정지|차단|해지)된",
)
SWITCHES = _any(r"\b(?:set|update|change|modify|toggle|(?:un)?(?:lock|block|freeze)|report)\b|변경|설정|신고")
# In reply to an order, any denial is a refusal.
HINDERS = _any(
    r"\bnot\b|n't\b|\b(?:market|exchange|account) (?:is )?closed|\b(?:halted|sold out|fully booked)\b",
    r"\b(?:is|was|has|have) already\b|^no \w+ (?:left|available)\b",
    r"아닙|않|없습|장 ?(?:마감|종료)|휴장",
)
# What a call is made of, or runs on.
TECHNICAL = _any(
    r"\b(?:api|key|token|tool|endpoint|param(?:eter)?s?|arg(?:ument)?s?|field|input|request|query"
    r"|credentials?"
    r"|symbol|ticker|id|format|url|path|file|directory|json|sql|statements?|column|table|database|server"
    r"|service"
    r"|client|session|connection|host|browser|element|selector|package|module|variable|command|function"
    r"|object"
    r"|index|type|login|authentication|permissions?|feature|knowledge base|sandbox|provider|search|upstream"
    r"|backend|captcha)\b|[a-z]_[a-z]|«»",
    r"API|[ 증스]키|토큰|파라미터|인자|입력|요청(?!하신)|코드|형식|파일|서버|서비스|세션|로그인|인증|권한"
    r"|조회|데이터|연결",
)
# These need no subject.
PLAINLY = _any(
    r"^(?:oops|failed \w+ing|too many values|no elements? match\w*|sorry, (?!no\b)|invalid|unsupported"
    r"|unexpected|not enough|not an? (?:valid|file|directory))\b",
    r"^can(?:not|'t) |^please (?:provide|enter|specify|set|install|configure|log ?in|sign ?in|authenticate)",
    r"^no (?:\S+ ){1,3}(?:provided|specified|given|configured|set|selected|loaded)\b"
    r"|^no active (?:session|conn)",
    r"\b(?:execution|call|query|request|operation) (?:was |has been )?(?:cancell?ed|interrupted|terminated)",
    r"^user (?:cancell?ed|denied) the|\b(?:was|were) not \w+ed\W*$",
    r"\b(?:returned|received|got|responded with) (?:an? |http |status |code )*[45]\d\d\b(?= status| error"
    r"| from|\W*$)",
    r"\[errno -?\d+\]|^expected .{1,60} (?:got|received|found)\b|^no \w+ (?:found )?with (?:the )?id\b",
    r"^(?!no )(?:\w+ ){1,3}is required\W*$|\bnot (?:provided|specified)\b",
    r"(?:입력|지정|설정)해? ?(?:주세요|하세요|하십시오)",
)
SYMBOL = re.compile(r"[A-Z]+(?:_[A-Z]+)+|[a-z]+(?:_[a-z]+)+")
BAD_SYMBOL = _any(r"^(?:err|invalid|missing)_|_(?:error|exceeded|denied|not_found|unauthorized|unavailable)$")

REPORT = _any(
    # When it happened, or how much: a tool's own failure is now, and has no size.
    r"\b(?:yesterday|last (?:week|month|year|night|quarter)|ago|(?:in|since) (?:19|20)\d\d|percent"
    r"|[mb]illions?"
    r"|said|says|reported|according to|(?-i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
    r"|\d (?-i:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*|(?:rose|fell) (?:by|to|\d))",
    r"\b\d+ (?:passed|succeeded)|\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|failed|failures?|missing)\b",
    r"어제|지난|\d월 ?\d+일|…|(?:[했혔었였됐났렸]다|[한된있없]다)\W*$|(?:실패|오류) ?:? ?\d+ ?건"
    r"|(?:원|%)입니다",
    r"(?:내역|결과|기록|이력)[이가은는]? ?(?:없|존재하지)",
    # All is well, a line of a log, or what an error means.
    r"^(?:no|nothing) (?:\w+ ){0,3}(?:required|needed)\b|\bnot exceeded|초과(?:하|되)지 않"
    r"|^\W?\d{4}-\d\d-\d\d",
    r"^(?:if|when|in case|how|why|what|to) "
    r"|\b(?:means|indicates|(?:is|are) (?:raised|thrown|returned) (?:when|if)"
    r"|(?:occurs|happens) (?:when|if))\b|뜻[합입]|의미[합입]|(?:[으하되]면|경우에?는?| 시에?는?),? |\?$",
)
DONE = _any(
    r"(?<!not )(?<!not be )(?<!n't be )(?<!already )\b(?:success(?:ful(?:ly)?)?|created|sent|saved|added"
    r"|updated"
    r"|deleted|removed|posted|found \d+|fix(?:ed|es)?|is now|resolved|recorded|noted|logged(?! in)|clicked"
    r"|typed|confirmed|placed|booked|scheduled|applied|wrote|written|done|opened|^ok)\b",
    r"✅|완료(?!되지|하지|할)|성공|정상",
)
TROUBLE = _any(r"error|exception|fail|unable|could|cannot|invalid|denied|not\b|n't|오류|에러|실패|없|않")
LABEL = re.compile(r"(?P<name>[^:]{1,40}): +(?P<value>.+)")
MEASURE = re.compile(r"[-+$₩]?[\d,.]+(?:\W*$| ?[%건개회원]| (?:per|of) )")
NAMES_A_VALUE = _any(
    r"(?:^query|^question|^input|^command|status|state|title|subject|name|summary|text|translation|answer"
    r"|headline|reason|label|상태|제목|요약|사유)$"
)
IN_GENERAL = _any(
    r"^(?:[\w-]+ ){0,3}\w+[^s\W]s (?:are|cannot|can't|must|do|require|should)\b|^you must be \d"
    r"|^an? (?:\w+ ){1,2}(?:is|must)\b",
    r"^(?:\S+ ){0,3}\S+(?<![하되없있않])[은는] ",
)
QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`|“[^”]*”)|https?://\S+[^\s:.]""")
APOLOGY = re.compile(r"^(?:sorry|unfortunately|however|죄송합니다), ", re.IGNORECASE)
END = re.compile(r"(?<=[.!])\s")
