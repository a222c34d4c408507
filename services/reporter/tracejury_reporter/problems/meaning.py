"""Compares texts by an embedding model's vectors, on the scale on which their words are compared.

One model gives unrelated texts 0.1 and another 0.8, and many know no Korean. So a model is first shown the
sentences of anchors.toml, which tell for each pair of languages where "alike" begins, and whether it can say.
"""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from tracejury.judge.embedding import NUMBER
from tracejury.masking import TOKEN
from tracejury_reporter.problems.grouping import ALIKE, HANGUL, Matrix, by_words

_PAIRS: dict[str, list[list[str]]] = tomllib.loads(
    Path(__file__).with_name("anchors.toml").read_text("utf-8")
)
ANCHORS = [text for pairs in _PAIRS.values() for pair in pairs for text in pair]
# Texts of one problem are closer than the anchors' loose paraphrases. benchmarks/grouping.py measures it.
_CLOSER = 1.3
_WORDS_SHARE = 0.2  # within one language, shared terms part what a model finds merely related
_TELLS_APART = 1.5  # standard deviations by which paraphrases must stand out from unrelated sentences


def embedded_form(text: str) -> str:
    """Without masked values, which would make any two texts that have one look alike."""
    return " ".join(unicodedata.normalize("NFKC", TOKEN.sub(" ", text)).split())


class Meaning:
    def __init__(self, vectors: Mapping[str, bytes]) -> None:
        """`vectors` has those of the anchors, and of the embedded form of every text to be compared."""
        self._vectors, self._size = vectors, max(NUMBER.itemsize, *(len(vectors[each]) for each in ANCHORS))
        self._scales: dict[tuple[str, str], tuple[float, float]] = {}  # unrelated, and alike
        for one, other in product(_PAIRS, repeat=2):
            first, second = sorted([one, other])
            said = self._matrix([pair[0] for pair in _PAIRS[first]])
            cosines = said @ self._matrix([pair[1] for pair in _PAIRS[second]]).T
            same, others = float(cosines.diagonal().mean()), cosines[~np.eye(len(cosines), dtype=bool)]
            if (gap := same - float(others.mean())) > _TELLS_APART * others.std():
                # A model that finds the paraphrases nearly the same must still leave room above.
                self._scales[one, other] = same - gap, same + min((_CLOSER - 1) * gap, (1 - same) / 4)

    def similarity(self, texts: Sequence[str], count: int) -> Matrix:
        """Of the first `count` texts to all, by words wherever the model cannot tell."""
        found, texts = by_words(texts, count), [embedded_form(each) for each in texts]
        languages = np.array([_language(each) if self._has_vector(each) else "" for each in texts])
        vectors = self._matrix(texts)
        for (one, other), (unrelated, alike) in self._scales.items():
            if (one, one) in self._scales and (other, other) in self._scales:
                rows, columns = np.flatnonzero(languages[:count] == one), np.flatnonzero(languages == other)
                cosines = vectors[rows] @ vectors[columns].T
                meant, block = ALIKE * (cosines - unrelated) / (alike - unrelated), np.ix_(rows, columns)
                share = _WORDS_SHARE if one == other else 0
                found[block] = share * found[block] + (1 - share) * meant
        return found

    def _has_vector(self, text: str) -> bool:
        return len(self._vectors.get(text, b"")) == self._size

    def _matrix(self, texts: Sequence[str]) -> Matrix:
        rows = (self._vectors[each] if self._has_vector(each) else bytes(self._size) for each in texts)
        return np.frombuffer(b"".join(rows), NUMBER).reshape(len(texts), -1).astype(np.float32)


def _language(text: str) -> str:
    """Text in Latin letters is taken for English. There are no anchors for other scripts."""
    if HANGUL.search(text):
        return "ko"
    return "en" if len(re.findall("[A-Za-z]", text)) > sum(map(str.isalpha, text)) / 2 else ""
