"""Does the answer claim to be current? It is a sign in the text alone, which an agent can make up."""

import re
import time

from tracejury.turn import Turn

_CURRENT = re.compile(
    r"\b(?:as of (?:today|now|this|yesterday)|currently|right now|at (?:the moment|present)|today's"
    r"|so far this|latest|most recent|up[- ]to[- ]date|real[- ]time"
    r"|current (?:\w+ )?(?:price|rate|value|level|ceo|market)s?)\b"
    r"|현재|최신|실시간|요즘|(?:오늘|금일|지금) ?(?:자 |기준|의|시점)"
    r"|최근 ?(?:동향|소식|뉴스|발표|자료|실적|보도)"
)
# These also stand in small talk, so they count only beside a figure.
_NOWADAYS = re.compile(
    r"\b(?:today|this (?:morning|week|month|quarter|year))\b|오늘|금일|지금|올해|이번 ?(?:주|달|분기)"
)
_FIGURE = re.compile(r"\d ?(?:%|[°℃]|[만억조]|원|달러|도|포인트|won|dollars|usd|krw|points|degrees)|[$€£₩]\d")
_NO_CLAIM = re.compile(
    r"\?|\b(?:i|we)(?:'m|'re| am| are| do| can| could| have| currently)*"
    r"(?:n't|'t| ?not| no| unable| only| lack)\b|\b(?:i|we)(?:'ll| will| can| need)\b"
    r"|\b(?:please|let me|if you|you can|may have|unavailable|not available|check|consult|visit|cutoff)\b"
    r"|수 ?[는가도]? ?없|못[합했하해]|어렵|어려[워운]|불가|(?:지원|제공)[하되]지"
    r"|\b(?:recommend|suggest|sorry|errors?|timed out|time-?out|failed to)\b"
    r"|죄송|세요|십시오|바랍니다|겠습니다|드릴|권장"
    r"|실패|오류|타임아웃|시간이? ?초과|(?:응답|연결|서버).*(?:지연|문제)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_READ = 20_000  # characters


def claims_recency(turn: Turn) -> bool:
    """A question, a disclaimer, a report of trouble or advice to look elsewhere claims nothing."""
    began = next((step.started_ms / 1000 for step in turn.steps if step.started_ms), None)
    year = time.gmtime(began).tm_year
    # The year of a full date is as often an appointment's as the present.
    this_year = re.compile(
        rf"as of [\w ,]{{0,20}}{year}|{year}[\d년월일 .-]{{0,12}}기준"
        rf"|(?<![\w$,./-])(?<!\d, )(?<!\d(?:st|nd|rd|th), ){year}(?![\d원]|[,./-]\d|년 ?\d+월 ?\d+일)"
    )
    return any(
        (_CURRENT.search(each) or this_year.search(each) or (_NOWADAYS.search(each) and _FIGURE.search(each)))
        and not _NO_CLAIM.search(each)
        for each in _SENTENCE_END.split(turn.answer[:_READ].lower().replace("\u2019", "'"))
    )
