"""Finds the figures in a text. The answer and the evidence are read by this one reader."""

import re

from tracejury.scorers.grounding.amounts import DIGITS, amount_at, plain_number, rescale
from tracejury.scorers.grounding.figures import Amount, Clock, Date, Figure
from tracejury.scorers.grounding.moments import HALF_OF_DAY, MONTH_NAME, moment_at
from tracejury.scorers.grounding.units import PERCENT, SECONDS, TIMES

# One character for one, so that offsets hold.
_PLAIN = str.maketrans(
    "０１２３４５６７８９，．％＋－：～￦＄\u00a0\u202f\u2009\u2011", "0123456789,.%+-:~₩$   -"
)
_NOT_PLAIN = re.compile("[" + "".join(map(chr, _PLAIN)) + "]")

_LINK = r"(?:https?://|www\.)[!#-'*-;=?-Z_a-z~]*"
# One number in a run of them: a shortcut past the search for units, which keeps large dumps fast.
_LISTED = r"(?<=\d |, |\d\n)[1-9]\d{0,29}(?:\.\d{1,30})?(?=, |\n| \d(?!\d{3} [\d*]{4} ))"
_MAY_BE_MOMENT = (
    rf"\b{MONTH_NAME}[.,]? \d|(?:{HALF_OF_DAY}) ?\d|\d{{1,4}}(?:[-/:년월시]|\.\d\d?[.월]|\. \d\d?\. "
    rf"|(?:\.\d\d)? ?[AaPp]\.?[Mm]| o'|(?:\w\w)?(?: of)? {MONTH_NAME})"
)
_NEXT = re.compile(
    r"(?=[\d.오새아저밤낮]|\b[hwJFMASONDjfmasond])"  # what any of them starts with
    rf"(?:(?P<link>{_LINK})|(?P<listed>{_LISTED})|(?P<moment>{_MAY_BE_MOMENT})"
    rf"|(?P<digits>(?<![\w.])\.\d{{1,30}}|(?!\.)(?:{DIGITS})))",
    re.ASCII,
)
_DIGITS = re.compile(DIGITS, re.ASCII)
# Phone, card and account numbers (masked or not), versions, addresses, tickers with a leading zero.
_CODE = re.compile(
    r"\d+(?:-[\d*xX]+){2,}|\d+(?:\.\d+){2,}|\d{3,}-\d{4,}+(?<!000)(?! ?(?:원|달러|won))"
    r"|\d{3}\) ?\d{3}-\d{4}|\d+-?\*{3,}[\d*-]*\d|\d{4}(?: [\d*]{4}){3}"
    r"|0\d{2,}(?![.,]\d)(?:[- ]\d{3,4}\b){0,2}|\d{31,}"
)
_CODE_MARKS = frozenset("-.)* 0123456789")
_REST_OF_NAME = re.compile(r"[\w.@-]*\w|", re.ASCII)
_NAME_BEFORE = re.compile(r"(?:(?<!\\)[A-Za-z_]|[A-Za-z]-|[#@])\Z")
_NAME_AFTER = re.compile(r"[A-Za-z_@]")
_RANGE = re.compile(r" ?[-–—~∼] ?| to |에서 ")
_SENTENCE_END = re.compile(r"\n|(?<!\bvs)(?<!pprox)(?<!\bi\.e)[.?!] (?![a-z\d])")
_BETWEEN = re.compile(r"[Bb]etween \Z")


def plain(text: str) -> str:
    """Full-width digits and typographic spaces, as their ASCII twins."""
    return text.translate(_PLAIN) if not text.isascii() and _NOT_PLAIN.search(text) else text


def read(text: str) -> list[Figure]:
    """The figures in order. Links, codes and digits inside a Latin name ("HAT069", "5G") are passed over."""
    text = plain(text)
    figures: list[Figure] = []
    position = 0
    while found := _NEXT.search(text, position):
        figure, position = _figure_at(text, found)
        if figure:
            if figures and figure.start - figures[-1].end <= 5 and _is_range(text, figures[-1], figure):
                figure = _close_range(text, figures, figure)
            figures.append(figure)
    return figures


