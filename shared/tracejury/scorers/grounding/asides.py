"""Figures that assert nothing about the case at hand: rules of thumb, advice, remarks on the arithmetic.

They are sought only among figures that the evidence does not hold, so a policy's "30 days" is still cited.
"""

import re
from collections.abc import Iterable

from tracejury.scorers.grounding.figures import Amount
from tracejury.scorers.grounding.reader import sentence_around, sentence_span
from tracejury.scorers.grounding.shown.arithmetic import is_constant
from tracejury.scorers.grounding.units import DAY, MONEY, MONTHS, PERCENT, SECONDS, TIMES, dimension


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_IN_GENERAL = _words(
    r"general(?:ly|,| rule)|typical|usually|often|commonly|normally|considered|regarded|rule of thumb"
    r"|benchmark|\d%? mark\b|threshold|ideal|healthy|acceptable|desirable|guideline|recommended|like to see"
    r"|industry (?:norm|standard|average)|statutory|\btends? to|\b(?:seen|viewed|views?)\b.{0,40}\bas\b"
    r"|(?<!both )(?<!the )(?<!two )(?<!these )\b(?:companies|businesses|firms|lenders)\b|cut-?off"
    r"|(?:\ba (?:\w+ ){0,2}ratio|ratios) (?:of|above|below|under|over|between)|prefer|\bcommon\b"
    r"|\bassum|suppose|for (?:example|instance)|e\.g\."
    r"|일반적으로|보통|통상|대체로|흔히|간주|권[장고]|적정|이상적|양호|가정하|예를 들"
)
_NORMAL_RANGE = _words(
    r"(?:normal|healthy|정상|적정)[^\d.\n]{0,16}(?:range|범위)[^\d.\n]{0,12}(?:[\d.]+\D{1,5})?\Z"
)
_ABOVE = r"above|over|in excess of|exceed\w*|(?:more|greater|higher) than|at least|[>≥]=?"
_BELOW = r"below|under|within|(?:less|lower|smaller) than|short of|[<≤]=?"
_BOUND_BEFORE = _words(
    rf"(?:(?P<above>{_ABOVE})|(?P<below>{_BELOW})|close to|closer to|near|equal to)"
    r"(?: (?:or equal to|the|a))? ?\Z"
)
_BOUND_AFTER = _words(
    r"[을를이가]? ?(?:(?P<above>이상|넘|초과|상회|웃|보다 [크높커큰]|or (?:more|higher|above|greater))"
    r"|(?P<below>이하|미만|하회|밑|보다 [작낮]|or (?:less|lower|below))|에 가까)"
)
_ARITHMETIC_BEFORE = _words(
    r"\b(?:(?P<divides>divid)|multipl|convert)\w*\b[^.\n]{0,90}\bby (?:a factor of )?\Z"
)
_ARITHMETIC_AFTER = _words(r"[을를]? 곱|(?P<divides>으?로 나[누눈눠눕])")
_PER_UNIT = _words(r"\b(?:every|each|per) \Z|\d(?::| to )\Z")
_ONE_UNIT = _words(r" ?(?:[=≈]|당|equals|is worth|of (?:assets|sales|revenue|equity))")  # "1 USD = 1,385 KRW"
_UNIT_FACT = _words(r"\b1 (?:[mb]illion|thousand)|(?:days|weeks|months|quarters) (?:in a|per) year|1년")
_OF_THE_ANSWER = _words(
    r"(?:-\d+)?[ +-]{0,2}(?:decimal|significant|words?\b|characters|sentences|slides|pixels|px\b)"
)
_RANGE = re.compile(r"\d%?[-–~]\d")  # "stayed at 29-31%" is rounded outwards
_REMARK = _words(r", (?:which|but|so|well|far|above|below)\b|;")
_JUDGES = _words(r"good|healthy|efficient|favou?rable|ideal|acceptable|양호|적정|좋")
_TRADE = _words(r"payment terms|industry|companies|retailers|업계")
_ADVICE = _words(r"\bwait\b|try again|retry|check back|기다[려리린]|다시 시도|재시도")
_SPAN_BEFORE = _words(r"(?:\b(?:the|these|those|all|past|last|trailing|next)|지난|최근) \Z")
_SPAN_AFTER = _words(r" ?(?:period|average|avg|span|trend|CAGR|간|평균|동안)")
# The premise of "If sales were $2 million, the margin would be 8%". "Your $500 voucher" is not made up.
_PREMISE = _words(
    r"\b(?:(?:if|assum\w+|suppos\w+|hypothetical\w*|for (?:illustration|example|instance),)[^,.\n]{0,60}"
    r"|(?P<rate>at a[\w ]{0,30}))(?<!your)(?<!the) \Z"
)
_CONSEQUENCE = _words(r"[^,\n]{0,60}, [^\n]{0,80}\b(?:would|could|might)\b[^\n]{0,60}\d")
_SUPPOSED_BEFORE = _words(
    r"\b(?:if [^,.\n]{1,60} were|(?:suppose|hypothetical)[^,.\n]{0,60}|, say,|s say) \Z"
)
_SUPPOSED_AFTER = _words(
    r"[을를]? (?:더|추가로?) ?(?:사|매수하|투자하|넣으)면|[가-힣 ]{0,10}(?:다면|[라다]고 가정)"
)


