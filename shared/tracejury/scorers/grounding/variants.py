"""Tells the variants of one product apart by their options: "navy, size M" is not "red, size L"."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tracejury.scorers.grounding.facts import Fact, Record

_OPTION = re.compile(r"colou?r|size|material|capacity|option|색상|사이즈|소재|용량|옵션", re.IGNORECASE)
_EVERYDAY = ("yes", "no", "none", "true", "false", "new", "a", "i")


def described_instead(fact: Fact, rivals: Iterable[Fact], words: str) -> tuple[Fact, str, str] | None:
    """A variant that has every option of the fact's that the words say, and more. With both their options."""
    mine = _options(fact.record)
    said = {option for option in mine if _pattern(option).search(words)}
    best, most = None, len(said)
    for rival in rivals if mine else ():
        if rival.value != fact.value and rival.record.title == fact.record.title:
            theirs = _options(rival.record)
            named = [option for option in theirs if _pattern(option).search(words)]
            if len(named) > most and said <= {*named}:
                best, most = (rival, ", ".join(mine), ", ".join(theirs)), len(named)
    return best


def _options(record: Record) -> list[str]:
    values = []
    for key, value in record.entries[:30]:
        values += [*value.values()][:12] if isinstance(value, dict) else [value] * bool(_OPTION.search(key))
    texts = (value for value in values if isinstance(value, str) and len(value) < 30)
    return list(dict.fromkeys(text for text in texts if text.lower() not in _EVERYDAY))


@lru_cache(maxsize=1024)
def _pattern(option: str) -> re.Pattern[str]:
    """A size such as "S" counts only as it is written."""
    words = r"\W?".join(re.findall(r"\w+", option)) or "(?!)"
    return re.compile(rf"(?<![\w$'’])(?<!\d[.,]){words}(?![A-Za-z\d]|[.,]\d)", re.I if len(option) > 2 else 0)
