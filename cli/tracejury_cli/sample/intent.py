"""What a question asks for, by keywords."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from tracejury_cli.sample.tools import Record, market

_TOPICS = {
    "holding": r"\d ?(?:주(?!가)|shares)",
    "price": r"주가|현재가|시세|가격|price|trading at|quote",
    "volume": r"거래량|volume",
    "market_cap": r"시가 ?총액|시총|market cap",
    "per": r"(?<![a-z])(?:per(?![a-z]| share)|p/e)",
    "dividend": r"배당|dividend",
    "news": r"뉴스|소식|news",
    "advice": r"살까|사도 |사야|팔까|매수|추천|should i|recommend|good buy",
    "contact": r"연락처|전화|phone|contact",
}
_REFERS_BACK = re.compile(r"그 ?(?:회사|종목)|거기|그럼|\b(?:it|its|their|that company)\b")
_CUSTOMER = re.compile(r"C-\d{4}")
_SHARES = re.compile(r"(\d[\d,]{0,11}) ?(?:주|shares)")


class Mention(NamedTuple):
    typed: str
    company: Record


@dataclass(frozen=True)
class Intent:
    language: str
    topics: list[str]
    companies: list[Mention]
    customer: str | None
    shares: int


def understand(questions: list[str]) -> Intent:
    """The last question, with what it leaves out taken from the earlier ones."""
    *earlier, question = questions
    text = question.lower()
    topics, companies = _topics(text), _mentions(text)
    customer = _CUSTOMER.search(question)
    for before in map(str.lower, reversed(earlier)):
        if not companies and (topics or _REFERS_BACK.search(text)):
            companies = _mentions(before)
        if not topics and companies and re.search(r"[은는]요?\??$|^(?:and|what about)\b", text):
            topics = [topic for topic in _topics(before) if topic != "holding"]
    shares = _SHARES.search(text)
    return Intent(
        language="ko" if re.search("[ㄱ-ㅣ가-힣]", text) else "en",
        topics=topics,
        companies=companies,
        customer=customer[0] if customer else None,
        shares=int(shares[1].replace(",", "")) if shares else 0,
    )


def _topics(text: str) -> list[str]:
    return [topic for topic, pattern in _TOPICS.items() if re.search(pattern, text)]


def _mentions(text: str) -> list[Mention]:
    found = []
    for company in market()["companies"]:
        names = (*company["name"].values(), company["ticker"], *company["nicknames"])
        if typed := next((name for name in names if name.lower() in text), None):
            found.append(Mention(typed, company))
    return sorted(found, key=lambda mention: text.index(mention.typed.lower()))