def is_supposed(text: str, claim: Amount) -> bool:
    """A round figure that the answer openly makes up, to work an example with."""
    if float(f"{claim.size:.2g}") != claim.size:
        return False
    before = text[max(claim.start - 90, 0) : claim.start]
    if (premise := _PREMISE.search(before)) and _CONSEQUENCE.match(text, claim.end):
        return claim.unit == PERCENT or not premise["rate"]
    return bool(_SUPPOSED_BEFORE.search(before) or _SUPPOSED_AFTER.match(text, claim.end))


def is_aside(text: str, claim: Amount, supported: Iterable[Amount]) -> bool:
    """`supported` are the figures near it that have been borne out."""
    before, sentence = text[max(claim.start - 110, 0) : claim.start], sentence_around(text, claim)
    kind, number = dimension(claim.unit), claim.size / claim.scale
    step = _ARITHMETIC_BEFORE.search(before) or _ARITHMETIC_AFTER.match(text, claim.end)
    if step and is_constant(claim, bool(step["divides"])):
        return True
    if _OF_THE_ANSWER.match(text, claim.end) or (number == 1 and _PER_UNIT.search(before)):
        return True
    if (
        number == (100 if claim.unit == "JPY" else 1)
        and kind not in ("", PERCENT)
        and _ONE_UNIT.match(text, claim.end)
    ):
        return True
    if (is_constant(claim) or number in (1, 1000)) and _UNIT_FACT.search(sentence):
        return True
    bound = _BOUND_BEFORE.search(before) or _BOUND_AFTER.match(text, claim.end)
    if kind in (SECONDS, MONTHS):
        is_window = bool(_SPAN_BEFORE.search(before) or _SPAN_AFTER.match(text, claim.end))
        is_years = claim.scale == 12 and number <= 5
        is_a_year = claim.size in (12, 360 * DAY, 365 * DAY) and (kind == SECONDS or is_window)
        is_norm = bool(_IN_GENERAL.search(sentence) and (_JUDGES if bound else _TRADE).search(sentence))
        return is_a_year or is_norm or bool(_ADVICE.search(sentence)) or (is_years and is_window)
    if not kind and _NORMAL_RANGE.search(before):
        return True
    if kind == MONEY or claim.scale != 1 or float(f"{number:.2g}") != number:
        return False
    is_level = kind in (PERCENT, TIMES) or (not kind and number <= 10)
    is_round = number * 2 % 1 == 0 or round(number * 10, 6) % 1 == 0 < claim.step >= 0.1
    start, end = sentence_span(text, claim)
    remark = _REMARK.search(text, claim.end, end)  # "It is 16%, which is usually a risk" asserts its figure
    if is_level and is_round and _IN_GENERAL.search(text[start : remark.start() if remark else end]):
        return True
    if is_level and claim.step == 1 and _RANGE.search(text, max(claim.start - 5, 0), claim.end + 5):
        return any(each.unit == claim.unit and 0 < abs(each.size - claim.size) < 1 for each in supported)
    if not bound or not is_level or not is_round:
        return False
    if number in (0, 1) or (number == 100 and kind == PERCENT):  # where a ratio tips over
        return True
    side = 1 if bound["above"] else -1 if bound["below"] else 0
    return any(dimension(each.unit) == kind and (each.size - claim.size) * side > 0 for each in supported)
