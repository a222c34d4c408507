"""A variant: a label, and a spec whose content, prompt files included, gives it its id."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from tracejury.errors import BadInput, first_line
from tracejury.masking import Masker
from tracejury.masking.credentials import SECRET_FIELD

MAX_HYPOTHESIS = 5000  # characters
MAX_LABEL = 200
MAX_SPEC_BYTES = 1_000_000  # also of each prompt whose text is kept
MAX_VALUES = 10_000

_PARSERS = {".json": json.loads, ".yaml": yaml.safe_load, ".yml": yaml.safe_load, ".toml": tomllib.loads}
_PROMPT_FILE = re.compile(r"[^\s:]+\.(?:md|txt|prompt|j2|jinja2?)", re.IGNORECASE)
_WANTS_A_FILE = re.compile(r"prompt|instruction|template|system|file", re.IGNORECASE)
_HIDDEN = "[secret]"


@dataclass(frozen=True)
class Variant:
    label: str | None  # the spec's own, which is no part of the id
    id: str
    # Masked, by dotted name. A file is {"file", "sha256"}, with "text" if it is a prompt.
    settings: dict[str, Any]


def checked_label(label: str) -> str:
    if not 0 < len(label.strip()) <= MAX_LABEL:
        raise BadInput(f"A variant's label must have 1 to {MAX_LABEL} characters: give it another.")
    return label.strip()


def masked_hypothesis(text: str | None, masker: Masker) -> str | None:
    """A hypothesis as it is stored, with a run or in the ledger."""
    if not text or not text.strip():
        return None
    if len(text) > MAX_HYPOTHESIS:
        raise BadInput(f"--hypothesis is longer than {MAX_HYPOTHESIS:,} characters: shorten it.")
    return masker.text(text.strip())


def read_variant(path: Path, masker: Masker) -> Variant:
    spec = _parsed(path)
    label = spec.pop("label", None)
    try:
        content = _resolved(spec, "", path, count())
    except RecursionError:
        raise BadInput(f"{path.name} is nested too deeply, or refers to itself: flatten it.") from None
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    settings = {name: _stored(name, value, masker) for name, value in _flat(content, "")}
    return Variant(None if label is None else checked_label(str(label)), digest[:16], settings)


def _parsed(path: Path) -> dict[Any, Any]:
    parse = _PARSERS.get(path.suffix.lower())
    if parse is None:
        raise BadInput(f"{path.name} is not a spec: name a .json, .yaml or .toml file.")
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise BadInput(f"{path.name} is larger than 1 MB: move long prompts to files of their own.")
        spec = parse(path.read_text(encoding="utf-8-sig"))  # type: ignore[operator]
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        cause = getattr(error, "problem", None) or first_line(error)
        raise BadInput(f"{path.name}{line} cannot be read ({cause}): correct it.") from None
    if not isinstance(spec, dict) or not spec.keys() - {"label"}:
        raise BadInput(f"{path.name} has no settings: write them as names with values, such as the model.")
    return spec


def _resolved(value: Any, name: str, spec: Path, seen: Iterator[int]) -> Any:
    """Plain JSON, with each file's content in place of its name."""
    if next(seen) > MAX_VALUES:
        raise BadInput(f"{spec.name} has more than {MAX_VALUES:,} values: move data to files of its own.")
    if isinstance(value, dict):
        return {str(key): _resolved(each, f"{name}.{key}", spec, seen) for key, each in value.items()}
    if isinstance(value, list | set):
        items = value if isinstance(value, list) else sorted(value, key=str)
        return [_resolved(each, name, spec, seen) for each in items]
    if value is None or isinstance(value, bool):
        return value
    if SECRET_FIELD.search(name.rpartition(".")[2].lower()):
        return _HIDDEN  # out of the id too: a new key is no new variant
    if isinstance(value, str):
        return _file(value, name, spec) or value
    return value if isinstance(value, int | float) and value - value == 0 else str(value)


def _file(value: str, name: str, spec: Path) -> dict[str, str] | None:
    path, is_file = spec.parent / value, False
    with suppress(OSError, ValueError):  # most text is no name that a file could have
        is_file = path.is_file()
    if not is_file:
        if _PROMPT_FILE.fullmatch(value) and _WANTS_A_FILE.search(name):
            raise BadInput(f"{spec.name}: {name[1:]} names {value}, and {path} is no file: correct the path.")
        return None
    try:
        if _PROMPT_FILE.fullmatch(f"x{path.suffix}") and path.stat().st_size <= MAX_SPEC_BYTES:
            # Line ends do not count: Git changes them between one machine and the next.
            data = path.read_bytes().replace(b"\r\n", b"\n")
            return {
                "file": value,
                "sha256": hashlib.sha256(data).hexdigest(),
                "text": data.decode(errors="replace"),
            }
        with path.open("rb") as file:
            return {"file": value, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    except OSError as error:
        raise BadInput(f"{path}, named in {spec.name}, cannot be read: {error.strerror}.") from None


def is_file(value: Any) -> bool:
    return isinstance(value, Mapping) and {"file", "sha256"} <= value.keys()


def _flat(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """A list of plain values, such as tools, stays one setting."""
    if isinstance(value, dict) and value and not (name and is_file(value)):
        for key, each in value.items():
            yield from _flat(each, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        for index, each in enumerate(value):
            yield from _flat(each, f"{name}[{index}]")
    else:
        yield name, value


def _stored(name: str, value: Any, masker: Masker) -> Any:
    if is_file(value):
        return {key: each if key == "sha256" else masker.value(each) for key, each in value.items()}
    # Under its own name, which may tell the masker what it is.
    [masked] = masker.value({name.rpartition(".")[2]: value}).values()
    return masked
