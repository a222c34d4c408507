"""When two short answers are the same: GAIA's rules (Mialon et al., 2023), extended to units and Korean."""

import math
import re
import unicodedata

from tracejury.scorers.grounding.figures import Amount, Date, Figure
from tracejury.scorers.grounding.reader import read
from tracejury.scorers.grounding.units import UNITS

MAX_ROUNDING = 0.005  # of the expected value

_WRAPPING = " \t\n*`\"'“”‘’[]"
_ENDING = re.compile(r"(?<=.)(?:입니다|이에요|예요)?[.。!]?\Z")
_UNIT = re.compile(f" ?(?:{'|'.join(re.escape(word.strip()) for word in UNITS)})\\Z")
_ANY_SEPARATOR = re.compile(r"[,;]")
_NOT_THOUSANDS = re.compile(r";|(?<!\d),|,(?!\d{3}(?!\d))")
_PUNCTUATION = re.compile(r"[\W_]")
_SCIENTIFIC = re.compile(r"[-+]?\d+(?:\.\d+)?[eE][-+]?\d{1,2}")


def same_answer(expected: str, given: str) -> bool:
    expected, given = bare(expected), bare(given)
    if _same_item(expected, given, keep_punctuation=bool(_ANY_SEPARATOR.search(expected))):
        return True
    # "100,200" may be one number or two, so a list is read both ways.
    for separator in (_NOT_THOUSANDS, _ANY_SEPARATOR):
        wanted, items = separator.split(expected), separator.split(given)
        if 1 < len(wanted) == len(items) and all(
            _same_item(bare(one), bare(other), keep_punctuation=True)
            for one, other in zip(wanted, items, strict=True)
        ):
            return True
    return False


def mentions(expected: str, text: str) -> bool:
    """Whether the expected answer stands anywhere in a text, which is much less than being its answer."""
    expected = bare(expected)
    if wanted := as_figure(expected):
        return any(same_figure(wanted, each) for each in read(text))
    words = r"\W*".join(map(re.escape, re.findall(r"\w+", expected.casefold())))
    text = unicodedata.normalize("NFKC", text).casefold()
    return bool(words and re.search(rf"(?<![a-z0-9]){words}(?![a-z0-9])", text))


def bare(text: str) -> str:
    """Without quotes, emphasis, a full stop or a polite ending."""
    text = unicodedata.normalize("NFKC", text).strip()
    return _ENDING.sub("", text.strip(_WRAPPING), count=1).strip(_WRAPPING) or text


def as_figure(text: str) -> Figure | None:
    """The amount or date that is the whole text. A code such as 005930 is none, and keeps its zeros."""
    if _SCIENTIFIC.fullmatch(text):
        return Amount(0, len(text), abs(float(text)), 0, sign=-1 if text[0] == "-" else 0)
    figures = read(text) if len(text) <= 100 and not re.fullmatch(r"0\d+", text) else []
    whole = len(figures) == 1 and (figures[0].start, figures[0].end) == (0, len(text))
    return figures[0] if whole else None


def same_figure(expected: Figure, given: Figure) -> bool:
    if isinstance(expected, Date) and isinstance(given, Date):
        return (expected.year, expected.month, expected.day) == (given.year, given.month, given.day)
    if not (isinstance(expected, Amount) and isinstance(given, Amount)):
        return False
    if expected.unit and given.unit and expected.unit != given.unit:
        return False
    # One may be the other rounded, as 12.4 is of 12.43; but 3 is no answer for 3.4.
    rounding = min(max(expected.step, given.step) / 2, expected.size * MAX_ROUNDING)
    return math.isclose(expected.value, given.value, rel_tol=1e-14, abs_tol=rounding)


def _same_item(expected: str, given: str, keep_punctuation: bool) -> bool:
    wanted, found = as_figure(expected), as_figure(given)
    if _is_plain(wanted) or _is_plain(found):  # "5" is answered by "5 km", not by what that is in metres
        wanted, found = (as_figure(_UNIT.sub("", text)) for text in (expected, given))
    if wanted and found and same_figure(wanted, found):
        return True
    # A sign or a decimal point is not punctuation to be dropped.
    keep_punctuation = keep_punctuation or isinstance(wanted, Amount) or isinstance(found, Amount)
    numbers, others = (re.findall(r"\d+", text) for text in (expected, given))
    if len(numbers) > 1 and len(others) > 1 and numbers != others:  # nor is v1.10 the same as v11.0
        return False
    return _squeezed(expected, keep_punctuation) == _squeezed(given, keep_punctuation)


def _is_plain(figure: Figure | None) -> bool:
    return isinstance(figure, Amount) and not figure.unit


def _squeezed(text: str, keep_punctuation: bool) -> str:
    text = "".join(text.casefold().split())
    return text if keep_punctuation else _PUNCTUATION.sub("", text) or text
