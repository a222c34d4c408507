"""Digits that name something and measure nothing: "Option 2", "S&P 500", "52주 최고가", "(373220)"."""

import re

from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.units import COUNT

_NUMBERING = [
    r"^[ \t>#*_-]{0,12}\(?\d{1,3}(?:-\d\d?)?\\?[.)](?!\d)",  # of a list
    r"^#{1,6} \**\d\d?(?:\.\d\d?)+ ",  # of a section
    r"^[ \t]{0,8}\|[ *]{0,4}\d\d?[ *]{0,4}\|",  # of a table's rows
    r"(?<= )\(?\d\)(?= \w)(?<![:=\d] \d\))",  # within a sentence
    r"\[\^?\d{1,3}(?:, ?\d{1,3}){0,9}\]",  # of citations
    r"\d\ufe0f?\u20e3",  # keycaps
]
_LINKS_AND_MARKUP = [
    r"\]\([^)\s]{1,2000}\)",
    r"\b[a-z]{2,30}\.(?:com|net|org|io|kr)/[!-~]*",
    r"<[A-Za-z/][^<>\n]{0,200}>|&#\d{1,6};",
]
_CODE = [
    r"```(?!(?:text|plain\w*|markdown|md|math|latex|tex|json)\b)[a-z][\w+#-]*\n(?s:.*?)(?:```|\Z)",
    r"```\n(?=[^`]{0,2000}(?:[;{]\n|\w\(\)|=>|\n?(?:def|import|sudo|curl) ))[^`]*```",
    r"(?<!`)`(?=[^`\n]{0,200}(?:\w\(|--?[a-z]|\w=\w|_))[^`\n]{1,200}`",
]
_MASKED = [
    r"\[[A-Z_]{2,20}[:_ ][\w-]{1,40}\]",
    r"(?<![*\w])(?:\*{4}|[xX•]{4})[*xX• -]{0,20}\d{4}(?!\d)",
    r"(?<!\d)\d{2,6}-\d{0,4}\*{3,}(?:-\d{4})?",
]
_EXAMPLES = [
    r"\((?:예시?[:)]|예를 들|e\.g\.|for example)[^)\n]{0,200}",
    r"(?<![가-힣])예시?[:)][^\n]{0,200}",
]
_NAMES = [
    r"(?:(?i:S&P|KOSPI|KOSDAQ|KRX|KODEX|TIGER|Nasdaq|Nikkei|Fortune|Stoxx|FTSE|CSI|DAX|CAC)"
    r"|코스피|코스닥|나스닥|[닛니]케이)[ -]?(?:[345]0|1[05]0|2[05]0|225|[3-6]00)(?![\d선]|[.,]\d| ?포인트)",
    r"\b(?i:(?<!bottom )line|step|note|item|page|row|column|section|table|option|tier|level|phase|part)s?"
    r" \d{1,3}(?:(?:,| and| or| to|[-–]) ?\d{1,3}\b){0,3}(?![\d%]|[.,]\d| ?(?:[mb]illion|[×*/+=]))",
    r"\b(?:ASC|ASU|IFRS|IAS|Topic|SFAS|Rule|Act of|Form) \d[\d-]{0,7}(?:[KQF]\b)?",
    r"\b[a-z]?[A-Z][A-Za-z]+ \d\d?/(?!5\b|10)\d\d?\b(?![/.]?\d)|\b\d{1,4}x\d{1,4}\b",  # Pixel 8/8 Pro, 32x32
    r"\b[1-5]\d\d(?= (?:JSON )?(?:error|response|status|Unauthorized|Forbidden|Not Found)\b)",
    r"(?:Russell|러셀) ?[123]000|\b(?:FY|Q[1-4]|H[12])['’]\d\d\b|knowledge cut-?off\D{1,20}\d{4}",
    r"(?<![\d,])\d{4,6}\.(?:K[SQ]|T|HK|S[SZ]|TW)\b",  # a ticker with its exchange
    r"(?:\b[Vv]ersion|버전|Python|iOS|Android|GPT|Claude|Gemini) \d{1,2}\.\d{1,2}",
    r"(?<![\d$.,])(?:24/7|401\(?k\)?|(?:10|8|20)-[KQF]\b|10[KQ]\b(?= (?:filing|report|form)|[.,])|"
    r"(?:[48]K|[136]M)\b(?! [a-z]+s\b)|1:1(?!\d))",
]
# What a statistic is taken over, or a price is quoted for.
_WINDOWS = [
    r"5[23][ -]?(?:주(?![를입]| ?보유| ?매[수도])|(?i:weeks?))",
    r"24 ?시간(?! ?(?:이내|안에|전|후))|24[ -]?(?i:h|hour)\b|7 days a week",
    r"\d{1,3} ?[분일주]봉|\d{1,3}일 ?(?:이동|이평|선|평균)",
    r"\d{1,3}-(?:day|week|month|year) (?:moving|[SE]?MA|average|avg|high|low|CAGR)",
    r"\d\d?년물|\d\d?-[Yy]ear (?:[Tt]reasur|bond|yield|note)",
    r"1[인주일회개]당",
]
_UNCLAIMED = re.compile(
    "|".join(_NUMBERING + _LINKS_AND_MARKUP + _CODE + _MASKED + _EXAMPLES + _NAMES)
    + rf"|(?<![\d,.])(?:{'|'.join(_WINDOWS)})",
    re.MULTILINE,
)

