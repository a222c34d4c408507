"""Reading the results that another harness made."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

from tracejury.db.queries.attempts import Attempt
from tracejury.golden.variants import MAX_LABEL
from tracejury.sheets import Columns, Row, read_table

MAX_TRIALS = 256  # of one case

_COLUMNS = Columns(
    {
        "variant": ["model", "agent", "변형"],
        "case_id": ["case", "task_id", "task", "케이스"],
        "trial": ["attempt", "repeat", "epoch", "회차"],
        "success": ["passed", "pass", "reward", "성공", "성공 여부"],
        "tokens": ["total_tokens", "토큰"],
        "cost_usd": ["cost", "비용"],
        "latency_ms": ["latency"],
        "latency_s": ["latency_sec", "latency_seconds"],
    },
    required=["variant", "case_id", "trial", "success"],
)
_YES = {"true", "t", "yes", "y", "pass", "passed", "success", "succeeded", "ok", "o", "성공", "통과", "예"}
_NO = {"false", "f", "no", "n", "fail", "failed", "failure", "x", "실패", "아니오"}
_ZERO_OR_ONE = re.compile(r"([01])(?:[.,]0+)?")
_UNKNOWN = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_UNITS = {
    "cost_usd": {"$": 1, "usd": 1},
    "latency_ms": {"ms": 1, "s": 1000},
    "latency_s": {"": 1000, "ms": 1, "s": 1000},
}
_AMOUNT = re.compile(r"(\$?) ?([\d.,][\d.,' \u202f]*?(?:e[+-]?\d+)?) ?([a-z$]*)", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*")


@dataclass(frozen=True)
class Outside:
    attempts: dict[str, list[Attempt]]  # by variant
    duplicates: int
    ignored_columns: list[str]


def read_results(path: Path) -> Outside:
    table = read_table(path, _COLUMNS)
    found: dict[tuple[str, str], dict[int, tuple[Attempt, Row]]] = defaultdict(dict)
    for row in table.rows:
        attempt = _attempt(row)
        trials = found[row.cells["variant"], attempt.case_id]
        first, first_row = trials.setdefault(attempt.trial, (attempt, row))
        if first != attempt:
            raise row.error(
                f"this variant, case and trial have another result at {first_row.place}: "
                "remove one, or give it a trial number of its own."
            )
        if len(trials) > MAX_TRIALS:
            raise row.error(f"the case has more than {MAX_TRIALS:,} trials: check the case_id column.")
    for column in ("variant", "case_id"):
        _require_one_spelling(table.rows, column)
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    for (variant, _), trials in found.items():
        attempts[variant] += [attempt for attempt, _ in trials.values()]
    return Outside(dict(attempts), len(table.rows) - sum(map(len, found.values())), table.ignored_columns)


def _require_one_spelling(rows: list[Row], column: str) -> None:
    """A slip of the hand would otherwise split one variant, or one case, in two."""
    spellings: dict[str, str] = {}
    for row in rows:
        text = row.cells[column]
        folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        if (first := spellings.setdefault(folded, text)) != text:
            raise row.error(f"{column} {text!r} is almost {first!r}: spell them alike, or tell them apart.")


def _attempt(row: Row) -> Attempt:
    for name in ("variant", "case_id"):
        if not 0 < len(row.cells.get(name, "")) <= MAX_LABEL:
            raise row.error(f"{name} must have 1 to {MAX_LABEL} characters: fill it in, or remove the row.")
    trial, tokens = _whole(row, "trial"), _whole(row, "tokens")
    if trial is None or trial >= 2**31:
        raise row.error("trial must be a whole number, such as 0 or 1: correct it, or remove the row.")
    latency = _amount(row, "latency_ms" if "latency_ms" in row.cells else "latency_s")
    case, cost = row.cells["case_id"], _amount(row, "cost_usd")
    return Attempt(case, trial, _success(row), tokens=tokens, cost_usd=cost, latency_ms=latency)


def _success(row: Row) -> bool | None:
    text = row.cells.get("success", "")
    if number := _ZERO_OR_ONE.fullmatch(text):
        return number[1] == "1"
    if text.lower() not in _YES | _NO | _UNKNOWN:
        raise row.error(f"success is {text[:40]!r}: write 1 or 0, or leave it empty if it is undecided.")
    return None if text.lower() in _UNKNOWN else text.lower() in _YES


def _whole(row: Row, name: str) -> int | None:
    amount = _amount(row, name, whole=True)
    if amount is not None and not amount.is_integer():
        raise row.error(f"{name} is {row.cells[name][:40]!r}: write a whole number.")
    return None if amount is None else int(amount)


def _amount(row: Row, name: str, whole: bool = False) -> float | None:
    text = row.cells.get(name, "")
    if text.lower() in _UNKNOWN:
        return None
    wrong = row.error(f"{name} is {text[:40]!r}: write a plain number of 0 or more, such as 1200.")
    parts = _AMOUNT.fullmatch(text.lower()) if len(text) <= 40 else None
    scale = parts and {"": 1, **_UNITS.get(name, {})}.get(parts[1] + parts[3])
    if not parts or not scale:
        raise wrong
    digits = re.sub("[' \u202f]", "", parts[2])
    if grouped := _GROUPED.fullmatch(digits):
        mark = grouped[1]
        if digits.count(mark) > 1 or (whole and mark == ","):
            digits = digits.replace(mark, "")
        elif whole or mark == ",":
            readings = f"{digits.replace(mark, '')} or {digits.replace(mark, '.')}"
            raise row.error(f"{name} is {text!r}, which may mean {readings}: save it without separators.")
    elif "," in digits and "." in digits:  # the later sign is the decimal one
        digits = digits.replace(min(",.", key=digits.rindex), "")
    try:
        amount = float(digits.replace(",", ".")) * scale
    except ValueError:
        raise wrong from None
    if not isfinite(amount) or amount > 1e15:
        raise wrong
    return amount
