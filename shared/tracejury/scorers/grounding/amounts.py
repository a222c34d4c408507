"""Reads one quantity: sign, currency, digits, scale words and unit."""

import math
import re

from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.units import COUNT, ENGLISH_SCALES, KOREAN_SCALES, MONTHS, SECONDS, UNITS

DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,30})(?:\.\d{1,30})?|\.\d{1,30}"
_SIGNS = {"-": -1, "−": -1, "–": -1, "▼": -1, "▽": -1, "↓": -1, "+": 1, "▲": 1, "↑": 1}

# A hyphen after a word or number joins; one before a space is a bullet. Neither is a minus.
_LEAD = re.compile(
    r"(?:(?P<sign>(?<![A-Za-z\d%)원년월일분초-])[-−–]|(?<![\d/])\+|[▲▼▽↑↓] ?))?"
    r"(?:(?P<currency>US\$|[$€£₩¥]|(?:USD|KRW|EUR|GBP|JPY|CNY|\busd|\beur))"
    r" {0,3}(?P<late_sign>[-−+])?)?\Z"
)
_LEAD_ENDS = frozenset("-−–+▲▼▽↑↓$€£₩¥DWRPYdr")
_KOREAN_SCALE = r"(?:[십백천]?[만억조]|[십백천])(?![각항큼점기]|의\d|건[이을은에])"
_KOREAN_FIRST = re.compile(rf"(?: (?=[십백천만억조]{{1,2}}(?: ?원| ?달러|(?![가-힣]))))?({_KOREAN_SCALE})")
_KOREAN_NEXT = re.compile(
    rf" ?({DIGITS})(?:({_KOREAN_SCALE})|(?=여? ?(?:원|달러|[주명개건]))|(?<=\d{{3}})(?![\d년%]|[.,]\d))"
)
_ENGLISH_SCALE = re.compile(
    r"(?:[ -]?((?i:thousand|million|billion|trillion|mln|bln|mn|bn|tn|mil))s?"
    r"| ?(MM|[KMBT])|(k))(?![A-Za-z\d&-])"
)
_MONEY_SCALE = re.compile(r" ?(mm|[mbt])\b")  # "$5m" is five million; "5m" is five metres
_UNIT = re.compile(
    r"\*{0,2}여?[ \u00a0-]?("
    + "|".join(re.escape(word) for word in sorted(UNITS, key=len, reverse=True) if word not in ("$", "US$"))
    + r")(?:(?<![A-Za-z])|(?![A-Za-z]|-end\b))"
)
# After a space, these begin an ordinary word more often than they are a unit.
_STARTS_A_WORD = re.compile(
    r"(?<= [^원%])(?![입이은는을를의과와로에도만가였])[가-힣]|(?<=분)[기봉]|(?<=배)[당송]"
)
_PLURAL = re.compile(
    r" (?!(?:[a-z]*(?:ss|us|is)|as|was|has|vs|its|stars|points|pts"
    r"|(?:mean|indicate|suggest|implie|signifie|give|yield|equal|represent|reflect|convert)s)\b)[a-z]{2,20}s\b"
)
_SMALLER_SPAN = re.compile(r",? ?(?:and )?(\d{1,2}(?:\.\d{1,3})?) ?")
_AND_A_HALF = re.compile(r" ?반(?![가-힣])| ?반(?=[이입을은쯤])| and a half")
_SPAN_LETTER = re.compile(r"[ms]\b")


def amount_at(text: str, start: int, end: int) -> Amount:
    """The quantity whose first digits are text[start:end]."""
    size, step = plain_number(text[start:end])
    amount = Amount(start, end, size, step)
    if text[max(start - 4, 0) : start].rstrip(" ")[-1:] in _LEAD_ENDS:
        _read_lead(text, amount)
    if text[end : end + 2].strip(' ,.|"\n\t)]}0123456789'):
        _read_scale(text, amount)
        _read_unit(text, amount)
    return amount


def plain_number(digits: str) -> tuple[float, float]:
    """Its size, and what its last digit is worth."""
    point = digits.find(".")
    return float(digits.replace(",", "")), 1.0 if point < 0 else 10.0 ** (point + 1 - len(digits))


