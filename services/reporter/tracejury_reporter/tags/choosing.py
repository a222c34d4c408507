"""Which tags a period can be broken down by, and why one cannot."""

import unicodedata
from difflib import get_close_matches

from tracejury.catalog import Catalog
from tracejury.errors import BadInput
from tracejury.tags import identifies
from tracejury_reporter.tags.answers import Answers, Division

_LISTED = 30


def divisions(answers: Answers) -> dict[str, Division]:
    """By each tag that has few values."""
    every = map(answers.divided_by, answers.tags)
    return {each.tag: each for each in every if each.has_few_values}


def division_by(answers: Answers, tag: str, language: str = "en") -> Division:
    """Refuses a tag that no trace has, and one with too many values."""
    say, tag = Catalog(__file__, language), unicodedata.normalize("NFC", tag).strip()
    if tag in answers.tags:
        if (division := answers.divided_by(tag)).has_few_values:
            return division
        cause = [say("too_many", tag=tag, count=division.distinct)]
    elif identifies(tag):
        cause = [say("identifies", tag=tag[:100])]
    else:
        ending = [each for each in answers.tags if each.lower().endswith(f".{tag.lower()}")]
        near = ending or get_close_matches(tag.lower()[:200], answers.tags, 1)
        cause = [say("unknown", tag=tag[:100]), *(say("nearest", tag=each) for each in near[:1])]
    if usable := list(divisions(answers)):
        cause.append(say("usable", tags=", ".join(usable[:_LISTED] + ["…"] * bool(usable[_LISTED:]))))
    if unknown := int((~answers.known).sum()):
        cause.append(say("not_recorded", count=unknown))
    raise BadInput(" ".join(cause))
