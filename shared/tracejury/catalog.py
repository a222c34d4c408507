"""Translated text. A package keeps its own in `locales/en.toml` and `locales/ko.toml`.

    say = Catalog(__file__, "ko")
    say("pending", count=1200)

A key in a TOML table, or in a subpackage's catalog, is `name.key`. `x_one` stands in for `x` when `count`
is 1. A whole number gets thousands separators, unless its placeholder has a format such as `{number:d}`.
"""

import tomllib
from functools import cache
from pathlib import Path
from string import Formatter

LANGUAGES = ("en", "ko")


class Catalog:
    """The texts of the package that `module_file` is in, in one language."""

    def __init__(self, module_file: str, language: str) -> None:
        self.texts = _read(module_file, language)

    def __call__(self, key: str, /, **values: object) -> str:
        if values.get("count") == 1 and f"{key}_one" in self.texts:
            key += "_one"
        return _Grouping().vformat(self.texts[key], (), values)

    def get(self, key: str, default: str) -> str:
        return self.texts.get(key, default)


class _Grouping(Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        return format(value, format_spec or ("," if isinstance(value, int) else ""))


@cache
def _read(module_file: str, language: str) -> dict[str, str]:
    package, texts = Path(module_file).parent, dict[str, str]()
    for path in package.rglob(f"locales/{language}.toml"):
        prefix = "".join(f"{name}." for name in path.relative_to(package).parts[:-2])
        for key, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
            table = {f".{name}": entry[name] for name in entry} if isinstance(entry, dict) else {"": entry}
            texts |= {prefix + key + name: text for name, text in table.items()}
    return texts
