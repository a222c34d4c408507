"""The JSON values in a file: JSON Lines, or one JSON document."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from tracejury.errors import BadInput

MAX_LINE_MB = 100  # also of a document, which is read whole
SHAPE = 'each line must be one JSON object, {"id": ..., "messages": [...]}, or the file a JSON list of them'
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_SPACE = re.compile(r"\s*")


def values_in(path: Path | str) -> Iterator[tuple[int, Any]]:
    """Each value, with the line on which it begins. JSON Lines of any length fit in memory."""
    empty = True
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            for number, text in _texts(file):
                empty = False
                yield from _parsed(text, number, path)
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    if empty:
        raise BadInput(f"{path} is empty: {SHAPE}.")


def _texts(file: TextIO) -> Iterator[tuple[int, str]]:
    """Each line, or all the rest at once if the first line leaves its value open."""
    limit, is_first = MAX_LINE_MB * 2**20 + 1, True
    for number, line in enumerate(iter(partial(file.readline, limit), ""), 1):
        if line.strip():
            last = line.rstrip()[-1]
            is_open = is_first and (last in "[{," or (line.lstrip()[0] == "[" and last != "]"))
            yield number, line + file.read(limit) if is_open else line
            is_first = False


def _parsed(text: str, number: int, path: Path | str) -> Iterator[tuple[int, Any]]:
    if len(text) > MAX_LINE_MB * 2**20:
        advice = "`jq -c '.[]'` turns a list into JSON Lines" if text.lstrip()[0] == "[" else "split it"
        raise BadInput(f"{path}, line {number}: it is longer than the limit of {MAX_LINE_MB} MB: {advice}.")
    start, line = 0, number
    while (begins := _after_space(text, start)) < len(text):
        line += text.count("\n", start, begins)
        try:
            value, start = json.JSONDecoder().raw_decode(text, begins)
            if re.search(r"\\u[dD]", text[begins:start]):  # half an emoji, left by a logger that cut the text
                value = json.loads(_HALF_CHARACTER.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
        except json.JSONDecodeError as error:
            cause, at = error.msg.removesuffix(" at").lower(), min(error.pos, len(text.rstrip()))
            place = json.JSONDecodeError("", text, at)
            fault = f"it is not valid JSON ({cause} at character {place.colno}): {SHAPE}"
            raise BadInput(f"{path}, line {number + place.lineno - 1}: {fault}.") from None
        except (RecursionError, ValueError):
            fault = "it is nested too deeply, or holds a number with thousands of digits"
            raise BadInput(f"{path}, line {line}: {fault}.") from None
        yield line, value
        line += text.count("\n", begins, start)


def _after_space(text: str, start: int) -> int:
    return match.end() if (match := _SPACE.match(text, start)) else start
