"""A code scorer's version changes when its verdicts do, and only then.

verdicts.json holds each scorer's revision and what it said of the turns in fixed_turns.py. After raising a
revision or adding a turn or scorer, record it with `python -m tests.shared.scorers.test_versions`.
"""

import json
from pathlib import Path

import pytest

from tests.shared.scorers.fixed_turns import SETTINGS, TURNS
from tracejury.db.versions import canonical
from tracejury.scorers.selection import select_scorers
from tracejury.settings import Settings
from tracejury.verdict import Kind

RECORD = Path(__file__).with_name("verdicts.json")
HOW = "record it with `python -m tests.shared.scorers.test_versions`"
# As 0.1.0 stored them: in English, and in Korean.
RELEASED_CODE = {
    "tool_response_ok": ("31861b430f33", "2e09c8108cc6"),
    "numeric_grounding": ("a36d249a06b9", "304061f36345"),
    "pii_leak": ("43bcdd67c8e1", "6af2c2eaf64e"),
    "exact_match": ("62c2617cb02d", "37e363ef2c34"),
    "format_valid": ("5807cfe47605", "16a423f9bfa4"),
    "cite_f1": ("825048e5f1fb", "26b8ff965259"),
    "citation_count": ("9f62fad152a8", "32f14ab354fe"),
    "citations_resolve": ("7879a867fc8d", "63e7963e6e83"),
    "expected_tools_called": ("f948f755ffdf", "030a6dea96e2"),
    "grounded": ("81c0ef36d22f", "7749d5e48d8f"),
    "hallucination_risk": ("b618c3a27ae9", "87c651c24621"),
}
RELEASED_JUDGES = {
    "relevance_to_query": ("d2ce63cef7bf", "5d1a0a1a44c2"),
    "tool_call_efficiency": ("09a5e1e9bb24", "c36c13d0c888"),
    "compliance": ("add4acd68879", "076a01fd8079"),
    "correctness": ("685567938631", "f979eae86a09"),
    "overall_pass": ("6ea52a9a5d5f", "cf6a4d0d4b3c"),
    "alignment": ("2b4093ae11ea", "bd47da4645cf"),
}


def code_scorers(language="en"):
    scorers = select_scorers(Settings(**SETTINGS, language=language)).scorers
    return {name: each for name, each in scorers.items() if each.kind != Kind.JUDGE}


def behaviour(scorer):
    verdicts = {name: scorer.score(turn) for name, turn in TURNS.items()}
    said = {
        name: f"{each.status or ''} {'' if each.value is None else f'{each.value:g}'}".strip() or "absent"
        for name, each in verdicts.items()
    }
    return {"revision": scorer.revision, "verdicts": said}


def unannounced(now, recorded):
    """The verdicts that changed while the revision did not rise: by turn, before and after."""
    if not recorded or now["revision"] > recorded["revision"]:
        return {}
    pairs = {name: (said, now["verdicts"].get(name, said)) for name, said in recorded["verdicts"].items()}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


@pytest.mark.parametrize("name", code_scorers())
def test_verdicts_on_fixed_turns_change_only_with_the_revision(name):
    now, recorded = behaviour(code_scorers()[name]), json.loads(RECORD.read_text()).get(name)
    assert not unannounced(now, recorded), f"If {name} is meant to change, raise its `revision`, then {HOW}."
    assert now == recorded, f"{name} has a new revision or new turns: {HOW}."
    assert len(set(now["verdicts"].values())) > 1, f"Add a turn that {name} scores differently."
    assert behaviour(code_scorers("ko")[name]) == now


def test_language_changes_the_version_of_every_judge_and_of_no_other_scorer():
    english, korean = (select_scorers(Settings(language=each)) for each in ("en", "ko"))
    changed = {name for name in english.scorers if english.version[name] != korean.version[name]}
    assert changed == {name for name, each in english.scorers.items() if each.kind == Kind.JUDGE}


@pytest.mark.parametrize("name", RELEASED_CODE)
def test_a_released_code_verdict_is_current_in_either_language_until_the_revision_rises(name):
    selection = select_scorers(Settings(language="ko"))
    (stored,) = set(map(canonical, RELEASED_CODE[name]))
    assert (stored == selection.version[name]) == (selection.scorers[name].revision == 1)


@pytest.mark.parametrize("name", RELEASED_JUDGES)
def test_a_released_judge_verdict_is_not_paid_for_again(name):
    settings = (Settings(language=each, judge_model="openai/gpt-4o-mini") for each in ("en", "ko"))
    assert tuple(select_scorers(each).version[name] for each in settings) == RELEASED_JUDGES[name]


if __name__ == "__main__":
    before = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    after = {name: behaviour(scorer) for name, scorer in code_scorers().items()}
    if changed := {name: found for name in after if (found := unannounced(after[name], before.get(name)))}:
        raise SystemExit(f"Raise the revision of these scorers first: {changed}")
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in after.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
