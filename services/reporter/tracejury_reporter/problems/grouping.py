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
_REASON_WEIGHT = 2  # against the question's 1: what went wrong says more than what was asked
_MANY = 20


class Text(NamedTuple):
    reason: str
    question: str


class Grouping(NamedTuple):
    """Each loose text is named by its position, and comes with how like its group it is."""

    joined: dict[int, dict[int, float]]  # by the group that was known
    new: list[dict[int, float]]


Matrix = NDArray[np.float32]
Similarity = Callable[[Sequence[Text], int], Matrix]  # of the first so many texts to all


def by_words(texts: Sequence[Text], count: int) -> Matrix:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    parts = [*(_plain(each.reason) for each in texts), *(_plain(each.question) for each in texts)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, dtype=np.float32)
    # Empty parts would make every n-gram look rare. With no n-gram at all, there would be no vocabulary.
    vectors = vectorizer.fit([*filter(None, parts), "-"]).transform(parts)
    vectors = normalize(_REASON_WEIGHT * vectors[: len(texts)] + vectors[len(texts) :])
    return np.asarray((vectors[:count] @ vectors.T).toarray(), np.float32)


def group(
    loose: Sequence[Text], known: Sequence[tuple[int, Text]], compare: Similarity = by_words
) -> Grouping:
    """Joins each loose text to a known group if it can, and clusters the others by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    compared = compare(_without_fixed_wording([*loose, *(text for _, text in known)]), len(loose))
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
