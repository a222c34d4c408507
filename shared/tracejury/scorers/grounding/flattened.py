"""Rebuilds the tables of text taken from a PDF, where only white space is left between the cells."""

import re
from collections.abc import Iterator

from tracejury.scorers.grounding.moments import MONTH_NAME

_CELL = (
    r"(?:(?:[$€£₩]\s{0,20})?(?:\(\s?[$€£]?\d[\d,]{0,20}(?:\.\d{1,6})?\s{0,3}%?\)"
    r"|[-−△]?\d[\d,]{0,20}(?:\.\d{1,6})?)"
    r"(?<!,)(?:\s{0,4}%)?|(?:\$\s{0,20})?[—–-]{1,2}(?:\s{0,4}%)?)(?=[\s$]|\Z)"
    r"(?! ?(?:[mb]illion|thousand|percent))"
)
_TERM = r"제 ?\d{1,3} ?(?:\(전*[당전]\) ?)?기말?|전*[당전]기말?"  # how Korean filings head a year's column
_YEAR = (
    _TERM
    + r"|(?:(?:[A-Z][a-zA-Z]{2,8}\.?\s{1,3}\d\d?,?|Fiscal|FY|Q[1-4])\s{0,4})?(?:19|20)\d\d년?(?![\d,.]\d)"
)
_RUN = re.compile(
    rf"(?<!\S)(?:(?P<years>(?:{_YEAR})(?:\s{{1,60}}(?:{_YEAR})){{1,11}})(?!\S)"
    rf"|{_CELL}(?:\s{{0,80}}(?!20\d\d\s{{1,9}}20\d\d\b){_CELL}){{0,23}})"
)
_CELLS, _YEARS = re.compile(_CELL), re.compile(_YEAR)
_ENDS_IN_CELLS = re.compile(r"[\d)%]\s{1,80}[$(\d][\d,.$() %]{0,30}\n")
_EARLY_MONTH = re.compile(r"\b(?:Jan|Feb)[a-z]*", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]{2}")
_MONTH = re.compile(rf"\b{MONTH_NAME}\.? *\Z")
_GOES_ON = re.compile(r" [a-z]{3}")  # as a sentence does
_PAGE = re.compile(r"[,.$)].*(\n\s*\d{1,3})\Z", re.DOTALL)  # its number, below the last row
_NOTE = re.compile(r"\(\d\)")
_CHANGE = re.compile(
    r"[\s$%]{1,60}(?:percent(?:age)?\s+)?(?:change|incr|growth|variance|증감)", re.IGNORECASE
)
_LONGEST_LABEL, _LONGEST_GAP = 140, 400


def split_flattened(text: str) -> Iterator[str | list[list[str]]]:
    """The text as prose and tables. A column gets its year only where the row's cells fit the heading."""
    if not _ENDS_IN_CELLS.search(text + "\n") and "\n%" not in text:
        yield text
        return
    tables: dict[tuple[int, int], list[list[str]]] = {}
    years: list[str] = []
    prose, done, heading_end, has_changes, width = [], 0, 0, False, 0
    for run in _RUN.finditer(text):
        above = text[max(done, run.start() - 2 * _LONGEST_LABEL) : run.start()]
        if run["years"]:
            # A year that ends in January is often named after the one before.
            month = "".join(_EARLY_MONTH.findall(above[-80:])[-1:])
            years = [
                " ".join([*year.split(), month, _year_of(year, text)]).strip()
                for year in _YEARS.findall(run[0])
            ]
            years = [year for year in years if year[0] == "2"] if "기" in run[0] and "년" in run[0] else years
            if above.endswith(" and ") and len(years) > 2:  # a title: "December 31, 2022 and 2021"
                del years[0]
            heading_end, has_changes, width = run.end(), bool(_CHANGE.match(text, run.end())), 0
            continue
        higher, _, label = above.rstrip().rpartition("\n")
        stands_alone = (
            above.rstrip(" ").endswith("\n") and text[run.end() : run.end() + 3].lstrip(" ")[:1] in "\n"
        )
        if len(label) > _LONGEST_LABEL or not _LETTER.search(label) or _GOES_ON.match(text, run.end()):
            continue
        wrapped = higher.rpartition("\n")[2] if label.lstrip()[:1].islower() else ""
        cells, end = ["".join(cell.split()) for cell in _CELLS.findall(run[0])], run.end()
        is_overlong = width and len(cells) in (width + 1, 2 * width + 1)
        if is_overlong and len(cells[0]) > 3 and (page := _PAGE.search(run[0])):
            cells, end = cells[:-1], end - len(page[1])
        has_total = 2 < 2 * width == len(cells) and "$" in cells[width] and "\n" in run[0]  # unlabelled
        row = _row(f"{wrapped} {label}", cells[:width] if has_total else cells, len(years))
        if len(row) < (2 if stands_alone else 3) or (_YEARS.fullmatch(row[-1]) and len(row) <= 3):
            continue
        gap = text[max(done, heading_end) : run.start()].rstrip().removesuffix(label)
        if len(gap) > _LONGEST_GAP or _YEARS.search(gap):  # another table, whose heading was not understood
            years, heading_end = [], run.start()
        extra = len(row) - 1 - len(years)
        heading = [*years, *[""] * extra] if not extra or (has_changes and extra in (1, 2)) else []
        if extra == len(years) and ["%" in cell for cell in row[1:]] == [False, True] * extra:
            heading = [name for year in years for name in (year, f"{year} %")]  # each amount with its share
        table = tables.setdefault((heading_end, len(row)), [["", *heading]])
        table += [row, ["Total", *cells[width:]]] if has_total else [row]
        prose.append(text[done : run.start()])
        done, width = end, len(row) - 1
    yield from tables.values()
    yield "\n".join([*prose, text[done:]])


def _year_of(heading: str, text: str) -> str:
    """A Korean filing dates each term once, above its table: "제 55 기 2023.01.01 부터"."""
    term = re.match(r"제 ?(\d+)", heading)
    dated = term and re.search(rf"제 ?{term[1]} ?(?:\(.\) ?)?기말?[ :(]{{1,4}}(20\d\d)", text[:100_000])
    return dated[1] if dated else ""


def _row(label: str, cells: list[str], columns: int) -> list[str]:
    """The first number may belong to the label: a day, a note's number, or "net of $52 and $48"."""
    first, *rest = cells
    is_day = len(first) <= 2 and _MONTH.search(label)
    is_note = _NOTE.fullmatch(first) or (
        first.isdigit() and len(first) <= 2 and all("," in each for each in rest)
    )
    if is_day or ((is_note or label.rstrip().endswith(" and")) and len(rest) == columns > 0):
        label, cells = f"{label} {first}", rest
    return [" ".join(label.split()), *cells]
