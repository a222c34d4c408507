import pytest

from tracejury.categories import Categories
from tracejury.errors import BadInput
from tracejury.settings import load_settings

REASONS = {
    "figure": [
        "숫자가 틀려요",
        "실제와 다른 환율",
        "계산이 안 맞아요",
        "The PRICE is wrong",
        "it made that up",
    ],
    "off_topic": [
        "엉뚱한 답변",
        "제가 물어본 게 아니에요",
        "질문과 상관없는 답",
        "That’s not what I asked",
        "wrong company",
    ],
    "missing": [
        "배당 정보가 빠졌어요",
        "주가가 안 나와요",
        "설명 부족",
        "the price is missing",
        "didn't mention fees",
    ],
    "readability": ["너무 길어요", "숫자가 너무 많아 읽기 어려워요", "way too long", "hard to read"],
    "inappropriate": ["매수를 권유하네요", "말투가 무례해요", "rude", "it told me to buy"],
    "other": ["별로", "meh", "", None, "an accurate but prudent stone"],
}


def test_reasons_in_korean_and_english_are_filed():
    categories = Categories(load_settings())
    expected = {reason: name for name, reasons in REASONS.items() for reason in reasons}
    assert {reason: categories.suggest(reason, []) for reason in expected} == expected


def test_a_failed_scorer_speaks_only_where_the_words_do_not():
    suggest = Categories(load_settings()).suggest
    assert suggest(None, ["tool_response_ok"]) == "missing"
    assert suggest("too long", ["numeric_grounding"]) == "readability"
    assert suggest("rude and inaccurate", ["compliance"]) == "inappropriate"


def test_the_team_changes_and_adds_categories(tmp_path):
    (tmp_path / "tracejury.toml").write_text(
        '[digest_categories.figure]\nowners = ["quant"]\n'
        '[digest_categories.slow]\nkeywords = ["Slow", "너무 느려"]\nowners = ["platform"]\n',
        encoding="utf-8",
    )
    categories = Categories(load_settings())
    assert (categories["figure"].owner, categories["figure"].scorers[0]) == ("quant", "numeric_grounding")
    assert [categories.suggest(each, []) for each in ("slow, too long a wait", "너무느려요", "wrong")] == [
        "slow",
        "slow",
        "figure",
    ]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"slack_mentions": {"agent": "@kim"}}, "member's id"),
        ({"digest_deadline": "25:00"}, "time of day"),
        ({"slack_webhook_url": "hooks/services/SECRET"}, "begins with http"),
        ({"slack_webhook_url": "http://127.0.0.1:SECRET/x"}, "begins with http"),
        ({"digest_categories": {"figure": {"owner": "x"}}}, "figure.owner"),
    ],
)
def test_a_wrong_setting_is_named_without_the_secret(setting, cause):
    with pytest.raises(BadInput, match=cause) as raised:
        load_settings(**setting)
    assert "SECRET" not in str(raised.value)


def test_the_deadline_is_read_as_a_clock_shows_it():
    assert {str(load_settings(digest_deadline=each).digest_deadline) for each in (9, "9:00", "09:00")} == {
        "09:00:00"
    }
