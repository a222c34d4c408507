"""Units and scale words, as they are written beside a number or declared for many numbers at once."""

import re

PERCENT, POINTS, TIMES, COUNT = "%", "%p", "x", "count"
METRES, GRAMS, SECONDS, MONTHS = "m", "g", "s", "months"
MONEY = "money"  # in a currency that is not named
DAY = 86_400.0

# Base unit, what one of it is worth, and its spellings.
_UNITS = [
    (
        POINTS,
        1,
        "%p|%P|% p|%포인트|% 포인트|퍼센트포인트|퍼센트 포인트|percentage points|percentage point|pp|ppt|%pt",
    ),
    (POINTS, 0.01, "bp|bps|BP|basis points|basis point|베이시스포인트|베이시스 포인트"),
    (PERCENT, 1, "%|퍼센트|percent|per cent|pct"),
    (TIMES, 1, "배|x|times"),
    ("KRW", 1, "원|KRW|won|₩"),
    ("USD", 1, "달러|불|USD|usd|dollars|dollar|$|US$"),
    ("USD", 0.01, "센트|cents|cent"),
    ("EUR", 1, "유로|EUR|eur|euros|euro|€"),
    ("GBP", 1, "GBP|£"),
    ("JPY", 1, "엔|JPY|yen|¥"),
    ("CNY", 1, "위안|CNY|yuan|元"),
    (METRES, 1, "m|미터|meters|metres|meter|metre"),
    (METRES, 0.01, "cm|센티미터"),
    (METRES, 1000, "km|KM|Km|㎞|킬로미터|kilometers|kilometres|kilometer|kilometre"),
    (METRES, 1609.344, "mi|마일|miles|mile"),
    (GRAMS, 1, "g|그램|grams|克"),
    (GRAMS, 1000, "kg|킬로그램|kilograms"),
    (SECONDS, 0.001, "ms|밀리초|milliseconds|millis"),
    (SECONDS, 1, "초| s|seconds|second|secs|sec"),
    (SECONDS, 60, "분|分钟|minutes|minute|mins|min"),
    (SECONDS, 3600, "시간|小时|hours|hour|hrs|hr|h"),
    (SECONDS, DAY, "일|영업일|거래일|days|day|business days|trading days"),
    (SECONDS, 7 * DAY, "주일|주간|weeks|week|Weeks|Week"),
    (MONTHS, 1, "개월|달|months|month|Months"),
    (MONTHS, 12, "년|years|year"),
    (COUNT, 1, "개|명|건|주|권|곳|회|가지|편|장|종목|좌|계약|마리|군데|people"),
]
UNITS = {word: (unit, float(worth)) for unit, worth, words in _UNITS for word in words.split("|")}
CURRENCIES = frozenset({"KRW", "USD", "EUR", "GBP", "JPY", "CNY", MONEY})

ENGLISH_SCALES = {
    **dict.fromkeys(["thousand", "k"], 1e3),
    **dict.fromkeys(["million", "mln", "mn", "mm", "mil", "m"], 1e6),
    **dict.fromkeys(["billion", "bln", "bn", "b"], 1e9),
    **dict.fromkeys(["trillion", "tn", "t"], 1e12),
}
KOREAN_SCALES = {"십": 10.0, "백": 1e2, "천": 1e3, "만": 1e4, "억": 1e8, "조": 1e12}

# A scale word with no number before it speaks for other numbers: "in millions", "£m", "$'000", "단위: 억원".
_DECLARED = re.compile(
    r"(?=[tmbuekg$€£¥₩십백천만억조0])(?<![\d.])(?<!\d )(?:(?:(?<![a-z])|(?<=in))(?P<word>thousand|million"
    r"|billion|trillion)"
    r"|(?:[$€£¥₩]|usd|eur|krw|gbp)[ _]?(?P<letter>mn|mm|bn|[kmb])(?![a-z])"
    r"|(?<![가-힣])(?P<korean>[십백천]?[만억조]|천)(?: ?(?:원|달러|주)(?![가-힣])|(?=\)))"
    r"|(?<![\d,])(?P<zeros>000)(?![\d,]))"
)


def declared_scales(text: str) -> frozenset[float]:
    scales = set()
    for found in _DECLARED.finditer(text.lower()):
        if found["korean"]:
            scales.add(KOREAN_SCALES[found["korean"][0]] * KOREAN_SCALES.get(found["korean"][1:], 1))
        else:
            scales.add(1e3 if found["zeros"] else ENGLISH_SCALES[found["word"] or found["letter"]])
    return frozenset(scales)


def dimension(unit: str) -> str:
    """What a unit measures. Only figures of one dimension can be added or compared."""
    return MONEY if unit in CURRENCIES else PERCENT if unit == POINTS else unit