def _is_range(text: str, first: Figure, second: Figure) -> bool:
    if _RANGE.fullmatch(text, first.end, max(first.end, second.start)):
        return True
    joined = text[first.end : second.start] == " and "
    return joined and bool(_BETWEEN.search(text, max(first.start - 8, 0), first.start))


def sentence_span(text: str, figure: Figure) -> tuple[int, int]:
    before = _SENTENCE_END.split(text[max(figure.start - 400, 0) : figure.start])[-1]
    rest = _SENTENCE_END.split(text[figure.start : figure.end + 400], maxsplit=1)[0]
    return figure.start - len(before), figure.start + len(rest)


def sentence_around(text: str, figure: Figure) -> str:
    return text[slice(*sentence_span(text, figure))]


def _figure_at(text: str, found: re.Match[str]) -> tuple[Figure | None, int]:
    """The figure, if it is one, and where to read on."""
    start, end = found.span()
    if found.lastgroup == "listed":
        return Amount(start, end, *plain_number(found[0])), end
    if found.lastgroup == "link":
        return None, end
    if found.lastgroup == "moment":
        if moment := moment_at(text, start):
            return moment, moment.end
        if not text[start].isdigit() or not (digits := _DIGITS.match(text, start)):
            return None, end - 1
        end = digits.end()
    if (text[start] == "0" or text[end : end + 1] in _CODE_MARKS) and (code := _CODE.match(text, start)):
        return None, code.end()
    amount = amount_at(text, start, end)
    if _is_in_name(text, amount):
        rest = _REST_OF_NAME.match(text, end)
        return None, rest.end() if rest else end
    return amount, amount.end


def _is_in_name(text: str, amount: Amount) -> bool:
    start = amount.start
    if amount.is_bare and _NAME_AFTER.match(text, amount.end):
        return True
    if text[start - 1 : start] in " ,\n" or not _NAME_BEFORE.search(text, max(start - 2, 0), start):
        return False
    # "PER12.4배", "NT$500" and "1h-2h" are figures all the same.
    joined_range = text[start - 1] == "-" and not amount.is_bare and text[max(start - 3, 0)].isdigit()
    return text[start].isdigit() and amount.unit not in (PERCENT, TIMES, "KRW") and not joined_range


def _close_range(text: str, figures: list[Figure], second: Figure) -> Figure:
    """The ends of a range share what only one of them says: "3~5만원", "2-5 pm", "May 19-21"."""
    first = figures[-1]
    if isinstance(first, Amount) and isinstance(second, Amount):
        is_year = first.end - first.start == 4 and 1900 < first.size < 2100 and first.is_whole
        # Neither "item 7 - $20" nor "in 2021 to 11.7%" is a range.
        if first.unit or (
            text[second.start].isdigit() and not (is_year and second.size / second.scale < 1900)
        ):
            _share_unit(first, second)
    elif isinstance(first, Date) and isinstance(second, Amount):
        day = second.size / second.scale
        if (
            first.day
            and first.day < day <= 31
            and second.unit in ("", SECONDS)
            and second.step == second.scale
        ):
            return Date(second.start, second.end, first.year, first.month, int(day))
    elif isinstance(first, Amount) and first.is_bare and first.is_whole:
        number = int(first.size)
        if isinstance(second, Clock) and number <= 24:
            figures[-1] = Clock(first.start, first.end, (number % 24 * 60, (number + 12) % 24 * 60))
        elif isinstance(second, Date) and second.day and number < second.day:
            figures[-1] = Date(first.start, first.end, second.year, second.month, number)
        elif isinstance(second, Date) and second.month and number < second.month:
            figures[-1] = Date(first.start, first.end, second.year, number)
    return second


def _share_unit(first: Amount, second: Amount) -> None:
    is_one_unit = len({first.unit, second.unit} - {""}) < 2
    if is_one_unit and first.scale == 1 and first.size <= second.size / second.scale:
        # "5,000원~3만원" is complete as it stands.
        rescale(first, second.scale if not first.unit or first.size * second.scale > second.size / 100 else 1)
    first.unit = first.unit or second.unit
    if not second.unit and second.size >= first.size and (first.scale == 1 or second.scale > 1):
        second.unit = first.unit
