"""A YAML file as JSON text, with every value as it is written: 005930 is a code, and `no` is a word."""

import json

import yaml

from tracejury.errors import BadInput, first_line

WHOLE = "(the file)"  # the field that holds a document which is a list


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012 - as PyYAML declares it
        sign: [each for each in resolvers if each[0].endswith((":null", ":merge"))]
        for sign, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def as_json(text: str, name: str, max_mb: int) -> str:
    pieces, size = [], 0
    try:
        value = yaml.load(text, _Loader)
        for piece in json.JSONEncoder(default=str).iterencode(
            value if isinstance(value, dict) else {WHOLE: value or []}
        ):
            pieces.append(piece)
            if (size := size + len(piece)) > max_mb * 10**6:
                raise BadInput(f"{name} is larger than {max_mb} MB once its aliases are filled in: split it.")
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        cause = getattr(error, "problem", None) or first_line(error)
        raise BadInput(f"{name}{line}: it is not valid YAML ({cause}): correct it.") from None
    return "".join(pieces)
