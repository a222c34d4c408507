"""Groups free text by its character n-grams, which need no model and no knowledge of the language."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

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


def group(loose: Sequence[Text], known: Sequence[tuple[int, Text]], alike: float = ALIKE) -> Grouping:
    """Joins each loose text to a known group if it can, and clusters the others by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    vectors = _vectors([*loose, *(text for _, text in known)])
    own, left, found = vectors[: len(loose)], list(range(len(loose))), Grouping(defaultdict(dict), [])
    if known:
        labels = np.array([label for label, _ in known])
        names, similarity = np.unique(labels), (own @ vectors[len(loose) :].T).toarray()
        means = np.column_stack([similarity[:, labels == name].mean(axis=1) for name in names])
        for position in np.flatnonzero(means.max(axis=1) >= alike):
            found.joined[int(names[means[position].argmax()])][int(position)] = float(means[position].max())
        left = np.flatnonzero(means.max(axis=1) < alike).tolist()
    if len(left) >= SMALLEST:
        similarity = (own[left] @ own[left].T).toarray()
        tree = linkage(squareform(np.clip(1 - similarity, 0, 1), checks=False), "average")
        clusters = fcluster(tree, 1 - alike, "distance")
        for cluster, size in Counter(clusters).most_common():
            if size >= SMALLEST:
                members = np.flatnonzero(clusters == cluster)
                fits = similarity[np.ix_(members, members)].mean(axis=1)
                found.new.append({left[each]: float(fit) for each, fit in zip(members, fits, strict=True)})
    return found


def _vectors(texts: Sequence[Text]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    reasons = [_plain(each.reason) for each in texts]
    usual, count = Counter(reasons).most_common(1)[0]
    if count >= max(_MANY, 0.9 * len(texts)):  # an app's fixed wording, which tells no two apart
        reasons = ["" if each == usual else each for each in reasons]
    parts = [*reasons, *(_plain(each.question) for each in texts)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    # Empty parts would make every n-gram look rare. With no n-gram at all, there would be no vocabulary.
    vectors = vectorizer.fit([*filter(None, parts), "-"]).transform(parts)
    return normalize(_REASON_WEIGHT * vectors[: len(texts)] + vectors[len(texts) :])


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", TOKEN.sub(" ", text)).casefold()
    return " ".join(re.findall(r"[^\W\d_]+", text))
