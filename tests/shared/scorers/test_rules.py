import json
from pathlib import Path

import pytest

from tracejury.errors import BadInput
from tracejury.scorers.rules import read_rules

RULES = ["Never say: buy now.", "10% 이상의 수익을 약속하지 않는다."]
A, B = RULES


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rules(Path(name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rules.txt", f"{A}\n{B}"),
        ("rules", f"\ufeff\r\n  {A}  \r\n\r\n{B}\r\n{A}\r\n"),
        ("rules.md", f"# Rules\n\n- {A}\n\n## More\n<!-- ask\nlegal -->\n* [x] {B}\n-\n---\n"),
        ("rules.md", f"Rules\n=====\n1. Never say:\n   buy now.\n2) {B}\n"),
        ("rules.md", f"Compliance rules (2026)\n\n- {A}\n- {B}\n"),
        ("rules.txt", f"Rules:\n• {A}\n② {B}\n"),
        ("rules.JSON", json.dumps(RULES)),
        ("rules.json", json.dumps({"version": 3, "Rules": [{"id": 1, "text": A}, {"Rule": B}]})),
        ("rules.yaml", f"rules:\n  - {A}\n  - {B}\n"),
        ("rules.yml", f'guidelines:\n  orders: "{A}"\n  promises: {B}\n'),
        ("rules.toml", f'rules = ["{A}", "{B}"]'),
    ],
)
def test_rules_are_the_same_however_they_are_saved(name, content):
    assert read(name, content) == RULES


def test_a_heading_that_forbids_is_kept_with_each_item():
    assert read("rules.md", "# 금지 사항\n- 종목 추천\n# Style\n#1 Be kind.") == [
        "금지 사항: 종목 추천",
        "#1 Be kind.",
    ]


def test_a_line_that_introduces_a_list_is_kept_with_each_item():
    assert read(
        "rules.md", "The answer must never:\n- name a fund\n- promise gains\n\nAlways cite a source."
    ) == [
        "The answer must never: name a fund",
        "The answer must never: promise gains",
        "Always cite a source.",
    ]
    assert read("rules.md", "- Never name:\n  - funds\n  - bonds\n- Be kind.") == [
        "Never name: - funds - bonds",
        "Be kind.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rules.md", "# Only a title\n", "holds no rule"),
        ("rules.txt", B.encode("cp949"), "not UTF-8"),
        ("rules.txt", A.encode("utf-16-le"), "not UTF-8"),
        ("rules.txt", "word " * 30_000, "longer than"),
        ("rules.json", '["a",', "not valid JSON"),
        ("rules.json", '{"policy": 1}', "list of sentences"),
        ("rules.json", '["a", 7]', "Rule 2"),
        ("rules.yaml", "- [a", "not valid YAML"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(name, content, words):
    with pytest.raises(BadInput, match=words):
        read(name, content)
