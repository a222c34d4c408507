"""Groups questions that ask the same thing in nearly the same words.

Questions are compared by what is left without politeness and grammar, since those make up most of a short
question: "삼성전자 주가 알려줘" is nearer in letters to "LG전자 주가 알려줘" than to "삼성전자 주가는요?".
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

ALIKE = 0.8  # Jaccard similarity
_READ = 1_000  # characters of a question
# These bound the work for one question, however many others share its words.
_PER_WORD, _COMPARED = 40, 8

_MASKED = re.compile(r"\[([a-z_]+):[a-z]+\]")
_WORD = re.compile(r"[가-힣]+|\d+(?:[.,]\d+)*|[^\W\d_가-힣]+")
_ENGLISH_FILLER = re.compile(
    r"an?|the|is|are|am|be|do|does|can|could|would|will|you|me|i|my|please|pls|tell|show|give|let|know|what|"
    r"whats|how|much|of|for|about|on|in|at|to|s|hi|hello|hey|thanks?|current|currently|now|right|want|like"
)
_ASKING = (
    r"(?:알려|보여|말해|가르쳐|찾아|확인해|조회해|해)(?:줘|줄|주[세실시십겠라]).*|알려|얼마.*|궁금.*|"
    r"뭐[야예에지니].*|뭔가요|무엇.*|어때요?|어떤가요|인가요|입니까|이에요|예요"
)
_KOREAN_FILLER = re.compile(
    r"좀|혹시|지금|현재|제발|안녕하세요|주세요|줘요?|어떻게|되나요|돼요?|부탁.*|수|있[나어을].*"
)
_KOREAN_ENDING = re.compile(rf"좀?(?:{_ASKING})$")
_PARTICLE = re.compile(r"(?<=..)(?:[은는]요?|[이가을를의에좀]|에서)$")


class _Gist(NamedTuple):
    numbers: frozenset[str]  # these must be equal: 2023 is not nearly 2024
    words: frozenset[str]


def group(questions: Sequence[str]) -> list[int]:
    """For each question, the position of the first one in its group.

    A question joins a group only if it is like that first one, so no chain of small steps links unlike ones.
    """
    by_text: dict[str, _Gist] = {}
    by_words: dict[frozenset[str], _Gist] = {}
    for text in dict.fromkeys(questions):
        words = _content_words(text)
        by_text[text] = by_words.setdefault(frozenset(words), _gist(words))  # in any order, the same question
    frequency = Counter(word for gist in set(by_text.values()) for word in gist.words)
    gists = [by_text[text] for text in questions]
    leaders: dict[_Gist, int] = {}
    index: dict[tuple[frozenset[str], str], list[int]] = defaultdict(list)
    for position, gist in enumerate(gists):
        if gist in leaders:
            continue
        # Two sets this alike share one of their rarest words (prefix filtering: Chaudhuri et al., 2006).
        rarest = sorted(gist.words, key=lambda word: (frequency[word], word))
        keys = [(gist.numbers, word) for word in rarest[: len(rarest) - ceil(ALIKE * len(rarest)) + 1]]
        near = Counter(other for key in keys for other in index.get(key, ()))
        alike = (other for other, _ in near.most_common(_COMPARED) if _alike(gist, gists[other]))
        leaders[gist] = next(alike, position)
        if leaders[gist] == position:
            for key in keys:
                if len(index[key]) < _PER_WORD:
                    index[key].append(position)
    return [leaders[gist] for gist in gists]


def new_groups(questions: Sequence[str], settled: Collection[str]) -> list[list[int]]:
    """The positions of each group's questions, without the groups that are like a settled question."""
    groups = defaultdict(list)
    # The settled questions go first, so that whatever is like one of them joins its group.
    for position, leader in enumerate(group([*sorted(settled), *questions])):
        if leader >= len(settled):
            groups[leader].append(position - len(settled))
    return list(groups.values())


def _alike(one: _Gist, other: _Gist) -> bool:
    shared = len(one.words & other.words)
    return shared >= ALIKE * (len(one.words) + len(other.words) - shared)


def _content_words(question: str) -> list[str]:
    # Two customers who ask the same about their own accounts ask one question.
    text = _MASKED.sub(r" \1 ", unicodedata.normalize("NFKC", question[:_READ]).casefold())
    found, kept = _WORD.findall(text), []
    for word in found:
        if _is_korean(word):
            if not _KOREAN_FILLER.fullmatch(word):
                kept.append(_without_particles(_KOREAN_ENDING.sub("", word)))
        elif not _ENGLISH_FILLER.fullmatch(word):
            kept.append(word.replace(",", "").removesuffix("s"))
    return list(filter(None, kept)) or found or [text.strip() or "?"]


def _gist(words: list[str]) -> _Gist:
    numbers = frozenset(word for word in words if word[0].isdigit())
    # Korean is spaced as people please, so it is compared by pairs of syllables.
    korean = "".join(filter(_is_korean, words))
    pairs = {first + second for first, second in pairwise(korean)} or set(korean)
    return _Gist(numbers, frozenset({word for word in words if not _is_korean(word)} - numbers | pairs))


def _is_korean(word: str) -> bool:
    return "가" <= word[0] <= "힣"


def _without_particles(word: str) -> str:
    """A final 가 may be a particle or part of the word (주가), which spacing must not decide."""
    return _PARTICLE.sub("", word).rstrip("가") if word not in ("은", "는", "이", "을", "를", "의") else ""
