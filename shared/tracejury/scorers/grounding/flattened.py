"""Rebuilds the tables of text taken from a PDF, where only white space is left between the cells."""

import re
from collections.abc import Iterator

_CELL = (
    r"(?:(?:[$€£₩]\s{0,20})?(?:\(\s?[$€£]?\d[\d,]{0,20}(?:\.\d{1,6})?\s{0,3}%?\)"
    r"|[-−△]?\d[\d,]{0,20}(?:\.\d{1,6})?)"
    r"(?<!,)(?:\s{0,4}%)?|(?:\$\s{0,20})?[—–-]{1,2}(?:\s{0,4}%)?)(?=[\s$]|\Z)"
    r"(?! ?(?:[mb]illion|thousand|percent))"
)
_YEAR = r"(?:(?:[A-Z][a-zA-Z]{2,8}\.?\s{1,3}\d\d?,?|Fiscal|FY|Q[1-4])\s{0,4})?(?:19|20)\d\d년?(?![\d,.]\d)"
_RUN = re.compile(
    rf"(?<!\S)(?:(?P<years>{_YEAR}(?:\s{{1,60}}{_YEAR}){{1,11}})(?!\S)|{_CELL}(?:\s{{0,80}}{_CELL}){{0,23}})"
)
_CELLS, _YEARS = re.compile(_CELL), re.compile(_YEAR)
_ENDS_IN_CELLS = re.compile(r"[\d)%]\s{1,80}[$(\d][\d,.$() %]{0,30}\n")
_EARLY_MONTH = re.compile(r"\b(?:Jan|Feb)[a-z]*", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]{2}")
_LONGEST_LABEL = 140


def split_flattened(text: str) -> Iterator[str | list[list[str]]]:
    """The text as prose and tables. A column gets its year only in rows with one cell for each year."""
    if not _ENDS_IN_CELLS.search(text + "\n") and "\n%" not in text:
        yield text
        return
    tables: dict[tuple[int, int], list[list[str]]] = {}
    years: list[str] = []
    prose, done, heading_at = [], 0, 0
    for run in _RUN.finditer(text):
        above = text[max(done, run.start() - 2 * _LONGEST_LABEL) : run.start()]
        if run["years"]:
            # A year that ends in January is often named after the one before.
            month = "".join(_EARLY_MONTH.findall(above[-80:])[-1:])
            years = [" ".join([*year.split(), month]).strip() for year in _YEARS.findall(run[0])]
            heading_at = run.start()
            continue
        cells = ["".join(cell.split()) for cell in _CELLS.findall(run[0])]
        label = above.rstrip().rpartition("\n")[2]
        stands_alone = above.rstrip(" ").endswith("\n") and text[run.end() :][:3].lstrip(" ")[:1] in "\n"
        if (len(cells) < 2 and not stands_alone) or len(label) > _LONGEST_LABEL or not _LETTER.search(label):
            continue
        if _YEARS.fullmatch(cells[-1]) and len(cells) <= 2:
            continue  # "December 31 2019"
        if len(cells) == len(years) + 1 and len(cells[0].strip("()")) <= 2 and cells[0][0] != "$":
            label += " " + cells.pop(0)  # a note's number
        heading = years if len(cells) == len(years) else [""] * len(cells)
        tables.setdefault((heading_at, len(cells)), [["", *heading]]).append(
            [" ".join(label.split()), *cells]
        )
        prose.append(text[done : run.start()])
        done = run.end()
    yield from tables.values()
    yield "\n".join([*prose, text[done:]])
