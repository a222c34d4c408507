"""Tells a tool's refusal in plain words from a short answer, by the grammar of its first sentence.

Every tool words its refusals in its own way, but they share a form: something failed just now, or
something about the call is not as it should be. News has a date or a figure, a rule is about things in
general, and a confirmation says first what was done.
"""

import re

from tracejury.scorers import refusal_words as words

_LONGEST, _LONGEST_SENTENCE, _MOST_LINES = 600, 200, 6


def refusal_in(text: str, tool: str) -> bool:
    """Whether the text, which is all that the tool sent, says that the call came to nothing."""
    text = text.strip()
    if len(text) > _LONGEST or text.count("\n") >= _MOST_LINES or not text:
        return False
    tool = _spaced(tool)
    first, *rest = _sentences(text)
    if len(verb := tool.partition(" ")[0]) > 3:  # "declined" is good news from decline_invitation
        first = re.sub(rf"\b{verb[:-1]}\w*ed\b", "done", first, flags=re.IGNORECASE)
    if len(first) > _LONGEST_SENTENCE or words.ECHOES.search(tool) or _confirms(first):
        return False
    if words.TELLS.search(tool):
        return _is_about_the_call(first)
    if words.SYMBOL.fullmatch(text):
        return bool(words.BAD_SYMBOL.search(text)) and not text.upper().startswith("NO_")
    is_shut = words.SHUT.search(first) and not (words.SWITCHES.search(tool) or words.IN_GENERAL.match(first))
    if text.startswith(("❌", "🚫", "⛔")) or (is_shut and not only_reports(first)):
        return True
    if words.ACTS.search(tool):
        # After a colon comes the cause of a refusal, or else an echo of what was sent.
        clause = re.split("[:;] ", first)[0]
        signs = (words.FAILED, words.BARRED, words.AMISS, words.HINDERS, words.PLAINLY)
        return any(sign.search(clause) for sign in signs) or any(map(words.FAILED.match, rest[:1]))
    # A tool complains at once. Trouble further on is a detail of an answer.
    opening = re.split("[,;] ", words.APOLOGY.sub("", first))[0]
    return not only_reports(first) and (_is_complaint(opening) or bool(words.FAILED.match(first)))


def is_a_state(text: str, tool: str) -> bool:
    """Whether "FAILED" or the like answers a tool that was asked how something stands."""
    if len(text) > _LONGEST_SENTENCE or not words.ASKS_A_STATE.search(_spaced(tool)):
        return False
    return bool(words.FAILED_STATE.match(text)) and not words.TECHNICAL.search(text)


def only_reports(text: str) -> bool:
    """Whether a short text opens with news, an explanation, a field's value or a confirmation."""
    first = _sentences(text)[0]
    label = words.LABEL.match(first)
    if label and (words.NAMES_A_VALUE.search(label["name"]) or _is_measure(label["name"], label["value"])):
        return True
    # What follows "failed:" is the cause, which may well hold a date.
    statement = label["name"] if label and words.TROUBLE.search(label["name"]) else first
    return bool(words.REPORT.search(statement)) or _confirms(first)


def _is_about_the_call(sentence: str) -> bool:
    """All that counts from a tool that is asked for rules, news or states."""
    broken = words.FAILED.search(sentence) or words.BARRED.search(sentence)
    if not (words.TECHNICAL.search(sentence) and (broken or words.PLAINLY.search(sentence))):
        return False
    return not (only_reports(sentence) or _is_story(sentence.partition(", please")[0], broken))


def _is_complaint(sentence: str) -> bool:
    if words.PLAINLY.search(sentence.lstrip("⚠️ ")):
        return True
    failed, barred = words.FAILED.search(sentence), words.BARRED.search(sentence)
    if words.TECHNICAL.search(sentence):
        return bool(failed or barred or words.AMISS.search(sentence))
    is_trouble = failed or (barred and not words.IN_GENERAL.match(sentence))
    return bool(is_trouble) and not _is_story(sentence, failed)


def _is_story(sentence: str, trouble: re.Match[str] | None) -> bool:
    """A tool comes to the point within a few words."""
    clause = re.split("[:(]", sentence)[0]
    lead = sentence[: trouble.start()] if trouble else ""
    return ", " in clause or len(clause.split()) > 10 or len(lead.split()) > 5


def _is_measure(name: str, value: str) -> bool:
    """As in "Failed payments: 3", and not in "User not found: 3" or "Error: 503"."""
    is_cause = re.search(r"\b(?:not|no|invalid|unknown)\b|없", name, re.I) or re.match(r"[45]\d\d\b", value)
    return bool(words.MEASURE.match(value)) and not is_cause


def _confirms(sentence: str) -> bool:
    done = words.DONE.search(sentence)
    return bool(done and not words.TROUBLE.search(sentence, 0, done.start()) and " but " not in sentence)


def _spaced(tool: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", tool).strip()


def _sentences(text: str) -> list[str]:
    """Of the first line. What it quotes is not the tool's own words."""
    return words.END.split(words.QUOTED.sub("«»", text.partition("\n")[0].replace("’", "'")).strip())
