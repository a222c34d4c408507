"""Words that give a figure its sign: "3% 하락", "fell by 3%", "a 3% gain"."""

import re

from tracejury.scorers.grounding.figures import Amount

_KOREAN = (
    r"(?P<up>상승|증가|급등|급증|반등|인상|상향|성장|올[랐라렸려]|오[른르름]|늘|뛰|뛴|흑자|순매수|강세|↑|▲)"
    r"|(?P<down>하락|감소|급락|급감|폭락|인하|하향|역성장|내[렸려린리림]|떨어|줄[었어고]|빠[졌진]"
    r"|적자|순매도|약세|손실|↓|▼)"
)
_UP = (
    r"up|rose|ris(?:e[sn]?|ing)|gain(?:ed|s|ing)?|increas(?:e[ds]?|ing)|gr[eo]w(?:n|th|ing)?|advanced"
    r"|rallied|soared|climbed|jumped|surged|profit(?= of)"
)
_DOWN = (
    r"down|fell|fall(?:en|s|ing)?|los[st]|drop(?:ped|s)?|de(?:creas|clin)(?:e[ds]?|ing)|dipped|tumbled"
    r"|sank|minus|slipped|slid|plunged|shrank"
)
_ASIDE = r"\**(?: ?\([^()\n]{1,20}\))?\)?\**"
# "71,500원으로 하락" and "fell to $70" name a level, not a change, and match none of these.
_KOREAN_AFTER = re.compile(
    rf"{_ASIDE}(?:포인트|p|[이가나의]|만큼| ?정도| ?가량| ?넘게| ?이상|(?:어치)?[을를]?(?= 순매))?"
    rf"(?: 소폭| 대폭| 크게)? ?[*(]*(?:{_KOREAN})(?![가-힣]?[:：])"
)
_KOREAN_BEFORE = re.compile(
    r"(?:(?P<up>(?:상승|증가)[률율폭])|(?P<down>(?:하락|감소)[률율폭]|마이너스))[은는이]?[ :*]{0,5}(?:약 )?\Z"
)
_ENGLISH_AFTER = re.compile(
    r"\** (?:(?P<up>gain|increase|rise|growth|jump|higher)|(?P<down>loss|decrease|decline|drop|fall"
    r"|lower))\b(?! of|:)"
)
_ENGLISH_BEFORE = re.compile(
    rf"(?<!make )(?<!makes )(?<!made )(?<!pick )\b(?:(?P<up>{_UP})|(?P<down>{_DOWN}))"
    r"(?:(?: today| slightly| sharply)? by| of)?(?: about| around| roughly| approximately| nearly"
    r"| almost)? \**"
    r"(?:\S{1,14}(?: [a-z]{3,8})?(?: \(|, or ))?\Z",
    re.IGNORECASE,
)
_ALONE = re.compile(rf"(?:{_KOREAN})|(?P<rise>{_UP})|(?P<fall>{_DOWN})", re.IGNORECASE)


def worded_sign(text: str, amount: Amount) -> int:
    """1 or -1 when the words around the amount say which way it went, else 0."""
    found = (
        _KOREAN_AFTER.match(text, amount.end)
        or _ENGLISH_AFTER.match(text, amount.end)
        or _KOREAN_BEFORE.search(text, max(amount.start - 12, 0), amount.start)
        or _ENGLISH_BEFORE.search(text, max(amount.start - 48, 0), amount.start)
    )
    return 0 if not found else 1 if found["up"] else -1


def sign_of_word(word: str) -> int:
    """For a field that holds nothing but a direction, such as "FALL" or "상승"."""
    found = _ALONE.fullmatch(word)
    return 0 if not found else 1 if found["up"] or found["rise"] else -1


_RISES = r"ris(?:e[sn]?|ing)|rose|increas\w+|gr[eo]w(?:n|s|ing)?|climb\w*|jump\w*|surg\w+|soar\w*|up"
_FALLS = r"fell|fall\w*|drop\w*|de(?:creas|clin)\w+|dipped|sank|slipped|slid|plung\w+|shr[au]nk|down"
_MOVES = (
    rf"\b(?:(?P<up>{_RISES})|(?P<down>{_FALLS}))"
    r"(?: (?:\w+ly|by|of|about|in|fiscal|year|FY ?\d+|[A-Z]{3}|[$€£(]*\d[\d,.]*\w{0,2}[%),]*|[mb]illion,?))*"
)
_ROUGHLY = r" (?:about |around |approximately )?\Z"
_LEADS_FROM = re.compile(rf"{_MOVES},? \(?from{_ROUGHLY}", re.IGNORECASE)
_LEADS_TO = re.compile(rf"{_MOVES} to{_ROUGHLY}", re.IGNORECASE)
_WHEN = r"(?: (?:in|for|on|at|as of|during|a year|last) ?[\w ,]{0,32}?| \([\w ,]{1,24}\))?"
_THEN_TO = re.compile(rf"{_WHEN},? to{_ROUGHLY}")
_THEN_FROM = re.compile(rf"{_WHEN},? \(?(?:from|compared (?:to|with)){_ROUGHLY}")
_UP_FROM = re.compile(rf"{_WHEN},? \(?(?:(?P<up>up)|(?P<down>down)) from{_ROUGHLY}")
_KOREAN_FROM = re.compile(r"(?: ?\([^()]{1,16}\))?에서 [^,.]{0,16}")
_KOREAN_TO = re.compile(
    rf"(?: ?\([^()]{{1,16}}\))?(?:으?로|까지) (?:[\d,.%약 ]{{1,12}}|소폭 |대폭 |크게 )?(?:{_KOREAN})"
)


def goes_the_other_way(text: str, first: Amount, second: Amount) -> bool:
    """Whether two amounts in a row belie the word that joins them: "fell from 7,910 to 8,420"."""
    if (
        second.start - first.end > 60
        or first.unit != second.unit
        or (first.scale == 1) != (second.scale == 1)
    ):
        return False
    between, start = text[first.end : second.start], max(first.start - 90, 0)
    old, new = first, second
    if _KOREAN_FROM.fullmatch(between):
        said = _KOREAN_TO.match(text, second.end)
    elif _THEN_TO.match(between):
        said = _LEADS_FROM.search(text, start, first.start)
    else:
        old, new = second, first
        said = _UP_FROM.match(between) or (
            _LEADS_TO.search(text, start, first.start) if _THEN_FROM.match(between) else None
        )
    if not said:
        return False
    way = 1 if said["up"] else -1  # a loss that grows is said to rise, and to fall
    return (new.size - old.size) * way < 0 and (new.value - old.value) * way < 0
