"""Digits that name something and measure nothing: "Option 2", "S&P 500", "52주 최고가", "(373220)"."""

import re

from tracejury_scorer.scorers.grounding.figures import Amount
from tracejury_scorer.scorers.grounding.units import COUNT

_UNCLAIMED = re.compile(
    "|".join(
        [
            r"^[ \t>#*_-]{0,12}\(?\d{1,3}(?:-\d\d?)?\\?[.)](?!\d)",  # a list's numbering
            r"^[ \t]{0,8}(?:#{1,6} \**\d\d?(?:\.\d\d?)+ |\|[ *]{0,4}\d\d?[ *]{0,4}\|)",  # a section's, a row's
            r"(?<= )\(?\d\)(?= \w)(?<![:=\d] \d\))|\[\^?\d{1,3}(?:, ?\d{1,3}){0,9}\]|\d\ufe0f?\u20e3",  # (1) [1]
            r"\]\([^)\s]{1,2000}\)|\b[a-z]{2,30}\.(?:com|net|org|io|kr)/[!-~]*",  # links
            r"<[A-Za-z/][^<>\n]{0,200}>|&#\d{1,6};|\[[A-Z_]{2,20}[:_ ][\w-]{1,40}\]",  # markup, masked values
            r"\((?:예시?[:)]|예를 들|e\.g\.|for example)[^)\n]{0,200}|(?<![가-힣])예시?[:)][^\n]{0,200}",  # examples
            r"(?:S&P|KOSPI|KOSDAQ|KRX|KODEX|TIGER|코스피|코스닥|나스닥|(?i:Nasdaq|Nikkei|Russell|Fortune|Stoxx)|FTSE|CSI"
            r"|DAX|CAC|닛케이|니케이|러셀)[ -]?(?:30|40|50|100|150|200|225|250|300|400|500|600|[123]000)"
            r"(?![\d선]|[.,]\d| ?포인트)",
            r"(?<![\d$.,])(?:24/7|401\(?k\)?|(?:10|8|20)-[KQF]\b|(?:[48]K|[136]M)\b(?! [a-z]+s\b)|1:1)",
            r"(?<![\d,])\d{4,6}\.(?:K[SQ]|T|HK|S[SZ]|TW)\b",  # a ticker with its exchange
            r"(?<![*\w])(?:\*{4}|[xX•]{4})[*xX• -]{0,20}\d{4}(?!\d)|(?<!\d)\d{2,6}-\d{0,4}\*{3,}(?:-\d{4})?",  # masked
            # The window that a statistic is taken over.
            r"(?<![\d,.])(?:52[ -]?(?:주|(?i:weeks?))|24 ?시간|24[ -]?(?i:h\b|hour\b)|\d{1,3} ?[분일주]봉"
            r"|\d{1,3}일 ?(?:이동|이평|선)|\d{1,3}-day (?:moving|[SE]?MA)|7 days a week|1[인주일회개]당)",
        ]
    ),
    re.MULTILINE,
)
_RATING_SCALE = re.compile(r"(?:out of|\d ?/|점 ?/) ?\Z")
_ORDINAL_AFTER = re.compile(
    r" ?(?:번째|단계|순위|분기|호선|등급|학년|세대|만점|점 만점)|위(?!안)|[번호차층길가동기부급판화탄심]|터미널|자리|주차|주택|인칭"
)
_ORDINAL_BEFORE = re.compile(r"(?<![가-힣])제 ?\Z|\b(?i:top) ?\Z")
_IDENTIFIER_BEFORE = re.compile(
    r"(?:코드|번호|티커|ISBN(?:-?13)?|\b(?i:id|code|ticker|no\.|number|zip|ending(?: in| with)?|error|status|http))"
    r"(?:[는은가]| is)?[ :*`'\"(]{0,6}\Z"
)
_TICKER_BEFORE = re.compile(r"코드|티커|KRX|KOS(?:PI|DAQ):")
_WORD_BEFORE = re.compile(r"(?:\b(?P<latin>[a-z]?[A-Z][A-Za-z]*)|(?P<korean>[가-힣]+))(?P<gap> ?)\Z")
_LEADS_A_QUANTITY = re.compile(
    r"PER|PBR|ROE|ROA|EPS|RSI|VIX|About|Around|Only|All|Over|Under|With|Of|The|At|In|Total|Rated|Score|Price|Up|Down"
    r"|.*(?:[은는이가을를의에로와과도만고며]|약|총|평균|최대|최소|평점|점수|지수|대비|합계|량|수|률|율)"
)
_ENDS_LIKE_A_PARTICLE = ("갤럭시", "윈도", "프로", "시나리오")


def unclaimed_spans(answer: str) -> list[tuple[int, int]]:
    return [found.span() for found in _UNCLAIMED.finditer(answer)]


def is_name(answer: str, amount: Amount) -> bool:
    def follows(pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(answer, max(amount.start - 24, 0), amount.start)

    written = answer[amount.start : amount.end]
    if not written[0].isdigit() or "," in written or "." in written:
        return False
    if follows(_ORDINAL_BEFORE):
        return True
    if amount.size in (5, 10, 100) and amount.unit in ("", COUNT) and follows(_RATING_SCALE):
        return True
    if not written.isdigit():
        return written.endswith("주") and answer.startswith(("택", "차", "년"), amount.end)
    if (
        amount.size < 1000
        and _ORDINAL_AFTER.match(answer, amount.end)
        and answer[amount.end : amount.end + 2] != "가 "
    ):
        return True
    if (len(written) >= 3 and follows(_IDENTIFIER_BEFORE)) or (len(written) == 6 and follows(_TICKER_BEFORE)):
        return True
    if (
        len(written) == 6
        and answer[amount.start - 1 : amount.start] == "("
        and answer[amount.end : amount.end + 1] in "),."
    ):
        return True  # a Korean ticker
    word = follows(_WORD_BEFORE)
    if (
        not word
        or amount.unit
        or answer.startswith(("점", "포인트", "/", " out of", " star", "-star"), amount.end)
    ):
        return False
    name = word["latin"] or word["korean"]
    is_proper = not _LEADS_A_QUANTITY.fullmatch(name) or name in _ENDS_LIKE_A_PARTICLE
    return is_proper and (amount.size < 100 or not word["gap"])
