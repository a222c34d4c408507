"""Groups free text, by default by its character n-grams, which need no model and know no language."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracejury.masking import TOKEN

ALIKE = 0.31  # the least mean cosine similarity; benchmarks/grouping.py measures it
SMALLEST = 3  # texts that make a new group
HANGUL = re.compile("[가-힣]")
_REASON_SHARE = 0.8
_LONG, _TERSE = 80, 24  # characters, and Hangul syllables
_ENDING = re.compile(
    r"(?<=[가-힣])(?:습니다|[합입됩]니다|[하되인있]?나요|[했됐]?어요|해요|하?네요|[예에]요|[아해]?주세요|해줘|요)\b"
)
_MANY = 20


class Text(NamedTuple):
    reason: str
    question: str


class Grouping(NamedTuple):
    """Each loose text is named by its position, and comes with how like its group it is."""

    joined: dict[int, dict[int, float]]  # by the group that was known
    new: list[dict[int, float]]


Matrix = NDArray[np.float32]
Similarity = Callable[[Sequence[str], int], Matrix]  # of the first so many texts to all


def by_words(texts: Sequence[str], count: int) -> Matrix:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
    grams = {each: _grams(each) for each in set(texts)}
    # Empty texts would make every n-gram look rare. With no n-gram at all, there would be no vocabulary.
    vectorizer.fit([*filter(None, map(grams.get, texts)), ["-"]])
    vectors = vectorizer.transform(map(grams.get, texts))
    found = np.asarray((vectors[:count] @ vectors.T).toarray(), np.float32)
    weights = np.array([_weight(each) for each in texts], np.float32)
    found *= np.minimum.outer(weights[:count], weights)
    return np.minimum(found, 1, out=found)


def _weight(text: str) -> float:
    """Long texts share stock phrases whatever they say, and terse Korean shares little even when alike."""
    syllables = len(HANGUL.findall(text))
    return max(0.75, min(_TERSE / syllables, 1.8) if syllables else min(_LONG / (len(text) or 1), 1))


def _grams(text: str) -> list[str]:
    """A Hangul syllable says about as much as three letters, and a polite ending says nothing."""
    parts = re.findall(r"[가-힣]+|[^가-힣 ]+", _ENDING.sub("", _plain(text)))
    sized = ((each, (1, 2)) if HANGUL.match(each) else (f" {each} ", (2, 3, 4)) for each in parts)
    return [
        word[at : at + size] for word, sizes in sized for size in sizes for at in range(len(word) - size + 1)
    ]


def _similarity(texts: Sequence[Text], count: int, compare: Similarity) -> Matrix:
    """What went wrong says more than what was asked, and may be enough."""
    questions = compare([each.question for each in texts], count)
    has_reason = np.array([bool(each.reason) for each in texts])
    if not has_reason.any():
        return questions
    reasons = compare([each.reason for each in texts], count)
    both = np.maximum(reasons, _REASON_SHARE * reasons + (1 - _REASON_SHARE) * questions)
    return np.choose(has_reason[:count, None].astype(np.int8) + has_reason, [questions, questions / 2, both])


def group(
    loose: Sequence[Text], known: Sequence[tuple[int, Text]], compare: Similarity = by_words
) -> Grouping:
    """Joins each loose text to a known group if it can, and clusters the others by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    compared = _similarity(
        _without_fixed_wording([*loose, *(text for _, text in known)]), len(loose), compare
    )
    left, found = list(range(len(loose))), Grouping(defaultdict(dict), [])
    if known:
        labels = np.array([label for label, _ in known])
        names, similarity = np.unique(labels), compared[:, len(loose) :]
        means = np.column_stack([similarity[:, labels == name].mean(axis=1) for name in names])
        for position in np.flatnonzero(means.max(axis=1) >= ALIKE):
            found.joined[int(names[means[position].argmax()])][int(position)] = float(means[position].max())
        left = np.flatnonzero(means.max(axis=1) < ALIKE).tolist()
    if len(left) >= SMALLEST:
        similarity = compared[np.ix_(left, left)]
        tree = linkage(squareform(np.maximum(1 - similarity, 0), checks=False), "average")
        clusters = fcluster(tree, 1 - ALIKE, "distance")
        for cluster, size in Counter(clusters).most_common():
            if size >= SMALLEST:
                members = np.flatnonzero(clusters == cluster)
                fits = similarity[np.ix_(members, members)].mean(axis=1)
                found.new.append({left[each]: float(fit) for each, fit in zip(members, fits, strict=True)})
    return found


def _without_fixed_wording(texts: list[Text]) -> list[Text]:
    """An app that sends one reason with nearly every dislike tells no two apart by it."""
    reasons = [_plain(each.reason) for each in texts]
    usual, count = Counter(reasons).most_common(1)[0]
    dropped = ("", usual) if count >= max(_MANY, 0.9 * len(texts)) else ("",)
    return [
        Text("", each.question) if reason in dropped else each
        for each, reason in zip(texts, reasons, strict=True)
    ]


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", TOKEN.sub(" ", text)).casefold()
    return " ".join(re.findall(r"[^\W\d_]+", text))