_RATING_SCALE = re.compile(r"(?:out of|\d ?/|점 ?/) ?\Z")
_ORDINAL_BEFORE = re.compile(r"(?<![가-힣])제 ?\Z|\b(?i:top) ?\Z")
_ORDINAL = re.compile(
    r"\d{1,3}(?: ?(?:번째|단계|순위|분기|호선|등급|학년|세대|만점|점 만점)"
    r"|[번호차층길동기급판화탄심]|가(?![ 지])|위(?!안)|부(?!터)|터미널|자리|주[차택년]|인칭)"
)
_IDENTIFIER_BEFORE = re.compile(
    r"(?:코드|번호|티커|ISBN(?:-?13)?"
    r"|\b(?i:id|code|ticker|no\.|number|zip|ending(?: in| with)?|error|status|http))"
    r"(?:[는은가]| is)?[ :*`'\"(]{0,6}\Z"
)
_TICKER_BEFORE = re.compile(r"코드|티커|KRX|KOS(?:PI|DAQ):|\(\Z")
_WORD_BEFORE = re.compile(r"(?P<word>\b[a-z]?[A-Z][A-Za-z]*|[가-힣]+)(?P<gap> ?)\Z")
_LEADS_A_QUANTITY = re.compile(
    r"PER|PBR|ROE|ROA|EPS|RSI|VIX|Total|Amount|Quantity|Qty|Count|Rated|Score|Price"
    r"|About|Around|Only|All|Over|Under|With|Of|The|At|In|Up|Down"
    r"|.*(?:[은는이가을를의에로와과도만고며]|약|총|평균|최대|최소|평점|대비|합계|[량수률율])"
)
_ENDS_LIKE_A_PARTICLE = ("윈도", "프로")
_MEASURES = ("점", "포인트", "/", " out of", " star", "-star")


def unclaimed_spans(answer: str) -> list[tuple[int, int]]:
    return [found.span() for found in _UNCLAIMED.finditer(answer)]


def is_name(answer: str, amount: Amount) -> bool:
    """For whole numbers, which the words beside them may show to be a rank, an identifier or a model."""
    written, before = answer[amount.start : amount.end], answer[max(amount.start - 24, 0) : amount.start]
    if not written[0].isdigit() or "," in written or "." in written:
        return False
    if _ORDINAL_BEFORE.search(before) or _ORDINAL.match(answer, amount.start):
        return True
    if amount.size in (5, 10, 100) and amount.unit in ("", COUNT) and _RATING_SCALE.search(before):
        return True
    if not written.isdigit():
        return False
    is_ticker_long = len(written) == 6
    if (len(written) >= 3 and _IDENTIFIER_BEFORE.search(before)) or (
        is_ticker_long and _TICKER_BEFORE.search(before)
    ):
        return True
    # After a proper name: "iPhone 17", "갤럭시24", "LG에너지솔루션 373220".
    name = _WORD_BEFORE.search(before)
    if not name or amount.unit or answer.startswith(_MEASURES, amount.end):
        return False
    is_proper = not _LEADS_A_QUANTITY.fullmatch(name["word"]) or name["word"] in _ENDS_LIKE_A_PARTICLE
    return is_proper and (
        amount.size < 100 or not name["gap"] or (is_ticker_long and not name["word"].isascii())
    )
