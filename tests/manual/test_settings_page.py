import re

from tests.support.manual import ROOT
from tracejury.settings import Settings
from tracejury.settings.reference import COMMAND, descriptions, updated

PAGE = (ROOT / "docs/settings.md").read_text(encoding="utf-8")


def test_every_setting_is_described_in_full_sentences():
    texts = {name: text for each in descriptions().values() for name, text in each.items()}
    lacking = [name for name, text in texts.items() if not re.fullmatch(r"[A-Z\[].+\.", text)]
    lacking += [each.__name__ for each in descriptions() if ".\n\n" not in (each.__doc__ or "")]
    assert not lacking, (
        f"Put a docstring under each of these (for a class, a title and a lead), then run: {COMMAND}"
    )


def test_the_page_is_what_the_classes_say():
    assert updated(PAGE) == PAGE, f"docs/settings.md is out of date. Run: {COMMAND}"


def test_every_setting_has_one_row_with_its_default_and_its_marks():
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \| .* \| (.*?) \|$", updated(PAGE), re.M)
    assert sorted(name for name, *_ in rows) == sorted(Settings.model_fields)
    assert {
        ("home", '`"~/.tracejury"`', ""),
        ("database_url", "not set", "secret"),
        ("judge_api_key", "not set", "secret, per experiment"),
        ("agent_trace_wait", "`8`", "per experiment"),
        ("digest_deadline", '`"09:00"`', "per experiment"),
    } <= set(rows)
