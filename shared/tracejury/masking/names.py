"""Names in Latin letters. Each word gets its own token, so "Mia Li", "LI/MIA" and "Ms Li" agree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tracejury.masking.sensitive import SEPARATOR, Certainty, SensitiveValue
from tracejury.masking.vocabulary import GIVEN_NAMES, NOT_NAMES, NOT_PEOPLE, PUBLIC_FIGURE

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
    known: bool = False  # it must start with a common given name
    certainty: Certainty = Certainty.SURE


_ROLE = (
    "customer|client|passenger|travell?er|patient|guest|holder|"
    "beneficiary|recipient|payee|applicant|borrower|member"
)
_CUES = {
    "own": _Cue(r"my (?:full |first |last |legal )?name(?: is|'s|’s) "),
    "label": _Cue(
        rf"(?:(?:first|last|given|family|middle|sur|your|{_ROLE})(?:'s)?[ _]?name"
        r"|name on (?:the |my |your )?\w+"
        rf"|성명|성함|영문명|영문 ?이름|예금주)(?:\(영문\))?(?:{SEPARATOR}| is \**)"
    ),
    "role": _Cue(rf"(?:full[ _]?name|(?:{_ROLE})(?:s| \d)?){SEPARATOR}", least=2),
    "kin": _Cue(
        r"(?:my|your) (?:wife|husband|spouse|partner|son|daughter|mother|father|friend|sister|brother),? "
    ),
    "greeting": _Cue(
        r"(?:hi|hello|hey|dear|thanks|thank you|welcome back|good (?:morning|afternoon"
        r"|evening)),? (?:this is )?\**"
    ),
    "title": _Cue(r"(?:mr|mrs|ms|miss)\.? ", certainty=Certainty.LIKELY),
    "plain": _Cue(rf"(?:name|이름){SEPARATOR}", least=2, certainty=Certainty.LIKELY),
    "self": _Cue(r"(?:i am|i'm|i’m) ", least=2, certainty=Certainty.LIKELY),
    "mention": _Cue(
        rf"(?:{_ROLE}|(?:account|booking|reservation|order|ticket|policy) (?:for|of|under)"
        r"|belongs to|on behalf of|under the name|registered to) \**",
        2,
        True,
    ),
    "payment": _Cue(r"(?:send|sent|transfer(?:red)?|wired?|pay|paid|payment)\b[^\n]{0,30}? to \**", 2, True),
}
_CUE = re.compile("(?<![a-z])(?:" + "|".join(f"(?P<{name}>{cue.words})" for name, cue in _CUES.items()) + ")")
# No cue is without one of these, and looking for them is many times quicker than trying the cues.
_SIGN = re.compile(
    rf"name|{_ROLE}|my |your |hi\b|hello|hey|dear|thank|welcome|good |mr|ms\b|miss |i am"
    r"|i['’]m|account|booking|reservation|order|ticket|policy|belongs|behalf"
    "|registered|sen[dt]|transfer|wire|pa(?:y|id)|성명|성함|영문|예금주|이름"
)
_GREETING_ENDS = re.compile(r"\**(?:[,.!:\n]|$)")
_REPORTED = re.compile(r" (?:said|says|told|wrote|announced)\b")
_OF_A_PERSON = re.compile(r"phone|mobile|e-?mail|birth|dob|passport|ssn|여권|생년월일|연락처")
_OWNING = re.compile(
    r"['’]s (?:account|address|balance|booking|card|e-?mail|order|passport|phone|reservation|date of birth)\b"
    r"| lives (?:at|on) | as (?:a|the|my) (?:beneficiary|passenger|payee)| ?[(,] ?(?:dob|date of birth)\b"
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
    found = name_at(text, match.end(), cue.certainty, any_case=which == "own")
    if len(found) < cue.least or (cue.known and found[0].identity not in GIVEN_NAMES):
        return []
    end = found[-1].end
    if which == "greeting" and not _GREETING_ENDS.match(text, end):
        return []
    if which == "title" and (
        text[match.start() : match.end()] == "MS " or text[match.start()] != "M" or _REPORTED.match(text, end)
    ):
        return []
    if (
        which == "plain"
        and found[0].identity not in GIVEN_NAMES
        and not _OF_A_PERSON.search(lower, end, end + 60)
    ):
        return []
    if not cue.certainty and PUBLIC_FIGURE.search(lower, max(0, match.start() - 30), end + 80):
        return [each._replace(certainty=Certainty.PUBLISHED) for each in found]
    return found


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
