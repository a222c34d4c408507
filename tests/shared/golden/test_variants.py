import json

import pytest

from tracejury.errors import BadInput
from tracejury.golden.variants import read_variant
from tracejury.masking import Masker

KEY = "sk-" + "a1B2" * 8


@pytest.fixture
def read(tmp_path):
    (tmp_path / "specs").mkdir()

    def read(text, name="v.yaml", prompt="Be brief.\n"):
        (tmp_path / "specs/system.md").write_bytes(prompt.encode())
        (tmp_path / "specs" / name).write_text(text)
        return read_variant(tmp_path / "specs" / name, Masker("key"))

    return read


def test_the_id_is_of_the_content_whatever_its_format_order_or_label(read):
    same = [
        read("label: v1\nmodel: m # a comment\nprompts: {system: system.md}"),
        read('\ufeff{"prompts": {"system": "system.md"}, "model": "m"}', "v.JSON"),
        read('label = "v2"\nmodel = "m"\n[prompts]\nsystem = "system.md"', "v.toml", "Be brief.\r\n"),
    ]
    assert len({each.id for each in same}) == 1
    assert [each.label for each in same] == ["v1", None, "v2"]


def test_one_changed_character_is_a_new_variant(read):
    spec = "model: m\nagents: [{prompt: system.md}]\nday: 2026-01-01"
    changed = [
        read(spec.replace(": m", ": n")),
        read(spec, prompt="Be brief!\n"),
        read(spec.replace("-01-", "-02-")),
    ]
    assert len({read(spec).id, *(each.id for each in changed)}) == 4
    assert read(spec).settings["agents[0].prompt"]["text"] == "Be brief.\n"


def test_secrets_are_not_kept_and_a_new_key_is_no_new_variant(read, tmp_path):
    (tmp_path / "specs/.env").write_text("PLAIN=opensesame")
    spec = f"llm: {{api_key: letmein, max_tokens: 9}}\nurl: https://u:hunter2@h/\nargs: [{KEY}]\n"
    spec += "p: system.md\nenv: .env"
    variant = read(spec, prompt=f"Call 010-2345-6789 with {KEY}")
    stored = json.dumps(variant.settings)
    assert not [each for each in ("letmein", "hunter2", KEY, "2345-6789", "opensesame") if each in stored]
    assert variant.settings["llm.max_tokens"] == 9
    assert read(spec).id == read(spec.replace("letmein", "rotated")).id


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("prompt: sytsem.md", "v.yaml", "prompt names sytsem.md"),
        ("model: [m\nx: 1", "v.yaml", "line 2"),
        ("{", "v.json", "cannot be read"),
        ("label: only", "v.yaml", "no settings"),
        ("- a list", "v.yaml", "no settings"),
        ("model: m", "v.ini", "not a spec"),
        ("a: &a [*a]", "v.yaml", "refers to itself"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "v.yaml",
            "10,000",
        ),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(read, text, name, message):
    with pytest.raises(BadInput, match=message):
        read(text, name)