def rescale(amount: Amount, factor: float) -> None:
    amount.size *= factor
    amount.step *= factor
    amount.scale *= factor


def _read_lead(text: str, amount: Amount) -> None:
    if lead := _LEAD.search(text, max(amount.start - 9, 0), amount.start):
        amount.start = lead.start()
        amount.sign = _SIGNS.get((lead["sign"] or lead["late_sign"] or "").strip(), 0)
        amount.unit = UNITS[lead["currency"]][0] if lead["currency"] else ""


def _read_scale(text: str, amount: Amount) -> None:
    if first := _KOREAN_FIRST.match(text, amount.end):
        _read_korean(text, amount, first)
    elif word := _ENGLISH_SCALE.match(text, amount.end) or (
        amount.unit and _MONEY_SCALE.match(text, amount.end)
    ):
        rescale(amount, ENGLISH_SCALES[word[word.lastindex or 1].lower()])
        amount.end = word.end()


def _read_korean(text: str, amount: Amount, first: re.Match[str]) -> None:
    """Korean groups by 10,000. 천, 백 and 십 build a group; 조, 억 and 만 close it: 1조 2천3백억 4,500만."""
    total = group = 0.0
    large = small = math.inf  # the last scale of each sort: both must keep falling
    size, step, words, end = amount.size, amount.step, first[1], first.end()
    while True:
        worths = [KOREAN_SCALES[word] for word in words]
        inner = worths[0] if worths and worths[0] < 1e4 else 1.0
        closing = worths[-1] if worths and worths[-1] >= 1e4 else 1.0
        if size * inner >= small or (group + size * inner) * closing >= large:
            break
        group, small = group + size * inner, inner
        amount.step, amount.end = step * inner * closing, end
        amount.scale = inner * closing if end == first.end() else closing
        if closing > 1:
            total, group, large, small = total + group * closing, 0.0, closing, math.inf
        if not words or not (part := _KOREAN_NEXT.match(text, end)):
            break
        (size, step), words, end = plain_number(part[1]), part[2] or "", part.end()
    if 1e8 <= large < math.inf and small == 1e3:  # "1억 5천" leaves its 만 unsaid
        amount.scale = large / 1e4
        group, amount.step = group * amount.scale, amount.step * amount.scale
    amount.size = total + group


def _read_unit(text: str, amount: Amount) -> None:
    if found := _unit_at(text, amount.end):
        unit, worth = UNITS[found[1]]
        if amount.unit in ("", unit):
            rescale(amount, worth)
            amount.unit, amount.end = unit, found.end()
        if amount.unit in (SECONDS, MONTHS):
            _read_smaller_spans(text, amount)
    elif not amount.unit and amount.step >= 1 and _PLURAL.match(text, amount.end):
        amount.unit = COUNT


def _unit_at(text: str, position: int) -> re.Match[str] | None:
    found = _UNIT.match(text, position)
    return None if not found or _STARTS_A_WORD.match(text, found.end()) else found


def _read_smaller_spans(text: str, amount: Amount) -> None:
    """ "1시간 30분", "2 hours and 5 minutes" and "2h 15m" are each one duration."""
    if half := _AND_A_HALF.match(text, amount.end):
        amount.size, amount.step, amount.end = amount.size + amount.scale / 2, amount.scale / 2, half.end()
    while part := _SMALLER_SPAN.match(text, amount.end):
        if letter := _SPAN_LETTER.match(text, part.end()):
            unit, worth, end = SECONDS, 60.0 if letter[0] == "m" else 1.0, letter.end()
        elif found := _unit_at(text, part.end()):
            (unit, worth), end = UNITS[found[1]], found.end()
        else:
            return
        size, step = plain_number(part[1])
        if unit != amount.unit or worth >= amount.scale or size * worth >= amount.scale:
            return
        amount.size, amount.step, amount.scale, amount.end = (
            amount.size + size * worth,
            step * worth,
            worth,
            end,
        )
