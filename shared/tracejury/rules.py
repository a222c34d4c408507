"""Reading a file of compliance rules."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

import yaml

from tracejury.errors import BadInput, first_line

MAX_BYTES = 200_000  # every rule is sent with every answer

_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
    ".toml": tomllib.loads,
}
_BULLET = re.compile(r"\s*(?:[-*+](?:\s+|$)|[•·▪①-⑳]\s*|\(?\d{1,3}[.)](?:\s+|$))(?:\[[ xX]\]\s+)?")
_NOT_A_RULE = re.compile(r"\s*(?:#.*|[-=*_]{3,}|<!--.*-->)?\s*")


def read_rules(path: Path) -> list[str]:
    """Text or Markdown with a rule on each line, or a JSON, YAML or TOML list."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadInput(f"The rules file {path} is larger than {MAX_BYTES // 1000} kB: shorten it.")
        text = content.decode("utf-8-sig")
        parse = _PARSERS.get(path.suffix.lower())
        rules = _from_data(parse(text), path) if parse else _from_lines(text)
    except OSError as error:
        raise BadInput(f"The rules file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"The rules file {path} is not UTF-8 text: save it as UTF-8.") from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        kind = path.suffix[1:].upper()
        raise BadInput(f"The rules file {path} is not valid {kind}: {first_line(error)}.") from None
    if "\0" in text:
        raise BadInput(f"The rules file {path} is not UTF-8 text: save it as UTF-8.")
    # Spacing and repeats must not count, because the rules are part of the scorer's version.
    rules = list(dict.fromkeys(" ".join(rule.split()) for rule in rules if rule.strip()))
    if not rules:
        raise BadInput(f"The rules file {path} holds no rule: write one on each line.")
    return rules


def _from_lines(text: str) -> list[str]:
    rules: list[str] = []
    lines = text.splitlines()
    in_item = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if bullet := _BULLET.match(line):
            rules.append(line[bullet.end() :])
            in_item = True
        elif _NOT_A_RULE.fullmatch(line) or following.startswith("==="):
            in_item = False
        elif in_item and line[0].isspace():
            rules[-1] += line
        else:
            rules.append(line)
            in_item = False
    return rules


def _from_data(data: object, path: Path) -> list[str]:
    if isinstance(data, dict):
        lists = [value for key, value in data.items() if str(key).lower() in ("rules", "guidelines")]
        data = lists[0] if len(lists) == 1 else None
    if isinstance(data, dict):  # named rules
        data = list(data.values())
    if not isinstance(data, list):
        raise BadInput(
            f"The rules file {path} must hold a list of sentences, alone or under the key 'rules'."
        )
    rules = []
    for number, item in enumerate(data, 1):
        if isinstance(item, dict):
            item = item.get("rule") or item.get("text") or item
        if not isinstance(item, str | None):
            raise BadInput(f"Rule {number} of {path} is not text: write it as one sentence in quotes.")
        rules.append(item or "")
    return rules
