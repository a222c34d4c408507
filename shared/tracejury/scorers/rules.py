"""Reading a file of compliance rules."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

import yaml

from tracejury.errors import BadInput

MAX_LENGTH = 100_000

_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
    ".toml": tomllib.loads,
}
_BULLET = re.compile(r"\s*(?:[-*+](?:\s+|$)|[•·▪①-⑳]\s*|\(?\d{1,3}[.)](?:\s+|$))(?:\[[ xX]\]\s+)?")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_UNDERLINED = re.compile(r"^(.+)\n={3,}[ \t]*$", re.M)
_DIVIDER = re.compile(r"\s*(?:[-=*_]{3,})?\s*")
_HEADING = re.compile(r"\s*#+(?![#\d])(.*)")
_FORBIDS = re.compile(
    r"\b(?:never|not|don.?ts?|avoid|prohibit\w*|forbidden|banned)\b|금지|않|말 ?것|안 ?되", re.I
)
# A few words that call the list by its name. Anything else above a list may be a rule, or a part of each.
_TITLE = re.compile(
    r"\W*(?:[\w-]+ ){0,3}(?:rules|guidelines|policy|\w*(?:규칙|규정|지침|가이드라인))"
    r"(?: \(.*\)| v?[\d.-]+)?[*:\s]*",
    re.I,
)


def read_prompt_file(path: Path, what: str) -> str:
    """Text that will be sent to the judge with every answer."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_LENGTH + 1)
    except OSError as error:
        raise BadInput(f"The {what} file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput(f"The {what} file {path} is not UTF-8 text: save it as UTF-8.")
    if len(text) > MAX_LENGTH:
        raise BadInput(f"The {what} file {path} is longer than {MAX_LENGTH:,} characters: shorten it.")
    return "\n".join(line.rstrip() for line in text.splitlines())  # unseen spaces must not change a version


def read_rules(path: Path) -> list[str]:
    """Text or Markdown with a rule on each line, or a JSON, YAML or TOML list."""
    text = read_prompt_file(path, "rules")
    parse = _PARSERS.get(path.suffix.lower())
    try:
        rules = _from_data(parse(text), path) if parse else _from_lines(text)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        kind, cause = path.suffix[1:].upper(), " ".join(str(error).split())[:300]
        raise BadInput(f"The rules file {path} is not valid {kind}: {cause}.") from None
    # Spacing and repeats must not count, because the rules are part of the scorer's version.
    rules = list(dict.fromkeys(" ".join(rule.split()) for rule in rules if rule.strip()))
    if not rules:
        raise BadInput(f"The rules file {path} holds no rule: write one on each line.")
    return rules


def _from_lines(text: str) -> list[str]:
    text = _UNDERLINED.sub(r"# \1", _COMMENT.sub("", text))
    lines = [line for line in text.splitlines() if not _DIVIDER.fullmatch(line)]
    if (
        len(lines) > 1
        and _TITLE.fullmatch(lines[0])
        and not _BULLET.match(lines[0])
        and _BULLET.match(lines[1])
    ):
        del lines[0]
    rules: list[str] = []
    lead_in = ""  # without the "Never:" above them, items would say the opposite
    item_indent: int | None = None
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        indent, bullet = len(line) - len(line.lstrip()), _BULLET.match(line)
        if heading := _HEADING.fullmatch(line):
            title = heading[1].strip(" :#")
            lead_in, item_indent = f"{title}:" if _FORBIDS.search(title) else "", None
        elif item_indent is not None and indent > item_indent:
            rules[-1] += f" {line}"  # a wrapped line, or a list inside an item
        elif bullet:
            item = line[bullet.end() :]
            rules.append(item and f"{lead_in} {item}")
            item_indent = indent
        elif line.rstrip().endswith(":") and _BULLET.match(following):
            lead_in, item_indent = line, None
        else:
            rules.append(line)
            lead_in, item_indent = "", None
    return rules


def _from_data(data: object, path: Path) -> list[str]:
    if isinstance(data, dict):
        data = _field(data, "rules", "guidelines")
    if isinstance(data, dict):  # named rules
        data = list(data.values())
    if not isinstance(data, list):
        raise BadInput(
            f"The rules file {path} must hold a list of sentences, alone or under the key 'rules'."
        )
    rules = []
    for number, item in enumerate(data, 1):
        if isinstance(item, dict):
            item = _field(item, "rule", "text") or _split_by_yaml(item) or item
        if not isinstance(item, str | None):
            raise BadInput(f"Rule {number} of {path} is not text: write it as one sentence in quotes.")
        rules.append(item or "")
    return rules


def _field(record: dict[object, object], *names: str) -> object:
    return next((value for key, value in record.items() if str(key).strip().lower() in names), None)


def _split_by_yaml(record: dict[object, object]) -> str | None:
    """YAML reads an unquoted sentence with a colon in it as a key and a value."""
    parts = [part for pair in record.items() for part in pair]
    return f"{parts[0]}: {parts[1]}" if [type(part) for part in parts] == [str, str] else None
