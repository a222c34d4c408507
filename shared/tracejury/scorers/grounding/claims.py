"""Which figures of an answer are claims, and how exact each claims to be."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from tracejury.scorers.grounding.amounts import rescale
from tracejury.scorers.grounding.direction import worded_sign
from tracejury.scorers.grounding.figures import Amount, Date, Figure
from tracejury.scorers.grounding.names import is_name, unclaimed_spans
from tracejury.scorers.grounding.units import COUNT, POINTS, SECONDS, declared_scales

# The ends of a range are approximate too.
_ABOUT_BEFORE = re.compile(
    r"(?:\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|some|close to)"
    r"|(?<![가-힣])약|대략|거의|[~≈]|[\d%원][-–])[ *]{0,3}\Z",
    re.IGNORECASE,
)
_ABOUT_AFTER = re.compile(
    r"\** ?(?:정도|가량|쯤|내외|안팎|수준|선|전후|근처|부근|[에을]? ?(?:가까|육박|근접)|or so|~)|[-–]\$?\d"
)
_OVER_BEFORE = re.compile(r"\b(?:over|more than|above|at least|exceed(?:s|ed|ing)?) \**\Z", re.IGNORECASE)
_OVER_AFTER = re.compile(r"\**(?:\+|대(?!비)|여|[을를이가]? ?(?:이상|넘|초과|돌파|상회|웃))")
_UNDER_BEFORE = re.compile(r"\b(?:under|less than|below|within) \**\Z", re.IGNORECASE)
_UNDER_AFTER = re.compile(r"\**[을를]? ?(?:이하|미만|이내|아래|하회|밑)")
_TABLE = re.compile(r"(?:^[ \t]*\|.*\n?)+", re.MULTILINE)
_NAMES_A_UNIT = re.compile(r"\([^)]{1,8}\)|%")
_POINTS_OF_A_MARGIN = re.compile(r"[ -](?:points?|pts)\b")
_YEAR = re.compile(r"(?:19|20)\d\d")


def claims_in(answer: str, figures: Iterable[Figure]) -> Iterator[Figure]:
    skipped = unclaimed_spans(answer)
    scales = _table_scales(answer)
    for figure in figures:
        span = bisect_right(skipped, figure.start, key=lambda span: span[0]) - 1
        if span >= 0 and figure.start < skipped[span][1]:
            continue
        if isinstance(figure, Date) and not (figure.year or figure.day):
            continue  # "10월" is no more a figure than "October"
        if not isinstance(figure, Amount):
            yield figure
        elif is_name(answer, figure):
            continue
        elif figure.unit in ("", COUNT) and _YEAR.fullmatch(answer, figure.start, figure.end):
            yield Date(figure.start, figure.end, int(figure.size))
        else:
            if figure.scale == 1 and figure.unit in ("", "USD"):
                rescale(figure, scales.get(answer.rfind("|", max(figure.start - 20, 0), figure.start), 1))
            if not figure.unit and figure.size < 20 and _POINTS_OF_A_MARGIN.match(answer, figure.end):
                figure.unit = POINTS if "%" in answer[max(figure.start - 200, 0) : figure.end + 200] else ""
            figure.sign = figure.sign or worded_sign(answer, figure)
            _set_leeway(answer, figure)
            yield figure


def _set_leeway(answer: str, amount: Amount) -> None:
    """A figure is right to its last written digit. Its trailing zeros are rounding only when it says so."""

    def says(before: re.Pattern[str], after: re.Pattern[str]) -> bool:
        return bool(
            before.search(answer, max(amount.start - 18, 0), amount.start) or after.match(answer, amount.end)
        )

    last_nonzero = amount.step
    while amount.size and amount.step >= amount.scale and round(amount.size / last_nonzero) % 10 == 0:
        last_nonzero *= 10
    half = amount.step / 2
    if amount.unit == COUNT and amount.is_whole:
        half = 0.0
    elif amount.scale >= 1e4 and amount.unit != SECONDS:  # "426조 8,000억" is not meant to the last 억
        half = max(half, min(last_nonzero / 2, amount.size / 1000))
    amount.below = amount.above = half
    is_in_tens = amount.unit == POINTS and amount.scale < 1  # as the basis points between margins are
    if is_in_tens or says(_ABOUT_BEFORE, _ABOUT_AFTER):
        amount.below = max(half, min(last_nonzero / 2, amount.size / 20))
        amount.above = max(amount.below, min(last_nonzero * 0.999, amount.size / 20))  # digits cut off
    # Digits may be cut off where little is lost: 25 min 40 s as "25 minutes", 22,668,000 as "2,266만".
    is_long = amount.step >= 1 and amount.size >= amount.step * (100 if amount.scale >= 1e4 else 10_000)
    if amount.scale <= 60 if amount.unit == SECONDS else is_long:
        amount.above = max(amount.above, amount.step * 0.999)
    bound = max(amount.step * 0.999, min(last_nonzero * 0.999, amount.size / 4))
    if says(_OVER_BEFORE, _OVER_AFTER) or "여" in answer[amount.start : amount.end]:
        amount.above = bound
    elif says(_UNDER_BEFORE, _UNDER_AFTER):
        amount.below = bound


def _table_scales(answer: str) -> dict[int, float]:
    """The scale that a Markdown table declares for a cell, by the offset of the cell's left bar."""
    scales: dict[int, float] = {}
    for table in _TABLE.finditer(answer):
        caption = answer[max(table.start() - 60, 0) : table.start()].strip().rpartition("\n")[2]
        rows = [row.split("|") for row in table[0].split("\n")]
        headers = [_scale_of(header) for header in rows[0]]
        for_all = _scale_of(caption) if declared_scales(caption) else headers[1]
        position = table.start()
        for row in rows:
            for_row = _scale_of(row[1]) if len(row) > 1 else None
            for column, cell in enumerate(row):
                for_column = headers[column] if 1 < column < len(headers) else None
                if column > 1 and (scale := for_column or for_row or for_all):
                    scales[position - 1] = scale
                position += len(cell) + 1
    return scales


def _scale_of(label: str) -> float | None:
    return min(declared_scales(label), default=1.0 if _NAMES_A_UNIT.search(label) else None)
