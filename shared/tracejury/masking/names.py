"""Names in Latin letters. Each word gets its own token, so "Mia Li", "LI/MIA" and "Ms Li" agree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tracejury.masking.given_names import GIVEN_NAMES
from tracejury.masking.sensitive import SEPARATOR, Certainty, SensitiveValue
from tracejury.masking.vocabulary import ALSO_WORDS, NOT_NAMES, NOT_PEOPLE, PUBLIC_FIGURE, TRADE_WORDS

LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_WORD = re.compile(
    rf"[{LETTER}]{{1,24}}+(?:(?:-|['’](?![sS]\b))[{LETTER}]{{1,24}}+){{0,2}}+(?![{LETTER}\d_@])"
)
_GAP = re.compile(r" |(?<=\b[A-Z])\. |(?<=[A-Z]{2})/(?=[A-Z]{2})")
_PARTICLES = frozenset({"de", "del", "da", "di", "van", "von", "der", "bin", "al", "la"})
_MOST_WORDS = 5


class _Cue(NamedTuple):
    words: str  # in lower case, ending where the name starts
    least: int = 1  # words in the name
    # What must follow a name that starts with no common given name. None: it must start with one.
    then: str | None = ""
    certainty: Certainty = Certainty.SURE


_ROLE = (
    "customer|client|passenger|travell?er|patient|guest|holder|"
    "beneficiary|recipient|payee|applicant|borrower|member"
)
_PAUSE = r"\**(?:[,.!:;\n]| [-–—] |$)"
_CUES = {
    "own": _Cue(r"my (?:full |first |last |legal )?name(?: is|'s|’s) "),
    "short": _Cue(
        r"name['’]s |(?:(?:last|first) |sur)name (?!is |[:=|])|(?:can|please|just) call me ", then=_PAUSE
    ),
    "label": _Cue(
        rf"(?:(?:first|last|given|family|middle|sur|your|{_ROLE})(?:'s)?[ _]?name"
        r"|name on (?:the |my |your )?\w+"
        rf"|성명|성함|영문명|영문 ?이름|예금주)(?:\(영문\))?(?:{SEPARATOR}| is \**)"
    ),
    "role": _Cue(rf"(?:full[ _]?name|(?:{_ROLE})(?:s| \d)?){SEPARATOR}", least=2),
    "kin": _Cue(
        r"(?:my|your) (?:wife|husband|spouse|partner|fianc[eé]e?|mom|mum|dad"
        r"|(?:grand)?(?:son|daughter|mother|father|child)|(?:boy|girl)?friend"
        r"|sister|brother|niece|nephew|aunt|uncle|cousin|colleague|roommate),? "
    ),
    "greeting": _Cue(
        r"(?:hi|hello|hey|dear|thanks|thank you|welcome back|good (?:morning|afternoon"
        r"|evening)),? (?:this is |it['’]s )?\**",
        then=rf"{_PAUSE}| here\b",
    ),
    "signature": _Cue(
        r"(?:regards|sincerely|cheers|thanks|thank you|best|wishes),\s{1,4}", then=r"\.? *(?:\n|$)"
    ),
    "aside": _Cue(
        r"(?:sure|sorry|of course|certainly|okay|great|perfect|no problem|welcome|understood), ", then=None
    ),
    "caller": _Cue(
        r"this is ", 2, r",? (?:calling|speaking|here)\b|(?:[,.]| and) (?:I|[Mm]y)\b", Certainty.LIKELY
    ),
    "doctor": _Cue(r"(?:dr|prof)\.? ", then=r", your?\b", certainty=Certainty.LIKELY),
    "title": _Cue(r"(?:mr|mrs|ms|miss)\.? ", certainty=Certainty.LIKELY),
    "plain": _Cue(rf"(?:name|이름){SEPARATOR}", least=2, certainty=Certainty.LIKELY),
    "self": _Cue(r"(?:i am|i'm|i’m) ", least=2, certainty=Certainty.LIKELY),
    "mention": _Cue(
        rf"(?:(?:card)?(?:{_ROLE})(?: is|,)?"
        r"|(?:account|booking|reservation|order|ticket|policy)(?: is)? under"
        r"|(?:under|in) the name(?: of)?|signed (?:for )?by|ticket(?: is| was)? issued to"
        r"|(?:ship|bill|deliver) to:|attn:?) \**",
        2,
        r"(?!\w)",
    ),
    "owner": _Cue(
        r"(?:(?:account|booking|reservation|order|ticket|policy) (?:for|of)"
        r"|belongs to|on behalf of|registered to|(?:issued|addressed|assigned) to"
        r"|(?:placed|booked|ordered) by|travell?ing with) \**",
        2,
        None,
    ),
    "payment": _Cue(
        r"(?:send|sent|transfer(?:red)?|wired?|zelle|pay|paid|payment|received?)\b"
        r"[^\n]{0,30}? (?:to|from) \**",
        2,
        None,
    ),
}
_CUE = re.compile("(?<![a-z])(?:" + "|".join(f"(?P<{name}>{cue.words})" for name, cue in _CUES.items()) + ")")
# No cue is without one of these, and looking for them is many times quicker than trying the cues.
_SIGN = re.compile(
    rf"name|{_ROLE}|my |your |hi\b|hello|hey|dear|thank|welcome|good |mr|ms\b|miss |i am"
    r"|i['’]m|account|booking|reservation|order|ticket|policy|belongs|behalf"
    "|registered|sen[dt]|transfer|wire|zelle|pa(?:y|id)|receive|성명|성함|영문|예금주|이름"
    r"|regards|sincerely|cheers|best,|wishes|sure,|sorry,|of course|certainly|okay|great,|perfect,|no problem"
    r"|understood|this is|dr\b|prof\b|cardholder|(?:under|in) the name|signed|travell?ing|issued|addressed"
    r"|assigned|placed|booked"
    r"|(?:ship|bill|deliver) to:|attn|(?:can|please|just) call me"
)
_THEN = {name: re.compile(cue.then) for name, cue in _CUES.items() if cue.then}
_AND = re.compile(r",? (?:and|&) |, ")
_REPORTED = re.compile(r" (?:said|says|told|wrote|announced)\b")
_OF_A_PERSON = re.compile(r"phone|mobile|e-?mail|birth|dob|passport|ssn|여권|생년월일|연락처")
_OWNING = re.compile(
    r"['’]s (?:account|address|balance|booking|card|e-?mail|order|passport|phone|reservation|date of birth)\b"
    r"| lives (?:at|on) | ?[(,] ?(?:dob|date of birth)\b"
    rf"| as (?:an?|the|my) (?:new |second |joint |account )*(?:{_ROLE}|authori[sz]ed user|cardholder|owner)\b"
)
_NAME_BEFORE = re.compile(
    rf"(?<![{LETTER}])[A-ZÀ-Þ][{LETTER}-]{{1,20}} (?:[A-Z]\.? )?[A-ZÀ-Þ][{LETTER}'-]{{1,20}}$"
)
_HONOURED = re.compile(rf"(?<![{LETTER}])(?:[A-Z][{LETTER}]{{1,20}} ?){{1,3}}\**(?= ?(?:고객님|회원님))")


def names(text: str, lower: str) -> Iterator[SensitiveValue]:
    floor = 0
    for sign in _SIGN.finditer(lower):
        if sign.start() < floor:
            continue
        start = sign.start()
        cue = _CUE.match(lower, start) or (
            sign[0] == "name" and _CUE.search(lower, max(floor, start - 10), start + 30)
        )
        if cue and (found := _after(cue, text, lower)):
            if cue.lastgroup == "role":
                found += _listed_after(text, found[-1].end)
            floor = found[-1].end
            yield from found
    for owning in _OWNING.finditer(lower):
        if before := _NAME_BEFORE.search(text, max(0, owning.start() - 46), owning.start()):
            found = name_at(text, before.start(), Certainty.LIKELY)
            # A firm has accounts and orders too.
            if len(found) > 1 and (found[0].identity in GIVEN_NAMES or not owning[0].startswith(("'", "’"))):
                yield from found
    if "고객님" in text or "회원님" in text:
        for match in _HONOURED.finditer(text):
            if not match[0].isupper() or " " in match[0].strip():  # VIP 고객님
                yield from name_at(text, match.start())


def _after(match: re.Match[str], text: str, lower: str) -> list[SensitiveValue]:
    which = match.lastgroup or ""
    cue = _CUES[which]
    first = _WORD.match(lower, match.end())
    common = bool(first and first[0] in GIVEN_NAMES)
    introduced = which == "self" and common and first and first[0] not in ALSO_WORDS
    found = name_at(text, match.end(), cue.certainty, any_case=which == "own" or bool(introduced))
    if len(found) < (1 if introduced else cue.least):
        return []
    end = found[-1].end
    if not common and cue.then is None:
        return []
    if which in _THEN and not common:
        if not _THEN[which].match(text, end) or _is_heading(found, which):
            return []
    # These also stand before a public figure's name in the news.
    elif which in ("aside", "caller", "doctor") and not re.match(_PAUSE, text[end : end + 8]):
        return []
    if which == "title" and (
        text[match.start() : match.end()] == "MS " or text[match.start()] != "M" or _REPORTED.match(text, end)
    ):
        return []
    if which == "plain" and not common and not _OF_A_PERSON.search(lower, end, end + 60):
        return []
    if not cue.certainty and PUBLIC_FIGURE.search(lower, max(0, match.start() - 30), end + 80):
        return [each._replace(certainty=Certainty.PUBLISHED) for each in found]
    return found


def _listed_after(text: str, end: int) -> list[SensitiveValue]:
    """The further full names of a list such as "Passengers: Ana Ruiz, Leo Ruiz and Eva Ruiz"."""
    found: list[SensitiveValue] = []
    while (gap := _AND.match(text, end)) and len(name := name_at(text, gap.end())) > 1:
        if any(TRADE_WORDS.fullmatch(each.identity) for each in name):
            break
        found += name
        end = name[-1].end
    return found


def _is_heading(words: list[SensitiveValue], which: str) -> bool:
    """As in "Customer Lifetime Value". A greeting is sign enough of a name, whatever it looks like."""
    return which != "greeting" and any(TRADE_WORDS.fullmatch(each.identity) for each in words)


def name_at(
    text: str, start: int, certainty: Certainty = Certainty.SURE, any_case: bool = False
) -> list[SensitiveValue]:
    """The words of the name that starts here, without initials. Nothing if they name a firm or a product."""
    found: list[SensitiveValue] = []
    any_case = any_case and text[start : start + 1].islower()
    for _ in range(2 if any_case else _MOST_WORDS):
        if not (word := _WORD.match(text, start)):
            break
        folded = word[0].lower()
        if folded in NOT_PEOPLE:
            return []
        initial = len(folded) == 1 and text.startswith(".", word.end())
        if not initial and (
            folded in NOT_NAMES or not (any_case or word[0][0].isupper() or folded in _PARTICLES)
        ):
            break
        if len(folded) > 1 and word[0] not in _PARTICLES:
            found.append(SensitiveValue(*word.span(), "name", folded, certainty))
        if not (gap := _GAP.match(text, word.end())):
            break
        start = gap.end()
    return found


def name_field(text: str, holds: str) -> list[SensitiveValue]:
    """The words of a field's value, if all of it is a name."""
    if len(text) > 80 or re.search(rf"[^{LETTER} ,.'’/-]", text) or re.search(r"[a-z]/|['’]s\b", text):
        return []
    words = [word for word in _WORD.finditer(text) if len(word[0]) > 1 and word[0] not in _PARTICLES]
    words = [word for word in words if word[0].lower() not in ("mr", "mrs", "ms", "dr", "jr")]
    folded = [word[0].lower() for word in words]
    if not 0 < len(words) <= _MOST_WORDS or NOT_NAMES.issuperset(folded):
        return []
    if (holds != "name" or len(words) > 1) and not NOT_PEOPLE.isdisjoint(folded):
        return []
    if holds != "name":
        written = all(word[0][0].isupper() for word in words) and NOT_NAMES.isdisjoint(folded)
        common, several = folded[0] in GIVEN_NAMES, len(words) > 1
        if not (written and (common or several if holds == "party" else common and several)):
            return []
    return [SensitiveValue(*word.span(), "name", word[0].lower(), Certainty.LIKELY) for word in words]
